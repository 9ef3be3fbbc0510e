package side

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/internal/store"
	"github.com/perfcage/perfcage/internal/study/cache"
	"github.com/perfcage/perfcage/internal/study/snapshot"
	"github.com/perfcage/perfcage/internal/study/source"
	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/system/view"
)

// A build is taken from the cache only if a fresh one would be given the very same: the commit, the commands, the whole
// environment, and every file outside the checkout that it read, ran, listed or looked for. One that connected to anything,
// wrote outside its own folders or could not be observed is not kept.

// passing are the variables that differ from one call to the next. A build does not get them, so they cannot bear on it.
var passing = []string{
	"_", "OLDPWD", "SHLVL", proc.MarkVariable, "PERF_RUN", "PERF_RUN_SHORT", "PERF_RUN_LIST", "PERF_BASE_REF", "PERF_ARTIFACTS", "PERF_LOCK",
	"PERF_CLUSTER_BINARY", "PERF_CLUSTER_BASE_BINARY",
}

// inputs are the files that a build has consulted, each as it was at first. Nil notes none.
type inputs struct {
	Files, Listings map[string]string
	spoilt          bool
}

func newInputs() *inputs { return &inputs{Files: map[string]string{}, Listings: map[string]string{}} }

// spoil says that the build rests on more than its inputs, or has made more than its folders hold.
func (in *inputs) spoil() {
	if in != nil {
		in.spoilt = true
	}
}

// note takes the name that was given and the file that it led to, since either may come to mean another.
func (in *inputs) note(n *session, a view.Access) {
	if in == nil {
		return
	}
	for _, path := range []string{a.Named, a.Path} {
		switch where, name := n.placeOf(filepath.Clean(path)); {
		case where == inCheckout && n.group.isDependency(name):
			path = filepath.Join(n.group.workspace(), name)
		case where == inCheckout, where == inOwnFolder, where == inCache:
			continue
		}
		if _, known := in.Files[path]; !known {
			in.Files[path] = n.group.stamp(path)
		}
		if _, known := in.Listings[path]; !known && a.Op == view.List {
			in.Listings[path] = listing(path)
		}
	}
}

// stamp changes with where a path leads, and with what is there unless the commit says that.
func (g *Group) stamp(path string) string {
	path = (*view.View)(nil).Resolve(path)
	info, err := os.Lstat(path)
	if err != nil || view.Within(g.workspace(), path) && !g.isAlike(path) {
		return path
	}
	if info.IsDir() { // what it holds matters only if it was listed
		return fmt.Sprint(path, info.Mode())
	}
	return fmt.Sprint(path, snapshot.StampOf(info))
}

func listing(dir string) string {
	entries, _ := os.ReadDir(dir)
	return cache.Key(fmt.Sprint(entries))
}

// record is an entry of the cache. It is written last, so an entry without one is unfinished.
type record struct {
	Inputs    *inputs
	Made      snapshot.Changes
	Read, Ran set
}

const recordFile, madeFolder = "build.json", "made"

// hold is nil where nothing is cached.
func (s *Side) hold(ctx context.Context, recipe string) (*cache.Entry, error) {
	g := s.group
	if s.tree == nil || g.notObserved != nil {
		return nil, nil
	}
	missing := slices.Sorted(maps.Keys(s.tree.Missing))
	conditions := fmt.Sprint(g.noView == nil, os.Geteuid(), g.Source.Dependencies, missing)
	key := []string{recipe, s.tree.Commit, s.tree.Tags, g.workspace(), conditions}
	for _, name := range g.Source.Settings {
		content, _ := os.ReadFile(filepath.Join(g.workspace(), name))
		key = append(key, name, string(content))
	}
	for _, pair := range slices.Sorted(slices.Values(os.Environ())) {
		// Each step is given its own PWD.
		name, _, _ := strings.Cut(pair, "=")
		if name != "PWD" && !slices.Contains(passing, name) && !slices.Contains(source.Variables, name) {
			key = append(key, pair)
		}
	}
	entry, err := cache.Hold(ctx, cache.Key(key...), g.Say)
	if errors.Is(err, cache.ErrNone) {
		return nil, nil
	}
	return entry, err
}

// fetch gives the side what the recipe made before, if it would make that again.
func (s *Side) fetch(ctx context.Context, recipe string) (found bool, err error) {
	entry, err := s.hold(ctx, recipe)
	if entry == nil {
		return false, err
	}
	defer entry.Release()
	var r record
	content, err := os.ReadFile(filepath.Join(entry.Dir, recordFile))
	if err != nil || json.Unmarshal(content, &r) != nil || r.Inputs == nil {
		return false, nil
	}
	for path, then := range r.Inputs.Files {
		if listed, was := r.Inputs.Listings[path]; s.group.stamp(path) != then || was && listing(path) != listed {
			return false, nil
		}
	}
	err = s.amend(func() error {
		err := snapshot.Apply(r.Made, filepath.Join(entry.Dir, madeFolder), s.files.Live)
		for _, name := range r.Made.Written { // as a fresh build's, they are newer than the checkout
			if info, _ := os.Lstat(filepath.Join(s.files.Live, name)); info != nil && info.Mode().IsRegular() {
				err = errors.Join(err, os.Chtimes(filepath.Join(s.files.Live, name), time.Time{}, s.laidOut))
			}
		}
		return err
	})
	if err != nil { // somebody has tidied the entry, and a build puts that right
		return false, s.files.Restore()
	}
	maps.Copy(s.used.read, r.Read)
	maps.Copy(s.used.ran, r.Ran)
	return true, nil
}

// store keeps what a build has made, unless a later process could not use it.
func (s *Side) store(ctx context.Context, recipe string, n *session, made snapshot.Changes) error {
	checkout, _ := filepath.Rel(s.files.Live, s.checkout())
	made.Written = slices.DeleteFunc(made.Written, func(name string) bool { return within([]string{checkout + "/.git", overlays}, name) })
	if n.inputs == nil || n.inputs.spoilt || slices.ContainsFunc(made.Written, s.tiedToThisCheckout) {
		return nil
	}
	entry, err := s.hold(ctx, recipe)
	if entry == nil {
		return err
	}
	defer entry.Release()
	file, folder := filepath.Join(entry.Dir, recordFile), filepath.Join(entry.Dir, madeFolder)
	if proc.RemoveAll(file) != nil || proc.RemoveAll(folder) != nil {
		return nil
	}
	for _, name := range made.Written {
		_ = os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700)
	}
	// On a full disk the comparison goes on without the cache.
	copied := snapshot.Apply(snapshot.Changes{Written: made.Written}, s.files.Kept, folder) == nil
	if !copied || store.WriteJSON(file, record{n.inputs, made, n.seen.read, n.seen.ran}) != nil {
		_ = proc.RemoveAll(folder)
	}
	return nil
}

// tiedToThisCheckout reports whether a file names the side's folder, which the next process will not have, or is Python's
// bytecode, which names the times of its sources.
func (s *Side) tiedToThisCheckout(name string) bool {
	path, id := filepath.Join(s.files.Kept, name), filepath.Base(s.group.home)
	if target, err := os.Readlink(path); err == nil {
		return strings.Contains(target, id)
	}
	return filepath.Ext(name) == ".pyc" || holds(path, []byte(id))
}

func holds(path string, text []byte) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close() //nolint:errcheck // only read
	window := make([]byte, 1<<16)
	for at := int64(0); ; at += int64(len(window) - len(text)) {
		n, err := f.ReadAt(window, at)
		if found := bytes.Contains(window[:n], text); found || err != nil {
			return found
		}
	}
}
