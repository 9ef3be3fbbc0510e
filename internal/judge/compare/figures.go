package compare

import (
	"cmp"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/figures"
	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/slo"
)

// A figure is one gate's metric on one side of one round.
type figure struct {
	value float64
	// variance is what sampling alone gives its logarithm, or for a share the value itself. Zero is unknown.
	variance float64
	// parts is the median in each part of the round, if the sides had their parts at the same times.
	parts   []float64
	samples int
	bound   bool // it lands on a timeout, so the true figure is larger
	// Of another program's figure: the least that it can be but zero, why it is missing or a bound, and what it cannot show.
	step         float64
	lack, caveat string
}

// A stretch is a run, or a part of one that stands in for a round.
type stretch struct {
	*judge.Run
	extra *judge.Run // nil for a part
}

// leastForTail is how many samples lie beyond a percentile that is worth gating.
const leastForTail = 10

// A gate on each span stands for at most mostNames, since their names may hold ids, and for none with fewer than leastCalls.
const mostNames, leastCalls = 50, 5

// strayBytes is what a benchmark's rare allocations come to for each operation, which varies with how many it makes.
const strayBytes = 8

// suits reports whether a gate that nobody asked for has a meaning for the run's kind of load. A tool is judged by its
// figures: one that runs for a fixed time takes as long and as much CPU however slow the system is, and where it is under
// the cap, the memory is largely its own.
func (s stretch) suits(g gate.Gate) bool {
	scenario := s.Stored.Scenario
	switch {
	case scenario.Load.Kind != artifacts.ToolLoad:
		return g.Scope != slo.Figure
	case g.Metric == slo.Memory:
		return scenario.Processes[len(scenario.Processes)-1].Uncapped
	}
	return !g.Metric.IsLatency() && !slices.Contains([]slo.Metric{slo.Throughput, slo.CPUPerOp, slo.PerTrace}, g.Metric)
}

// expand is the gates that one stands for in this run.
func (s stretch) expand(g gate.Gate) (gates []gate.Gate) {
	add := func(service, name string) {
		g.Service, g.Name = service, name
		gates = append(gates, g)
	}
	addEach := func(names []string) {
		for _, name := range slices.Sorted(slices.Values(names)) {
			if name != "" {
				add("", name)
			}
		}
	}
	requests := s.Stored.Scenario.Load.Names
	switch {
	case g.Phase == gate.Each:
		for _, phase := range s.Stored.Scenario.Load.Phases {
			g.Phase = phase.Name
			gates = append(gates, s.expand(g)...)
		}
	case g.Scope == slo.Figure:
		named, _ := figures.Select(g.Objective, s.Stored.Figures) // with none, the gate has no figure
		for _, f := range named {
			g.In, g.Higher, g.Floor = slo.Unit(f.Unit), f.Higher, 0
			if g.Default && g.In == slo.Bytes {
				g.Floor = strayBytes
			}
			add("", f.Name)
		}
	case g.PPM == gate.Tail:
		for _, g.PPM = range []int{990_000, 950_000, 900_000} {
			if s.All.Len()*(stats.Million-g.PPM) >= leastForTail*stats.Million {
				break
			}
		}
		return []gate.Gate{g}
	case g.Default && g.Metric == slo.Throughput && s.Stored.Scenario.Load.Rate > 0: // it is the load's
	case g.Default && g.Metric == slo.Throughput: // its floor is on the time of one caller's operation
		g.Floor /= float64(max(1, s.Stored.Scenario.Load.Concurrency))
		return []gate.Gate{g}
	case g.Default && g.Metric == slo.ReplySize && g.Scope == slo.Run && len(requests) > 1: // each has its own
	case g.Name != gate.Each:
		return []gate.Gate{g}
	case g.OfParts():
		about, _ := s.About(g.Objective)
		addEach(about.Names)
	case g.Scope == slo.Op && (len(requests) > 1 || !g.Default):
		addEach(requests)
	case g.Scope == slo.Process:
		for _, p := range s.Stored.Scenario.Processes {
			if !p.Uncapped || g.Metric == slo.Startup {
				add("", cmp.Or(p.Group, p.Name))
			}
		}
	case g.Scope == slo.Span && s.Spans != nil:
		store, service := s.Spans.Store, g.Service
		counts := make([]int, len(store.Ops))
		order := make([]int, len(store.Ops))
		for _, op := range store.Op {
			counts[op]++
			order[op] = int(op)
		}
		slices.SortStableFunc(order, func(a, b int) int { return counts[b] - counts[a] })
		for _, n := range order {
			op := store.Ops[n]
			if s.Spans.FromSystem(uint32(n)) && cmp.Or(service, op.Service) == op.Service &&
				len(gates) < mostNames && counts[n] >= min(leastCalls, s.All.Len()) {
				add(op.Service, op.Name)
			}
		}
	}
	return slices.Compact(gates)
}

