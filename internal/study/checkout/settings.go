package checkout

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// A setting is an untracked file of variables. Without it a base would run on its defaults, and head on the user's values.
type setting struct {
	name, content string
	mode          fs.FileMode
}

var settingName = regexp.MustCompile(`(^|/)(\.env(\.[^/]+)?|[^/]+\.env)$`)

// readSettings leaves out those in a folder that is untracked as a whole.
func (r *Revision) readSettings(ctx context.Context) (all []setting) {
	untracked, _ := git(ctx, r.Root, nil, "-c", "core.fsmonitor=false", "ls-files", "--others", "--directory", "-z")
	for name := range strings.SplitSeq(untracked, "\x00") {
		if !settingName.MatchString(name) {
			continue
		}
		path := filepath.Join(r.Root, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			if content, err := os.ReadFile(path); err == nil {
				all = append(all, setting{name, string(content), info.Mode().Perm()})
			}
		}
	}
	return all
}

// writeSettings leaves alone a file that the revision has itself.
func (t *Tree) writeSettings() error {
	for _, s := range t.settings {
		path := filepath.Join(t.Dir(), s.name)
		_, absent := os.Lstat(path)
		if _, noFolder := os.Stat(filepath.Dir(path)); absent == nil || noFolder != nil {
			continue
		}
		if err := os.WriteFile(path, []byte(s.content), s.mode); err != nil {
			return err
		}
	}
	return nil
}
