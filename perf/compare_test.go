package perf

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/system/proc/fake"
)

// oneAtATime is a server that takes d over each operation, and queues the others.
func oneAtATime(d time.Duration) Connect {
	return func(context.Context, *System) (Func, func(), error) {
		busy := make(chan struct{}, 1)
		return func(ctx context.Context, _ Op) error {
			busy <- struct{}{}
			defer func() { <-busy }()
			return pause(ctx, d)
		}, nil, nil
	}
}

func (s stage) compare(load Load, base, head Target, o CompareOptions, processes ...Process) *analyze.Comparison {
	s.Helper()
	var both [2]Scenario
	for i, target := range []Target{base, head} {
		load.Target = target
		both[i] = Scenario{Load: load, Processes: processes}
	}
	o.Options = s.options
	c, err := Compare(s.Context(), both[0], both[1], o)
	if err != nil {
		s.Fatal(err)
	}
	return c
}

func (s stage) expectComparison(c *analyze.Comparison, verdict analyze.Verdict, code int, design string) {
	s.Helper()
	if c.Verdict != verdict || c.ExitCode() != code || !strings.Contains(c.Design, design) {
		s.Fatalf("%s (exit %d), %s: %s %q; want %s (exit %d), %s", c.Verdict, c.ExitCode(), c.Design, c.Summary, c.Reasons, verdict, code, design)
	}
}

func TestCompare(t *testing.T) {
	closed := Load{Duration: 200 * ms}
	scripted(t, "a slowdown is caught in three rounds, and again offline", func(s stage) {
		c := s.compare(closed, taking(2*ms), taking(2200*time.Microsecond), CompareOptions{})
		s.expectComparison(c, analyze.Regression, 1, "10 slices")
		if c.Rounds != 3 || math.Abs(c.Change-0.1) > 1e-9 {
			s.Errorf("%d rounds, change %v", c.Rounds, c.Change)
		}
		lax, err := analyze.CheckComparison(s.Context(), c.Dir, analyze.CompareOptions{Tolerance: 0.2})
		if err != nil {
			s.Fatal(err)
		}
		s.expectComparison(lax, analyze.NoChange, 0, "")
	})
	scripted(t, "the default budget stretches until the gate can fail", func(s stage) {
		c := s.compare(Load{Duration: 30 * time.Second}, taking(5*time.Second), taking(10*time.Second), CompareOptions{})
		s.expectComparison(c, analyze.Regression, 1, "whole rounds")
		if c.Rounds != 3 {
			s.Errorf("%d rounds", c.Rounds)
		}
	})
	scripted(t, "two sides that only fail are no pass", func(s stage) {
		broken := Func(func(ctx context.Context, _ Op) error { return errors.Join(pause(ctx, 10*ms), errors.New("status 404")) })
		c := s.compare(closed, broken, broken, CompareOptions{Budget: 900 * ms})
		s.expectComparison(c, analyze.Invalid, 3, "")
		if !strings.Contains(c.Summary, "status 404") {
			s.Error(c.Summary)
		}
	})
	scripted(t, "new errors gate a faster head", func(s stage) {
		flaky := Func(func(ctx context.Context, op Op) error {
			if op.Seq == 50 {
				return errors.New("oops")
			}
			return pause(ctx, ms)
		})
		c := s.compare(closed, taking(2*ms), flaky, CompareOptions{})
		s.expectComparison(c, analyze.Regression, 1, "")
		if !strings.Contains(c.Summary, "new errors") {
			s.Error(c.Summary)
		}
	})
	scripted(t, "errors far over their SLO gate even in two rounds", func(s stage) {
		base := Scenario{Load: Load{Target: taking(ms), Count: 20}, SLOs: []string{"errors < 1%"}}
		head := base
		head.Load.Target = Func(func(ctx context.Context, _ Op) error { return errors.Join(pause(ctx, ms), errors.New("oops")) })
		c, err := Compare(s.Context(), base, head, CompareOptions{Options: s.options, Budget: 90 * ms})
		if err != nil {
			s.Fatal(err)
		}
		s.expectComparison(c, analyze.Regression, 1, "")
	})
	scripted(t, "artifacts that cannot be written make it invalid", func(s stage) {
		s.options.Artifacts = "/dev/null/runs"
		s.expectComparison(s.compare(closed, taking(ms), taking(ms), CompareOptions{}), analyze.Invalid, 3, "")
	})
	scripted(t, "a slowdown of 4% that tips into queueing is seen whole", func(s stage) {
		c := s.compare(Load{Rate: 200, Duration: time.Second}, oneAtATime(4900*time.Microsecond), oneAtATime(5100*time.Microsecond), CompareOptions{})
		s.expectComparison(c, analyze.Regression, 1, "whole rounds")
		if c.Change < 1 {
			s.Errorf("change %v", c.Change)
		}
	})
	scripted(t, "rare stalls, which the slices' median ignores, show in a tail metric", func(s stage) {
		stalling := Func(func(ctx context.Context, op Op) error {
			if op.Seq%40 == 39 {
				return pause(ctx, 15*ms)
			}
			return pause(ctx, 2*ms)
		})
		s.expectComparison(s.compare(closed, taking(2*ms), stalling, CompareOptions{}), analyze.Regression, 1, "slices")
		c := s.compare(closed, taking(2*ms), stalling, CompareOptions{Gates: []string{"p50"}})
		s.expectComparison(c, analyze.NoChange, 0, "slices")
		if !strings.Contains(strings.Join(c.Warnings, ""), "p99 is worse") {
			s.Errorf("warnings %q", c.Warnings)
		}
		s.expectComparison(s.compare(closed, taking(2*ms), stalling, CompareOptions{Gates: []string{"p99"}}), analyze.Regression, 1, "slices")
	})
	api := Process{Name: "api", Command: []string{"api", "-port=8080"}}
	scripted(t, "systems with fixed ports never run at once", func(s stage) {
		s.expectComparison(s.compare(closed, taking(2*ms), taking(ms), CompareOptions{}, api), analyze.Improvement, 0, "fixed ports")
		if events := strings.Join(s.Events(), ", "); strings.Contains(events, "start api, start api") || len(s.Spawned()) != 6 {
			s.Errorf("events: %s", events)
		}
	})
	scripted(t, "a side that cannot start is invalid", func(s stage) {
		s.script("api", fake.Script{}, fake.ExitAfter(0, 1))
		s.expectComparison(s.compare(closed, taking(ms), taking(ms), CompareOptions{}, api), analyze.Invalid, 3, "")
	})
	scripted(t, "sides that are measured differently are refused", func(s stage) {
		base, head := dbAndAPI(), dbAndAPI()
		head.Load.Rate, head.Limits.CPU = 60, 1
		_, err := Compare(s.Context(), base, head, CompareOptions{Options: s.options})
		s.expectEvents("")
		if err == nil || !strings.Contains(err.Error(), "the CPU cap (150% against 100%); rate (50 against 60)") {
			s.Error(err)
		}
	})
}

