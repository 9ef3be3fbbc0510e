package source

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

// withoutLFS leaves each file of Git LFS a pointer, whether or not Git LFS is installed.
var withoutLFS = []string{"-c", "filter.lfs.process=", "-c", "filter.lfs.smudge=", "-c", "filter.lfs.clean=", "-c", "filter.lfs.required=false"}

const longestPointer = 1024

var pointerText = regexp.MustCompile(`(?s)^version https://git-lfs\.github\.com/spec/v1\r?\n.*oid sha256:([0-9a-f]{64})`)

// Pointer is the id of the object for which a file stands, or empty if it is no pointer of Git LFS.
func Pointer(path string) string {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > longestPointer {
		return ""
	}
	content, _ := os.ReadFile(path)
	if match := pointerText.FindSubmatch(content); match != nil {
		return string(match[1])
	}
	return ""
}

// fillPointers has Git LFS give what it can. Where the user left a file a pointer, nothing is downloaded for it.
func (t *Tree) fillPointers(ctx context.Context, r, users *repository, commit, path string) error {
	listed, err := r.git(ctx, "ls-files", "-z", ":(attr:filter=lfs)")
	if err != nil {
		return err
	}
	var wanted []string
	pointers := map[string][]byte{}
	for _, name := range split(listed) {
		file := filepath.Join(r.workTree, name)
		id := Pointer(file)
		if id == "" {
			continue
		}
		pointers[name], _ = os.ReadFile(file)
		_, notStored := os.Stat(filepath.Join(r.commonDir, "lfs", "objects", id[:2], id[2:4], id))
		if notStored == nil || Pointer(filepath.Join(users.workTree, name)) == "" {
			wanted = append(wanted, name)
			_ = os.Remove(file) // or git would take it for up to date
		}
	}
	if len(wanted) > 0 {
		// What it could not give is seen below.
		_, _ = r.feed(ctx, join(wanted), "-c", "lfs.skipdownloaderrors=true", "checkout-index", "--index", "-z", "--stdin")
	}
	for name, pointer := range pointers {
		file := filepath.Join(r.workTree, name)
		if _, absent := os.Lstat(file); absent != nil {
			if err := os.WriteFile(file, pointer, 0o644); err != nil {
				return err
			}
		}
		if name := filepath.Join(path, name); Pointer(file) != "" {
			t.Missing[name] = fmt.Errorf("%s is only a pointer of Git LFS here; install Git LFS, and run git lfs pull and git lfs fetch origin %s", name, t.fetchable(commit))
		}
	}
	return ctx.Err()
}

// fetchable names a commit as the user's git knows it.
func (t *Tree) fetchable(commit string) string {
	if t.WorkTree {
		return "HEAD"
	}
	return commit
}
