// Package compare turns paired rounds of two versions into a verdict on each of several gates.
//
// The unit is a round with fresh processes, since two starts of one program differ by more than their samples would
// suggest. Each round gives every gate one log ratio. The change is their trimmed mean, with a t interval, which assumes
// that rounds are independent and their noise roughly normal. Its variance is never taken for less than sampling within a
// round accounts for. The figures are those of the run without the harness's own stalls.
//
// A gate has regressed when head is surely worse, and its estimate passes the tolerance. The comparison looks after every
// round, and identical versions are called a regression at most 1% of the time: that is shared among the gates, and among
// the looks, most of it by rounds 3 to 6. So a gate that moved is shown at a level such as 99.98%. One that held is shown
// at 95%, which needs no correction, because all must hold at once.
//
// A gate is bounded when the upper end of its interval is under its ceiling. [Ruling.Bounded] is the one condition on
// which a comparison passes.
//
// Spans, errors and the sizes of replies are counted, not timed, and settle as soon as two rounds each show the same
// beyond doubt. If the base has no errors and no SLO allows any, one error in head is a regression. If an SLO allows some,
// it is one when head misses that SLO in every round and the base in none.
//
// The calls between processes are compared in rounds of their own, by the rule in counts.go.
// So is the growth of memory, by that in growth.go.
package compare

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/calls"
	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/slo"
)

// Rounds gathers a comparison. The first round fixes what its gates stand for.
type Rounds struct {
	terms Terms

	series     []*series
	objectives []*objective
	counts     [][2]*calls.Counts
	soaks      []Soak
	system     *artifacts.Run           // one of head's, for its processes and its load
	slos       []artifacts.SLO          // of both sides
	known      map[spans.Operation]bool // those that the base has made, so that new instrumentation is no new call
	noSpans    bool                     // the scenario is traced, and the base sent none
	compressed []string                 // the sizes that cannot be compared, since only head compresses those replies
	used       map[string]bool          // the accepts that selected something
	n          int
	errors     errorCounts
}

// series is one gate's differences so far.
type series struct {
	gate.Gate
	alpha       float64 // its part of the false alarms; zero if it is only reported
	each        bool    // it is one of those that a * stands for
	accepted    bool
	differences []difference
	amongLoad   []difference // of a rare request, whose others are of its extra operations
	gaps        map[Gap]int  // how many rounds gave none, and why
	// lack and caveat are the first that a figure of it had.
	lack, caveat string
}

// A Gap is why a gate has no figure.
type Gap int

// The gaps.
const (
	OnlyInBase  Gap = iota + 1 // head has no such span, request or reading
	OnlyInHead                 // the base has none
	InNeither                  // neither has
	BothTimeOut                // a timeout set against a timeout says nothing
	SpansLost                  // head lost some where the base did not, or a side's were cut off
	Dropped                    // head's load no longer has the request
	Unsteady                   // a count varies too much from one start to the next
	Unsoaked                   // no soak round went on for long enough
	Inexact                    // a side's own metrics give only a bound
)

// errorCounts is the operations that did not succeed, over all rounds. Each array holds base, then head.
type errorCounts struct {
	Failed, Planned [2]int
	Commonest       string
	overLimit       [2]int // rounds that missed a limit on errors, the implied zero included
	allowed         bool   // the SLOs of both sides expect some
}

// New begins a comparison.
func New(terms Terms) *Rounds {
	return &Rounds{terms: terms, known: map[spans.Operation]bool{}, used: map[string]bool{}}
}

// Add takes in one round of each version.
func (r *Rounds) Add(ctx context.Context, base, head *judge.Run) error {
	return r.AddParts(ctx, base, head, 1)
}

// AddParts takes in equal parts of two runs, as if they were rounds.
func (r *Rounds) AddParts(ctx context.Context, base, head *judge.Run, parts int) error {
	runs := [2]*judge.Run{base, head}
	spans := r.n == 0 || r.needsSpans()
	for _, run := range runs {
		if spans {
			if err := run.ReadSpans(ctx); err != nil {
				return err
			}
		}
	}
	r.system = head.Stored
	if parts == 1 {
		r.holdToSLOs(base, head)
		r.slos = slices.Concat(head.Stored.Scenario.SLOs, base.Stored.Scenario.SLOs)
	}
	r.errors.allowed = base.AllowsErrors() && head.AllowsErrors()
	for i, run := range runs {
		if len(run.Stored.Stalls) > 0 {
			runs[i] = run.WithoutStalls()
		}
		r.errors.add(i, runs[i], slices.Concat(base.Objectives, head.Objectives))
	}
	for part := range time.Duration(parts) {
		var sides [2]stretch
		for i, run := range runs {
			step := (run.End - run.Start) / time.Duration(parts)
			from, to := run.Start+part*step, run.Start+(part+1)*step
			if int(part) == parts-1 {
				to = run.End + time.Microsecond
			}
			sides[i].Run = run.Whole().Between(from, to)
			if parts == 1 {
				sides[i].extra = run.Whole().Extra()
			}
		}
		r.add(sides[0], sides[1], spans)
	}
	return nil
}

