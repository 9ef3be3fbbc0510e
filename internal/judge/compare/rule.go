package compare

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/slo"
)

// Outcome is what the rounds so far say of one figure.
type Outcome struct {
	gate.Gate // its tolerance is raised to the floor, where that is more
	Gates     bool
	Each      bool // it is one of those that a * stands for

	Accepted bool // its tolerance is a deliberate cost's, or it is waived

	Verdict stats.Direction // Up is worse
	// Bounded says that High is under Ceiling, which is on the scale of the tolerance.
	Bounded      bool
	Ceiling      float64
	Gap          Gap // why it has too few figures; zero if it has enough
	lack, caveat string
	// Interval is how much worse head is, as a log ratio or for a share a difference, at Confidence.
	stats.Interval
	Confidence float64
	Detectable float64 // the least that could have been called worse, on the same scale
	Base       float64 // the median over rounds
	Head       float64 // likewise, for where no ratio to Base can give it
	Rounds     []float64
	// Between and Within are the parts of a round's variance that come with a fresh start, and from sampling.
	Between, Within float64

	Suspect bool // it is unclear, and more likely than not to prove worse
	// Needed finds the rounds that would settle an unclear one, if they went on like these, and NeededToBound those that
	// would settle or bound it. Each is zero if too many.
	Needed, NeededToBound func() int
}

const (
	// heldAlpha is the one-sided error rate of "within the tolerance". Every gate must pass that test at
	// once, so it needs no correction for their number.
	heldAlpha    = 0.025
	suspectAlpha = 0.2
	// countDeviations is how far from zero, in each of two rounds, a count settles at once.
	countDeviations = 4.0
	// errorFloor is the least tolerance of errors, but for the first of them. Where the base has many, it is errorShare of those.
	errorFloor, errorShare = 0.002, 0.25
	// A change is gross if it is at least a doubling. It needs no estimate of the noise once grossRounds have all been worse.
	gross, grossRounds = math.Ln2, 7
	// roundsOfNewErrors in a row end a comparison in which only head misses its limit on errors.
	roundsOfNewErrors = 3
)

// scaled is a share of change on the scale of the differences.
func scaled(g gate.Gate, change float64) float64 {
	switch {
	case g.Unit() == slo.Share:
		return change
	case g.Falls():
		return -math.Log1p(-min(change, 0.99))
	}
	return math.Log1p(change)
}

// Change is head/base - 1 for a point of the interval, or for a share head - base.
func (o Outcome) Change(x float64) float64 {
	switch {
	case o.Unit() == slo.Share:
		return x
	case o.Falls():
		return math.Expm1(-x)
	}
	return math.Expm1(x)
}

// judge looks at the differences. With once, there is no other look to share the error rate with.
//
// A rare request is bounded by its extra operations. The few that it had among the load can fail it, or keep it open.
func (s *series) judge(once bool) Outcome {
	if len(s.amongLoad) < 2 {
		return s.judgeOne(once)
	}
	alone, among := *s, *s
	alone.alpha, among.alpha, among.differences, among.gaps = s.alpha/2, s.alpha/2, s.amongLoad, nil
	o, few := alone.judgeOne(once), among.judgeOne(once)
	if o.Verdict != stats.Up && (few.Verdict == stats.Up || few.Estimate > scaled(s.Gate, few.Ceiling)) {
		return few
	}
	return o
}

