package perf

import (
	"os"
	"testing"

	"github.com/perfcage/perfcage/internal/study/gobuild"
	"github.com/perfcage/perfcage/internal/text/progress"
)

// Build compiles a main package, once for each test binary and outside the cap, and returns the
// program's path. pkg is an import path, or a path from the test's folder or the module's root.
// Like [Test], it skips unless the gate is open.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	program, err := gobuild.Build(t.Context(), pkg, gate(t).Lock, progress.New(os.Stderr))
	if err != nil {
		t.Fatal(err)
	}
	return program
}