// needsSpans is false once the gates on spans are settled, since spans are slow to read.
func (r *Rounds) needsSpans() bool {
	return slices.ContainsFunc(r.objectives, func(o *objective) bool { return o.Scope == slo.Span }) ||
		slices.ContainsFunc(r.series, func(s *series) bool {
			return s.NeedsSpans() && s.alpha > 0 && (!s.IsCount() || !s.Default || s.gaps[SpansLost] > 0 ||
				len(s.differences) > 0 && s.judge(false).Verdict != stats.Within)
		})
}

func (e *errorCounts) add(side int, run *judge.Run, limits []judge.Objective) {
	over := run.OverErrorLimit(limits)
	for _, ops := range []*judge.Run{run, run.Extra()} {
		failed := ops.All.Len() - ops.All.Count(artifacts.OK)
		e.Planned[side] += ops.All.Len()
		e.Failed[side] += failed
		over = over || ops != run && failed > 0 && !e.allowed
		if top := judge.Commonest(ops.Errors...); len(top) > 0 {
			e.Commonest = cmp.Or(e.Commonest, top[0].Error)
		}
	}
	if over {
		e.overLimit[side]++
	}
}

func (r *Rounds) add(base, head stretch, withSpans bool) {
	maps.Copy(r.known, base.operations())
	if r.n == 0 {
		r.begin(base, head)
	}
	r.n++
	for _, s := range r.series {
		if s.gaps[Dropped] > 0 || s.NeedsSpans() && !withSpans {
			continue
		}
		b, inBase := base.measure(s.Gate, r.known)
		h, inHead := head.measure(s.Gate, r.known)
		if s.Metric.IsLatency() && min(b.samples, h.samples) < artifacts.EnoughSamples && base.hasExtra(s.Gate) {
			if inBase && inHead {
				s.amongLoad = append(s.amongLoad, differ(s.Gate, b, h))
			}
			b, inBase = stretch{Run: base.extra}.measure(s.Gate, nil)
			h, inHead = stretch{Run: head.extra}.measure(s.Gate, nil)
		}
		s.lack, s.caveat = cmp.Or(s.lack, h.lack, b.lack), cmp.Or(s.caveat, h.caveat)
		switch {
		case s.NeedsSpans() && (base.SpansCut() || head.SpansCut() ||
			inBase && (!head.traced() || inHead && lostSpans(s.Gate, base, head, b))):
			s.gaps[SpansLost]++
		case inBase && inHead && inexact(s.Gate, b, h):
			s.gaps[Inexact]++
		case inBase && inHead && b.bound && h.bound:
			s.gaps[BothTimeOut]++
		case inBase && inHead:
			s.differences = append(s.differences, differ(s.Gate, b, h))
		case inBase:
			s.gaps[OnlyInBase]++
		case inHead:
			s.gaps[OnlyInHead]++
		default:
			s.gaps[InNeither]++
		}
	}
}

// begin settles the gates, shares the false alarms among them, and adds the figures that every report has.
func (r *Rounds) begin(base, head stretch) {
	for _, asked := range r.terms.Gates {
		for _, s := range r.expand(asked, base, head) {
			r.series = stricter(r.series, s)
		}
	}
	for _, name := range r.terms.Dropped {
		request := slo.Objective{Scope: slo.Op, Name: name, Metric: slo.Percentile, PPM: stats.Million / 2}
		r.series = slices.DeleteFunc(r.series, func(s *series) bool { return s.Scope == slo.Op && s.Name == name })
		r.series = append(r.series, &series{
			Gate:  gate.Gate{Objective: request, Tolerance: 0.15},
			alpha: 0.01,
			gaps:  map[Gap]int{Dropped: 1},
		})
	}
	var total float64
	for _, s := range r.series {
		s.accept(r.accepts(s.Objective))
		total += s.alpha
	}
	for _, s := range r.series {
		s.alpha *= r.terms.FalseAlarms / cmp.Or(total, 1)
	}
	r.noSpans = base.Stored.Scenario.Trace && !base.SpansCut() && !base.traced() &&
		slices.ContainsFunc(slices.Concat(r.terms.Gates...), gate.Gate.NeedsSpans)
	for _, name := range []string{"p50", "p99", "throughput", "errors", "cpu_per_op", "memory", "calls_per_trace"} {
		if g, _ := gate.Parse(name, r.terms.Gates[0][0].Tolerance); r.find(g.Objective) < 0 && base.suits(g) {
			r.series = append(r.series, &series{Gate: g, gaps: map[Gap]int{}})
		}
	}
}

