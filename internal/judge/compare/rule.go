package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/slo"
)

// Outcome is what the rounds so far say of one figure.
type Outcome struct {
	gate.Gate // its tolerance is raised to the floor, where that is more
	Gates     bool
	Each      bool // it is one of those that a * stands for

	Verdict stats.Direction // Up is worse
	// Interval is how much worse head is, as a log ratio or for a share a difference, at Confidence.
	stats.Interval
	Confidence float64
	Detectable float64 // the least that could have been called worse, on the same scale
	Base       float64 // the median over rounds
	Rounds     []float64
	// Between and Within are the parts of a round's variance that come with a fresh start, and from sampling.
	Between, Within float64

	Suspect bool // it is unclear, and more likely than not to prove worse
	// Needed finds the rounds that would settle an unclear one, if they went on like these; zero if too many.
	Needed func() int
}

const (
	// heldAlpha is the one-sided error rate of "within the tolerance". Every gate must pass that test at
	// once, so it needs no correction for their number.
	heldAlpha    = 0.025
	suspectAlpha = 0.2
	// countDeviations is how far from zero, in each of two rounds, a count settles at once.
	countDeviations = 4.0
	// errorMargin is the rise in errors that must be ruled out, although any sure rise is a regression.
	errorMargin = 0.01
	// roundsOfNewErrors in a row end a comparison in which only head misses its limit on errors.
	roundsOfNewErrors = 3
)

// scaled is a share of change on the scale of the differences.
func scaled(g gate.Gate, change float64) float64 {
	switch {
	case g.Metric.Unit() == slo.Share:
		return change
	case g.Metric == slo.Throughput:
		return -math.Log1p(-min(change, 0.99))
	}
	return math.Log1p(change)
}

// Change is head/base - 1 for a point of the interval, or for a share head - base.
func (o Outcome) Change(x float64) float64 {
	switch {
	case o.Metric.Unit() == slo.Share:
		return x
	case o.Metric == slo.Throughput:
		return math.Expm1(-x)
	}
	return math.Expm1(x)
}

// judge looks at the differences. With once, there is no other look to share the error rate with.
func (s *series) judge(once bool) Outcome {
	o := Outcome{Gate: s.Gate, Gates: s.alpha > 0, Each: s.each}
	var bases []float64
	for _, d := range s.differences {
		o.Rounds, bases, o.Within = append(o.Rounds, d.value), append(bases, d.base), o.Within+d.variance/float64(len(s.differences))
	}
	n := len(o.Rounds)
	o.Base = stats.Median(bases)
	if o.Floor > 0 && n > 0 {
		o.Tolerance = max(o.Tolerance, o.Floor/o.Base)
	}
	tolerance := scaled(s.Gate, o.Tolerance)
	margin := cmp.Or(tolerance, errorMargin)
	// Both sides draw the same requests, so their samples agree better than two draws would.
	centre := stats.NewCentre(o.Rounds, max(o.Within/2, math.Pow(min(0.01, margin/10), 2)))
	o.Between = max(0, centre.Variance-o.Within)
	alphaAfter := func(rounds int) float64 {
		if once {
			return s.alpha
		}
		return cmp.Or(s.alpha, stats.FalseAlarms) * stats.Spend(rounds)
	}
	decide := func(c stats.Centre, rounds int) stats.Direction {
		switch sure := c.Interval(alphaAfter(rounds)).Direction(tolerance); {
		case sure == stats.Up || sure == stats.Down:
			return sure
		case rounds >= 3 && c.Interval(heldAlpha).High < margin && c.Estimate >= -margin:
			return stats.Within
		}
		return stats.Unclear
	}
	sure := centre.Interval(alphaAfter(n))
	o.Verdict, o.Detectable = decide(centre, n), max(tolerance, sure.High-sure.Estimate)
	o.Interval, o.Confidence = centre.Interval(heldAlpha), 1-2*heldAlpha
	// An interval that would look decided is shown at the level that decides.
	if seems := o.Direction(tolerance); o.Gates && (seems == stats.Up || seems == stats.Down) {
		o.Interval, o.Confidence = sure, 1-2*alphaAfter(n)
	}
	if o.Verdict == stats.Unclear && s.IsCount() {
		s.judgeCount(&o, tolerance, margin)
	}
	o.Suspect = o.Verdict == stats.Unclear && centre.Interval(suspectAlpha).Low > tolerance
	o.Needed = func() int {
		for rounds := n + 1; n > 1 && rounds <= stats.MostRounds; rounds += 1 + rounds/10 {
			if decide(centre.After(rounds), rounds) != stats.Unclear {
				return rounds
			}
		}
		return 0
	}
	return o
}

