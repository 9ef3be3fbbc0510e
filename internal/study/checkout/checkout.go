// Package checkout lays a git revision out in a scratch folder. It writes nothing to the
// repository that it reads, and the folder goes even if this program is killed.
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

	"github.com/perfcage/perfcage/internal/system/cgroup"
	"github.com/perfcage/perfcage/internal/system/proc"
)

// Revision checks ref out of the repository that holds the folder dir. It returns that folder's
// counterpart in the checkout, and a function that removes it all.
func Revision(ctx context.Context, dir, ref string) (counterpart string, remove func(), err error) {
	var failed error
	git := func(in string, env []string, args ...string) string {
		if failed != nil {
			return ""
		}
		cmd := exec.CommandContext(ctx, "git", args...)
		cmd.Dir, cmd.Env = in, env
		out, err := cmd.Output()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			err = errors.New(strings.TrimSpace(string(exit.Stderr)))
		}
		if err != nil {
			failed = fmt.Errorf("git %s: %w", args[0], err)
		}
		return strings.TrimSuffix(string(out), "\n")
	}
	prefix := git(dir, nil, "rev-parse", "--show-prefix")
	objects := git(dir, nil, "rev-parse", "--path-format=absolute", "--git-path", "objects")
	shallow := git(dir, nil, "rev-parse", "--path-format=absolute", "--git-path", "shallow")
	format := git(dir, nil, "rev-parse", "--show-object-format")
	if failed != nil {
		return "", nil, failed
	}
	commit := git(dir, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if failed != nil {
		return "", nil, fmt.Errorf("git knows no revision %q here; in a shallow clone, fetch it first", ref)
	}

	cage, err := proc.Host().Open(ctx, cgroup.Limits{})
	if err != nil {
		return "", nil, err
	}
	// A repository that borrows the objects, where a clone would leave out those of a fetched ref.
	// Inside a git hook the variables would point its commands back at the user's.
	tree := filepath.Join(cage.Scratch(), "base")
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}, name)
	})
	git(cage.Scratch(), env, "init", "--quiet", "--template=", "--object-format="+format, tree)
	if failed == nil {
		failed = os.WriteFile(filepath.Join(tree, ".git", "objects", "info", "alternates"), []byte(objects+"\n"), 0o644)
	}
	if cutOff, err := os.ReadFile(shallow); err == nil && failed == nil {
		failed = os.WriteFile(filepath.Join(tree, ".git", "shallow"), cutOff, 0o644)
	}
	git(tree, env, "-c", "core.hooksPath=/dev/null", "checkout", "--quiet", "--detach", commit)
	counterpart = filepath.Join(tree, prefix)
	if failed == nil {
		failed = os.MkdirAll(counterpart, 0o755)
	}
	if failed != nil {
		return "", nil, errors.Join(failed, cage.Close())
	}
	return counterpart, func() { _ = cage.Close() }, nil
}
