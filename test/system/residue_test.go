package system

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/perf"
)

// These tests assert little themselves: each brings a run to a known point and ends it, and the
// sandbox's closing check finds whatever remains.

// inEachPhase runs five subtests at once, whatever -parallel says: they mostly wait.
func inEachPhase(t *testing.T, test func(t *testing.T, phase string)) {
	var all sync.WaitGroup
	for _, phase := range []string{"build", "start", "warm-up", "measure", "stop"} {
		all.Go(func() { t.Run(phase, func(t *testing.T) { test(t, phase) }) })
	}
	all.Wait()
}

// stallingSystem serves as the build step and as the process. Either leaves a daemon that ignores
// SIGTERM, and stalls if its phase is $PHASE, after making the file "reached".
const stallingSystem = `
(setsid sh -c 'trap "" TERM; : >"$0"; exec sleep 600' "daemon-$1" &)
until [ -e "daemon-$1" ]; do sleep 0.01; done
[ "$PHASE" = "$1" ] && { : >reached; exec sleep 600; }
[ "$1" = build ] && exit
[ "$PHASE" = stop ] && trap ': >reached' TERM
echo ready
sleep 600 & wait; sleep 600
`

// stall prepares a sandbox for a run that stalls in phase.
func stall(t *testing.T, phase string) *sandbox {
	s := newSandbox(t)
	s.Env = append(s.Env, "PHASE="+phase, "PERF_RUN=1")
	s.write("system.sh", stallingSystem)
	return s
}

// startStalling starts perfcage run, and returns once it is in phase. faults is a YAML list.
func startStalling(t *testing.T, s *sandbox, phase, faults string) *job {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		if phase == "warm-up" || phase == "measure" {
			_ = os.WriteFile(filepath.Join(s.Dir, "reached"), nil, 0o600)
		}
	}))
	t.Cleanup(server.Close)
	timing, grace := "duration: 1m", "50ms"
	switch phase {
	case "warm-up":
		timing += ", warmup: 1m"
	case "stop":
		timing, grace = "duration: 50ms", "1m"
	}
	j := s.start("run", s.write("stall.yaml", `
build: [{command: [sh, system.sh, build]}]
processes:
  - {name: api, command: [sh, system.sh, start], ready: {log: ready, stable: 1ms}, stop_grace: `+grace+`}
load: {rate: 100, `+timing+`, http: {url: "`+server.URL+`"}}
faults: `+faults+`
slos: ["p50 < 10s"]
`))
	s.reach(j)
	return j
}

// reach waits for the stall, and makes sure that the residue check can see the live run.
func (s *sandbox) reach(j *job) {
	s.t.Helper()
	j.await("the phase", func() bool {
		_, err := os.Stat(filepath.Join(s.Dir, "reached"))
		return err == nil
	})
	live := strings.Join(s.residue(), "\n")
	if !strings.Contains(live, "folder ") || !strings.Contains(live, "sleep 600") || strings.Contains(live, "cgroup /") == s.uncapped() {
		s.t.Fatalf("the residue check does not see the live run:\n%s", live)
	}
}

func (s *sandbox) uncapped() bool { return slices.Contains(s.Env, "PERF_UNCAPPED=1") }

func TestNothingIsLeftAfterASignalInAnyPhase(t *testing.T) {
	inEachPhase(t, func(t *testing.T, phase string) {
		for name, sig := range map[string]syscall.Signal{
			"SIGKILL": syscall.SIGKILL, "SIGKILL of the group": syscall.SIGKILL, "SIGKILL, uncapped": syscall.SIGKILL,
			"SIGINT of the group": syscall.SIGINT, "SIGTERM": syscall.SIGTERM,
		} {
			t.Run(name, func(t *testing.T) {
				s := stall(t, phase)
				if strings.HasSuffix(name, "uncapped") {
					s.Env = append(s.Env, "PERF_UNCAPPED=1")
				}
				j := startStalling(t, s, phase, "[]")
				target, code := j.Pid, 130
				if strings.HasSuffix(name, "group") {
					target = -j.Pid
				}
				if sig == syscall.SIGKILL {
					code = -1
				}
				if err := syscall.Kill(target, sig); err != nil {
					t.Fatal(err)
				}
				s.checkResidue() // the two seconds run from the signal
				j.wait().expect(code)
			})
		}
	})
}

