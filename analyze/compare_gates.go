package analyze

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/perfcage/perfcage/internal/judge/compare"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

var gateVerdicts = map[stats.Direction]Verdict{stats.Up: Regression, stats.Down: Improvement, stats.Within: NoChange, stats.Unclear: Inconclusive}

// widest is the log ratio past which a bound says nothing.
const widest = 12

// row is an outcome as the table gives it, and as a gate, for which worse is always positive.
func row(o compare.Outcome) (Change, Gate) {
	c := Change{
		Metric: o.String(), Unit: o.Metric.Unit(), Base: o.Base, Change: o.Change(o.Estimate),
		Worse: o.Verdict == stats.Up, Better: o.Verdict == stats.Down,
	}
	c.Head = c.Base * (1 + c.Change)
	if c.Unit == slo.Share {
		c.Head = min(1, max(0, c.Base+c.Change))
	}
	if o.High-o.Low < widest && (c.Unit != slo.Share || o.High-o.Low < 2) {
		c.Low, c.High, c.Confidence = new(min(o.Change(o.Low), o.Change(o.High))), new(max(o.Change(o.Low), o.Change(o.High))), o.Confidence
	}
	g := Gate{c.Metric, gateVerdicts[o.Verdict], c.Change, c.Low, c.High, o.Tolerance}
	if o.Metric == slo.Throughput {
		g.Change = -c.Change
		if c.Low != nil {
			g.Low, g.High = new(-*c.High), new(-*c.Low)
		}
	}
	if o.Gates {
		c.Gate, c.Tolerance = g.Verdict, g.Tolerance
	}
	return c, g
}

// sum fills a comparison in from a ruling. round is how long one round took.
func (c *Comparison) sum(found compare.Ruling, round time.Duration) {
	c.Verdict, c.Rounds = gateVerdicts[found.Verdict], found.Rounds
	words := map[Verdict][]string{}
	needed := 0
	for _, o := range found.Outcomes {
		change, g := row(o)
		if !o.Each || o.Scope != slo.Span || g.Verdict != NoChange {
			c.Metrics = append(c.Metrics, change)
		}
		if !o.Gates {
			if change.Worse && c.Verdict != Regression {
				c.Warnings = append(c.Warnings, fmt.Sprintf("%s is worse (%s), but does not gate; --metric %[1]s would", change.Metric, units.Change(change.Change)))
			}
			continue
		}
		if len(c.Gates) == 0 {
			c.lead(o, g)
		}
		c.Gates, words[g.Verdict] = append(c.Gates, g), append(words[g.Verdict], describeGate(o, change, found))
		if g.Verdict == Inconclusive {
			needed = max(needed, cmp.Or(o.Needed(), math.MaxInt))
		}
	}
	c.warnOfUngated(found.Ungated)
	switch {
	case found.MostlyFailed:
		c.Verdict, c.Summary = Invalid, fmt.Sprintf("most operations failed on both sides (%s of %s, and %s of %s), most often with: %s",
			units.Count(found.Failed[0]), units.Count(found.Planned[0]), units.Count(found.Failed[1]), units.Count(found.Planned[1]), found.CommonestError)
	case c.Verdict == Regression || c.Verdict == Improvement && found.Lacking == "":
		c.Summary = listGates(words[c.Verdict])
	case found.Lacking != "":
		c.Verdict, c.Summary = Invalid, fmt.Sprintf("no round has a figure for %s on both sides", found.Lacking)
		if found.SpansLost {
			c.Summary += ": spans are missing or cut off; check the exporter's settings and log"
		} else if found.CommonestError != "" {
			c.Summary += "; operations failed with: " + found.CommonestError
		}
	case c.Verdict == NoChange:
		c.Summary = words[NoChange][0]
		if others := len(c.Gates) - 1; others > 0 {
			c.Summary += "; " + units.Counted(others, "other gate") + " held too"
		}
	case found.Rounds < 2:
		c.Summary = units.Counted(found.Rounds, "round") + " could not have shown a change of any size; shorten the scenario's load, or raise the budget"
		if len(c.Gates) > 0 {
			c.Summary += fmt.Sprintf(" (%s read %s)", c.Metric, units.Change(c.Metrics[0].Change))
		}
	default:
		c.Summary = fmt.Sprintf("%d of %d gates are undecided after %d rounds: %s; %s", len(words[Inconclusive]), len(c.Gates), found.Rounds,
			listGates(words[Inconclusive]), wouldDecide(needed, round))
	}
	if c.Verdict != NoChange && c.Verdict != Improvement {
		c.Reasons = append(c.Reasons, c.Summary)
	}
}

func (c *Comparison) warnOfUngated(gates []compare.Ungated) {
	for gap, why := range []string{
		compare.OnlyInBase: "only the base has a figure", compare.BothTimeOut: "both sides land on a timeout", compare.NoSpans: "the base sent no spans",
	} {
		var metrics []string
		for _, g := range gates {
			if g.Why == compare.Gap(gap) {
				metrics = append(metrics, g.Metric)
			}
		}
		if len(metrics) > 0 {
			c.Warnings = append(c.Warnings, fmt.Sprintf("not gated, because %s: %s", why, listGates(metrics)))
		}
	}
}

// lead copies the first gate's figures to the comparison's own.
func (c *Comparison) lead(o compare.Outcome, g Gate) {
	worse := func(x float64) float64 { return math.Copysign(o.Change(x), x) }
	c.Metric, c.Tolerance, c.Change, c.Low, c.High = g.Metric, g.Tolerance, g.Change, g.Low, g.High
	c.Changes = convert(o.Rounds, worse)
	if o.Detectable < widest {
		c.Detectable = new(worse(o.Detectable))
	}
}

func listGates(words []string) string {
	const most = 4
	if len(words) > most {
		words = append(words[:most:most], "and "+units.Counted(len(words)-most, "more gate"))
	}
	return strings.Join(words, "; ")
}

func wouldDecide(rounds int, each time.Duration) string {
	switch {
	case rounds == math.MaxInt || each == 0:
		return "a longer budget, a quieter machine or a wider tolerance would decide it"
	default:
		return fmt.Sprintf("about %d rounds would decide it, which take %s", rounds, units.Duration((time.Duration(rounds) * each).Round(time.Second)))
	}
}

// describeGate gives the figures of a gate's row in the table.
func describeGate(o compare.Outcome, c Change, found compare.Ruling) string {
	if o.Metric == slo.Errors && o.Scope == slo.Run && o.Verdict == stats.Up {
		return fmt.Sprintf("head has new errors: %s, against the base's %s", units.Count(found.Failed[1]), units.Count(found.Failed[0]))
	}
	s := fmt.Sprintf("%s %s", c.Metric, units.Change(c.Change))
	if o.Verdict == stats.Unclear {
		if o.Detectable < widest/2 {
			return s + ", where it could have seen " + units.Percent(math.Abs(o.Change(o.Detectable)))
		}
		return s
	}
	s += fmt.Sprintf(" (%s to %s", c.Unit.Format(c.Base), c.Unit.Format(c.Head))
	if c.Confidence > 0 {
		s += fmt.Sprintf("; %s to %s at %s", units.Change(*c.Low), units.Change(*c.High), units.Confidence(c.Confidence))
	}
	if o.Verdict == stats.Within {
		return s + "), within the tolerance of " + units.Percent(o.Tolerance)
	}
	return s + "), beyond the tolerance of " + units.Percent(o.Tolerance)
}
