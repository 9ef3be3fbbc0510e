package analyze

import (
	"cmp"
	"fmt"
	"math"

	"github.com/perfcage/perfcage/internal/judge/compare"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// conclude fills a comparison in from its rounds.
func (c *Comparison) conclude(r compare.Rule, rounds []compare.Pair, found compare.Ruling) {
	rounds = rounds[:found.Rounds]
	list := compare.Differences(rounds, r.Gate)
	shift := stats.Shift(list, found.Alpha)
	verdicts := map[stats.Direction]Verdict{stats.Up: Regression, stats.Down: Improvement, stats.Within: NoChange, stats.Unclear: Inconclusive}
	c.Verdict, c.Rounds, c.Change = verdicts[found.Verdict], found.Rounds, math.Expm1(shift.Estimate)
	for _, d := range list {
		c.Changes = append(c.Changes, math.Expm1(d))
	}
	figures := fmt.Sprintf("%s %s", c.Metric, describeChange(c.Change))
	if shift.Bounded() {
		c.Low, c.High = new(math.Expm1(shift.Low)), new(math.Expm1(shift.High))
		c.Detectable = new(max(c.Tolerance, math.Expm1(shift.Estimate-shift.Low)))
		figures += fmt.Sprintf(" (%+.1f%% to %+.1f%%)", *c.Low*100, *c.High*100)
	}
	metrics := r.Metrics()
	for _, m := range metrics {
		if row, ok := change(rounds, m, found.Alpha, c.Tolerance); ok {
			if m.Kind == slo.Errors {
				row.Worse = found.NewErrors
			} else if row.Worse && c.Verdict != Regression {
				c.Warnings = append(c.Warnings, fmt.Sprintf("%s is worse (%+.1f%%), but does not gate; --metric %[1]s would", m.Name, row.Change*100))
			}
			c.Metrics = append(c.Metrics, row)
		}
	}
	tolerance := units.Percent(c.Tolerance)
	switch {
	case found.NewErrors:
		var base, head int
		for _, p := range rounds {
			base, head = base+p.Base.Errors, head+p.Head.Errors
		}
		c.Summary = fmt.Sprintf("head has new errors: %s, against the base's %s", units.Count(head), units.Count(base))
	case len(list) == 0 && (len(rounds) >= compare.RoundsOfNewErrors || found.Last):
		c.Verdict, c.Summary = Invalid, fmt.Sprintf("no round has a figure for %s on both sides", c.Metric)
		if reason := cmp.Or(rounds[0].Base.CommonestError, rounds[0].Head.CommonestError); reason != "" {
			c.Summary += "; operations failed with: " + reason
		}
	case c.Verdict == NoChange:
		c.Summary = fmt.Sprintf("%s, within the tolerance of %s", figures, tolerance)
	case c.Verdict != Inconclusive:
		c.Summary = fmt.Sprintf("%s, beyond the tolerance of %s", figures, tolerance)
	case shift.Bounded():
		c.Summary = fmt.Sprintf("%s, which is not clear against the tolerance of %s; the smallest change that this run could have seen is %s",
			figures, tolerance, units.Percent(*c.Detectable))
	default:
		c.Summary = fmt.Sprintf("%d rounds could not have shown a change of any size, which takes at least %d; shorten the scenario's load, or raise the budget",
			len(list), max(stats.LeastRounds, len(list)+1))
	}
	if c.Verdict != NoChange && c.Verdict != Improvement {
		c.Reasons = append(c.Reasons, c.Summary)
	}
}

func describeChange(change float64) string {
	if change < 0 {
		return fmt.Sprintf("is %.1f%% better", -change*100)
	}
	return fmt.Sprintf("is %.1f%% worse", change*100)
}

// change is a metric's row in the report, or false if no round has it.
func change(rounds []compare.Pair, m compare.Metric, alpha, tolerance float64) (Change, bool) {
	list := compare.Differences(rounds, m)
	shift, scale := stats.Shift(list, alpha), math.Expm1
	direction := shift.Direction(math.Log1p(tolerance))
	switch m.Kind {
	case slo.Errors:
		direction, scale = shift.Direction(0), func(x float64) float64 { return x }
	case slo.Throughput:
		shift = stats.Interval{Estimate: -shift.Estimate, Low: -shift.High, High: -shift.Low}
	}
	var base, head []float64
	for _, p := range rounds {
		if _, ok := p.Difference(m); ok {
			base, head = append(base, p.Base.Figures[m.Name]), append(head, p.Head.Figures[m.Name])
		}
	}
	c := Change{
		Metric: m.Name, Unit: m.Kind.Unit(), Base: stats.Median(base), Head: stats.Median(head),
		Change: scale(shift.Estimate), Worse: direction == stats.Up, Better: direction == stats.Down,
	}
	if shift.Bounded() {
		c.Low, c.High = new(scale(shift.Low)), new(scale(shift.High))
	}
	return c, len(list) > 0
}
