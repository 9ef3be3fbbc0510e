package promises

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
)

var (
	repository, _ = filepath.Abs("../..")

	// bin holds the programs under test, and leads the PATH of every command.
	bin   string
	built = map[string]bool{}

	sources = []string{"cmd", "internal", "perf", "analyze", "artifacts", "slo", "scenarios", "test/promises/testdata", "test.sh"}
)

func TestMain(m *testing.M) {
	var err error
	bin, err = os.MkdirTemp("", "perfcage-promises-")
	if err == nil {
		err = os.Chmod(bin, 0o755) // one command runs as another user
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	m.Run()
	_ = os.RemoveAll(bin)
}

func needSystem(t *testing.T) {
	t.Helper()
	if os.Getenv("PERFCAGE_TEST_SYSTEM") != "1" {
		t.Skip("opt-in suite: set PERFCAGE_TEST_SYSTEM=1")
	}
}

// build compiles a program or a package's tests into bin, once, and returns its path.
func build(t *testing.T, name, pkg string, flags ...string) string {
	t.Helper()
	must(t, noteSources())
	path := filepath.Join(bin, name)
	if !built[name] {
		args := []string{"build"}
		if filepath.Ext(name) == ".test" {
			args = []string{"test", "-c"}
		}
		goTool(t, slices.Concat(args, flags, []string{"-buildvcs=false", "-o", path, pkg})...)
		built[name] = true
	}
	return path
}

func goTool(t *testing.T, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir = repository
	_, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		t.Fatalf("go %s: %v\n%s", args, err, exit.Stderr)
	}
	must(t, err)
}

// noteSources reads the folders that the programs come from. go test repeats a cached pass until
// something that the test itself has read changes, and does not see what a compiler reads for it.
var noteSources = sync.OnceValue(func() (err error) {
	for _, name := range sources {
		err = errors.Join(err, filepath.WalkDir(filepath.Join(repository, name), func(_ string, entry fs.DirEntry, err error) error {
			if err == nil && (entry.Name() == "node_modules" || entry.Name() == "_artifacts") {
				return fs.SkipDir
			}
			if errors.Is(err, fs.ErrNotExist) { // no folder is promised
				return nil
			}
			return err
		}))
	}
	return err
})
