package system

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/analyze"
)

// subject writes a scenario for test/subject with the given flags; rest is further YAML, which
// may go on inside the process.
func (s *sandbox) subject(name, flags, load, rest string) string {
	return s.write(name+".yaml", fmt.Sprintf(`load: {%s, http: {url: "http://${api.addr}/work"}}
processes:
  - name: api
    command: %s -listen ${api.addr} %s
    ready: {tcp: "${api.addr}", stable: 1ms}
%s
`, load, binary(s.t, "./test/subject"), flags, rest))
}

func hasCause(causes []analyze.Cause, kind, name string) bool {
	return slices.ContainsFunc(causes, func(c analyze.Cause) bool { return c.Kind == kind && strings.Contains(c.Name, name) })
}

func TestCompareNamesTheSpanAndFunctionThatGrew(t *testing.T) {
	s := newSandbox(t)
	const load, rest = "duration: 200ms", "    pprof: http://${api.addr}/debug/pprof\ntrace: true"
	var c analyze.Comparison
	s.run("compare", "--json", s.subject("base", "-work 500", load, rest), s.subject("head", "-work 500 -extra 700", load, rest)).expect(1).decode(&c)
	if !hasCause(c.Causes[:1], "slower", "render") || !hasCause(c.Causes, "function", "main.render") {
		t.Errorf("causes: %+v", c.Causes)
	}
	if page, _ := os.ReadFile(filepath.Join(s.Dir, c.Dir, "report.html")); !strings.Contains(string(page), "main.render") {
		t.Error("the page has no flame graph with main.render")
	}
	s.run("check", c.Dir).expect(1, c.Summary)
}

// Head's operations cost the same. It only loses its quota to background work, and a side that
// rested between short slices would lose it in the rests as often as not.
func TestCompareCatchesARegressionThatNeedsABindingQuota(t *testing.T) {
	s := newSandbox(t)
	const load, rest = "rate: 200, duration: 500ms, warmup: 100ms", "limits: {cpu: 20%}"
	var c analyze.Comparison
	s.run("compare", "--json", s.subject("base", "-work 100", load, rest), s.subject("head", "-work 100 -background", load, rest)).expect(1).decode(&c)
	if len(c.Run.Slices) > 1 || c.Change < 1 || !strings.Contains(strings.Join(c.Hints, ""), "head was throttled") {
		t.Errorf("%s: %s; %q", c.Design, c.Summary, c.Hints)
	}
}

func TestCompareChargesBackgroundWorkToItsOwnSide(t *testing.T) {
	s := newSandbox(t)
	const load = "duration: 200ms"
	var c analyze.Comparison
	s.run("compare", "--json", "--metric=cpu_per_op", s.subject("base", "-work 500", load, ""), s.subject("head", "-work 500 -background", load, "")).expect(1).decode(&c)
	if c.Change < 0.5 {
		t.Errorf("%s: %s", c.Design, c.Summary)
	}
}

func TestBaseRefLeavesTheWorkTreeAlone(t *testing.T) {
	s := newSandbox(t, "git")
	git := func(args ...string) string {
		cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
		cmd.Dir = s.Dir
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("git %s: %v\n%s", args, err, out)
		}
		return string(out)
	}
	s.write(".gitignore", "_artifacts\n")
	s.subject("perf/api", "-work 500", "duration: 100ms", "")
	git("init", "-q")
	git("add", ".")
	git("commit", "-qm", "base")
	file := s.subject("perf/api", "-work 1500", "duration: 150ms", "")
	state := func() string {
		return git("status", "--porcelain") + git("diff") + git("worktree", "list") + git("reflog")
	}
	before := state()
	s.run("compare", file, "--base-ref", "nowhere").expect(2, `no revision "nowhere"`)
	s.run("compare", file, "--base-ref", "HEAD").expect(1, "REGRESSION")
	if state() != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, state())
	}
}

func TestCapacityOfALockHeld5ms(t *testing.T) {
	s := newSandbox(t)
	var c analyze.Capacity
	s.run("capacity", "--json", s.subject("lock", "-lock 5ms", "rate: 140, duration: 1500ms", "trace: true\nslos: [p90 < 80ms]")).expect(0).decode(&c)
	t.Log(c.Summary)
	if c.Rate < 170 || c.Rate > 230 || c.Limit != "span" || !strings.Contains(c.LimitText, "locked") {
		t.Errorf("%s; limit %s: %s", c.Summary, c.Limit, c.LimitText)
	}
}

func TestFitRecommendationPassesAndHalfOfItFails(t *testing.T) {
	s := newSandbox(t)
	file := s.subject("known", "-work 2000 -hold 40", "rate: 100, duration: 800ms, warmup: 200ms", "slos: [p90 < 60ms]")
	var f analyze.Fit
	s.run("fit", "--json", file).expect(0).decode(&f)
	t.Log(f.Summary)
	if f.Boundary.Memory < 40<<20 || f.Boundary.Memory > 60<<20 || f.CPU < 1.3*f.Boundary.CPU-1e-9 {
		t.Errorf("%s; the subject holds 40M", f.Summary)
	}
	under := func(cores float64, memory int64) outcome {
		return s.run("run", file, fmt.Sprintf("--cpu=%g", cores), fmt.Sprintf("--mem=%d", memory))
	}
	under(f.CPU, f.Memory).expect(0)
	under(f.CPU/2, f.Memory).expect(1, "throttl")
	under(f.CPU, f.Memory/2).expect(3, "OOM-killed")
	s.run("fit", s.subject("slow", "-wait 20ms", "count: 10", "slos: [p50 < 5ms]")).expect(1, "no cap is enough")
}
