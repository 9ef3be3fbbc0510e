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

func TestGates(t *testing.T) {
	closed := Load{Duration: 400 * ms}
	routes := func(rare time.Duration) Target {
		return Mix{{Name: "common", Weight: 9, Target: taking(ms)}, {Name: "rare", Target: taking(rare)}}
	}
	scripted(t, "a rare route that doubles is named, unless only the median gates", func(s stage) {
		c := s.compare(closed, routes(ms/2), routes(ms), CompareOptions{})
		s.expectComparison(c, analyze.Regression, 1, "")
		if !strings.HasPrefix(c.Summary, "op(rare).p50 +100% (500µs to 1ms") || c.Gates[0].Metric != "p50" || c.Metric != "op(rare).p50" || c.Change != 1 || c.Ceiling != 0.75 {
			s.Errorf("%s; %+v", c.Summary, c.Gates)
		}
		for gates, want := range map[string]analyze.Verdict{
			"p50": analyze.NoChange, "p50\nop(*).p50 +10%": analyze.Regression, "op(rare).p50 +150%": analyze.NoChange, "op(absent).p50": analyze.Invalid,
		} {
			if again, err := analyze.CheckComparison(s.Context(), c.Dir, analyze.CompareOptions{Gates: strings.Split(gates, "\n")}); err != nil || again.Verdict != want {
				s.Errorf("%q: %s, %v", gates, again.Summary, err)
			}
		}
	})
	scripted(t, "the scenario's own gates replace the family", func(s stage) {
		base := Scenario{Load: Load{Target: routes(ms / 2), Duration: time.Hour}, Compare: Comparing{Gates: []string{"op(common).p50 +1%"}, Round: 400 * ms}}
		head := base
		head.Load.Target = routes(ms)
		c, err := Compare(s.Context(), base, head, CompareOptions{Options: s.options})
		if err != nil || c.Verdict != analyze.NoChange || c.Metric != "op(common).p50" || c.Tolerance != 0.01 {
			s.Errorf("%+v, %v", c, err)
		}
	})
	scripted(t, "a change under the floor is too small to matter", func(s stage) {
		quick := Load{Count: 200}
		s.expectComparison(s.compare(quick, taking(20*time.Microsecond), taking(24*time.Microsecond), CompareOptions{}), analyze.NoChange, 0, "")
		s.expectComparison(s.compare(quick, taking(20*time.Microsecond), taking(24*time.Microsecond), CompareOptions{Gates: []string{"p50"}}), analyze.Regression, 1, "")
	})
	scripted(t, "headline and table give one figure for throughput", func(s stage) {
		c := s.compare(closed, taking(ms), taking(2*ms), CompareOptions{Gates: []string{"throughput"}})
		if row := c.Metrics[0]; !strings.HasPrefix(c.Summary, "throughput -50%") || math.Abs(row.Change+0.5) > 1e-6 || c.Change != -row.Change || math.Abs(row.Head-row.Base/2) > 1e-3 {
			s.Errorf("%s; %+v", c.Summary, row)
		}
	})
	scripted(t, "errors on both sides do not hide a slowdown", func(s stage) {
		flaky := func(d time.Duration) Target {
			return Func(func(ctx context.Context, op Op) error {
				return errors.Join(pause(ctx, d), map[bool]error{true: errors.New("oops")}[op.Seq%20 == 0])
			})
		}
		c := s.compare(Load{Rate: 100, Duration: time.Second}, flaky(ms), flaky(8*ms), CompareOptions{})
		if c.Verdict != analyze.Regression || c.Rounds > 4 {
			s.Errorf("%s after %d rounds", c.Summary, c.Rounds)
		}
	})
	scripted(t, "two sides that time out are invalid at once", func(s stage) {
		c := s.compare(Load{Rate: 100, Duration: 200 * ms, Timeout: 100 * ms}, taking(150*ms), taking(5*time.Second), CompareOptions{})
		if c.Verdict != analyze.Invalid || c.Rounds != 1 || !strings.Contains(c.Summary, "timeout") {
			s.Errorf("%s after %d rounds", c.Summary, c.Rounds)
		}
	})
	scripted(t, "slices keep the rate of Poisson arrivals", func(s stage) {
		c := s.compare(Load{Rate: 400, Arrival: "poisson", Duration: 10 * time.Second}, taking(ms/2), taking(ms/2), CompareOptions{})
		if len(c.Run.Slices) < 100 || math.Abs(float64(c.Run.Planned)/c.Run.Scenario.Load.Duration.Seconds()/400-1) > 0.06 {
			s.Errorf("%d operations in %d slices of %s", c.Run.Planned, len(c.Run.Slices), c.Run.Scenario.Load.Duration)
		}
	})
	scripted(t, "a light fixed rate goes to both systems at once", func(s stage) {
		api := Process{Name: "api", Command: []string{"api", "${api.port}"}, Ready: Ready{Command: []string{"true"}}}
		s.script("api.step", fake.ExitAfter(0, 0))
		s.expectComparison(s.compare(Load{Rate: 100, Duration: time.Second}, taking(ms), taking(2*ms), CompareOptions{}, api), analyze.Regression, 1, "both at once")
	})
}
