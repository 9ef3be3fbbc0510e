package compare

import (
	"cmp"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/slo"
)

// A figure is one gate's metric on one side of one round.
type figure struct {
	value float64
	// variance is what sampling alone gives its logarithm, or for a share the value itself. Zero is unknown.
	variance float64
	// parts is the median in each part of the round, if the sides had their parts at the same times.
	parts []float64
	bound bool // it lands on a timeout, so the true figure is larger
}

// A stretch is a run from one time until just before another.
type stretch struct {
	*judge.Run
	from, to time.Duration
}

// leastForTail is how many samples lie beyond a percentile that is worth gating.
const leastForTail = 10

// mostNames bounds what a gate on each span stands for, since span names may hold ids.
const mostNames = 50

// expand is the gates that one stands for in this run.
func (s stretch) expand(g gate.Gate) (gates []gate.Gate) {
	add := func(service, name string) {
		g.Service, g.Name = service, name
		gates = append(gates, g)
	}
	switch {
	case g.PPM == gate.Tail:
		for _, g.PPM = range []int{990_000, 950_000, 900_000} {
			if s.All.Between(s.from, s.to).Len()*(stats.Million-g.PPM) >= leastForTail*stats.Million {
				break
			}
		}
		return []gate.Gate{g}
	case g.Name != gate.Each:
		return []gate.Gate{g}
	case g.OfParts(), g.Scope == slo.Op && (len(s.Names) > 1 || !g.Optional):
		about, _ := s.About(g.Objective)
		for _, name := range slices.Sorted(slices.Values(about.Names)) {
			if name != "" {
				add("", name)
			}
		}
	case g.Scope == slo.Process:
		for _, p := range s.Stored.Scenario.Processes {
			add("", cmp.Or(p.Group, p.Name))
		}
	case g.Scope == slo.Span && s.Spans != nil:
		store, service := s.Spans.Store, g.Service
		counts, order := make([]int, len(store.Ops)), make([]int, len(store.Ops))
		for _, op := range store.Op {
			counts[op]++
			order[op] = int(op)
		}
		slices.SortStableFunc(order, func(a, b int) int { return counts[b] - counts[a] })
		for _, n := range order {
			if op := store.Ops[n]; op.Service != artifacts.GeneratorService && cmp.Or(service, op.Service) == op.Service && len(gates) < mostNames {
				add(op.Service, op.Name)
			}
		}
	}
	return slices.Compact(gates)
}

// measure returns false if there is no such figure.
func (s stretch) measure(g gate.Gate) (figure, bool) {
	s.Run, g.Objective = s.About(g.Objective)
	ops := s.All
	if at := slices.Index(s.Names, g.Name); g.Scope == slo.Op && at < 0 {
		return figure{}, false
	} else if g.Scope == slo.Op {
		ops = s.Named[at]
	}
	ops = ops.Between(s.from, s.to)
	switch {
	case g.NeedsSpans():
		return s.ofSpans(g)
	case g.Metric == slo.CPUPerOp, g.Metric == slo.Memory, g.Metric == slo.Throttled:
		return s.ofUsage(g, ops.Count(artifacts.OK))
	case g.Metric == slo.Recovery:
		longest := time.Millisecond // a ratio needs something to divide by
		for _, o := range s.Outages {
			longest = max(longest, o.To-o.From)
		}
		return figure{value: float64(longest)}, len(s.Outages) > 0
	}
	f, ok := ofSeries(g, ops, min(s.to-s.from, s.Elapsed))
	if parts := s.parts(); g.PPM == stats.Million/2 && len(parts) > 0 && ops.Len() >= leastInPart*len(parts) {
		for _, part := range parts {
			f.parts = append(f.parts, float64(ops.Between(part.Start, part.End).Percentiles(g.PPM)[0].Value))
		}
	}
	return f, ok
}

// leastInPart is how many samples a part needs, on average, for a median of its own.
const leastInPart = 4

