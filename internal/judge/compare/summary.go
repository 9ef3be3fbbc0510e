package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/judge/report"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

var gateVerdicts = map[stats.Direction]report.Verdict{
	stats.Up: report.Regression, stats.Down: report.Improvement, stats.Within: report.NoChange, stats.Unclear: report.Inconclusive,
}

// widest is the log ratio past which a bound says nothing.
const widest = 12

// row is an outcome as the table gives it, and as a gate, for which worse is always positive.
func row(o Outcome) (report.Change, report.Gate) {
	c := report.Change{
		Metric: o.String(), Unit: o.Unit(), Base: o.Base, Change: o.Change(o.Estimate),
		Worse: o.Verdict == stats.Up, Better: o.Verdict == stats.Down,
	}
	c.Head = c.Base * (1 + c.Change)
	if c.Unit == slo.Share {
		c.Head = min(1, max(0, c.Base+c.Change))
	}
	if o.Metric.IsCounted() || c.Unit != slo.Share && min(o.Base, o.Head) == 0 {
		c.Head = o.Head
	}
	if o.Metric == slo.MemoryGrowth {
		c.Head, c.Unit = o.Head, slo.BytesPerOp
	}
	if len(o.Rounds) > 0 && o.High-o.Low < widest && (c.Unit != slo.Share || o.High-o.Low < 2) {
		c.Low, c.High, c.Confidence = new(min(o.Change(o.Low), o.Change(o.High))), new(max(o.Change(o.Low), o.Change(o.High))), o.Confidence
	}
	g := report.Gate{
		Metric: c.Metric, Verdict: gateVerdicts[o.Verdict], Change: c.Change, Low: c.Low, High: c.High,
		Tolerance: o.Tolerance, Ceiling: o.Ceiling, Open: !o.Bounded && o.Verdict != stats.Up,
	}
	if o.Falls() {
		g.Change = -c.Change
		if c.Low != nil {
			g.Low, g.High = new(-*c.High), new(-*c.Low)
		}
	}
	if o.Gates {
		c.Gate, c.Tolerance, c.Open = g.Verdict, g.Tolerance, g.Open
	}
	return c, g
}

// rank puts first the gates that failed, then those that are open, and of each the furthest past its tolerance.
func rank(a, b Outcome) int {
	class := func(o Outcome) float64 {
		switch {
		case o.Verdict == stats.Up:
			return 2
		case !o.Bounded:
			return 1
		}
		return 0
	}
	if class(a) == 0 && class(b) == 0 { // a tool's figures are what was measured, though its errors are gated first
		place := map[slo.Scope]int{slo.Figure: -1}
		return place[a.Scope] - place[b.Scope]
	}
	return cmp.Or(cmp.Compare(class(b), class(a)), cmp.Compare(b.Excess(), a.Excess()))
}

