package compare

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/calls"
	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/slo"
)

// Calls are compared in counting rounds, by operation, since both sides are sent the same. One round settles a count
// that has not risen. A rise must show in each of several rounds, on fresh processes, and be beyond chance both among the
// operations and between the starts. So one that comes of a cache, a timer or the data fails no identical code.
const (
	leastCounts, mostCounts = 3, 5
	countChance             = 1e-5
	// The gap between the sides must be so many times the spread of either.
	leastGap = 2
)

// counted is both sides' figures for one selector, in each counting round that gave them.
type counted struct {
	rounds [][2]calls.Figure
	gap    Gap // of the last round that gave none
	least  int // rounds that must show a rise
}

// AddCountingRound takes in one of each version, unless either went wrong.
func (r *Rounds) AddCountingRound(base, head *artifacts.Run) (err error) {
	var both [2]*calls.Counts
	for i, run := range []*artifacts.Run{base, head} {
		if !judge.Clean(run) {
			return nil
		}
		if both[i], err = calls.Count(run); err != nil {
			return err
		}
	}
	r.counts, r.slos = append(r.counts, both), slices.Concat(head.Scenario.SLOs, base.Scenario.SLOs)
	return nil
}

// Afresh is the comparison on other terms or the same, without its timed rounds.
func (r *Rounds) Afresh(terms Terms) *Rounds {
	fresh := New(terms)
	fresh.counts, fresh.slos, fresh.soaks, fresh.system = r.counts, r.slos, r.soaks, r.system
	return fresh
}

// Counts is those rounds.
func (r *Rounds) Counts() [][2]*calls.Counts { return r.counts }

// WantsCount reports whether a counting round, or another, would tell more.
func (r *Rounds) WantsCount() bool {
	if len(r.counts) == 0 || len(r.counts) >= mostCounts {
		return len(r.counts) == 0
	}
	var found Ruling
	r.ruleCounts(&found, leastCounts)
	failed := slices.ContainsFunc(found.Outcomes, func(o Outcome) bool { return o.Gates && o.Verdict == stats.Up }) ||
		slices.ContainsFunc(found.Misses, func(m Miss) bool { return m.Verdict == stats.Up })
	return found.undecidedCounts && !failed
}

func (r *Rounds) counted(o slo.Objective, least int) (c counted) {
	c.gap, c.least = InNeither, least
	for _, round := range r.counts {
		base, lacksBase := round[0].Of(o)
		head, lacksHead := round[1].Of(o)
		switch {
		case lacksBase == "" && lacksHead == "":
			c.rounds = append(c.rounds, [2]calls.Figure{base, head})
		case lacksBase == "":
			c.gap = OnlyInBase
		case lacksHead == "":
			c.gap = OnlyInHead
		}
	}
	if len(c.rounds) > 0 {
		c.gap = 0
	}
	return c
}

// countGates is what the gates on counts stand for.
func (r *Rounds) countGates() (all []*series) {
	var names, callees []string
	if len(r.counts) > 0 {
		base, head := r.counts[0][0], r.counts[0][1]
		names = slices.Sorted(slices.Values(head.Run.Scenario.Load.Names))
		callees = slices.Compact(slices.Sorted(slices.Values(append(base.Callees(), head.Callees()...))))
	}
	each := func(asked string, found []string) []string {
		if asked != gate.Each || len(found) == 0 {
			return []string{asked}
		}
		return found
	}
	for _, asked := range slices.Concat(r.terms.Gates...) {
		if !asked.Metric.IsCounted() || asked.Optional && len(callees) == 0 {
			continue
		}
		if asked.Name == gate.Each && !slices.ContainsFunc(names, func(name string) bool { return name != "" }) {
			asked.Scope, asked.Name = slo.Run, ""
		}
		for _, name := range each(asked.Name, names) {
			for _, callee := range each(asked.Service, callees) {
				s := &series{Gate: asked, alpha: countChance, each: asked.Default || asked.Name == gate.Each}
				s.Name, s.Service = name, callee
				all = stricter(all, s)
			}
		}
	}
	for _, s := range all {
		s.accept(r.accepts(s.Objective))
	}
	return all
}

// ruleCounts adds the outcomes of the gates and the SLOs on counts. A rise must show in at least so many rounds.
func (r *Rounds) ruleCounts(found *Ruling, least int) {
	more := len(r.counts) < mostCounts && least > 1
	for _, s := range r.countGates() {
		o := r.counted(s.Objective, least).judge(s)
		undecided := o.Gates && o.Gap == 0 && o.Verdict == stats.Unclear
		if undecided && !more {
			o.Gap = Unsteady
		}
		found.undecidedCounts = found.undecidedCounts || undecided
		switch {
		case o.Gap == 0 || !o.Default && o.Gates, o.Gap == Unsteady && slices.Min(o.Rounds) > math.Log1p(o.Ceiling):
			found.Outcomes = append(found.Outcomes, o)
		case o.Gap == Unsteady:
			found.Unsteady = append(found.Unsteady, o.String())
		case o.Gates && o.Metric == slo.Calls && r.wasCalled(o.Service): // the request's own time is gated
			found.Uncounted = append(found.Uncounted, o.String())
		}
	}
	for _, o := range r.countSLOs() {
		c := r.counted(o, least)
		miss := Miss{SLO: o.Text, Selector: gate.Gate{Objective: o}.String(), Rounds: len(c.rounds)}
		for _, round := range c.rounds {
			if base, head := round[0].PerOp, round[1].PerOp; o.Allows(base, 1) && !o.Allows(head, 1) {
				miss.HeadAlone++
				miss.Over = max(miss.Over, head/cmp.Or(o.Limit, math.Inf(1))-1)
			}
		}
		switch {
		case c.gap == OnlyInBase, c.gap == InNeither:
			miss.Unjudged = max(1, r.n)
		case miss.HeadAlone < max(1, len(c.rounds)):
			continue
		case c.rose():
			miss.Verdict = stats.Up
		default:
			found.undecidedCounts = true
		}
		found.Misses = append(found.Misses, miss)
	}
}

