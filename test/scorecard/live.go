package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/perf"
)

const (
	rate            = 100
	warmupSeconds   = 0.3
	measuredSeconds = 3
)

// A liveCase is a fault in the fixture service and the right answer. The causes are given as
// "kind service name", in order; the first must come first.
type liveCase struct {
	name   string
	fault  string
	change func(*perf.Scenario)
	causes []string
	marker string
	shift  bool
}

func untraced(s *perf.Scenario) { s.Trace = false }

var liveCases = []liveCase{
	{name: "slow dependency", fault: "slow dependency", causes: []string{"slower api db.query"}},
	{name: "N+1", fault: "N+1", causes: []string{"more-calls api item.fetch"}},
	{name: "lock", fault: "lock", causes: []string{"slower api stock.update", "function api main.(*service).updateStock"}},
	{name: "lock, without spans", fault: "lock", change: untraced, causes: []string{"function api main.(*service).updateStock"}},
	{name: "CPU hot spot", fault: "hot spot", causes: []string{"slower api price", "function api main.applyDiscounts"}},
	{name: "CPU hot spot, without spans", fault: "hot spot", change: untraced, causes: []string{"function api main.applyDiscounts"}},
	{name: "throttling in bursts", fault: "background work", causes: []string{"throttling api "},
		change: func(s *perf.Scenario) { s.Limits.CPU = 0.3 }},
	{name: "throttling throughout", fault: "steady work", causes: []string{"throttling api ", "function api main.applyDiscounts"},
		change: func(s *perf.Scenario) { s.Limits.CPU, s.Load.Rate, s.Load.Concurrency = 0.15, 0, 8 }},
	{name: "one bad worker", causes: []string{"slower worker io.read"}, marker: "service.instance.id=worker-2",
		change: func(s *perf.Scenario) {
			s.Processes[1].Command = append(s.Processes[1].Command, "-fault", "slow reads")
		}},
	{name: "one slow tenant", fault: "slow tenant", causes: []string{"slower api cart.load"}, marker: "tenant=oak"},
	{name: "shift in time", fault: "shift", causes: []string{"slower api auth.check"}, shift: true},
	{name: "mix", causes: []string{"mix perfcage report"}, change: func(s *perf.Scenario) {
		s.Load.Target = perf.Mix{
			{Name: "order", Weight: 9, Target: s.Load.Target},
			{Name: "report", Weight: 1, Target: perf.HTTP{URL: "http://${api.addr}/report"}},
		}
	}},
	{name: "queueing", causes: []string{"queueing perfcage queue", "slower api page.render"}, change: func(s *perf.Scenario) {
		s.Load.Target, s.Load.Rate, s.Load.Concurrency = perf.HTTP{URL: "http://${api.addr}/page"}, 110, 1
	}},
	{name: "out of memory", fault: "leak", causes: []string{"oom api "}, change: func(s *perf.Scenario) {
		s.Load.Target, s.Limits.Memory = perf.HTTP{URL: "http://${api.addr}/page"}, 128<<20
	}},
	// Its SLO is one that a healthy tail misses, or nothing would be explained.
	{name: "control", change: func(s *perf.Scenario) { s.SLOs = []string{"p99 < 1ms"} }},
}

func (c liveCase) scenario(program string) perf.Scenario {
	process := func(name string, args ...string) perf.Process {
		return perf.Process{
			Name: name, Command: append([]string{program, "serve", "-listen", "${self.addr}"}, args...),
			Ready: perf.Ready{Stable: time.Millisecond}, Pprof: "http://${self.addr}/debug/pprof",
		}
	}
	s := perf.Scenario{
		Name: "scorecard", Trace: true, Limits: perf.Limits{CPU: 2, Memory: 1 << 30},
		Load: perf.Load{
			Target: perf.HTTP{URL: "http://${api.addr}/order"}, Rate: rate, Timeout: 5 * time.Second,
			Warmup: warmupSeconds * 1000 * time.Millisecond, Duration: measuredSeconds * time.Second,
		},
		SLOs: []string{"p99 < 50ms"},
	}
	for _, name := range []string{"worker-1", "worker-2", "worker-3"} {
		worker := process(name)
		worker.Env = map[string]string{"OTEL_SERVICE_NAME": "worker"}
		s.Processes = append(s.Processes, worker)
	}
	s.Processes = append(s.Processes, process("api", "-fault", c.fault, "-workers", "${worker-1.addr},${worker-2.addr},${worker-3.addr}"))
	if c.change != nil {
		c.change(&s)
	}
	return s
}

// check returns what is wrong with the report's answer, if anything.
func (c liveCase) check(r *analyze.Report) string {
	causes := r.Causes
	switch {
	case c.shift && r.Shift == nil:
		return "no shift was found"
	case c.shift:
		causes = r.Shift.Causes
	case c.causes == nil && r.Shift != nil:
		return "a shift was invented: " + r.Shift.Text
	case c.causes == nil && len(r.Markers) > 0:
		return "a marker was invented: " + r.Markers[0].Text
	}
	var named []string
	for _, cause := range causes {
		named = append(named, cause.Kind+" "+cause.Service+" "+cause.Name)
		if c.causes == nil && cause.Kind != "slower" {
			return "a cause was invented: " + cause.Text
		}
	}
	for i, want := range c.causes {
		if at := slices.Index(named, want); at < 0 || i == 0 && at > 0 {
			return fmt.Sprintf("want %q, but the verdict is %s and the causes are %q", c.causes, r.Verdict, named)
		}
	}
	if c.marker != "" && (len(r.Markers) == 0 || r.Markers[0].Key+"="+r.Markers[0].Value != c.marker) {
		return fmt.Sprintf("want the marker %s, but they are %v", c.marker, r.Markers)
	}
	return ""
}

func live(ctx context.Context, only string, repeat int, verbose bool) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "scorecard-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	options := perf.Options{Artifacts: cmp.Or(os.Getenv("PERF_ARTIFACTS"), dir), Lock: os.Getenv("PERF_LOCK")}
	var outcomes []outcome
	for range repeat {
		for _, c := range liveCases {
			if !strings.Contains(c.name, only) {
				continue
			}
			report, err := perf.Run(ctx, c.scenario(program), options)
			err = cmp.Or(err, ctx.Err())
			if err != nil {
				return err
			}
			if report.Load.Planned == 0 {
				return fmt.Errorf("%s: %s", c.name, strings.Join(report.Reasons, "; "))
			}
			outcomes = append(outcomes, outcome{c.name, c.check(report)})
			if verbose {
				describe(c.name, report)
			}
		}
	}
	if len(outcomes) == 0 {
		return fmt.Errorf("no case has %q in its name", only)
	}
	if tabulate("live", outcomes) < len(outcomes) {
		return errMissed
	}
	return nil
}

func describe(name string, r *analyze.Report) {
	fmt.Printf("%s: %s, p50 %s, p99 %s, in %s\n", name, r.Verdict, r.Load.P50, r.Load.P99, r.Dir)
	lines := slices.Concat(r.Warnings, r.Hints)
	for _, c := range r.Causes {
		lines = append(lines, c.Text)
	}
	for _, m := range r.Markers {
		lines = append(lines, m.Text)
	}
	if r.Shift != nil {
		lines = append(lines, r.Shift.Text)
	}
	fmt.Printf("  %s\n", strings.Join(lines, "\n  "))
}