func TestCapacity(t *testing.T) {
	capacity := func(s stage, rate float64, slos ...string) *analyze.Capacity {
		c, err := Capacity(s.Context(), Scenario{Load: Load{Target: oneAtATime(20 * ms), Rate: rate, Duration: 3 * time.Second}, SLOs: slos}, s.options)
		if err != nil {
			s.Fatal(err)
		}
		return c
	}
	for name, c := range map[string]struct {
		from float64
		slo  string
	}{
		"from below": {10, "p99 < 100ms"}, "from above": {140, "p99 < 100ms"}, "from a closed loop": {0, "p99 < 100ms"},
		"a lax SLO does not hide a growing queue": {40, "p99 < 20s"},
	} {
		scripted(t, name, func(s stage) {
			if got := capacity(s, c.from, c.slo, "throughput > 30/s"); got.ExitCode() != 0 || got.Rate < 47 || got.Rate > 52 || got.FailsAt > got.Rate*1.06 {
				s.Errorf("%s; the limit is 50/s", got.Summary)
			}
		})
	}
	scripted(t, "an SLO that matches nothing is invalid at the first try", func(s stage) {
		if got := capacity(s, 10, "op(logn).p99 < 1s"); got.ExitCode() != 3 || len(got.Probes) != 1 {
			s.Errorf("exit %d after %d tries: %q", got.ExitCode(), len(got.Probes), got.Reasons)
		}
	})
	for name, slos := range map[string][]string{"too slow at any rate": {"p50 < 1ms"}, "a floor above the capacity": {"p99 < 100ms", "throughput > 90/s"}} {
		scripted(t, name, func(s stage) {
			if got := capacity(s, 40, slos...); got.ExitCode() != 1 || got.Rate != 0 || !strings.Contains(got.Summary, "at no rate") {
				s.Errorf("exit %d: %s", got.ExitCode(), got.Summary)
			}
		})
	}
}
