package guest

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/perfcage/perfcage/perf"
	"github.com/perfcage/perfcage/test/suite"
)

// TestMain lets the test binary play the system under test.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) == 2 && os.Args[1] == "hog":
		hog()
	case len(os.Args) == 3 && os.Args[1] == "serve":
		panic(http.ListenAndServe(os.Args[2], http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/hog" {
				hog()
			} else {
				_ = os.WriteFile("served", nil, 0o600)
			}
		})))
	default:
		os.Exit(m.Run())
	}
}

func hog() {
	memory, err := syscall.Mmap(-1, 0, 48<<20, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		panic(err)
	}
	for i := 0; i < len(memory); i += 4096 {
		memory[i] = 1
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// inGuest gives the test a working folder, and ends it with a check of the whole machine.
func inGuest(t *testing.T) {
	t.Helper()
	suite.Need(t, "GUEST")
	t.Chdir(t.TempDir())
	t.Cleanup(func() {
		for began := time.Now(); len(residue()) > 0; time.Sleep(50 * time.Millisecond) {
			if time.Since(began) > 30*time.Second {
				t.Fatalf("left behind: %q", residue())
			}
		}
	})
}

func residue() []string {
	left, _ := filepath.Glob(filepath.Join(os.TempDir(), "perfcage-*"))
	own, _ := os.ReadFile("/proc/self/cgroup") // a scope stays for as long as its program
	_ = filepath.WalkDir("/sys/fs/cgroup", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && strings.HasPrefix(entry.Name(), "perfcage") && !strings.HasSuffix(string(own), entry.Name()+"\n") {
			left = append(left, path)
		}
		return nil
	})
	environments, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range environments {
		if environment, _ := os.ReadFile(path); strings.Contains(string(environment), "PERFCAGE_CAGE=") {
			left = append(left, path)
		}
	}
	return left
}

// run requires an exit code, and returns standard output, then standard error.
func run(t *testing.T, env []string, code int, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), &stderr
	stdout, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != code {
		t.Fatalf("%s: %v, want exit code %d\n%s%s", cmd, err, code, stdout, &stderr)
	}
	return string(stdout) + stderr.String()
}

// scenario writes a file whose server leaves a daemon, and a file named started.
func scenario(t *testing.T, load string) string {
	t.Helper()
	must(t, os.WriteFile("guest.yaml", fmt.Appendf(nil, `name: guest
limits: {cpu: 80%%, memory: 32M}
processes:
  - name: api
    command: [sh, -c, ': >started; (setsid sleep 1000 &); exec "$0" serve "$1"', %s, "${api.addr}"]
    ready: {tcp: "${api.addr}", stable: 1ms}
load: %s
slos: ["p50 < 20s"]
`, os.Args[0], load), 0o600))
	return "guest.yaml"
}

const shortLoad = `{count: 100, http: {url: "http://${api.addr}/"}}`

// document is the part of doctor's and run's JSON that matters here.
type document struct {
	CanCap    bool `json:"can_cap"`
	Fix       string
	Verdict   string
	Load      struct{ OK int }
	Resources struct {
		Cores float64 `json:"cpu_cores"`
		Kills int     `json:"oom_kills"`
	}
}

func decode(t *testing.T, output string) (d document) {
	t.Helper()
	if err := json.NewDecoder(strings.NewReader(output)).Decode(&d); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return d
}

func TestCappedDoctorSaysYes(t *testing.T) {
	inGuest(t)
	if output := run(t, nil, 0, "perfcage", "doctor", "--json"); !decode(t, output).CanCap {
		t.Error(output)
	}
}

func TestCappedRunPasses(t *testing.T) {
	inGuest(t)
	output := run(t, nil, 0, "perfcage", "run", "--json", scenario(t, shortLoad))
	if d := decode(t, output); d.Verdict != "pass" || d.Load.OK != 100 || d.Resources.Cores == 0 {
		t.Error(output)
	}
}

func TestCappedOOMKillFailsTheRunAndSparesTheHarness(t *testing.T) {
	inGuest(t)
	output := run(t, nil, 1, "perfcage", "run", "--json", scenario(t, `{count: 1, http: {url: "http://${api.addr}/hog"}}`))
	if d := decode(t, output); d.Verdict != "fail" || d.Resources.Kills == 0 || !strings.Contains(output, "OOM") {
		t.Error(output)
	}
}

