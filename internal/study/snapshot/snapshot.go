// Package snapshot keeps a copy of a folder, and puts the folder back as it was. Either takes one walk, and copies only what has changed.
package snapshot

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/perfcage/perfcage/internal/system/proc"
)

// A Snapshot is of the folder Live, and is kept in the folder Kept. Both must exist. At first it holds nothing.
type Snapshot struct {
	Live, Kept string

	stamps map[string]Stamp // by path from Live, as it was when the two were last alike
}

// Changes are how Live differs from the snapshot. Both lists have a folder before what it holds.
type Changes struct{ Written, Removed []string }

// Take brings the snapshot up to date, and says what that took.
func (s *Snapshot) Take() (Changes, error) {
	now, c, err := s.changes()
	if err == nil {
		err = Apply(c, s.Live, s.Kept)
	}
	s.stamps = now
	return c, err
}

// Restore undoes every change since the last Take.
func (s *Snapshot) Restore() error {
	_, c, err := s.changes()
	undo := Changes{Written: c.Removed}
	for _, path := range c.Written {
		if _, known := s.stamps[path]; known {
			undo.Written = append(undo.Written, path)
		} else {
			undo.Removed = append(undo.Removed, path)
		}
	}
	slices.Sort(undo.Written)
	if err == nil {
		err = Apply(undo, s.Kept, s.Live)
	}
	for _, path := range undo.Written {
		if info, err := os.Lstat(filepath.Join(s.Live, path)); err == nil {
			s.stamps[path] = StampOf(info)
		}
	}
	return err
}

func (s *Snapshot) changes() (now map[string]Stamp, c Changes, err error) {
	now = make(map[string]Stamp, len(s.stamps))
	err = filepath.WalkDir(s.Live, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == s.Live {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if info.Mode().Type() == fs.ModeSocket { // nothing listens there any more
			return os.Remove(path)
		}
		path = path[len(s.Live)+1:]
		if now[path] = StampOf(info); now[path] != s.stamps[path] {
			c.Written = append(c.Written, path)
		}
		return nil
	})
	for _, path := range slices.Sorted(maps.Keys(s.stamps)) {
		if _, there := now[path]; !there {
			c.Removed = append(c.Removed, path)
		}
	}
	return now, c, err
}

// Apply makes changes to the folder to, with the files of the folder from.
func Apply(c Changes, from, to string) error {
	// What lay in a folder that is now a link must go before the link comes, or it would be looked for where that leads.
	removed := map[string]bool{}
	for _, path := range c.Removed {
		if removed[path] = true; !removed[filepath.Dir(path)] {
			if err := inFolder(filepath.Join(to, path), proc.RemoveAll); err != nil {
				return err
			}
		}
	}
	for _, path := range c.Written {
		if err := inFolder(filepath.Join(to, path), func(to string) error { return copyEntry(filepath.Join(from, path), to) }); err != nil {
			return err
		}
	}
	return nil
}

// inFolder changes an entry, though its folder be read-only, as those of a Go module cache are.
func inFolder(path string, change func(string) error) error {
	err := change(path)
	if !errors.Is(err, fs.ErrPermission) {
		return err
	}
	folder := filepath.Dir(path)
	info, unseen := os.Lstat(folder)
	if unseen != nil || os.Chmod(folder, info.Mode()|0o700) != nil {
		return err
	}
	return errors.Join(change(path), os.Chmod(folder, info.Mode()))
}
