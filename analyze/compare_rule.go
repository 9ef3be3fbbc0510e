package analyze

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// rule turns rounds into a verdict.
type rule struct {
	gate      metric
	tolerance float64
	// errorsAllowed is set when an SLO of the scenario expects some errors.
	errorsAllowed bool
}

// ruling is the rule's outcome after the rounds that it needed.
type ruling struct {
	verdict   Verdict
	rounds    int
	alpha     float64
	shift     stats.Interval // of the gating metric, as a log ratio
	newErrors bool
	last      bool // no more rounds will come
}

// roundsOfNewErrors ends a comparison early when only head misses its limit on errors.
const roundsOfNewErrors = 3

// apply replays the looks in order, and stops at the first that is clear. finished says that no
// more rounds will come, so that the last may spend what is left of the error rate.
func (r rule) apply(rounds []pair, finished bool) ruling {
	found := ruling{verdict: Inconclusive, shift: stats.Shift(nil, 0)}
	for n := 1; n <= len(rounds) && found.verdict == Inconclusive; n++ {
		last := n == len(rounds)
		// A comparison that stopped at a clear look was not ended by the clock.
		if found = r.look(rounds[:n], stats.Alpha(n, false), false); found.verdict == Inconclusive && last {
			found = r.look(rounds, stats.Alpha(n, finished), finished)
		}
	}
	return found
}

func (r rule) look(rounds []pair, alpha float64, last bool) ruling {
	var baseOver, headOver int // rounds that missed a limit on errors
	var headErrors int
	for _, p := range rounds {
		if p.base.overErrorLimit {
			baseOver++
		}
		if headErrors += p.head.errors; p.head.overErrorLimit {
			headOver++
		}
	}
	found := ruling{verdict: Inconclusive, rounds: len(rounds), alpha: alpha, last: last}
	// Where some errors are expected, one round over their limit may be chance; every round is not.
	if baseOver == 0 && headOver > 0 {
		decisive := !r.errorsAllowed || headOver == len(rounds)
		found.newErrors = decisive && (headOver >= roundsOfNewErrors || alpha > 0 || last)
	}
	if !found.newErrors && headErrors > 0 && alpha > 0 {
		// Two gated tests share the error rate. Holm's first step is all that matters: either one gates.
		found.alpha /= 2
		found.newErrors = stats.Shift(differences(rounds, metric{name: "errors", kind: slo.Errors}), found.alpha).Low > 0
	}
	if found.alpha == 0 && !found.newErrors {
		return found
	}
	found.shift = stats.Shift(differences(rounds, r.gate), found.alpha)
	found.verdict = map[stats.Direction]Verdict{
		stats.Up: Regression, stats.Down: Improvement, stats.Within: NoChange, stats.Unclear: Inconclusive,
	}[found.shift.Direction(math.Log1p(r.tolerance))]
	if found.newErrors {
		found.verdict = Regression
	}
	return found
}

// conclude fills a comparison in from its rounds.
func (c *Comparison) conclude(r rule, rounds []pair, found ruling) {
	rounds = rounds[:found.rounds]
	list := differences(rounds, r.gate)
	shift := stats.Shift(list, found.alpha)
	c.Verdict, c.Rounds, c.Change = found.verdict, found.rounds, math.Expm1(shift.Estimate)
	for _, d := range list {
		c.Changes = append(c.Changes, math.Expm1(d))
	}
	figures := fmt.Sprintf("%s %s", c.Metric, describeChange(c.Change))
	if shift.Bounded() {
		c.Low, c.High = new(math.Expm1(shift.Low)), new(math.Expm1(shift.High))
		c.Detectable = new(max(c.Tolerance, math.Expm1(shift.Estimate-shift.Low)))
		figures += fmt.Sprintf(" (%+.1f%% to %+.1f%%)", *c.Low*100, *c.High*100)
	}
	metrics := r.metrics()
	for _, m := range metrics {
		if row, ok := change(rounds, m, found.alpha, c.Tolerance); ok {
			if m.kind == slo.Errors {
				row.Worse = found.newErrors
			} else if row.Worse && c.Verdict != Regression {
				c.Warnings = append(c.Warnings, fmt.Sprintf("%s is worse (%+.1f%%), but does not gate; --metric %[1]s would", m.name, row.Change*100))
			}
			c.Metrics = append(c.Metrics, row)
		}
	}
	tolerance := units.Percent(c.Tolerance)
	switch {
	case found.newErrors:
		var base, head int
		for _, p := range rounds {
			base, head = base+p.base.errors, head+p.head.errors
		}
		c.Summary = fmt.Sprintf("head has new errors: %s, against the base's %s", units.Count(head), units.Count(base))
	case len(list) == 0 && (len(rounds) >= roundsOfNewErrors || found.last):
		c.Verdict, c.Summary = Invalid, fmt.Sprintf("no round has a figure for %s on both sides", c.Metric)
		if reason := cmp.Or(rounds[0].base.commonestError, rounds[0].head.commonestError); reason != "" {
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

// metrics is those reported, the gating one first.
func (r rule) metrics() []metric {
	return append([]metric{r.gate}, slices.DeleteFunc(reportedMetrics(), func(m metric) bool { return m.name == r.gate.name })...)
}

func describeChange(change float64) string {
	if change < 0 {
		return fmt.Sprintf("is %.1f%% better", -change*100)
	}
	return fmt.Sprintf("is %.1f%% worse", change*100)
}
