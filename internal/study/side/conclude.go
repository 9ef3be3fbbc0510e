package side

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/internal/system/container"
	"github.com/perfcage/perfcage/internal/system/proc"
)

// watchList is the changed files: the work tree's, which no side should open, and the side's own, which a container may.
func (n *session) watchList() (files []string) {
	if n.tree == nil {
		return nil
	}
	for _, name := range n.group.changedFiles {
		files = append(files, filepath.Join(n.group.workspace(), name))
	}
	if n.group.needs.Containers {
		for _, name := range slices.AppendSeq(slices.Clone(n.group.changedFiles), maps.Keys(n.tree.Missing)) {
			files = append(files, filepath.Join(n.checkout(), name))
		}
	}
	return files
}

// conclude takes in what an observed session used, and refuses what no other side has a bearing on.
func (n *session) conclude(opened []string) {
	for _, s := range n.seen.sets() {
		maps.DeleteFunc(*s, func(_ string, is bool) bool { return !is })
	}
	if n.again {
		return
	}
	daemon := n.daemon()
	if daemon != "" || len(n.seen.connected) > 0 {
		n.inputs.spoil()
	}
	for _, path := range opened {
		if rel, own := strings.CutPrefix(path, n.checkout()+"/"); own && n.phase != reading {
			n.seen.read[rel] = true
		} else if !own && daemon != "" && !n.seen.loaded[path] {
			n.refuse(fmt.Errorf("%s handed work to %s, and meanwhile the work tree's own %s was read. A daemon is outside the side's view; "+
				"do the work without it, as with gradle --no-daemon, or send it the files, as docker build does", n.Name, daemon, path))
		}
	}
	if err := n.leftBehind(); err != nil {
		n.refuse(err)
	}
	if n.phase != running { // builds take turns in any case
		clear(n.seen.connected)
	}
	n.used.add(n.seen)
}

// daemon names a program of this machine that is not the side's own, and may have acted for it.
func (n *session) daemon() string {
	for _, address := range slices.Sorted(maps.Keys(n.seen.connected)) {
		// What a round connects to is most often its database, and any editor may open a file meanwhile.
		if (filepath.IsAbs(address) || isLocal(address)) && (n.phase != running || container.Bind{Source: address}.IsEngine()) {
			return "whatever listens at " + address
		}
	}
	if n.seen.unseen {
		return "a process that cannot be observed"
	}
	return ""
}

// leftBehind refuses a round whose files, in a place that could not be made private, the next would find.
func (n *session) leftBehind() error {
	if n.phase != running {
		return nil
	}
	left := slices.DeleteFunc(slices.Sorted(maps.Keys(n.seen.changed)), func(path string) bool {
		info, err := os.Lstat(path)
		return err != nil || !info.Mode().IsRegular()
	})
	for _, folder := range n.binds {
		if file := writtenSince(folder, n.began); file != "" {
			left = append(left, file)
		}
	}
	if len(left) == 0 {
		return nil
	}
	return fmt.Errorf("a round of %s wrote %s, where the other side and the next round find it, and that place cannot be made private; "+
		"keep it in ${self.dir}, or for a container in a named volume", n.Name, left[0])
}

// writtenSince is a file in a folder that has been, or empty.
func writtenSince(folder string, since time.Time) (file string) {
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if info, gone := os.Lstat(path); err == nil && gone == nil && entry.Type().IsRegular() && info.ModTime().After(since) {
			file = path
			return fs.SkipAll
		}
		return nil
	})
	return file
}

// clearTemps removes what a round has made for itself in a shared folder, and left. Its name may be fixed, and then it is a
// cache. So the folder is made private, or failing that the name is cleared after every round.
func (n *session) clearTemps() {
	for _, path := range slices.AppendSeq(slices.Clone(n.leftovers), maps.Keys(n.temps)) {
		if _, gone := os.Lstat(path); gone != nil || within(n.private, path) {
			continue
		}
		_ = proc.RemoveAll(path) // the next round finds what stays
		if n.temps[path] && n.group.makePrivate(path) {
			n.again = true
		} else if !slices.Contains(n.leftovers, path) {
			n.leftovers = append(n.leftovers, path)
		}
	}
}
