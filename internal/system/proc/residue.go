package proc

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/perfcage/perfcage/internal/system/cgroup"
)

// residue is all that a cage may leave. Close, the reaper and the sweep clear it the same way,
// and any of them may find it half made or half cleared.
type residue struct {
	ID         string
	Scratch    string
	Cgroup     *cgroup.Site
	Engine     Engine `json:",omitzero"`
	Supervised bool   `json:",omitempty"` // it is a [Supervisor]'s

	leaders []identity // as the reaper was told of them
}

// clear removes the scratch folder last, since it is what leads a sweep to the rest.
func (e residue) clear() error {
	engineErr := e.clearContainers()
	err := engineErr
	if e.Cgroup != nil {
		err = errors.Join(err, destroy(*e.Cgroup))
	}
	if e.Supervised {
		e.interruptGroups()
	}
	err = errors.Join(err, e.kill())
	removePerfMaps(e.Scratch)
	if engineErr != nil && !errors.Is(engineErr, fs.ErrNotExist) { // a later sweep may find the engine up
		return err
	}
	return errors.Join(err, RemoveAll(e.Scratch))
}

func (e residue) kill() error {
	err := (&marked{mark: mark{cage: e.ID}, leaders: e.leaders, sparesReapers: e.Supervised}).Kill()
	if e.Supervised {
		e.signalGroups(syscall.SIGKILL)
	}
	return err
}

// RemoveAll also removes read-only folders, such as those of a Go module cache.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // the second removal reports what this could not mend
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// Sweep clears the cages of this user whose program and reaper both died, and returns their ids.
// It looks beneath our own cgroup and in our temporary folder. Open calls it.
func Sweep() []string {
	found := map[string]residue{}
	for id, site := range abandonedCgroups() {
		found[id] = residue{ID: id, Cgroup: site}
	}
	for _, path := range abandonedIn(os.TempDir()) {
		id := filepath.Base(path)
		found[id] = residue{ID: id, Scratch: path, Cgroup: found[id].Cgroup}.withSaved()
	}
	var cleared []string
	for id, e := range found {
		if e.clear() == nil { // another's mess must not stop this run
			cleared = append(cleared, id)
		}
	}
	return cleared
}

// abandonedIn lists the folders in dir that are this user's and bear the id of a dead program.
func abandonedIn(dir string) []string {
	entries, _ := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), "perfcage-") || !abandoned(entry.Name()) {
			continue
		}
		if info, err := entry.Info(); err == nil {
			if stat, ok := info.Sys().(*syscall.Stat_t); ok && int(stat.Uid) == os.Geteuid() {
				paths = append(paths, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return paths
}