// parts is the slices, or equal parts of a load that both sides bore at once.
func (s stretch) parts() (parts []artifacts.Window) {
	if len(s.Stored.Slices) != 1 {
		return s.Stored.Slices
	}
	const n = 10
	start, step := s.Stored.Slices[0].Start, cmp.Or(s.Stored.Scenario.Load.Duration, s.Elapsed)/n
	for i := range time.Duration(n) {
		parts = append(parts, artifacts.Window{Start: start + i*step, End: start + (i+1)*step})
	}
	return parts
}

func ofSeries(g gate.Gate, series slo.Series, elapsed time.Duration) (figure, bool) {
	r := g.Evaluate(series, 0, elapsed, 1)
	f, n := figure{value: r.Observed, bound: r.LowerBound}, float64(r.N)
	switch g.Metric {
	case slo.Errors:
		f.variance = f.value * (1 - f.value) / n
		return f, r.N > 0
	case slo.Percentile:
		// The rank of the true percentile is binomial, so its neighbours at one deviation give the spread.
		q := float64(g.PPM) / stats.Million
		at := func(deviations float64) float64 {
			g.PPM = int(min(1, max(1e-6, q+deviations*math.Sqrt(q*(1-q)/n))) * stats.Million)
			return math.Log(max(1, g.Evaluate(series, 0, elapsed, 1).Observed))
		}
		if r.N > 0 {
			f.variance = math.Pow((at(1)-at(-1))/2, 2)
		}
	}
	return f, f.value > 0
}

// traced reports whether the system sent spans for its operations.
func (s stretch) traced() bool { return s.Spans != nil && s.Spans.Traced() > 0 }

func (s stretch) ofSpans(g gate.Gate) (figure, bool) {
	if s.Spans == nil || s.SpansCut() {
		return figure{}, false
	}
	from, to := s.from, s.to
	if to > s.End {
		to = math.MaxInt64 // spans keep their own clock when stalls are cut out of the run's
	}
	named := s.Spans.Store.Named(g.Service, g.Name)
	if g.Scope == slo.Run {
		for n, op := range s.Spans.Store.Ops {
			named[n] = op.Service != artifacts.GeneratorService
		}
	}
	calls, each := s.Calls(from-time.Microsecond, to, named)
	if g.Metric != slo.PerTrace {
		return ofSeries(g, calls, 0)
	}
	if len(each) < 2 {
		return figure{}, false
	}
	mean, variance := stat.MeanVariance(each, nil)
	return figure{value: mean, variance: variance / float64(len(each)) / (mean * mean)}, mean > 0
}

// ofUsage adds up the CPU of replicas, and otherwise takes the worst.
func (s stretch) ofUsage(g gate.Gate, succeeded int) (f figure, measured bool) {
	var names []string
	for _, p := range s.Stored.Scenario.Processes {
		if g.Scope == slo.Process && (p.Name == g.Name || p.Group == g.Name) || g.Scope == slo.Run && g.Metric == slo.Throttled {
			names = append(names, p.Name)
		}
	}
	if g.Scope == slo.Run {
		names = append(names, "")
	}
	for _, name := range names {
		used := judge.Used(judge.ReadingsBetween(s.Readings, s.from, s.to), name, succeeded)
		measured = measured || used.Measured
		switch g.Metric {
		case slo.CPUPerOp:
			f.value += float64(used.CPUPerOp)
		case slo.Memory:
			f.value = max(f.value, float64(used.PeakMemory))
		default:
			f.value = max(f.value, used.Throttled)
		}
	}
	return f, measured && (f.value > 0 || g.Metric == slo.Throttled)
}

// A difference is how much worse head was in one round: a log ratio, or for a share a plain difference.
type difference struct {
	value, variance float64
	base            float64
}

// differ takes, for the median, the median over pairs of parts, which a burst of noise cannot move.
// That would ignore a rare stall too, so every other metric pools the whole round.
func differ(g gate.Gate, base, head figure) difference {
	d := difference{math.Log(head.value / base.value), base.variance + head.variance, base.value}
	var ratios []float64
	for i := range min(len(base.parts), len(head.parts)) {
		if b, h := base.parts[i], head.parts[i]; b > 0 && h > 0 {
			ratios = append(ratios, math.Log(h/b))
		}
	}
	switch n := len(ratios); {
	case g.Metric.Unit() == slo.Share:
		d.value = head.value - base.value
	case g.Metric == slo.Throughput:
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