func TestNothingIsLeftAfterATestDiesInAnyPhase(t *testing.T) {
	inEachPhase(t, func(t *testing.T, phase string) {
		for _, death := range []string{"panic", "timeout", "SIGINT"} {
			t.Run(death, func(t *testing.T) {
				s := stall(t, phase)
				s.Env = append(s.Env, "DEATH="+death)
				timeout := map[bool]string{true: "4s", false: "5m"}[death == "timeout"]
				j := s.startProgram(binary(t, "./test/system/testdata/gotest.test"), "-test.run=Dies", "-test.timeout="+timeout)
				s.reach(j)
				switch death {
				case "panic":
					s.write("die", "")
					j.wait().expect(2, "panic: as planned")
				case "timeout":
					j.wait().expect(2, "panic: test timed out")
				default:
					j.signal(syscall.SIGINT)
					j.wait().expect(130)
				}
			})
		}
	})
}

// go test deletes the test binary as it ends, and waits for whatever holds its output open.
func TestNothingIsLeftOfABuildAfterGoTestEnds(t *testing.T) {
	s := newSandbox(t, "go")
	s.Env = append(s.Env, "PERF_RUN=1")
	j := s.startProgram("go", "-C", repository, "test", "-count=1", "-vet=off", "-v", "-run", "Builds", "./test/system/testdata/gotest")
	if o := j.wait().expect(0, "--- PASS: TestBuilds"); strings.Contains(o.Stdout+o.Stderr, "I/O incomplete") {
		t.Error(o.Stdout, o.Stderr)
	}
}

func TestNothingIsLeftOfAPausedProcess(t *testing.T) {
	for name, env := range map[string]string{"capped": "PERF_UNCAPPED=0", "uncapped": "PERF_UNCAPPED=1"} {
		t.Run(name, func(t *testing.T) {
			s := stall(t, "measure")
			s.Env = append(s.Env, env)
			j := startStalling(t, s, "measure", "[{at: 100ms, pause: api}]")
			j.await("the pause", s.paused)
			j.signal(syscall.SIGKILL)
		})
	}
}

// Root in a container lacks the capabilities to look into another user's process.
func TestNothingIsLeftOfAnotherUsersProcessThatRootCannotRead(t *testing.T) {
	s := newSandbox(t, "setpriv")
	if os.Geteuid() != 0 {
		t.Skip("only root can run a process as another user")
	}
	s.Env = append(s.Env, "PERF_UNCAPPED=1")
	var loaded atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { loaded.Store(true) }))
	defer server.Close()
	file := s.write("user.yaml", `
processes:
  - {name: db, user: nobody, command: [sh, -c, "(sleep 600 &); echo ready; sleep 600"], ready: {log: ready, stable: 1ms}}
load: {rate: 100, duration: 1m, http: {url: "`+server.URL+`"}}
slos: ["p50 < 10s"]
`)
	for _, sig := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		loaded.Store(false)
		j := s.startProgram("setpriv", "--bounding-set=-sys_ptrace,-sys_resource", binary(t, "./cmd/perfcage"), "run", file)
		j.await("load", loaded.Load)
		j.signal(sig)
		j.wait()
		s.checkResidue()
	}
}

// paused reports whether a cgroup of the test's is frozen, or a process of its is stopped.
func (s *sandbox) paused() bool {
	var files []string
	for _, dir := range s.cgroups() {
		files = append(files, dir+"/p-api/freezer.state", dir+"/p-api/cgroup.events")
	}
	for pid := range s.processes() {
		files = append(files, fmt.Sprintf("/proc/%d/status", pid))
	}
	return slices.ContainsFunc(files, func(file string) bool {
		content, _ := os.ReadFile(file)
		return regexp.MustCompile(`FROZEN|frozen 1|State:\s+T`).Match(content)
	})
}

