// Package side makes the premises of a comparison true, or finds that they are not: each side runs its own code, and each
// round starts from the same state.
//
// # What is arranged
//
// Each side, head too, is a checkout of a commit. Its builds and processes run in a [view] in which the workspace's path shows
// that checkout, so every name for the workspace leads there. A snapshot is taken after the build, and again after the steps
// that run once, and each round starts from it.
//
// # What is observed
//
// Builds are observed, and rounds until one of each side has been. A write to something that the sides would share is stopped
// before it happens; the place is made private to each, and the build or the round starts again. Installed dependencies are
// shown read-only until then, and are copied. A folder outside the workspace gets an overlay. The caches of tools that keep
// their entries apart by content stay shared, and so do files that are only appended to.
//
// What cannot be made private, and what each side read, is judged by [Group.Check]. On a host that allows no view, a
// side runs in its checkout's own folder, and is refused if it reaches for the workspace.
package side

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"syscall"

	"github.com/perfcage/perfcage/internal/study/cache"
	"github.com/perfcage/perfcage/internal/study/source"
	"github.com/perfcage/perfcage/internal/system/cgroup"
	"github.com/perfcage/perfcage/internal/system/container"
	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/system/view"
	"github.com/perfcage/perfcage/internal/text/progress"
)

// Needs is what the sides' scenario asks of them.
type Needs struct {
	// Containers need plain folders to mount.
	Containers bool
	// OtherUsers says that a command runs as another user, who must reach the checkout.
	OtherUsers bool
}

// A Group is the sides of one study, and what has been learnt of the places that they would share.
type Group struct {
	Say *progress.Printer // of a wait; it may be nil
	// Source is nil where the sides are the user's own folders, as when two scenario files are compared.
	Source *source.Source
	Cage   proc.Cage

	needs        Needs
	home         string
	noView       error // why this host has none
	notObserved  error
	caches       []string
	sides        []*Side
	changedFiles []string // between the first side and any other, from the workspace

	mu         sync.Mutex
	private    []string         // folders outside the workspace
	widenings  int              // of those; each has cost a new start
	cannotHide map[string]bool  // those on which no overlay can be put
	copied     map[string]bool  // dependencies
	temps      map[string]*Side // what a side that is running has made for itself in a shared folder
	logs       map[string]bool  // files outside that have only been appended to
}

// Open makes a group without sides, and without a source.
func Open(ctx context.Context, needs Needs) (*Group, error) {
	cage, err := proc.Host().Open(ctx, cgroup.Limits{})
	if err != nil {
		return nil, err
	}
	g := &Group{
		Cage: cage, needs: needs, home: source.RealPath(cage.Scratch()), caches: toolCaches(), noView: NoView(), notObserved: NotObserved(),
		cannotHide: map[string]bool{}, copied: map[string]bool{}, logs: map[string]bool{}, temps: map[string]*Side{},
	}
	if g.noView == nil && needs.Containers && os.Geteuid() != 0 && rootlessEngine(ctx) {
		g.noView = errors.New("a rootless container engine does not work inside another user namespace")
	}
	return g, nil
}

// rootlessEngine matters to steps, which may use its command.
func rootlessEngine(ctx context.Context) bool {
	engine, err := container.Find(ctx)
	return err == nil && engine.Podman && engine.Rootless
}

// Find gives the group the repository that holds the folder dir.
func (g *Group) Find(ctx context.Context, dir string) (err error) {
	if g.notObserved != nil && runtime.GOOS == "linux" {
		return fmt.Errorf("nothing here can show that a base runs its own code (%w); that needs Linux 5.5 or later, outside any sandbox that forbids seccomp", g.notObserved)
	}
	g.Source, err = source.Open(ctx, g.Cage, dir)
	return err
}

// WorkTree is the source's, without the folders that perfcage and the tools keep there. artifacts is where the runs go.
func (g *Group) WorkTree(ctx context.Context, artifacts string) (source.Revision, error) {
	return g.Source.WorkTree(ctx, slices.Concat(g.caches, []string{artifacts, cache.Folder()})...)
}

// Close removes the sides.
func (g *Group) Close() { _ = g.Cage.Close() } // the reaper tries again when this program ends

// NoView says why this host can give no side a view of its own, or is nil.
var NoView = sync.OnceValue(func() error {
	temp := source.RealPath(os.TempDir())
	return view.Check(view.Spec{Mounts: []view.Mount{{At: temp, From: temp}}})
})

// NotObserved says why this host cannot show what a side uses, or is nil.
var NotObserved = sync.OnceValue(func() error {
	seen := false
	err := view.Check(view.Spec{Observer: func(_ *view.View, a view.Access) syscall.Errno {
		seen = seen || a.Op == view.Run
		return 0
	}})
	if err == nil && !seen {
		return errors.New("the memory of a child process cannot be read")
	}
	return err
})

// workspace is empty without a source.
func (g *Group) workspace() string {
	if g.Source == nil {
		return ""
	}
	return g.Source.Root
}

// mostWidenings ends the new starts of a system that keeps finding new places.
const mostWidenings = 12

// makePrivate has later views keep to themselves what is written at path, if it can.
func (g *Group) makePrivate(path string) bool {
	folder := filepath.Dir(path)
	for info, err := os.Stat(folder); err != nil || !info.IsDir(); info, err = os.Stat(folder) {
		folder = filepath.Dir(folder)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	// Shared memory would be on disk in an overlay.
	if g.noView != nil || view.Within("/dev", folder) {
		return false
	} else if within(g.private, folder) {
		return true // the other side has just asked
	}
	// Each new folder costs a new start, so a tool that writes to many is met with one that holds them all.
	candidates := []string{folder}
	for _, other := range g.private {
		for !view.Within(other, folder) {
			other = filepath.Dir(other)
		}
		candidates = append(candidates, other)
	}
	slices.SortFunc(candidates[1:], func(a, b string) int { return len(b) - len(a) })
	for _, candidate := range append(candidates[1:], folder) {
		if !g.cannotHide[candidate] && g.widenings < mostWidenings && g.tryOverlay(candidate) == nil {
			g.widenings++
			g.private = append(slices.DeleteFunc(g.private, func(inner string) bool { return view.Within(candidate, inner) }), candidate)
			return true
		}
		g.cannotHide[candidate] = true
	}
	return false
}

func (g *Group) tryOverlay(folder string) error {
	upper, err := os.MkdirTemp(g.home, "try")
	if err != nil {
		return err
	}
	defer proc.RemoveAll(upper) //nolint:errcheck // the cage goes in the end
	v, err := view.Open(view.Spec{Mounts: []view.Mount{{At: folder, From: upper + "/upper", Work: upper + "/work"}}})
	v.Close()
	return err
}

// within reports whether path lies in one of the folders.
func within(folders []string, path string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return view.Within(folder, path) })
}