func (s *series) judgeOne(once bool) Outcome {
	o := Outcome{Gate: s.Gate, Gates: s.alpha > 0, Each: s.each, Accepted: s.accepted, Gap: s.gap(), lack: s.lack, caveat: s.caveat}
	var bases, heads, variances []float64
	for _, d := range s.differences {
		o.Rounds = append(o.Rounds, d.value)
		bases, heads = append(bases, d.base), append(heads, d.head)
		variances = append(variances, d.variance)
	}
	n := len(o.Rounds)
	o.Base, o.Head = stats.Median(bases), stats.Median(heads)
	o.Within = stats.NewCentre(variances, 0).Estimate
	if slower := o.Floor * o.Base / float64(time.Second); o.Metric == slo.Throughput {
		o.Tolerance = max(o.Tolerance, slower/(1+slower))
	} else if o.Floor > 0 && o.Base > 0 {
		o.Tolerance = max(o.Tolerance, o.Floor/o.Base)
	}
	anyRise := o.Tolerance == 0
	if anyRise && o.Metric == slo.Errors {
		o.Tolerance = max(errorFloor, errorShare*o.Base)
	} else if anyRise {
		o.Tolerance = errorFloor
	}
	o.Ceiling = gate.CeilingFactor * o.Tolerance
	tolerance := scaled(s.Gate, o.Tolerance)
	ceiling := scaled(s.Gate, o.Ceiling)
	margin := tolerance
	if anyRise { // any sure rise is a regression, so what is left to show is that there is no large one
		margin = ceiling
	}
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
	o.Verdict = decide(centre, n)
	o.Detectable = max(tolerance, sure.High-sure.Estimate)
	o.Interval = centre.Interval(heldAlpha)
	o.Confidence = 1 - 2*heldAlpha
	// An interval that would look like a regression is shown at the level that decides.
	if o.Gates && (o.Direction(tolerance) == stats.Up || o.Verdict == stats.Down) {
		o.Interval, o.Confidence = sure, 1-2*alphaAfter(n)
	}
	if o.Verdict == stats.Unclear && s.IsCount() {
		s.judgeCount(&o, tolerance, margin)
	}
	if o.Verdict == stats.Unclear && o.Gates && n >= grossRounds &&
		slices.Min(o.Rounds) > tolerance && stats.Median(o.Rounds) > max(gross, ceiling) {
		// Rounds that are all far worse, but each by another amount, give a t interval that says nothing. Their range holds the median.
		o.Verdict = stats.Up
		o.Low = slices.Min(o.Rounds)
		o.High = slices.Max(o.Rounds)
		o.Confidence = 1 - math.Pow(2, float64(1-n))
	}
	if o.Verdict == stats.Down && s.Metric == slo.ReplySize { // a longer reply is no improvement
		o.Verdict = stats.Within
	}
	if o.Gap != 0 && o.Verdict != stats.Up {
		o.Verdict = stats.Unclear
	}
	o.Bounded = o.Gap == 0 && n >= 2 && o.Verdict != stats.Up && o.High < ceiling
	o.Suspect = o.Verdict == stats.Unclear && centre.Interval(suspectAlpha).Low > tolerance
	needed := func(bound float64) func() int {
		return func() int {
			for rounds := n + 1; n > 1 && rounds <= stats.MostRounds; rounds += 1 + rounds/10 {
				if later := centre.After(rounds); decide(later, rounds) != stats.Unclear || later.Interval(heldAlpha).High < bound {
					return rounds
				}
			}
			return 0
		}
	}
	o.Needed = needed(math.Inf(-1))
	o.NeededToBound = needed(ceiling)
	return o
}

// Excess is how many times its tolerance the change is, by which gates are ranked.
func (o Outcome) Excess() float64 { return o.Estimate / scaled(o.Gate, o.Tolerance) }

// Under reports whether the change is surely under a multiple of the tolerance.
func (o Outcome) Under(tolerances float64) bool {
	return o.Bounded && (o.Verdict != stats.Unclear || o.High < scaled(o.Gate, tolerances*o.Tolerance))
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
		all.Low = min(all.Low, round.Low)
		all.High = max(all.High, round.High)
	}
	for vote, n := range votes {
		if vote != stats.Unclear && n >= 2 && n == len(s.differences) {
			o.Verdict, o.Interval, o.Confidence, o.Detectable = vote, all, 0, tolerance
		}
	}
}
