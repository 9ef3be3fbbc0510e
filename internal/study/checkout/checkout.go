// Package checkout lays a git revision out in a folder of the cache, and keeps its build there. It writes
// nothing to the repository that it reads. Without a cache, the folder goes even if this program is killed.
package checkout

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/perfcage/perfcage/internal/study/cache"
	"github.com/perfcage/perfcage/internal/study/footprint"
	"github.com/perfcage/perfcage/internal/system/cgroup"
	"github.com/perfcage/perfcage/internal/system/proc"
)

// Tree is a checkout, which is its holder's alone until Close.
type Tree struct {
	*Revision
	Close func()

	home     string
	state    state
	settings []setting
}

// Open gives the revision as git has it, or as its last build left it. Builds of different things keep apart by
// purpose. Root asks for a public tree if another user must reach it, since that user cannot enter root's cache.
func (r *Revision) Open(ctx context.Context, purpose string, public bool) (*Tree, error) {
	t := &Tree{Revision: r, settings: r.readSettings(ctx)}
	if err := t.hold(ctx, purpose, public); err != nil {
		return nil, err
	}
	if t.Restore() {
		return t, nil
	}
	if err := t.reset(ctx); err != nil {
		t.Close()
		return nil, fmt.Errorf("checking out %s: %w", r, err)
	}
	return t, nil
}

func (t *Tree) hold(ctx context.Context, purpose string, public bool) error {
	if !public {
		entry, err := cache.Hold(ctx, cache.Key("checkout", t.objects, t.Commit, purpose, fmt.Sprint(t.settings)))
		if err == nil {
			t.home, t.Close = entry.Dir, entry.Release
		}
		if !errors.Is(err, cache.ErrNone) {
			return err
		}
	}
	cage, err := proc.Host().Open(ctx, cgroup.Limits{})
	if err == nil {
		t.home, t.Close = cage.Scratch(), func() { _ = cage.Close() }
	}
	return err
}

// Dir is the checkout's root.
func (t *Tree) Dir() string { return filepath.Join(t.home, "base") }

// BuildDir is its ${build.dir}.
func (t *Tree) BuildDir() string { return filepath.Join(t.home, "build") }

// Counterpart is where the checkout has, or would have, a folder of the work tree. One outside stays as it is.
func (t *Tree) Counterpart(dir string) string {
	if rel, inside := t.Relative(dir); inside && !footprint.Within(t.home, dir) {
		return filepath.Join(t.Dir(), rel)
	}
	return dir
}

func (t *Tree) reset(ctx context.Context) error {
	t.Forget()
	err := errors.Join(cache.Remove(t.Dir()), cache.Remove(t.BuildDir()))
	if err == nil {
		err = errors.Join(os.Mkdir(t.BuildDir(), 0o755), t.layOut(ctx, t.Dir()), t.writeSettings())
	}
	if err != nil {
		return err
	}
	return t.record(state{})
}

// Build calls run, unless the tree holds a build of the same recipe whose products are untouched.
// products lists the files that the system will use, which may lie outside the tree.
func (t *Tree) Build(ctx context.Context, recipe string, products func() []string, run func() error) error {
	if t.state.Recipe == recipe && len(t.state.Products.Changed()) == 0 {
		return nil
	}
	if t.state.Recipe != "" {
		if err := t.reset(ctx); err != nil {
			return err
		}
	}
	t.Forget()
	if err := run(); err != nil {
		return err
	}
	return t.record(state{Recipe: recipe, Products: footprint.Take(products())})
}
