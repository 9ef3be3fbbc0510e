package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/perfcage/perfcage/internal/text"
)

// Variables are those that point git at a repository, as they do in a hook. No side inherits them.
var Variables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX",
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_SHALLOW_FILE", "GIT_GRAFT_FILE", "GIT_NAMESPACE", "GIT_CONFIG",
}

func cleanEnvironment() []string {
	return slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(Variables, name)
	})
}

// repository is the user's, or one of its submodules.
type repository struct {
	workTree, gitDir, commonDir string
	objects, format             string
	index                       string
	scratch, mark               string // the source's folder, and the variable by which its cage knows git
}

// describe asks git for the repository that it would use in dir.
func describe(ctx context.Context, dir string, env []string, options ...string) (*repository, error) {
	facts, err := run(ctx, dir, env, "", append(options, "rev-parse", "--path-format=absolute",
		"--show-toplevel", "--git-dir", "--git-common-dir", "--git-path", "objects", "--show-object-format")...)
	f := strings.Split(facts, "\n")
	if len(f) != 5 {
		return nil, cmp.Or(err, errors.New("git is too old"))
	}
	return &repository{workTree: RealPath(f[0]), gitDir: f[1], commonDir: f[2], objects: RealPath(f[3]), format: f[4], index: filepath.Join(f[1], "index")}, nil
}

// ownObjects takes those that git makes or fetches.
func (r *repository) ownObjects() string { return filepath.Join(r.scratch, "objects") }

func (r *repository) shallowFile() string { return filepath.Join(r.commonDir, "shallow") }

func (r *repository) isShallow() bool {
	_, err := os.Stat(r.shallowFile())
	return err == nil
}

// with is the repository with another work tree and index.
func (r *repository) with(workTree, index string) *repository {
	other := *r
	other.workTree, other.index = workTree, index
	return &other
}

func (r *repository) git(ctx context.Context, args ...string) (string, error) {
	return r.feed(ctx, "", args...)
}

// feed runs git with a standard input. It keeps git from anything that would write to the repository, or outlive the call.
func (r *repository) feed(ctx context.Context, input string, args ...string) (string, error) {
	env := append(cleanEnvironment(), r.mark, "GIT_DIR="+r.gitDir, "GIT_WORK_TREE="+r.workTree, "GIT_INDEX_FILE="+r.index,
		"GIT_OBJECT_DIRECTORY="+r.ownObjects(), "GIT_ALTERNATE_OBJECT_DIRECTORIES="+strconv.Quote(r.objects), "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0")
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} { // the same work tree always gives the same commit
		env = append(env, role+"_NAME=perfcage", role+"_EMAIL=perfcage@localhost", role+"_DATE=2000-01-01T00:00:00Z")
	}
	var options []string
	for _, setting := range []string{
		"core.hooksPath=" + filepath.Join(r.scratch, "hooks"), "core.fsmonitor=false", "core.splitIndex=false", "core.untrackedCache=false",
		"core.looseCompression=0", "core.safecrlf=false", "gc.auto=0", "maintenance.auto=false", "fetch.writeCommitGraph=false", "submodule.recurse=false",
	} {
		options = append(options, "-c", setting)
	}
	return run(ctx, r.workTree, env, input, append(options, args...)...)
}

func run(ctx context.Context, dir string, env []string, input string, args ...string) (string, error) {
	var said strings.Builder
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	cmd.Env = append(env, "LC_ALL=C")
	cmd.Stdin = strings.NewReader(input)
	cmd.Stderr = &said
	out, err := cmd.Output()
	// Git goes on without a file that it cannot read, or a filter that fails.
	if complaint := strings.TrimSpace(said.String()); complaint != "" && (err != nil || strings.Contains("\n"+complaint, "\nerror: ")) {
		err = errors.New(text.Clip(complaint, 2000))
	}
	if err != nil {
		return "", cmp.Or(ctx.Err(), fmt.Errorf("git: %w", err))
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

// split reads what git prints under -z, and join writes what it reads.
func split(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

func join(paths []string) string { return strings.Join(paths, "\x00") }