// stricter adds a gate to those that there are. Where both sides gate a figure, the stricter applies.
func stricter(all []*series, s *series) []*series {
	at := slices.IndexFunc(all, func(other *series) bool { return other.Objective == s.Objective })
	if at < 0 {
		return append(all, s)
	}
	both := &all[at].Gate
	both.Tolerance = min(both.Tolerance, s.Tolerance)
	both.Floor = min(both.Floor, s.Floor)
	both.Default = both.Default && s.Default
	return all
}

func (r *Rounds) find(selector slo.Objective) int {
	return slices.IndexFunc(r.series, func(s *series) bool { return s.Objective == selector })
}

// expand is what one side's gates stand for. Of two on one figure, the first counts.
func (r *Rounds) expand(list []gate.Gate, base, head stretch) (all []*series) {
	for _, asked := range list {
		if asked.Metric.IsCounted() || asked.Metric == slo.MemoryGrowth || asked.Default && !base.suits(asked) {
			continue
		}
		gates := slices.DeleteFunc(base.expand(asked), func(g gate.Gate) bool {
			_, inBase := base.measure(g, r.known)
			_, inHead := head.measure(g, r.known)
			switch {
			case g.Default && base.extra == nil && g.Metric == slo.Startup:
				return true // a part of a run has none of its own
			case g.NeedsSpans():
				return g.Optional && !inBase && !base.SpansCut()
			case g.Metric == slo.ReplySize && g.Default && head.compressed(g) > base.compressed(g)+0.1:
				r.compressed = append(r.compressed, g.String())
				return true
			case g.Metric == slo.ReplySize: // it is unknown for a function, and where they failed, which other gates show
				return g.Optional && (!inBase || !inHead)
			}
			return g.Optional && !inBase && !inHead && g.Scope != slo.Op // a later round will have enough of a rare request
		})
		if len(gates) == 0 && !asked.Optional {
			gates = append(gates, asked) // it will have no figure, and say so
		}
		for _, g := range gates {
			g = base.belowTimeouts(g)
			if !slices.ContainsFunc(all, func(s *series) bool { return s.Objective == g.Objective }) {
				all = append(all, &series{
					Gate:  g,
					alpha: g.Weight / float64(len(gates)),
					each:  asked.Name == gate.Each || asked.Phase == gate.Each,
					gaps:  map[Gap]int{},
				})
			}
		}
	}
	return all
}

// accepts is those that select a gate or an SLO.
func (r *Rounds) accepts(o slo.Objective) (found []gate.Accept) {
	for _, a := range r.terms.Accepts {
		if a.Selects(o) {
			found, r.used[a.Text] = append(found, a), true
		}
	}
	return found
}

func (s *series) accept(accepts []gate.Accept) {
	for _, a := range accepts {
		s.accepted, s.Tolerance = true, max(s.Tolerance, a.Tolerance)
		if a.Tolerance == 0 {
			s.alpha = 0
		}
	}
}

// gap is why the gate cannot be judged, if it lacks a figure in as many rounds as have one. A span or a step that is
// simply rare is absent from either side by turns.
func (s *series) gap() Gap {
	oneSided := max(s.gaps[OnlyInBase]-s.gaps[OnlyInHead], s.gaps[OnlyInHead]-s.gaps[OnlyInBase])
	if len(s.differences) > oneSided+s.gaps[SpansLost]+s.gaps[BothTimeOut]+s.gaps[Inexact] {
		return 0
	}
	commonest := InNeither
	for _, gap := range []Gap{Dropped, SpansLost, BothTimeOut, Inexact, OnlyInBase, OnlyInHead} {
		if s.gaps[gap] > 0 && (commonest == InNeither || s.gaps[gap] > s.gaps[commonest]) {
			commonest = gap
		}
	}
	return commonest
}
