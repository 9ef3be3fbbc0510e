package cgroup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// LocateShared returns the site of a group that an engine with this driver can put containers in.
func LocateShared(ctx context.Context, id string, driver Driver) (Site, error) {
	if driver == Systemd {
		return locateSlice(ctx, id)
	}
	own, err := Locate(ctx, id)
	if err != nil {
		return own, err
	}
	if !own.V2 {
		return own.alignedV1(id)
	}
	own.Sharing = &Sharing{Root: rootOf(own.Unified)}
	return own.Child(id), nil
}

// rootOf is the top of the hierarchy that holds dir.
func rootOf(dir string) string {
	for exists(filepath.Dir(dir), "cgroup.procs") {
		dir = filepath.Dir(dir)
	}
	return dir
}

// between is the directories that this program's cages have needed above themselves. Whichever ends last can remove them.
var between struct {
	sync.Mutex
	dirs []string
}

// alignedV1 gives the group one path in every hierarchy, since an engine takes only one. That is beneath
// the deepest of our own, and so beneath all of them.
func (s Site) alignedV1(id string) (Site, error) {
	pathOf := func(dir string) string { return strings.TrimPrefix(dir, rootOf(dir)) }
	paths := []string{pathOf(s.CPU), pathOf(s.Acct), pathOf(s.Memory), pathOf(s.Freezer)}
	path := slices.MaxFunc(paths, func(a, b string) int { return len(a) - len(b) })
	if at := slices.IndexFunc(paths, func(p string) bool { return !strings.HasPrefix(path+"/", p+"/") }); at >= 0 {
		return s, &UnavailableError{
			fmt.Errorf("a container takes one cgroup path, and this process is in both %s and %s", path, paths[at]),
			"use a host with cgroup v2",
		}
	}
	s.Sharing = &Sharing{Root: rootOf(s.CPU)}
	for _, dir := range []*string{&s.CPU, &s.Acct, &s.Memory, &s.Freezer, &s.Unified} {
		if *dir != "" {
			*dir = rootOf(*dir) + path
		}
	}
	between.Lock()
	defer between.Unlock()
	files, _ := filepath.Glob(filepath.Join(filepath.Dir(s.Sharing.Root), "*", "cgroup.procs"))
	for _, file := range files {
		dir := filepath.Dir(file) + path
		s.Sharing.Others = append(s.Sharing.Others, filepath.Join(dir, id))
		for ; !exists(dir, ".") && !slices.Contains(between.dirs, dir); dir = filepath.Dir(dir) {
			between.dirs = append(between.dirs, dir)
		}
	}
	s.Sharing.Between = slices.Clone(between.dirs)
	return s.Child(id), nil
}

// Parent is the leaf as an engine's --cgroup-parent names it.
func (l *Leaf) Parent() string {
	site := l.node.site
	if site.isSlice() {
		return filepath.Base(site.Unified)
	}
	return strings.TrimPrefix(site.CPU, site.Sharing.Root)
}

// countKills adds up the OOM kills in the containers beneath a leaf, which v1 counts only where they happen,
// and forgets with the container.
func (l *Leaf) countKills() (total int64) {
	site := l.node.site
	if site.Sharing == nil || site.V2 {
		return 0
	}
	if l.kills == nil {
		l.kills = map[string]int64{}
	}
	for _, dir := range slices.DeleteFunc(tree(site.Memory), func(dir string) bool { return dir == site.Memory }) {
		content, _ := read(dir, "memory.oom_control") // it may have gone
		l.kills[dir] = max(l.kills[dir], field([]byte(content), "oom_kill"))
	}
	for _, n := range l.kills {
		total += n
	}
	return total
}

// removeShared removes what an engine has added to a destroyed group's path in the other hierarchies.
func (s Site) removeShared() (err error) {
	if s.Sharing == nil {
		return nil
	}
	for _, top := range s.Sharing.Others {
		err = errors.Join(err, removeTree(top))
	}
	for _, dir := range s.Sharing.Between {
		_ = os.Remove(dir) // another cage may still be in it
	}
	return err
}
