package system

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func (s *sandbox) expectFiles(patterns ...string) {
	s.t.Helper()
	for _, pattern := range patterns {
		if found, _ := filepath.Glob(filepath.Join(s.Dir, pattern)); len(found) == 0 {
			s.t.Errorf("there is no %s", pattern)
		}
	}
}

func TestOneStopThatArrivesTwiceWritesEveryReport(t *testing.T) {
	s := stall(t, "measure")
	s.Env = append(s.Env, "PERF_JUNIT=junit.xml")
	j := startStalling(t, s, "measure", "[]")
	for began := time.Now(); time.Since(began) < 200*time.Millisecond && !j.ended(); time.Sleep(time.Millisecond) {
		_ = j.cmd.Process.Signal(syscall.SIGTERM) // it may just have ended
	}
	j.wait().expect(130, "INVALID")
	s.expectFiles("junit.xml", "_artifacts/stall/latest/report.html")
}

func TestALaterCtrlCForcesAQuit(t *testing.T) {
	s := newSandbox(t)
	// Opening a pipe that nobody writes is a wait that no context ends.
	if err := syscall.Mkfifo(filepath.Join(s.Dir, "list"), 0o600); err != nil {
		t.Fatal(err)
	}
	j := s.start("summary", "--list", "list")
	j.await("the read", func() bool {
		pipe, err := os.OpenFile(filepath.Join(s.Dir, "list"), os.O_WRONLY|syscall.O_NONBLOCK, 0)
		if err == nil {
			t.Cleanup(func() { _ = pipe.Close() })
		}
		return err == nil
	})
	j.signal(syscall.SIGINT)
	time.Sleep(1500 * time.Millisecond)
	j.signal(syscall.SIGINT)
	j.wait().expect(130)
}

// withBrokenOutput runs a command whose standard output and error are broken in that way.
func (s *sandbox) withBrokenOutput(how string, command ...string) outcome {
	s.t.Helper()
	script := map[string]string{
		"closed": `exec 3> >(:); wait $!; exec "$@" >&3 2>&3 3>&-`,
		"full":   `exec "$@" >/dev/full 2>&1`,
	}[how]
	return s.startProgram("bash", append([]string{"-c", script, "bash"}, command...)...).wait()
}

// passedWith is the exit code of a pass. A reader that has left wanted no more, but a result that was lost is a failure.
var passedWith = map[string]int{"closed": 0, "full": 3}

func TestBrokenOutputLosesNoFileAndKeepsTheExitCode(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	for _, how := range []string{"closed", "full"} {
		t.Run(how, func(t *testing.T) {
			s, perfcage := newSandbox(t), binary(t, "./cmd/perfcage")
			s.Env = append(s.Env, "GITHUB_ACTIONS=true")
			// The step fails unless SIGPIPE ends a process, as it does when it is not ignored.
			s.write("a.yaml", `
build: [{command: [sh, -c, '! sh -c "kill -PIPE \$\$"']}]
load: {count: 3, http: "`+server.URL+`"}
slos: [p50 < 1ns]`)
			s.withBrokenOutput(how, perfcage, "run", "a.yaml", "--junit", "run.xml").expect(1)
			s.withBrokenOutput(how, perfcage, "check", "_artifacts/a", "--slo", "p50 < 20s", "--json", "--junit", "check.xml").expect(passedWith[how])
			s.withBrokenOutput(how, perfcage, "summary", "_artifacts/a", "--junit", "-", "--markdown", "summary.md").expect(1)
			s.expectFiles("run.xml", "check.xml", "summary.md", "_artifacts/index.html", "_artifacts/a/latest/report.html")
			if junit, _ := os.ReadFile(filepath.Join(s.Dir, "run.xml")); !strings.Contains(string(junit), `failures="1" errors="0"`) {
				t.Errorf("the SLO was not what failed:\n%s", junit)
			}
			s.withBrokenOutput(how, perfcage, "init", "-").expect(passedWith[how])
		})
	}
}

func TestStagesKeepTheirVerdictWithBrokenOutput(t *testing.T) {
	for _, how := range []string{"closed", "full"} {
		t.Run(how, func(t *testing.T) {
			s := newSandbox(t, "go")
			s.Env = append(s.Env, "PERF_ARTIFACTS=kept", "PERF_JUNIT=junit.xml", "PERF_N=8", "PERF_SLO_MULTIPLIER=50")
			s.withBrokenOutput(how, filepath.Join(repository, "test.sh"), "-short", "-run", "S0/plain").expect(passedWith[how])
			s.expectFiles("junit.xml", "kept/index.html")
		})
	}
}

func TestKilledBudgetLeavesNoDescendant(t *testing.T) {
	s := stall(t, "start")
	s.write("budgets.yaml", `layers: [{name: all, run: Test, wall: 10m}]`)
	s.write("inner.yaml", `
processes: [{name: api, command: [sh, system.sh, start], ready: {log: never}}]
load: {count: 1, http: "http://${api.addr}/"}`)
	// The inner run is stopped, so that only its own reaper can remove its cage.
	j := s.start("budget", "budgets.yaml", "--", "sh", "-c", `trap '' INT; (setsid sleep 601 &); "$0" run inner.yaml &
until [ -e reached ]; do sleep 0.01; done; kill -STOP $!; sleep 602`, binary(t, "./cmd/perfcage"))
	j.await("the descendants", func() bool { return slices.Contains(slices.Collect(maps.Values(s.processes())), "sleep 602 ") })
	for pid, command := range s.processes() {
		if strings.HasSuffix(command, "run inner.yaml ") {
			s.own(pid)
		}
	}
	j.signal(syscall.SIGKILL)
	s.checkResidue()
}