func TestNextRunSweepsAfterADeadReaperAndSparesALiveRun(t *testing.T) {
	for name, env := range map[string]string{"capped": "PERF_UNCAPPED=0", "uncapped": "PERF_UNCAPPED=1"} {
		t.Run(name, func(t *testing.T) {
			dead, live := stall(t, "measure"), stall(t, "measure")
			dead.Env, live.Env = append(dead.Env, env), append(live.Env, env)
			victim, survivor := startStalling(t, dead, "measure", "[]"), startStalling(t, live, "measure", "[]")
			for pid, command := range dead.processes() {
				if strings.Contains(command, "perfcage-reaper") {
					_ = syscall.Kill(pid, syscall.SIGKILL)
				}
			}
			victim.signal(syscall.SIGKILL)
			victim.wait()
			time.Sleep(300 * time.Millisecond) // a reaper that lived would be done by now
			if left := strings.Join(dead.residue(), "\n"); !strings.Contains(left, "folder ") {
				t.Fatalf("there is nothing to sweep:\n%s", left)
			}

			before := live.residue()
			dead.run("doctor").expect(0)
			dead.checkResidue()
			live.run("doctor").expect(0)
			if after := live.residue(); len(after) != len(before) {
				t.Errorf("the live run had\n%s\nand now has\n%s", strings.Join(before, "\n"), strings.Join(after, "\n"))
			}
			survivor.signal(syscall.SIGINT)
			survivor.wait().expect(130)
		})
	}
}

func TestPlainSIGKILLOfAProcessIsNotCalledAnOOM(t *testing.T) {
	s := stall(t, "measure")
	j := startStalling(t, s, "measure", "[]")
	for pid, command := range s.processes() {
		if strings.HasPrefix(command, "sh system.sh start") {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
	if o := j.wait().expect(1, "api was killed by SIGKILL"); strings.Contains(o.Stdout+o.Stderr, "OOM") {
		t.Error(o.Stdout, o.Stderr)
	}
}

func TestHundredRunsGrowNeitherDescriptorsNorGoroutines(t *testing.T) {
	s := newSandbox(t)
	s.own(os.Getpid())
	t.Setenv("TMPDIR", s.temp)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	scenario := perf.Scenario{
		Build: []perf.Step{{Command: []string{"true"}}},
		Processes: []perf.Process{{
			Name: "api", Command: []string{binary(t, "./test/system/testdata/app"), "-listen", "${api.addr}"},
			Ready: perf.Ready{TCP: "${api.addr}", Stable: time.Millisecond},
		}},
		Load: perf.Load{Target: perf.HTTP{URL: "http://${api.addr}/"}, Count: 4, Concurrency: 2},
	}
	// Ten go at once, each on a lock of its own, since a run mostly waits.
	runTen := func() {
		var all sync.WaitGroup
		for i := range 10 {
			scenario, lock := scenario, t.TempDir()
			if i == 0 { // with a process, it would wait seconds for spans that never come
				scenario.Trace, scenario.Processes, scenario.Load.Target = true, nil, perf.HTTP{URL: server.URL}
			}
			all.Go(func() {
				report, err := perf.Run(t.Context(), scenario, perf.Options{Artifacts: s.Dir, Lock: lock})
				if err != nil || report.Verdict != analyze.Pass {
					t.Errorf("%v: %+v", err, report)
				}
			})
		}
		all.Wait()
	}
	count := func() (descriptors, goroutines int) {
		time.Sleep(200 * time.Millisecond) // for the server's ends of the connections
		entries, _ := os.ReadDir("/proc/self/fd")
		return len(entries), runtime.NumGoroutine()
	}
	runTen()
	descriptors, goroutines := count()
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a finalizer would hide a leaked file
	for range 10 {
		runTen()
	}
	if d, g := count(); d > descriptors || g > goroutines || d == 0 {
		t.Errorf("descriptors went from %d to %d, goroutines from %d to %d", descriptors, d, goroutines, g)
	}
}