// Summarise fills a comparison in from a ruling. round is how long one round took.
func Summarise(c *report.Comparison, found Ruling, terms Terms, round time.Duration) {
	c.Verdict, c.Rounds, c.Bounded = gateVerdicts[found.Verdict], found.Rounds, found.Bounded()
	if c.CountingRounds = found.CountingRounds; c.Rounds == 0 && c.CountingRounds > 0 {
		c.Rounds, c.Design = c.CountingRounds, "counting calls, with one operation in flight"
	}
	for _, o := range found.Outcomes {
		change, g := row(o)
		minor := o.Each && (o.Scope == slo.Span || o.Default && (o.IsCount() || o.PPM == gate.EachTail))
		if len(o.Rounds) > 0 && (!minor || g.Verdict != report.NoChange) {
			c.Metrics = append(c.Metrics, change)
		}
		if o.Gates {
			c.Gates = append(c.Gates, g)
		} else if change.Worse && c.Verdict != report.Regression && !o.Accepted {
			c.Warnings = append(c.Warnings, fmt.Sprintf("%s is worse (%s), but does not gate; --metric %[1]s would", change.Metric, units.Change(change.Change)))
		}
	}
	addNotes(c, found, terms)
	gates := slices.DeleteFunc(slices.SortedStableFunc(slices.Values(found.Outcomes), rank), func(o Outcome) bool { return !o.Gates })
	words := map[report.Verdict][]string{}
	var open []string
	var toDecide, toBound int
	for i, o := range gates {
		change, g := row(o)
		if i == 0 {
			leadWith(c, o, g)
		}
		words[g.Verdict] = append(words[g.Verdict], describeGate(o, change, found))
		switch {
		case g.Open:
			open, toBound = append(open, describeOpen(o, g)), max(toBound, cmp.Or(o.NeededToBound(), math.MaxInt))
		case g.Verdict == report.Inconclusive:
			toDecide = max(toDecide, cmp.Or(o.Needed(), math.MaxInt))
		}
	}
	unjudged := false
	for _, miss := range found.Misses {
		said := fmt.Sprintf("%s was missed by head alone in %d of %s", miss.SLO, miss.HeadAlone, units.Counted(miss.Rounds, "round"))
		switch {
		case miss.Verdict == stats.Up:
			words[report.Regression] = append(words[report.Regression], said)
		case miss.Unjudged > 0 && miss.Rounds == 0:
			open, unjudged = append(open, miss.SLO+" cannot be judged, since its calls are unknown"), true
		case miss.Unjudged > miss.HeadAlone:
			open, unjudged = append(open, miss.SLO+" is met by the base, but head has no figure for it, or has lost spans"), true
		default:
			open, toBound = append(open, said), max(toBound, found.Rounds+2)
		}
	}
	if !found.MostlyFailed && (c.Verdict == report.Regression || found.Lacking != nil || unjudged) {
		c.ToAccept = toAccept(gates, found.Misses)
	}
	switch {
	case found.MostlyFailed:
		c.Verdict, c.Summary = report.Invalid, fmt.Sprintf("most operations failed on both sides (%s of %s, and %s of %s), most often with: %s",
			units.Count(found.Failed[0]), units.Count(found.Planned[0]), units.Count(found.Failed[1]), units.Count(found.Planned[1]), found.CommonestError)
	case c.Verdict == report.Regression || c.Verdict == report.Improvement:
		c.Summary = listGates(words[c.Verdict])
	case found.Lacking != nil:
		c.Verdict, c.Summary = report.Invalid, fmt.Sprintf("too few rounds have a figure for %s on both sides: %s", found.Lacking, found.Lacking.describeGap())
		if found.Lacking.Gap != SpansLost && found.CommonestError != "" {
			c.Summary += "; operations failed with: " + found.CommonestError
		}
	case c.Verdict == report.NoChange:
		c.Summary = words[report.NoChange][0]
		if others := len(c.Gates) - 1; others > 0 {
			c.Summary += "; " + units.Counted(others, "other gate") + " held too"
		}
	case found.Rounds < 2:
		c.Summary = units.Counted(found.Rounds, "round") + " could rule out no regression; shorten the scenario's load, or raise the budget"
		if len(c.Gates) > 0 {
			c.Summary += fmt.Sprintf(" (%s read %s)", c.Metric, units.Change(c.Change))
		}
	case unjudged:
		c.Summary = "a large regression is not ruled out: " + listGates(open)
	case !c.Bounded:
		c.Summary = fmt.Sprintf("a large regression is not ruled out after %d rounds: %s; %s", found.Rounds, listGates(open), wouldDo("close", toBound, round))
	default:
		c.Summary = fmt.Sprintf("every gate is under its ceiling, but %d of %d are undecided after %d rounds: %s; %s", len(words[report.Inconclusive]), len(c.Gates),
			found.Rounds, listGates(words[report.Inconclusive]), wouldDo("decide", toDecide, round))
	}
	if c.Verdict != report.NoChange && c.Verdict != report.Improvement {
		c.Reasons = append(c.Reasons, c.Summary)
	}
}

var gapWords = map[Gap]string{
	OnlyInBase: "only the base has one", OnlyInHead: "only head has one", InNeither: "neither has one",
	BothTimeOut: "both land on a timeout", SpansLost: "spans are missing or cut off; check the exporter's settings and log",
	Dropped: "the change takes that request out of the load", Unsteady: "it varies too much from one start to the next",
	Unsoaked: "no soak round has measured it", Inexact: "a side has only a bound",
}

func (o Outcome) describeGap() string {
	if o.lack != "" {
		return gapWords[o.Gap] + ": " + o.lack
	}
	return gapWords[o.Gap]
}