// wasCalled is false of a process whose address was given and never used.
func (r *Rounds) wasCalled(callee string) bool {
	return slices.ContainsFunc(slices.Concat(r.counts[0][0].Run.Links, r.counts[0][1].Run.Links), func(l artifacts.Link) bool {
		return l.Callee == callee && (l.Used || l.Bypassed)
	})
}

// countSLOs is those of either side, as they are once costs have been accepted.
func (r *Rounds) countSLOs() (all []slo.Objective) {
	for _, written := range r.slos {
		o, err := slo.Parse(written.Text)
		if err != nil || !o.Metric.IsCounted() || slices.ContainsFunc(all, func(other slo.Objective) bool { return other.Text == o.Text }) {
			continue
		}
		if o, holds := accepted(o, r.accepts(o)); holds {
			all = append(all, o)
		}
	}
	return all
}

// judge takes a change as a share of the base's count, or of one call where that is less.
func (c counted) judge(s *series) Outcome {
	o := Outcome{Gate: s.Gate, Gates: s.alpha > 0, Each: s.each, Accepted: s.accepted, Gap: c.gap}
	o.Needed, o.NeededToBound = func() int { return 0 }, func() int { return 0 }
	var differences []float64 // of each operation
	var noise float64
	n := float64(len(c.rounds))
	for _, round := range c.rounds {
		o.Base, o.Head = o.Base+round[0].PerOp/n, o.Head+round[1].PerOp/n
		noise = max(noise, round[0].Noise+round[1].Noise)
		differences = append(differences, byOperation(round)...)
	}
	unit := max(1, o.Base)
	o.Tolerance = max(o.Tolerance, o.Floor/unit, errorFloor)
	o.Ceiling = gate.CeilingFactor * o.Tolerance
	if c.gap != 0 {
		return o
	}
	scale := func(added float64) float64 { return math.Log1p(max(added/unit, -0.999)) }
	allowed, risen := max(o.Tolerance*unit, noise), 0
	for _, round := range c.rounds {
		added := round[1].PerOp - round[0].PerOp
		if o.Rounds = append(o.Rounds, scale(added)); added > allowed {
			risen++
		}
	}
	added, spread := o.Head-o.Base, 2*stat.PopStdDev(append(differences, o.Head-o.Base), nil)/math.Sqrt(float64(len(differences)+1))
	o.Interval = stats.Interval{Estimate: scale(added), Low: scale(added - spread), High: scale(added + spread)}
	o.Detectable = scale(allowed)
	switch {
	case risen == len(c.rounds) && c.rose():
		o.Verdict, o.Low, o.High = stats.Up, slices.Min(o.Rounds), slices.Max(o.Rounds)
	case added > allowed || added+spread >= o.Ceiling*unit:
	case added+2*spread < -allowed:
		o.Verdict, o.Bounded = stats.Down, true
	default:
		o.Verdict, o.Bounded = stats.Within, true
	}
	return o
}

// byOperation is how many more calls head made, in each operation that succeeded on both sides.
func byOperation(round [2]calls.Figure) (more []float64) {
	for _, seq := range slices.Sorted(maps.Keys(round[0].Each)) {
		if head, both := round[1].Each[seq]; both {
			more = append(more, head-round[0].Each[seq])
		}
	}
	return more
}

// rose reports whether head's count is higher beyond chance.
func (c counted) rose() bool {
	if len(c.rounds) < c.least {
		return false
	}
	var logs, each [2][]float64
	var up, moved int
	for _, round := range c.rounds {
		for side, f := range round {
			logs[side], each[side] = append(logs[side], math.Log(f.PerOp+0.5)), slices.AppendSeq(each[side], maps.Values(f.Each))
		}
		for _, more := range byOperation(round) {
			if more > 0 {
				up++
			}
			if more != 0 {
				moved++
			}
		}
	}
	chance := stats.AtLeast(up, moved, 0.5)
	if base, head := float64(len(each[0])), float64(len(each[1])); slices.Min(each[1]) > slices.Max(each[0]) {
		chance = min(chance, math.Exp(-combin.LogGeneralizedBinomial(base+head, head))) // slow operations are few, and seldom in pairs
	}
	spread := max(slices.Max(logs[0])-slices.Min(logs[0]), slices.Max(logs[1])-slices.Min(logs[1]))
	return chance <= countChance && slices.Min(logs[1])-slices.Max(logs[0]) > leastGap*spread
}
