package perf

import (
	"context"
	"errors"
	"math"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/perfcage/perfcage/analyze"
)

// spike has 100, 400 and 100 operations. A server that takes 4 ms over each falls 600 ms behind in the second.
func spike(target Target, slos ...string) Scenario {
	return Scenario{SLOs: slos, Load: Load{Target: target, Phases: []Phase{
		{Name: "calm", Duration: time.Second, Rate: 100},
		{Name: "spike", Duration: time.Second, Rate: 400},
		{Name: "after", Duration: time.Second, Rate: 100},
	}}}
}

func TestPhases(t *testing.T) {
	scripted(t, "each has the operations that fall due in it, and its own SLOs", func(s stage) {
		r := s.run(spike(oneAtATime(4*ms), "phase(calm).p99 < 5ms", "phase(spike).p99 < 5ms"))
		s.expect(r, 1, "phase(spike).p99")
		for i, want := range []int{100, 400, 100} {
			if r.Phases[i].Planned != want {
				s.Errorf("%s had %d operations, want %d", r.Phases[i].Name, r.Phases[i].Planned, want)
			}
		}
		if !r.SLOs[0].Met || !strings.Contains(s.read(r.Dir+"/report.html"), ">spike<") {
			s.Errorf("calm missed its SLO, or the page does not name the phases: %+v", r.SLOs[0])
		}
	})
	scripted(t, "the next begins on time, and inherits the queue", func(s stage) {
		r := s.run(spike(oneAtATime(4*ms), "phase(after).max < 500ms"))
		if s.expect(r, 1); math.Abs(r.SLOs[0].Observed-float64(604*ms)) > float64(ms) {
			s.Errorf("the first operation after the spike took %v", time.Duration(r.SLOs[0].Observed))
		}
	})
	scripted(t, "throughput is what was served, and not what was offered", func(s stage) {
		r := s.run(spike(oneAtATime(4*ms), "phase(spike).throughput > 390/s"))
		if s.expect(r, 1); math.Abs(r.SLOs[0].Observed-250) > 2 {
			s.Errorf("%v a second", r.SLOs[0].Observed)
		}
	})
	scripted(t, "errors that one phase allows are held to zero in the others", func(s stage) {
		failingAt := func(seq uint64) Func {
			return func(_ context.Context, op Op) error {
				return map[bool]error{true: errors.New("busy")}[op.Seq == seq]
			}
		}
		s.expect(s.run(spike(failingAt(200), "phase(spike).errors < 1%")), 0)
		s.expect(s.run(spike(failingAt(550), "phase(spike).errors < 1%")), 1, "held to zero")
	})
	scripted(t, "a hold goes on where a ramp ended, and the warm-up is like the beginning", func(s stage) {
		r := s.run(Scenario{Load: Load{Target: taking(ms), Warmup: time.Second, Phases: []Phase{
			{Name: "climb", Duration: 2 * time.Second, Rate: 10, RampTo: 190}, {Name: "hold", Duration: time.Second},
		}}})
		if r.Run.WarmupPlanned != 10 || r.Phases[0].Planned != 200 || r.Phases[1].Planned != 190 {
			s.Errorf("%d in the warm-up, then %+v", r.Run.WarmupPlanned, r.Phases)
		}
	})
	scripted(t, "concurrencies rise and fall", func(s stage) {
		r := s.run(Scenario{Load: Load{Target: taking(10 * ms), Phases: []Phase{
			{Name: "one", Duration: time.Second}, {Name: "eight", Duration: time.Second, Concurrency: 8}, {Name: "two", Duration: time.Second, Concurrency: 2},
		}}})
		for i, want := range []int{100, 800, 200} {
			if r.Phases[i].OK != want {
				s.Errorf("%s had %d operations, want %d", r.Phases[i].Name, r.Phases[i].OK, want)
			}
		}
	})
	scripted(t, "a comparison gates each, so that a short one cannot hide", func(s stage) {
		slowAtFirst := func(first time.Duration) Connect {
			return func(context.Context, *System) (Func, func(), error) {
				var n atomic.Int64
				return func(ctx context.Context, _ Op) error {
					return pause(ctx, map[bool]time.Duration{true: first, false: 2 * ms}[n.Add(1) <= 100])
				}, nil, nil
			}
		}
		c := s.compare(spike(nil).Load, slowAtFirst(ms), slowAtFirst(1500*time.Microsecond), CompareOptions{})
		if s.expectComparison(c, analyze.Regression, 1, "whole rounds"); c.Metric != "phase(calm).p50" {
			s.Error(c.Summary)
		}
	})
	scripted(t, "capacity moves them all together", func(s stage) {
		c, err := Capacity(s.Context(), spike(oneAtATime(4*ms), "phase(spike).p99 < 10ms"), s.options)
		if err != nil || c.Rate < 230 || c.Rate > 255 {
			s.Errorf("%+v, %v; want a peak of nearly 250", c, err)
		}
	})
}

func TestMistakesInPhasesAreNamed(t *testing.T) {
	second := time.Second
	for want, s := range map[string]Scenario{
		"rates or concurrencies, and not both": {Load: Load{Phases: []Phase{{Name: "a", Duration: second, Rate: 5}, {Name: "b", Duration: second, Concurrency: 2}}}},
		"the first needs one too":              {Load: Load{Phases: []Phase{{Name: "a", Duration: second}, {Name: "b", Duration: second, Rate: 5}}}},
		"already the name":                     {Load: Load{Phases: []Phase{{Name: "a", Duration: second, Rate: 5}, {Name: "a", Duration: second, Rate: 5}}}},
		"needs a duration":                     {Load: Load{Phases: []Phase{{Name: "a", Rate: 5}}}},
		"drop the load's duration":             {Load: Load{Duration: second, Phases: []Phase{{Name: "a", Duration: second, Rate: 5}}}},
		`no phase is named "peak"`:             spike(nil, "phase(peak).p99 < 1s"),
	} {
		s.Load.Target = taking(ms)
		if _, err := Run(t.Context(), s, Options{Artifacts: t.TempDir()}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
