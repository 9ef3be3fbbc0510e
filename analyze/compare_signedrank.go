package analyze

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/signedrank"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// byRanks is the first release's rule, on one metric.
type byRanks struct {
	signedrank.Rule
	rounds []signedrank.Pair
	calm   unstalled
}

// newByRanks returns false for gates that the rule cannot answer. Without any, it gates the median.
func newByRanks(gates []string, tolerance float64) (*byRanks, bool) {
	metric, err := signedrank.ParseMetric(cmp.Or(strings.Join(gates, " "), "p50"))
	return &byRanks{Rule: signedrank.Rule{Gate: metric, Tolerance: cmp.Or(tolerance, 0.05)}}, err == nil
}

func (r *byRanks) add(ctx context.Context, base, head *judge.Run) error {
	return r.addParts(ctx, base, head, 1)
}

func (r *byRanks) addParts(ctx context.Context, base, head *judge.Run, parts int) (err error) {
	var sides [2][]signedrank.Side
	for i, in := range []*judge.Run{base, head} {
		r.ErrorsAllowed = r.ErrorsAllowed || in.AllowsErrors()
		sides[i], err = signedrank.Observe(ctx, in, r.Metrics(), parts, true)
		if err == nil {
			err = r.calm.add(ctx, []artifacts.Role{artifacts.Base, artifacts.Head}[i], in, r.Rule, sides[i])
		}
		if err != nil {
			return err
		}
	}
	r.rounds = append(r.rounds, signedrank.PairUp(sides[0], sides[1])...)
	return nil
}

func (r *byRanks) conclude(c *Comparison, finished bool, _ time.Duration) {
	r.rule(c, finished, func(rounds []signedrank.Pair) signedrank.Ruling { return r.Apply(rounds, finished) })
}

func (r *byRanks) rule(c *Comparison, finished bool, apply func([]signedrank.Pair) signedrank.Ruling) {
	c.Metric, c.Tolerance = r.Gate.Name, r.Tolerance
	c.conclude(r.Rule, r.rounds, apply(r.rounds))
	if len(c.Metrics) > 0 && c.Metrics[0].Metric == c.Metric && c.Verdict != Invalid {
		c.Metrics[0].Gate, c.Metrics[0].Tolerance = c.Verdict, c.Tolerance
		c.Gates = append(c.Gates, Gate{c.Metric, c.Verdict, c.Change, c.Low, c.High, c.Tolerance})
	}
	r.calm.check(c, apply, finished)
	if slices.ContainsFunc(c.Metrics, func(m Change) bool { return m.Metric == string(slo.Errors) && min(m.Base, m.Head) > 0.5 }) && c.Verdict != Invalid {
		c.invalidate("most operations failed on both sides, most often with: " + r.rounds[0].Base.CommonestError)
	}
}

// conclude fills a comparison in from its rounds.
func (c *Comparison) conclude(r signedrank.Rule, rounds []signedrank.Pair, found signedrank.Ruling) {
	rounds = rounds[:found.Rounds]
	list := signedrank.Differences(rounds, r.Gate)
	shift := stats.Shift(list, found.Alpha)
	c.Verdict, c.Rounds, c.Change = gateVerdicts[found.Verdict], found.Rounds, math.Expm1(shift.Estimate)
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
	case len(list) == 0 && (len(rounds) >= signedrank.RoundsOfNewErrors || found.Last):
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
func change(rounds []signedrank.Pair, m signedrank.Metric, alpha, tolerance float64) (Change, bool) {
	list := signedrank.Differences(rounds, m)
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