// replyFloor is added to the size of a reply, so that a word less in a short one is no large share.
const replyFloor = 64

// measure returns false if there is no such figure. known is the spans that calls_per_trace counts.
func (s stretch) measure(g gate.Gate, known map[spans.Operation]bool) (figure, bool) {
	if phase := s.InPhase(g.Phase); phase != nil {
		s, g.Phase = stretch{Run: phase}, ""
	}
	switch {
	case g.Metric == slo.PerTrace:
		return s.calls(g, known)
	case g.Scope == slo.Scraped:
		return s.scraped(g)
	case g.Scope == slo.Figure: // only the one of that very name will do, which expand has found
		at := slices.IndexFunc(s.Stored.Figures, func(f artifacts.Figure) bool { return f.Name == g.Name && slo.Unit(f.Unit) == g.In })
		if at < 0 {
			return figure{}, false
		}
		return figure{value: s.Stored.Figures[at].Value, samples: 1}, true
	}
	r := s.Measure(g.Objective)
	if g.Metric == slo.Errors && s.hasExtra(g) { // they count wherever they are
		extra := s.extra.Measure(g.Objective)
		r.Observed = (r.Observed*float64(r.N) + extra.Observed*float64(extra.N)) / float64(r.N+extra.N)
		r.N += extra.N
	}
	f := figure{value: r.Observed, bound: r.LowerBound, samples: r.N}
	n := float64(r.N)
	switch {
	case r.N == 0 && g.Metric == slo.Throttled: // without a quota, nothing is
		g.Metric = slo.Memory
		return figure{}, s.Measure(g.Objective).N > 0
	case r.N == 0:
		return f, false
	case g.Metric == slo.Errors:
		f.variance = f.value * (1 - f.value) / n
	case g.Metric == slo.Recovery:
		f.value = max(f.value, float64(time.Millisecond)) // a ratio needs something to divide by
	case g.Metric == slo.ReplySize:
		return f, true
	case g.Metric == slo.Percentile:
		// The rank of the true percentile is binomial, so its neighbours at one deviation give the spread.
		q := float64(g.PPM) / stats.Million
		at := func(deviations float64) float64 {
			o := g.Objective
			o.PPM = int(min(1, max(1e-6, q+deviations*math.Sqrt(q*(1-q)/n))) * stats.Million)
			return math.Log(max(1, s.Measure(o).Observed))
		}
		f.variance = math.Pow((at(1)-at(-1))/2, 2)
		f.parts = s.medians(g, r.N)
	}
	return f, f.value > 0 || g.Unit() == slo.Share
}

// hasExtra reports whether a gate is on a rare request, or a step of one, that had extra operations.
func (s stretch) hasExtra(g gate.Gate) bool {
	return (g.Scope == slo.Op || g.Scope == slo.Step) && s.extra != nil && s.extra.All.Len() > 0 && s.extra.Measure(g.Objective).N > 0
}

// compressed is the share of a gate's replies that were.
func (s stretch) compressed(g gate.Gate) float64 {
	sum := s.Replies(g.Objective)
	return float64(sum.Compressed) / float64(max(1, sum.Operations))
}

// belowTimeouts lowers a default gate on a tail until it has a figure. The share that times out is gated as errors.
func (s stretch) belowTimeouts(g gate.Gate) gate.Gate {
	for _, lower := range []int{950_000, 900_000, 750_000, 500_000} {
		if g.Default && g.Metric == slo.Percentile && g.PPM > lower && s.Measure(g.Objective).LowerBound {
			g.PPM = lower
		}
	}
	return g
}

// leastInPart is how many samples a part needs, on average, for a median of its own.
const leastInPart = 4

// medians is a median in each slice, or in equal parts of a load that both sides bore at once.
func (s stretch) medians(g gate.Gate, samples int) (medians []float64) {
	parts := s.Stored.Slices
	if len(parts) == 1 {
		const n = 10
		start, step := parts[0].Start, cmp.Or(s.Stored.Scenario.Load.Duration, s.Elapsed)/n
		parts = nil
		for i := range time.Duration(n) {
			parts = append(parts, artifacts.Window{Start: start + i*step, End: start + (i+1)*step})
		}
	}
	if g.PPM != stats.Million/2 || g.NeedsSpans() || s.extra == nil || samples < leastInPart*len(parts) {
		return nil
	}
	about, o := s.About(g.Objective)
	ops := about.All
	if o.Scope == slo.Op {
		ops = about.Named[slices.Index(about.Names, o.Name)]
	}
	for _, part := range parts {
		medians = append(medians, float64(ops.Between(part.Start, part.End).Percentiles(g.PPM)[0].Value))
	}
	return medians
}