func TestPerfTestPasses(t *testing.T) {
	inGuest(t)
	t.Setenv("PERF_RUN_SHORT", "1")
	report := perf.Test(t, perf.Scenario{
		Limits: perf.Limits{CPU: 0.8, Memory: 64 << 20},
		Processes: []perf.Process{{
			Name: "api", Command: []string{os.Args[0], "serve", "${api.addr}"},
			Ready: perf.Ready{TCP: "${api.addr}", Stable: time.Millisecond},
		}},
		Load: perf.Load{Target: perf.HTTP{URL: "http://${api.addr}/"}, Count: 20},
		SLOs: []string{"p50 < 20s"},
	})
	var page strings.Builder
	must(t, perf.Print(&page, report))
	if !strings.Contains(page.String(), "of 0.8 cores") || strings.Contains(page.String(), "UNCAPPED") {
		t.Errorf("the report does not show the cap:\n%s", &page)
	}
}

// killUnderLoad leaves the verdict to the residue check.
func killUnderLoad(t *testing.T, env ...string) {
	cmd := exec.Command("perfcage", "run", scenario(t, `{rate: 10, duration: 60s, http: {url: "http://${api.addr}/"}}`))
	cmd.Env = append(os.Environ(), env...)
	must(t, cmd.Start())
	defer func() {
		must(t, cmd.Process.Kill())
		_ = cmd.Wait()
	}()
	for began := time.Now(); !exists("served"); time.Sleep(50 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			t.Fatal("no load arrived")
		}
	}
	if len(residue()) < 3 {
		t.Errorf("the residue check does not see the live run: %q", residue())
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestCappedRunLeavesNothingAfterSIGKILL(t *testing.T) {
	inGuest(t)
	killUnderLoad(t)
}

func TestUncappedRunLeavesNothingAfterSIGKILL(t *testing.T) {
	inGuest(t)
	killUnderLoad(t, "PERF_UNCAPPED=1")
}

func TestUncappedRunSaysSoAndReportsCPU(t *testing.T) {
	inGuest(t)
	output := run(t, []string{"PERF_UNCAPPED=1"}, 0, "perfcage", "run", "--json", scenario(t, shortLoad))
	if d := decode(t, output); d.Load.OK != 100 || d.Resources.Cores == 0 {
		t.Error(output)
	}
	if page := run(t, nil, 0, "perfcage", "check", "_artifacts/guest/latest"); !strings.Contains(page, "UNCAPPED") {
		t.Error(page)
	}
}

// WANT is a word of the fix that suits the host.
func TestRefusedHostStartsNothingAndGivesTheFix(t *testing.T) {
	inGuest(t)
	want := os.Getenv("WANT")
	output := run(t, nil, 3, "perfcage", "doctor", "--json")
	if d := decode(t, output); d.CanCap || want == "" || !strings.Contains(d.Fix, want) {
		t.Errorf("want a fix with %q:\n%s", want, output)
	}
	output = run(t, nil, 3, "perfcage", "run", scenario(t, shortLoad))
	if !strings.Contains(output, want) || !strings.Contains(output, "PERF_UNCAPPED=1") || exists("started") {
		t.Errorf("started %t; want a fix with %q:\n%s", exists("started"), want, output)
	}
}

// WANT is what the run says of its profile, or empty if it has one.
func TestProfileIsTakenOrItsRefusalExplained(t *testing.T) {
	inGuest(t)
	want, uncapped := os.Getenv("WANT"), []string{"PERF_UNCAPPED=1"}
	output := run(t, uncapped, 0, "perfcage", "run", scenario(t, shortLoad+"\nprofile: true"))
	if taken := exists("_artifacts/guest/latest/profiles/api.cpu.pb.gz"); taken != (want == "") || !strings.Contains(output, want) {
		t.Errorf("taken: %v; want %q:\n%s", taken, want, output)
	}
	if output := run(t, nil, 3, "perfcage", "doctor"); strings.Contains(output, "Node can be profiled") != (want == "") || !strings.Contains(output, want) {
		t.Errorf("want %q:\n%s", want, output)
	}
}
