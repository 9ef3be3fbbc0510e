package causes

import (
	"cmp"
	"fmt"

	"github.com/perfcage/perfcage/internal/spans"
)

// retried is a call that is made again after it has failed.
type retried struct {
	traces       []int
	calls, again int // in head's traces that retry it
	most         int // calls in one of those
	added        int64
	callee       string
}

// retries finds the calls that follow a failure of their own kind, under the same parent.
func (v *timeline) retries() (found []*Finding) {
	all := map[spans.Operation]*retried{}
	v.eachFailing(func(n int, s *spans.Store, lo, hi int32) {
		again := map[uint32][]int32{} // by operation
		for i := lo; i < hi; i++ {
			if next := nextTry(s, i, hi); next >= 0 {
				again[s.Op[i]] = append(again[s.Op[i]], next)
			}
		}
		for op, tries := range again {
			name := v.callees.name(s, tries[0])
			if all[name] == nil {
				all[name] = &retried{callee: v.callees.service(s, tries[0])}
			}
			all[name].add(n, n >= v.split, s, s.Op[lo:hi], op, tries)
		}
	})
	for op, r := range all {
		if o := v.outbreakOf(r.traces, everyTrace, len(all)); v.matters(o, 1) && r.again > 0 && len(o.traces) >= leastCalls {
			c := Cause{
				Kind:        Retries,
				Service:     op.Service,
				Name:        op.Name,
				Share:       o.share,
				SinceUnixNs: o.since,
				Examples:    v.examples(o.traces),
			}
			c.AddedNs = r.added / int64(v.size-v.split)
			c.Text = fmt.Sprintf("retries of %s multiply its calls by %s, to as many as %d, %s",
				label(op), tenths(float64(r.calls)/float64(r.calls-r.again)), r.most, v.extent(o))
			// The failures that are retried count for themselves, so a retry's harm is only what it adds to them.
			o.harm *= unnoticed * unnoticed
			found = append(found, &Finding{
				Cause: c, evidence: o.evidence, root: cmp.Or(r.callee, op.Service), shownBy: op, from: o.since, to: o.till,
			})
		}
	}
	return found
}

func everyTrace(from, to int) float64 { return float64(to - from) }

func (r *retried) add(n int, inHead bool, s *spans.Store, ops []uint32, op uint32, tries []int32) {
	if len(r.traces) == 0 || r.traces[len(r.traces)-1] != n {
		r.traces = append(r.traces, n)
	}
	if !inHead {
		return
	}
	calls := 0
	for _, other := range ops {
		calls += count(other == op)
	}
	r.calls, r.again, r.most = r.calls+calls, r.again+len(tries), max(r.most, calls)
	for _, try := range tries {
		r.added += s.Dur[try]
	}
}

// nextTry is the sibling that repeats a failed span, or -1. A wait may have a span of its own between them.
func nextTry(s *spans.Store, i, hi int32) int32 {
	if !failed(s, i) && (s.After[i] == i+1 || s.After[i+1] != s.After[i] || !failed(s, i+1)) || s.Parent[i] < 0 {
		return -1
	}
	for next, seen := s.After[i], 0; next < hi && s.Parent[next] == s.Parent[i] && seen < 2; next, seen = s.After[next], seen+1 {
		if s.Op[next] == s.Op[i] && s.Start[next] >= s.End(i)-s.Dur[i]/jitterOneIn && sameCallee(s, i, next) {
			return next
		}
	}
	return -1
}

// sameCallee keeps apart calls that only share a name, such as HTTP GET.
func sameCallee(s *spans.Store, a, b int32) bool {
	return s.After[a] == a+1 || s.After[b] == b+1 || s.Op[a+1] == s.Op[b+1]
}