// judgeCount needs no estimate of the noise between starts, since a count has next to none. Two rounds
// must each show the same, so that one whose spans came late, or that had a burst of errors, decides nothing.
func (s *series) judgeCount(o *Outcome, tolerance, margin float64) {
	all := stats.Interval{Estimate: o.Estimate, Low: math.Inf(1), High: math.Inf(-1)}
	votes := map[stats.Direction]int{}
	for _, d := range s.differences {
		spread := countDeviations * math.Sqrt(d.variance)
		round := stats.Interval{Estimate: d.value, Low: d.value - spread, High: d.value + spread}
		vote := round.Direction(tolerance)
		if vote != stats.Up && vote != stats.Down && math.Abs(d.value) < margin/2 {
			vote, round.Low, round.High = stats.Within, d.value, d.value
		}
		votes[vote]++
		all.Low, all.High = min(all.Low, round.Low), max(all.High, round.High)
	}
	for vote, n := range votes {
		if vote != stats.Unclear && n >= 2 && n == len(s.differences) {
			o.Verdict, o.Interval, o.Confidence, o.Detectable = vote, all, 0, tolerance
		}
	}
}

// Ruling is what the rounds so far say of all the gates.
type Ruling struct {
	Verdict  stats.Direction // Up is a regression
	Rounds   int
	Outcomes []Outcome // the gates in their order, then the other figures

	Failed, Planned [2]int // operations of base, then of head
	CommonestError  string
	NewErrors       bool // only head misses its limit on errors
	// MostlyFailed and Lacking, a gate with no figure, each leave nothing to judge.
	MostlyFailed bool
	Lacking      string
	SpansLost    bool // that is why it has none
	Ungated      []Ungated
}

// Ungated is a gate that the others can do without, and why they must.
type Ungated struct {
	Metric string
	Why    Gap
}

// Settled reports whether more rounds would be wasted.
func (r Ruling) Settled() bool {
	return r.Verdict != stats.Unclear || r.MostlyFailed || r.Lacking != ""
}

// Suspect reports whether some gate is likely to prove worse, within so many more rounds. Two rounds
// say too little of the noise to tell how many it will take.
func (r Ruling) Suspect(more int) bool {
	return slices.ContainsFunc(r.Outcomes, func(o Outcome) bool {
		return o.Gates && o.Suspect && more > 0 && (r.Rounds <= 2 || o.IsCount() || cmp.Or(o.Needed(), math.MaxInt) <= r.Rounds+more)
	})
}

// Rule gives the verdict so far. last says that no more rounds will come.
func (r *Rounds) Rule(last bool) Ruling { return r.rule(last, false) }

// RuleOnce is for rounds that nobody has looked at, or will add to.
func (r *Rounds) RuleOnce() Ruling { return r.rule(true, true) }

func (r *Rounds) rule(last, once bool) Ruling {
	e := r.errors
	found := Ruling{Rounds: r.n, Failed: e.Failed, Planned: e.Planned, CommonestError: e.Commonest, Ungated: slices.Clone(r.ungated)}
	found.MostlyFailed = 2*e.Failed[0] > e.Planned[0] && 2*e.Failed[1] > e.Planned[1]
	// Where some errors are expected, one round over their limit may be chance; every round is not.
	headAlone := e.overLimit[0] == 0 && e.overLimit[1] > 0 && (!e.allowed || e.overLimit[1] == r.n || once)
	found.NewErrors = headAlone && (e.overLimit[1] >= roundsOfNewErrors || r.n > stats.LeastRounds || last)
	votes, lost := map[stats.Direction]int{}, ""
	for _, s := range r.series {
		o := s.judge(once)
		if s.Scope == slo.Run && s.Metric == slo.Errors && headAlone && s.Tolerance == 0 {
			if found.NewErrors && o.Verdict != stats.Up {
				// The limit decided, and not an interval.
				o.Verdict, o.Low, o.High = stats.Up, math.Inf(-1), math.Inf(1)
			} else if o.Verdict != stats.Up {
				o.Verdict, o.Suspect = stats.Unclear, true
			}
		}
		switch {
		case len(o.Rounds) > 0:
			found.Outcomes = append(found.Outcomes, o)
		case s.Optional && o.Gates && s.gap == SpansLost:
			lost = cmp.Or(lost, s.String())
			continue
		case s.Optional:
			if o.Gates && s.gap != 0 {
				found.Ungated = append(found.Ungated, Ungated{s.String(), s.gap})
			}
			continue
		case last || r.n >= 2:
			found.Lacking = cmp.Or(found.Lacking, s.String())
		}
		if o.Gates {
			votes[o.Verdict]++
		}
	}
	// The first of these that any gate has is the verdict.
	for _, verdict := range []stats.Direction{stats.Up, stats.Unclear, stats.Down, stats.Within} {
		if votes[verdict] > 0 {
			found.Verdict = verdict
			break
		}
	}
	// Without spans the other gates can still show a regression, but nothing else.
	if lost != "" && found.Lacking == "" && found.Verdict != stats.Up && (last || found.Verdict != stats.Unclear) {
		found.Lacking, found.SpansLost = lost, true
	}
	return found
}

// RoundShare is the share of a full round's load that would settle the open gates soonest, given what
// a round costs beside its load, as a share of a full load, and the share that the rounds so far have had.
//
// A shorter round has more sampling noise, but gives more fresh starts in the same time.
func (r Ruling) RoundShare(overhead, sofar float64) float64 {
	share := 0.25
	for _, o := range r.Outcomes {
		if o.Gates && o.Verdict == stats.Unclear && o.Within > 0 {
			share = max(share, math.Sqrt(overhead*o.Within*sofar/max(o.Between, o.Within/4)))
		}
	}
	return min(share, 1)
}
