package checkout

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/perfcage/perfcage/internal/store"
	"github.com/perfcage/perfcage/internal/study/cache"
	"github.com/perfcage/perfcage/internal/study/footprint"
)

// state is a tree as its checkout or its build left it. It is stored last, so a tree without one is unfinished.
type state struct {
	Recipe   string // empty before a build
	Products footprint.Print
	Files    map[string]string // the mode, size and time of each
}

func (t *Tree) stateFile() string { return filepath.Join(t.home, "state.json") }

// Forget has the next holder start afresh.
func (t *Tree) Forget() { _ = os.Remove(t.stateFile()) }

func (t *Tree) record(s state) error {
	s.Files = map[string]string{}
	err := t.walk(func(path, mark string) error {
		s.Files[path] = mark
		return nil
	})
	if err != nil {
		return err
	}
	t.state = s
	return store.WriteJSON(t.stateFile(), s)
}

// Restore removes what earlier runs added, so that their data does not weigh on the base.
// It reports false if they changed or removed anything.
func (t *Tree) Restore() bool {
	stored, err := os.ReadFile(t.stateFile())
	if err != nil || json.Unmarshal(stored, &t.state) != nil {
		return false
	}
	intact := 0
	err = t.walk(func(path, mark string) error {
		recorded, known := t.state.Files[path]
		if !known {
			if err := cache.Remove(path); err != nil || mark != folderMark {
				return err
			}
			return fs.SkipDir
		}
		if recorded == mark {
			intact++
		}
		return nil
	})
	_, noGit := os.Stat(filepath.Join(t.Dir(), ".git", "HEAD"))
	return err == nil && noGit == nil && intact == len(t.state.Files)
}

const folderMark = "folder"

// walk leaves out git's own files, which even its reading commands rewrite.
func (t *Tree) walk(visit func(path, mark string) error) error {
	for _, root := range []string{t.Dir(), t.BuildDir()} {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && entry.Name() == ".git":
				return fs.SkipDir
			case entry.IsDir():
				return visit(path, folderMark)
			}
			info, err := entry.Info()
			if err != nil {
				return err
			}
			return visit(path, fmt.Sprint(info.Mode(), info.Size(), info.ModTime().UnixNano()))
		})
		if err != nil {
			return err
		}
	}
	return nil
}
