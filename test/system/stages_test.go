package system

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/system/proc"
)

// stages starts test.sh in the sandbox's folder, which is not the repository's.
func stages(s *sandbox, variables string, args ...string) *job {
	s.t.Helper()
	s.Env = append(append(s.Env, "PERF_ARTIFACTS=kept runs"), strings.Fields(variables)...)
	return s.startProgram(filepath.Join(repository, "test.sh"), args...)
}

// awaitCluster returns once the workers run. The cages belong to the test binary
// that test.sh started, so it makes the residue check answer for that.
func awaitCluster(s *sandbox, j *job) {
	s.t.Helper()
	owner := regexp.MustCompile(proc.MarkVariable + `=perfcage-(\d+)-`)
	j.await("a worker", func() bool {
		for pid, command := range s.processes() {
			environment, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
			if match := owner.FindSubmatch(environment); match != nil && strings.Contains(command, "cluster worker") {
				harness, _ := strconv.Atoi(string(match[1]))
				s.own(harness)
				return true
			}
		}
		return false
	})
}

func stageReport(s *sandbox, scenario string) (report analyze.Report, dir string) {
	s.t.Helper()
	dir = filepath.Join(s.Dir, "kept runs", scenario, "latest")
	content, err := os.ReadFile(filepath.Join(dir, "report.json"))
	if err == nil {
		err = json.Unmarshal(content, &report)
	}
	if err != nil {
		s.t.Fatal(err)
	}
	return report, dir
}

func TestStagesRefuseBadInput(t *testing.T) {
	for _, c := range []struct{ variables, args, want string }{
		{"PERF_CPU=banana", "", `PERF_CPU: "banana"`},
		{"PERF_SLO_MULTIPLIER=0", "", "PERF_SLO_MULTIPLIER: "},
		{"PERF_TIMEOUT=15", "", `PERF_TIMEOUT: "15"`},
		{"PERF_N=many", "", `PERF_N: "many"`},
		{"", "-run NoSuchTest", "no scenario ran"},
	} {
		t.Run(c.variables+c.args, func(t *testing.T) {
			s := newSandbox(t, "go")
			out := stages(s, c.variables, strings.Fields(c.args)...).wait().expect(2)
			if n := strings.Count(out.Stdout+out.Stderr, c.want); n != 1 {
				t.Errorf("%q is said %d times, want once\n%s%s", c.want, n, out.Stdout, out.Stderr)
			}
			if _, err := os.Stat(filepath.Join(s.Dir, "kept runs")); err == nil {
				t.Error("a run was started")
			}
		})
	}
}

func TestStagesFailUnderASmallQuotaAndShowTheThrottling(t *testing.T) {
	s := newSandbox(t, "go")
	j := stages(s, "PERF_CPU=20% PERF_N=24", "-run", "S3/plain")
	awaitCluster(s, j)
	j.wait().expect(1, "MISSED", "throttled")
	if report, _ := stageReport(s, "TestPerf_S3_CPU-plain"); report.Resources.Throttled < 0.5 {
		t.Errorf("throttled in %.2f of the periods, want most", report.Resources.Throttled)
	}
}

func TestStagesNameTheProcessThatRanOutOfMemory(t *testing.T) {
	out := stages(newSandbox(t, "go"), "PERF_MEM=24M PERF_N=50", "-run", "S3/plain").wait()
	if out.Code == 0 || !regexp.MustCompile(`(etcd|coordinator|worker-\d) .*OOM-killed`).MatchString(out.Stdout) {
		t.Fatalf("exit code %d, and no process is named\n%s%s", out.Code, out.Stdout, out.Stderr)
	}
}

func TestATracedStageJoinsEveryProcessInOneTrace(t *testing.T) {
	s := newSandbox(t, "go")
	j := stages(s, "PERF_N=8 PERF_C=2 PERF_SLO_MULTIPLIER=50 WORKER_TRACE=1", "-short", "-run", "S5/with_trace")
	awaitCluster(s, j)
	if out := j.wait().expect(0, "too-few"); strings.Contains(out.Stdout, "=== RUN") {
		t.Errorf("go test's progress lines were shown\n%s", out.Stdout)
	}
	report, dir := stageReport(s, "TestPerf_S5_Plugin-with_trace")

	if spans := report.Spans; spans.Traces != 8 || spans.Quality.MissingParents != 0 {
		t.Errorf("%d traces and %d missing parents, want 8 and none", spans.Traces, spans.Quality.MissingParents)
	}
	for _, want := range []string{"perfcage operation", "coordinator cluster.v1.Coordinator/AcquireSlot", "worker builder", "worker call", "worker plugin", "etcd etcdserverpb.KV/Txn"} {
		if !slices.ContainsFunc(report.Spans.Operations, func(op analyze.Operation) bool {
			return op.Service+" "+op.Name == want && op.Count >= 8 && op.CriticalNs > 0
		}) {
			t.Errorf("%s is not on the critical path", want)
		}
	}

	profiles, _ := filepath.Glob(filepath.Join(dir, "profiles", "*.cpu.pb.gz"))
	if output, err := exec.Command("go", append([]string{"tool", "pprof", "-top"}, profiles...)...).CombinedOutput(); len(profiles) != 4 || err != nil {
		t.Errorf("go tool pprof on %q: %v\n%s", profiles, err, output)
	}
	if traces, _ := filepath.Glob(filepath.Join(dir, "profiles", "*.trace")); len(traces) != 2 {
		t.Errorf("got execution traces %q, want one for each worker", traces)
	}
}

func TestInterruptedStagesLeaveNothingBehind(t *testing.T) {
	for name, signal := range map[string]func(pid int) error{
		"Ctrl-C": func(pid int) error { return syscall.Kill(-pid, syscall.SIGINT) },
		"SIGTERM to the script, then to its group": func(pid int) error {
			return errors.Join(syscall.Kill(pid, syscall.SIGTERM), syscall.Kill(-pid, syscall.SIGTERM))
		},
		"SIGTERM to the script alone": func(pid int) error { return syscall.Kill(pid, syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSandbox(t, "go")
			j := stages(s, "PERF_N=100000 PERF_JUNIT=junit.xml")
			awaitCluster(s, j)
			if err := signal(j.Pid); err != nil {
				t.Fatal(err)
			}
			j.wait().expect(130, "interrupted")
			if report, _ := stageReport(s, "TestPerf_S0_Framework-plain"); report.Verdict != analyze.Invalid {
				t.Errorf("the verdict is %s", report.Verdict)
			}
			s.expectFiles("junit.xml", "kept runs/index.html")
			if runs, _ := filepath.Glob(filepath.Join(s.Dir, "kept runs", "TestPerf_*")); len(runs) != 1 {
				t.Errorf("scenarios went on after the signal: %v", runs)
			}
		})
	}
}
