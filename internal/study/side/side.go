package side

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/perfcage/perfcage/internal/study/snapshot"
	"github.com/perfcage/perfcage/internal/study/source"
	"github.com/perfcage/perfcage/internal/system/view"
)

// A Side is one version of a system, with all that its builds and rounds leave. It does one thing at a time.
type Side struct {
	Name string
	// Observe has its next rounds observed, and Observed says that one has been, up to its load.
	Observe, Observed bool

	group *Group
	tree  *source.Tree // nil without a source
	home  string
	// files holds the checkout, the build's folder, the test's programs, and what was written to the private folders.
	files      snapshot.Snapshot
	laidOut    time.Time
	checkedOut set               // the files that it had then
	lent       []view.Mount      // the objects of the user's repositories
	shown      []view.Mount      // its own programs, where they lie outside the workspace
	programs   map[string]string // its own, by the path at which a test knows each
	mounted    []string          // dependencies, from the workspace
	built      map[string]bool   // by recipe

	now       *session
	used      use // by all its sessions so far
	again     bool
	leftovers []string // see clearTemps
	// refusal is why it cannot be compared.
	refusal error
}

// Add makes a side. Its revision is nil in a group without a source.
func (g *Group) Add(ctx context.Context, name string, revision *source.Revision) (*Side, error) {
	s := &Side{Name: name, group: g, home: filepath.Join(g.home, fmt.Sprint(len(g.sides))), used: newUse(), laidOut: time.Now()}
	s.files = snapshot.Snapshot{Live: filepath.Join(s.home, "live"), Kept: filepath.Join(s.home, "kept")}
	s.programs, s.built, s.checkedOut = map[string]string{}, set{}, set{}
	g.sides = append(g.sides, s)
	// The workspace may lie in a home that others cannot enter. A view leads to the checkout by that path, and so keeps them out too.
	closed := fs.FileMode(0o700)
	if g.needs.OtherUsers && g.noView != nil {
		closed = 0o711
	}
	for _, folder := range []struct {
		path string
		mode fs.FileMode
	}{{s.home, 0o711}, {s.files.Live, 0o711}, {s.files.Kept, 0o700}, {s.BuildDir(), 0o711}, {filepath.Dir(s.checkout()), closed}} {
		if err := errors.Join(os.Mkdir(folder.path, folder.mode), os.Chmod(folder.path, folder.mode)); err != nil {
			return nil, err
		}
	}
	if revision != nil {
		if err := s.layOut(ctx, *revision); err != nil {
			return nil, err
		}
	}
	s.laidOut = time.Now()
	all, err := s.files.Take()
	for _, name := range all.Written {
		if name, inside := strings.CutPrefix(filepath.Join(s.files.Live, name), s.checkout()+"/"); inside {
			s.checkedOut[name] = true
		}
	}
	return s, err
}

// BuildDir is its ${build.dir}.
func (s *Side) BuildDir() string { return filepath.Join(s.files.Live, "build") }

// checkout has the workspace's name, which some tools take for the project's.
func (s *Side) checkout() string {
	return filepath.Join(s.files.Live, "tree", filepath.Base(cmp.Or(s.group.workspace(), "none")))
}

// root is where its processes find the checkout.
func (s *Side) root() string {
	if s.group.noView == nil {
		return s.group.workspace()
	}
	return s.checkout()
}

// Path is where its processes find their own counterpart of a folder of the user's. That is the same path, given a view.
func (s *Side) Path(dir string) string {
	if s.tree == nil || s.group.noView == nil {
		return dir
	}
	if rel, inside := s.group.Source.Relative(dir); inside {
		return filepath.Join(s.checkout(), rel)
	}
	return dir
}

// Need makes sure that the checkout has a folder of the workspace, which git may not hold or the revision lack.
func (s *Side) Need(dir string) error {
	if s.tree == nil {
		return nil
	}
	rel, inside := s.group.Source.Relative(dir)
	if _, absent := os.Lstat(filepath.Join(s.checkout(), rel)); !inside || absent == nil {
		return nil
	}
	return s.amend(func() error { return os.MkdirAll(filepath.Join(s.checkout(), rel), 0o755) })
}

