package promises

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// A user's tests and scenario files are picked by name. Those called Capped, or capped-, need a cap
// or take seconds, and belong to the system layer.

func TestUsersGoTestsStillPass(t *testing.T) {
	needSystem(t)
	eachRelease(t, "user", func(t *testing.T, r release) {
		t.Run("uncapped", func(t *testing.T) {
			expectKept(t, failedTests(newShell(t, r), r, "-test.skip Capped", "PERF_RUN=1", "PERF_UNCAPPED=1"))
		})
		t.Run("system", func(t *testing.T) {
			expectKept(t, failedTests(newShell(t, r), r, "", "PERF_RUN=1"))
		})
	})
}

func TestUsersScenarioFilesStillPass(t *testing.T) {
	needSystem(t)
	eachRelease(t, "user", func(t *testing.T, r release) {
		files, _ := filepath.Glob(r.path("user/*.yaml"))
		if len(files) == 0 {
			t.Fatal("there are no files")
		}
		for _, file := range files {
			t.Run(filepath.Base(file), func(t *testing.T) {
				flags := "--uncapped"
				if strings.HasPrefix(filepath.Base(file), "capped-") {
					flags = ""
				}
				s, name := newShell(t, r), "user/"+filepath.Base(file)
				for _, module := range []string{"go.mod", "go.sum"} { // for its build steps
					writeFile(t, filepath.Join(s.dir, module), readFile(t, filepath.Join(repository, module)))
				}
				expectKept(t, failedScenario(s, name, flags))
			})
		}
	})
}

func TestUsersGuardCanFail(t *testing.T) {
	needSystem(t)
	s := newShell(t, firstRelease)
	t.Run("a test that fails", func(t *testing.T) {
		expectBroken(t, failedTests(s, firstRelease, "-test.run Deployed", "PERF_RUN=1", "PERF_SLO_MULTIPLIER=0.000000001"), "MISSED")
	})
	t.Run("a test that is skipped", func(t *testing.T) {
		expectBroken(t, failedTests(s, firstRelease, "-test.run Deployed"), "--- SKIP")
	})
	t.Run("no test at all", func(t *testing.T) {
		expectBroken(t, failedTests(s, firstRelease, "-test.run Absent"), "no tests to run")
	})
	t.Run("a scenario that gets another reply", func(t *testing.T) {
		file := filepath.Join(s.dir, "user/deployed.yaml")
		writeFile(t, file, replaced(t, readFile(t, file), "expect: 2xx", "expect: 404"))
		expectBroken(t, failedScenario(s, file, ""), "exited 1")
	})
}

// failedTests compiles and runs a user's tests in their own folder, where they can build their system.
func failedTests(s *shell, r release, flags string, variables ...string) []string {
	tests := build(s.t, filepath.Base(string(r))+".test", r.path("user"), "-overlay", upgradedSources(s, r))
	variables = append(variables, "FOLDER="+r.path("user"), "TESTS="+tests, "PERF_ARTIFACTS="+filepath.Join(s.dir, "_artifacts"))
	got := s.run(`cd "$FOLDER" && "$TESTS" -test.v `+flags, variables...)
	if got.code != 0 || strings.Contains(got.stdout, "--- SKIP") || !strings.Contains(got.stdout, "--- PASS") {
		return []string{got.output()}
	}
	return nil
}

// upgradedSources returns a file that has the compiler read the shell's copies of a user's Go files.
func upgradedSources(s *shell, r release) string {
	copies := map[string]string{}
	files, _ := filepath.Glob(r.path("user/*.go"))
	for _, file := range files {
		copies[file] = filepath.Join(s.dir, "user", filepath.Base(file))
	}
	overlay, err := json.Marshal(map[string]any{"Replace": copies})
	must(s.t, err)
	path := filepath.Join(s.dir, "overlay.json")
	writeFile(s.t, path, string(overlay))
	return path
}

func failedScenario(s *shell, file, flags string) []string {
	if got := s.run(`perfcage run "$FILE" `+flags, "FILE="+file); got.code != 0 {
		return []string{fmt.Sprintf("%s exited %d:\n%s", filepath.Base(file), got.code, got.output())}
	}
	return nil
}
