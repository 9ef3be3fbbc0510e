package causes

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/internal/spans/traces"
)

// SpanLimit is a missed objective about the spans of one name.
type SpanLimit struct {
	Service, Name string  // an empty Service is any
	Limit         float64 // the most allowed: nanoseconds, or calls in one trace
	Tail          float64 // the share of the spans that the objective is about
	Calls         bool    // it limits the calls in one trace
}

// slowCount is how many of n, of which over break the limit, stand for a tail: twice its share, so
// that the percentile lies in their middle.
func slowCount(n, over int, tail float64) int {
	k := tailSize(n, 2*tail)
	if over > 0 {
		k = min(k, over)
	}
	return k
}

// Explain treats each of the spans as a request, and says where their time goes. It also reports
// whether half of them are over the limit.
func (l *SpanLimit) Explain(s *spans.Store) (e Explanation, typical bool) {
	if s == nil || s.Start == nil {
		return Explanation{}, false
	}
	named := s.Named(l.Service, l.Name)
	if l.Calls {
		return l.explainCalls(s, named), false
	}
	var roots []int32
	for i, op := range s.Op {
		if named[op] {
			roots = append(roots, int32(i))
		}
	}
	if len(roots) == 0 {
		return Explanation{}, false
	}
	requests := requestsAt(s, sample(roots, MaxRequests))
	over := len(byDuration(requests).over(l.Limit))
	name := label(spans.Operation{Service: l.Service, Name: l.Name})
	if 2*over >= len(requests) {
		m, found, total := measureTypical(requests)
		return m.explain(largest(found, total), phrasing{whole: "a typical " + name + " span"}, nil), true
	}
	words := phrasing{"the extra time in slow " + name + " spans", "slow spans", "all"}
	return slowest(requests, slowCount(len(requests), over, l.Tail), words), false
}

// explainCalls names the caller that makes the most of the calls, in the traces with too many.
func (l *SpanLimit) explainCalls(s *spans.Store, named []bool) Explanation {
	type heavy struct{ trace, calls int }
	var over []heavy
	var op spans.Operation
	var own int64
	callers, all := make([]int, len(s.Ops)), 0
	for t := range s.Traces() {
		lo, hi := s.Trace(t)
		calls := 0
		for _, op := range s.Op[lo:hi] {
			calls += count(named[op])
		}
		if calls == 0 || float64(calls) <= l.Limit {
			continue
		}
		over, all = append(over, heavy{t, calls}), all+calls
		for i := lo; i < hi; i++ {
			if named[s.Op[i]] && s.Parent[i] >= 0 {
				op, own = s.Ops[s.Op[i]], own+traces.Own(s, i)
				callers[s.Op[s.Parent[i]]]++
			}
		}
	}
	if op.Name == "" {
		return Explanation{}
	}
	slices.SortStableFunc(over, func(a, b heavy) int { return cmp.Compare(b.calls, a.calls) })
	caller := slices.Index(callers, slices.Max(callers))
	c := Cause{
		Kind:    MoreCalls,
		Service: op.Service,
		Name:    op.Name,
		Share:   fraction(float64(callers[caller]), float64(all)),
		AddedNs: own / int64(len(over)),
	}
	c.Text = fmt.Sprintf("%s is called up to %d times in a trace, and %s of those calls come from %s",
		label(op), over[0].calls, percent(c.Share), label(s.Ops[caller]))
	for _, h := range over[:min(mostExamples, len(over))] {
		c.Examples = append(c.Examples, s.TraceID(h.trace))
	}
	return Explanation{Causes: []Cause{c}, found: []*Finding{{Cause: c, root: op.Service, shownBy: op}}}
}
