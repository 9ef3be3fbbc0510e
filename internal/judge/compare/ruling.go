package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/slo"
)

// Ruling is what the rounds so far say of all the gates.
type Ruling struct {
	Verdict  stats.Direction // Up is a regression
	Rounds   int
	Outcomes []Outcome // the gates in their order, then the other figures
	Misses   []Miss

	Failed, Planned [2]int // operations of base, then of head
	CommonestError  string
	NewErrors       bool // only head misses its limit on errors
	// MostlyFailed, and a gate that is Lacking a figure for good, each leave nothing to judge.
	MostlyFailed bool
	Lacking      *Outcome
	// Vanished is the default gates on spans that head no longer has, and NoSpans says that the base sent none.
	Vanished   []string
	NoSpans    bool
	Compressed []string // the default gates on replies that only head compresses
	Idle       []string // the accepts that select nothing
	// CountingRounds are not among Rounds. Uncounted and Unsteady are the default gates that they could not judge.
	CountingRounds      int
	Uncounted, Unsteady []string
	undecidedCounts     bool
	// Ungrown is why the default gate on memory growth could not be judged.
	Ungrown           string
	onlyGrowthUnclear bool
}

// Bounded reports whether a large regression has been ruled out: every gate was measured and is under its ceiling, and
// no SLO is in doubt. Nothing else lets a comparison pass.
func (r Ruling) Bounded() bool { return r.Under(math.Inf(1)) }

// Under is Bounded, with each gate that is still unclear also under a multiple of its tolerance.
func (r Ruling) Under(tolerances float64) bool {
	return r.Rounds >= 2 && !r.MostlyFailed && len(r.Misses) == 0 &&
		!slices.ContainsFunc(r.Outcomes, func(o Outcome) bool { return o.Gates && !o.Under(tolerances) })
}

// Settled reports whether more rounds would be wasted.
func (r Ruling) Settled() bool {
	neverJudged := r.Rounds >= stats.LeastRounds && slices.ContainsFunc(r.Misses, func(m Miss) bool { return m.Unjudged == r.Rounds })
	return r.Verdict != stats.Unclear || r.MostlyFailed || neverJudged || r.onlyGrowthUnclear ||
		r.Lacking != nil && !r.Suspect(stats.LeastRounds-r.Rounds)
}

// Suspect reports whether some gate is likely to prove worse, within so many more rounds. Two rounds
// say too little of the noise to tell how many it will take.
func (r Ruling) Suspect(more int) bool {
	return more > 0 && len(r.Misses) > 0 || slices.ContainsFunc(r.Outcomes, func(o Outcome) bool {
		return o.Gates && o.Suspect && more > 0 && (r.Rounds <= 2 || o.IsCount() || cmp.Or(o.Needed(), math.MaxInt) <= r.Rounds+more)
	})
}

// Rule gives the verdict so far. last says that no more rounds will come.
func (r *Rounds) Rule(last bool) Ruling { return r.rule(last, false) }

// RuleOnce is for rounds that nobody has looked at, or will add to.
func (r *Rounds) RuleOnce() Ruling { return r.rule(true, true) }

// roundsOfGaps show that a figure is missing for good.
const roundsOfGaps = 3

func (r *Rounds) rule(last, once bool) Ruling {
	e := r.errors
	found := Ruling{
		Rounds:         r.n,
		CountingRounds: len(r.counts),
		Failed:         e.Failed,
		Planned:        e.Planned,
		CommonestError: e.Commonest,
		Misses:         r.misses(),
		NoSpans:        r.noSpans,
		Compressed:     r.compressed,
	}
	found.MostlyFailed = 2*e.Failed[0] > e.Planned[0] && 2*e.Failed[1] > e.Planned[1]
	// Where some errors are expected, one round over their limit may be chance; every round is not.
	headAlone := e.overLimit[0] == 0 && e.overLimit[1] > 0 && (!e.allowed || e.overLimit[1] == r.n || once)
	found.NewErrors = headAlone && (e.overLimit[1] >= roundsOfNewErrors || r.n > stats.LeastRounds || last)
	for _, s := range r.series {
		o := s.judge(once)
		if s.Scope == slo.Run && s.Metric == slo.Errors && headAlone && s.Tolerance == 0 && o.Verdict != stats.Up {
			o.Verdict, o.Suspect, o.Bounded = stats.Unclear, true, false
			if found.NewErrors { // the limit decided, and not an interval
				o.Verdict = stats.Up
				o.Low = math.Inf(-1)
				o.High = math.Inf(1)
			}
		}
		switch {
		case !o.Gates && len(o.Rounds) == 0:
			continue
		case o.Gates && s.Default && s.NeedsSpans() && s.gaps[SpansLost] == 0 && (o.Gap != 0 || len(o.Rounds) < min(2, r.n)):
			found.Vanished = append(found.Vanished, s.String()) // the request's own time is gated
			continue
		}
		found.Outcomes = append(found.Outcomes, o)
	}
	if once {
		r.ruleCounts(&found, 1)
	} else {
		r.ruleCounts(&found, leastCounts)
	}
	r.ruleGrowth(&found, last)
	votes := map[stats.Direction]int{}
	for _, o := range found.Outcomes {
		if o.Gates && o.Gap != 0 && found.Lacking == nil && (last || r.n >= roundsOfGaps) {
			found.Lacking = &o
		}
		if o.Gates {
			votes[o.Verdict]++
		}
	}
	for _, miss := range found.Misses {
		votes[miss.Verdict]++
	}
	for _, a := range r.terms.Accepts {
		if !r.used[a.Text] && r.n > 0 {
			found.Idle = append(found.Idle, a.Text)
		}
	}
	// The first of these that any gate has is the verdict.
	for _, verdict := range []stats.Direction{stats.Up, stats.Unclear, stats.Down, stats.Within} {
		if votes[verdict] > 0 {
			found.Verdict = verdict
			break
		}
	}
	found.onlyGrowthUnclear = r.n >= 2 && len(found.Misses) == 0 && !slices.ContainsFunc(found.Outcomes, func(o Outcome) bool {
		return o.Gates && o.Metric != slo.MemoryGrowth && (o.Verdict == stats.Unclear || !o.Bounded)
	})
	if once || found.Verdict == stats.Up { // two stored runs have no soak round, and after a regression none is due
		found.Ungrown = ""
	}
	if found.Verdict != stats.Up && !found.Bounded() {
		found.Verdict = stats.Unclear
	}
	return found
}