// amend makes a change to the state that each round starts from.
func (s *Side) amend(change func() error) error {
	err := s.files.Restore()
	if err == nil {
		err = change()
	}
	if err == nil {
		_, err = s.files.Take()
	}
	return err
}

func (s *Side) layOut(ctx context.Context, revision source.Revision) (err error) {
	g := s.group
	s.tree, err = revision.CheckOut(ctx, s.checkout(), s.lend)
	if err != nil {
		return err
	}
	for _, name := range slices.Concat(g.Source.Settings, g.Source.Dependencies) {
		if err := s.give(name); err != nil {
			return fmt.Errorf("giving %s its %s: %w", s.Name, name, err)
		}
	}
	if first := g.sides[0]; first != s && first.tree != nil {
		changes, err := first.tree.Changes(ctx, revision)
		if err != nil {
			return err
		}
		g.changedFiles = slices.Compact(slices.Sorted(slices.Values(append(g.changedFiles, pathsOf(changes)...))))
	}
	return s.matchOwner()
}

// lend shows a folder of git's objects beside the checkout, which hides the workspace and so the folder itself.
func (s *Side) lend(objects string) string {
	if s.group.noView != nil || !view.Within(s.group.workspace(), objects) {
		return objects
	}
	at := filepath.Join(s.home, "objects", fmt.Sprint(len(s.lent)))
	s.lent = append(s.lent, view.Mount{At: at, From: objects, ReadOnly: true})
	return at
}

// give adds a file of settings, or a dependency, unless the revision has its own or has no place for it.
func (s *Side) give(name string) error {
	g := s.group
	from, to := filepath.Join(g.workspace(), name), filepath.Join(s.checkout(), name)
	_, absent := os.Lstat(to)
	info, err := os.Lstat(from)
	if parent, _ := filepath.EvalSymlinks(filepath.Dir(to)); absent == nil || err != nil || parent != filepath.Dir(to) {
		return nil
	}
	switch {
	case slices.Contains(g.Source.Settings, name):
		if target, inside := s.relative(from); inside && target != name && s.Has(target) { // a link to a file of the side's own
			link, _ := filepath.Rel(filepath.Dir(name), target)
			return os.Symlink(link, to)
		}
		return snapshot.Copy(source.RealPath(from), to)
	case info.IsDir() && g.noView == nil && !g.needs.Containers:
		s.mounted = append(s.mounted, name)
		return os.Mkdir(to, 0o755)
	}
	return snapshot.Copy(from, to, dependencyCache)
}

// dependencyCache is where tools keep, among the dependencies, what they have made of head's sources.
const dependencyCache = ".cache"

// matchOwner lets another user write in the checkout as in the workspace.
func (s *Side) matchOwner() error {
	info, err := os.Stat(s.group.workspace())
	if err != nil || !s.group.needs.OtherUsers {
		return err
	}
	owner := info.Sys().(*syscall.Stat_t)
	return filepath.WalkDir(s.checkout(), func(path string, _ fs.DirEntry, err error) error {
		return cmp.Or(err, os.Lchown(path, int(owner.Uid), int(owner.Gid)))
	})
}

// relative is a path from the workspace, if it lies inside.
func (s *Side) relative(path string) (string, bool) {
	if s.tree == nil {
		return "", false
	}
	return s.group.Source.Relative(path)
}

func pathsOf(changes []source.Change) (paths []string) {
	for _, c := range changes {
		paths = append(paths, c.From, c.To)
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(paths))), func(path string) bool { return path == "" })
}

// File is where this program finds a file of the checkout, by its path from the workspace.
func (s *Side) File(name string) string { return filepath.Join(s.checkout(), name) }

// Has reports whether the checkout has it.
func (s *Side) Has(name string) bool {
	_, err := os.Lstat(s.File(name))
	return err == nil
}
