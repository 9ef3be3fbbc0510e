// Package source gives the files of a repository at any commit, or as its work tree has them.
//
// The work tree is made into a commit first, so that every side of a comparison is checked out in the same way. Git
// does the work, in the user's repository and so with its settings, filters and remotes, but with an index and a store of
// objects of our own. Nothing is added to the user's, but what Git LFS keeps there.
package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/system/view"
)

// ErrNoRepository is the error of a folder that lies in none.
var ErrNoRepository = errors.New("a base revision needs git 2.34 or later, and a scenario inside a clone")

// Source is a repository.
type Source struct {
	// Root is the top of its work tree, with no link in it.
	Root string
	// Settings and Dependencies are what git does not hold and every side gets alike: the files of variables, and what
	// package managers have installed. They go by their paths from Root.
	Settings, Dependencies []string
	// Ignored is all that git ignores, each folder as a whole.
	Ignored []string

	*repository
}

// Open finds the repository that holds the folder dir. What git fetches or makes for it goes with the cage, and so does git.
func Open(ctx context.Context, cage proc.Cage, dir string) (*Source, error) {
	r, err := discover(ctx, dir)
	if err != nil {
		return nil, err
	}
	s := &Source{Root: r.workTree, repository: r}
	s.scratch, s.mark = filepath.Join(RealPath(cage.Scratch()), "git"), proc.Mark(cage, "git")
	if err := errors.Join(os.Mkdir(s.scratch, 0o700), os.Mkdir(s.ownObjects(), 0o755)); err != nil {
		return nil, err
	}
	return s, s.findInstalled(ctx, r, ".")
}

// discover goes by GIT_DIR and its kin only where they are needed. A hook sets them for its own folder, and not for dir.
func discover(ctx context.Context, dir string) (*repository, error) {
	dir = RealPath(dir)
	asIs := func() (*repository, error) { return describe(ctx, "", os.Environ()) }
	ways := []func() (*repository, error){
		func() (*repository, error) { return describe(ctx, dir, cleanEnvironment()) },
		func() (*repository, error) {
			// Git distrusts another user's repository, whose settings can name programs. So can the scenario in dir.
			r, err := describe(ctx, dir, cleanEnvironment(), "-c", "safe.directory=*")
			if err == nil && (owner(r.gitDir) != owner(dir) || owner(r.workTree) != owner(dir)) {
				err = ErrNoRepository
			}
			return r, err
		},
		asIs,
	}
	if os.Getenv("GIT_WORK_TREE") != "" {
		ways = slices.Insert(ways, 0, asIs)
	}
	var first error
	for _, way := range ways {
		r, err := way()
		if err == nil && view.Within(r.workTree, dir) {
			return r, nil
		} else if first == nil {
			first = err
		}
	}
	return nil, errors.Join(ctx.Err(), fmt.Errorf("%w: %w", ErrNoRepository, first))
}

func owner(path string) uint32 {
	var stat syscall.Stat_t
	_ = syscall.Stat(path, &stat)
	return stat.Uid
}

// RealPath is absolute, and follows the links in as much of a path as exists.
func RealPath(path string) string {
	path, _ = filepath.Abs(path)
	return (*view.View)(nil).Resolve(path)
}

// Relative is the path of a file or folder from Root, if it lies inside.
func (s *Source) Relative(path string) (rel string, inside bool) {
	rel, err := filepath.Rel(s.Root, RealPath(path))
	return rel, err == nil && filepath.IsLocal(rel)
}

// Revision is a commit of a source.
type Revision struct {
	Ref, Commit string
	// WorkTree says that it stands for the work tree. Its commit is then HEAD, or one of our own on top of that.
	WorkTree bool

	source *Source
}

func (r Revision) String() string {
	if r.WorkTree {
		return "the work tree"
	}
	return fmt.Sprintf("%s (%.10s)", r.Ref, r.Commit)
}

// At looks a revision up.
func (s *Source) At(ctx context.Context, ref string) (Revision, error) {
	commit, err := s.git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	switch {
	case ctx.Err() != nil:
		return Revision{}, ctx.Err()
	case err == nil:
		return Revision{Ref: ref, Commit: commit, source: s}, nil
	case s.isShallow():
		return Revision{}, fmt.Errorf("git knows no revision %q in this shallow clone; fetch it with git fetch --unshallow, "+
			"or give actions/checkout fetch-depth: 2 for HEAD^1 and 0 for a branch", ref)
	}
	return Revision{}, fmt.Errorf("git knows no revision %q here; check its spelling, or git fetch it first", ref)
}

// A Change is a file that differs between two revisions. From is empty for one that was added, and To for one that was removed.
type Change struct{ From, To string }

// renames is lenient, since a short file that is renamed and edited at once keeps less than git's usual half.
const renames = "--find-renames=30%"

// Changes lists them, with the renames that git finds.
func (r Revision) Changes(ctx context.Context, to Revision) (changes []Change, err error) {
	out, err := r.source.git(ctx, "diff-tree", "-r", "-z", "--raw", renames, "--ignore-submodules=none", r.Commit, to.Commit)
	for fields := split(out); len(fields) >= 2; fields = fields[2:] {
		c := Change{From: fields[1], To: fields[1]}
		switch fields[0][strings.LastIndexByte(fields[0], ' ')+1] {
		case 'A':
			c.From = ""
		case 'D':
			c.To = ""
		case 'R':
			c.To, fields = fields[2], fields[1:]
		}
		changes = append(changes, c)
	}
	return changes, err
}