// addNotes adds what every report must say, whatever the verdict.
func addNotes(c *report.Comparison, found Ruling, terms Terms) {
	for _, a := range terms.Accepts {
		c.Accepted = append(c.Accepted, a.Text)
	}
	for _, note := range []struct {
		lead string
		list []string
	}{
		{"accepted for this change", c.Accepted}, {"accepted, but no gate has that name", found.Idle}, {"not gated, because only the base has a figure", found.Vanished},
		{"not gated, because only head compresses those replies", found.Compressed},
		{"not gated, because a side's calls are unknown", found.Uncounted},
		{"not gated, because they vary too much from one start to the next", found.Unsteady},
	} {
		if len(note.list) > 0 {
			c.Warnings = append(c.Warnings, note.lead+": "+text.List(note.list, 12))
		}
	}
	if found.Ungrown != "" {
		c.Warnings = append(c.Warnings, fmt.Sprintf("%s is not gated, because %s; name it as a gate to insist on it",
			slo.MemoryGrowth, found.Ungrown))
	} else if terms.Unsoaked != "" && c.Verdict != report.Regression {
		c.Warnings = append(c.Warnings, "the measuring of "+string(slo.MemoryGrowth)+" was cut short: "+terms.Unsoaked)
	}
	for _, o := range found.Outcomes {
		if o.Gates && o.caveat != "" && o.Verdict != stats.Up {
			c.Warnings = append(c.Warnings, o.String()+": "+o.caveat)
		}
	}
	if found.NoSpans {
		c.Warnings = append(c.Warnings, "not gated, because the base sent no spans: "+gate.AllCalls)
	}
}

func describeOpen(o Outcome, g report.Gate) string {
	switch {
	case o.Gap != 0:
		return fmt.Sprintf("%s lacks a figure: %s", g.Metric, o.describeGap())
	case g.High == nil || o.High < 0:
		return fmt.Sprintf("%s is %s worse, with no bound yet", g.Metric, units.Percent(g.Change))
	}
	return fmt.Sprintf("%s may be up to %s worse, and its ceiling is %s", g.Metric, units.Percent(*g.High), units.Percent(g.Ceiling))
}

// leadWith copies a gate's figures to the comparison's own.
func leadWith(c *report.Comparison, o Outcome, g report.Gate) {
	worse := func(x float64) float64 { return math.Copysign(o.Change(x), x) }
	c.Metric, c.Tolerance, c.Ceiling, c.Change, c.Low, c.High = g.Metric, g.Tolerance, g.Ceiling, g.Change, g.Low, g.High
	c.Changes = make([]float64, len(o.Rounds))
	for i, change := range o.Rounds {
		c.Changes[i] = worse(change)
	}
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

func wouldDo(verb string, rounds int, each time.Duration) string {
	switch {
	case rounds == math.MaxInt || each == 0:
		return "a longer budget, a quieter machine or a wider tolerance would " + verb + " it"
	default:
		return fmt.Sprintf("about %d rounds would %s it, which take %s", rounds, verb, units.Duration((time.Duration(rounds) * each).Round(time.Second)))
	}
}

// describeGate gives the figures of a gate's row in the table.
func describeGate(o Outcome, c report.Change, found Ruling) string {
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
		s += fmt.Sprintf("; %s at %s", units.Interval(*c.Low, *c.High), units.Confidence(c.Confidence))
	}
	if o.Verdict == stats.Within {
		return s + "), within the tolerance of " + units.Percent(o.Tolerance)
	}
	if s += "), beyond the tolerance of " + units.Percent(o.Tolerance); o.Metric == slo.ReplySize {
		s += ", so the sides did not do the same work"
	}
	return s
}

// Failed is the selectors of the gates and SLOs that have, the worst first.
func Failed(found Ruling) (failed []slo.Objective) {
	for _, o := range slices.SortedStableFunc(slices.Values(found.Outcomes), rank) {
		if o.Gates && o.Verdict == stats.Up {
			failed = append(failed, o.Objective)
		}
	}
	for _, miss := range found.Misses {
		if g, err := gate.Parse(miss.Selector, 0); err == nil && miss.Verdict == stats.Up {
			failed = append(failed, g.Objective)
		}
	}
	return failed
}
