// Package suite gates the tests that need more than a plain `go test` has.
package suite

import (
	"os"
	"os/exec"
	"testing"
)

// Need skips the test, visibly, unless PERFCAGE_TEST_<name> is 1. Once the suite is on, each of
// programs must be on PATH: a suite that was asked for fails rather than skips.
func Need(t testing.TB, name string, programs ...string) {
	t.Helper()
	variable := "PERFCAGE_TEST_" + name
	if os.Getenv(variable) != "1" {
		t.Skipf("opt-in suite: set %s=1", variable)
	}
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Fatalf("%s=1 needs %s; scripts/install-deps installs it", variable, program)
		}
	}
}