// traced reports whether the system sent spans for its operations.
func (s stretch) traced() bool { return s.Spans != nil && s.Spans.Traced() > 0 }

// operations is the kinds of span that the system made.
func (s stretch) operations() map[spans.Operation]bool {
	all := map[spans.Operation]bool{}
	if s.Spans != nil {
		for n, op := range s.Spans.Store.Ops {
			all[op] = s.Spans.FromSystem(uint32(n))
		}
	}
	return all
}

// calls is the mean for each trace, where an SLO limits the most in any one.
func (s stretch) calls(g gate.Gate, known map[spans.Operation]bool) (figure, bool) {
	if s.Spans == nil || s.SpansCut() {
		return figure{}, false
	}
	named := s.Spans.Store.Named(g.Service, g.Name)
	if g.Scope == slo.Run {
		for n, op := range s.Spans.Store.Ops {
			named[n] = known[op]
		}
	}
	each := s.Spans.CallsEach(named)
	if len(each) < 2 {
		return figure{}, false
	}
	mean, variance := stat.MeanVariance(each, nil)
	return figure{value: mean, variance: variance / float64(len(each)) / (mean * mean)}, mean > 0
}

// lostSpans reports whether spans that head seems to have lost could put a gate over its ceiling. It holds head to that as
// to an SLO. Of all calls together, it asks that head still has each kind that the base has often.
func lostSpans(g gate.Gate, base, head stretch, inBase figure) bool {
	if g.Scope == slo.Run {
		has := head.operations()
		everySpan := gate.Gate{Objective: slo.Objective{Scope: slo.Span, Name: gate.Each}}
		return !g.Default && slices.ContainsFunc(base.expand(everySpan), func(each gate.Gate) bool {
			return !has[spans.Operation{Service: each.Service, Name: each.Name}]
		})
	}
	o := g.Objective
	switch o.Limit, o.Inclusive = inBase.value*(1+gate.CeilingFactor*g.Tolerance)/head.Multiplier, true; {
	case g.Default: // a span that vanishes is no regression, so long as the request's own time holds
		return false
	case g.Metric == slo.PerTrace:
		o.Limit = math.MaxInt32
	case g.Metric == slo.Errors:
		o.Limit = inBase.value + gate.CeilingFactor*max(g.Tolerance, errorFloor)
	}
	return head.Measure(o).Untrusted
}

// A difference is how much worse head was in one round: a log ratio, or for a share a plain difference.
type difference struct {
	value, variance float64
	base, head      float64
}

// differ takes, for the median, the median over pairs of parts, which a burst of noise cannot move.
// That would ignore a rare stall too, so every other metric pools the whole round.
func differ(g gate.Gate, base, head figure) difference {
	d := difference{math.Log(head.value / base.value), base.variance + head.variance, base.value, head.value}
	if min(base.value, head.value) == 0 {
		// There is no ratio. So a move from zero, or to it, counts as a hundredfold, unless it is a few events or near the floor.
		other := max(base.value, head.value)
		offset := cmp.Or(max(other/99, min(other, max(base.step, head.step)), 2*g.Floor), 1)
		d.value = math.Log((head.value + offset) / (base.value + offset))
	}
	var ratios []float64
	for i := range min(len(base.parts), len(head.parts)) {
		if b, h := base.parts[i], head.parts[i]; b > 0 && h > 0 {
			ratios = append(ratios, math.Log(h/b))
		}
	}
	switch n := len(ratios); {
	case g.Unit() == slo.Share:
		d.value = head.value - base.value
	case g.Metric == slo.ReplySize:
		d.value = math.Log((base.value + replyFloor) / (head.value + replyFloor))
	case g.Falls():
		d.value = -d.value
	case n >= 3:
		slices.Sort(ratios)
		d.value = (ratios[(n-1)/2] + ratios[n/2]) / 2
		// The quartiles of a normal spread are 1.35 deviations apart, and its median is 1.25 times as loose as its mean.
		spread := 1.25 * (ratios[n-1-n/4] - ratios[n/4]) / 1.35
		d.variance = spread * spread / float64(n)
	}
	return d
}
