package browser

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// workshop is a new folder with one of perfcage's programs in it. It skips the test unless the suite was asked for.
func workshop(t *testing.T, program string) string {
	t.Helper()
	if os.Getenv("PERFCAGE_TEST_BROWSER") != "1" {
		t.Skip("opt-in suite: set PERFCAGE_TEST_BROWSER=1")
	}
	dir := t.TempDir()
	build(t, "-C", "../..", "-o", dir, program)
	return dir
}

func build(t *testing.T, args ...string) {
	t.Helper()
	if out, err := exec.CommandContext(t.Context(), "go", append([]string{"build"}, args...)...).CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
}

func perfcage(t *testing.T, dir string, code int, args ...string) {
	t.Helper()
	perfcageIn(t, "UTC", dir, code, args...)
}

// perfcageIn runs the command in a local time zone.
func perfcageIn(t *testing.T, zone, dir string, code int, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), filepath.Join(dir, "perfcage"), args...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "TZ=" + zone, "PERF_UNCAPPED=1", "PERF_LOCK=" + dir}
	if out, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != code {
		t.Fatalf("perfcage %q: %v, want exit %d\n%s", args, err, code, out)
	}
}
