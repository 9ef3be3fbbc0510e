package checkout

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Revision is a commit of a repository.
type Revision struct {
	Ref, Commit string
	Root        string // of the repository's work tree

	objects, shallow, format string
	modules                  []string // the folders in which its submodules' repositories may be
}

// Find looks ref up in the repository that holds the folder dir.
func Find(ctx context.Context, dir, ref string) (*Revision, error) {
	facts, err := git(ctx, dir, nil, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-path", "objects", "--git-path", "shallow",
		"--show-object-format", "--is-shallow-repository", "--git-path", "modules", "--git-common-dir")
	lines := strings.Split(facts, "\n")
	if err != nil || len(lines) != 7 {
		return nil, fmt.Errorf("a base revision needs git 2.31 or later, and a scenario inside a clone: %w", err)
	}
	r := &Revision{Ref: ref, Root: lines[0], objects: lines[1], shallow: lines[2], format: lines[3], modules: []string{lines[5], filepath.Join(lines[6], "modules")}}
	r.Commit, err = git(ctx, dir, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err == nil:
		return r, nil
	case lines[4] == "true":
		return nil, fmt.Errorf("git knows no revision %q in this shallow clone; fetch it with git fetch --unshallow, "+
			"or give actions/checkout fetch-depth: 2 for HEAD^1 and 0 for a branch", ref)
	}
	return nil, fmt.Errorf("git knows no revision %q here; check its spelling, or git fetch it first", ref)
}

func (r *Revision) String() string { return fmt.Sprintf("%s (%.10s)", r.Ref, r.Commit) }

// Relative is the path of a folder from the repository's root, if it lies inside.
func (r *Revision) Relative(dir string) (rel string, inside bool) {
	dir, _ = filepath.Abs(dir)
	rel, err := filepath.Rel(r.Root, resolve(dir))
	return rel, err == nil && filepath.IsLocal(rel)
}

// resolve follows the links in as much of a path as exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}

// layOut makes a repository that borrows the objects, where a clone would leave out those of a fetched ref.
func (r *Revision) layOut(ctx context.Context, tree string) error {
	// Inside a git hook the variables would point these commands back at the user's repository.
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}, name)
	})
	_, err := git(ctx, filepath.Dir(tree), env, "init", "--quiet", "--template=", "--object-format="+r.format, tree)
	if err == nil {
		err = os.WriteFile(filepath.Join(tree, ".git", "objects", "info", "alternates"), []byte(r.objects+"\n"), 0o644)
	}
	if cutOff, absent := os.ReadFile(r.shallow); absent == nil && err == nil {
		err = os.WriteFile(filepath.Join(tree, ".git", "shallow"), cutOff, 0o644)
	}
	if err == nil {
		_, err = git(ctx, tree, env, "-c", "core.hooksPath=/dev/null", "checkout", "--quiet", "--detach", r.Commit)
	}
	if err != nil {
		return err
	}
	return r.layOutSubmodules(ctx, tree, env)
}

func git(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env = dir, env
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	if err != nil {
		return "", fmt.Errorf("git: %w", err)
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}
