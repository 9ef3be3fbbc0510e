package causes

import (
	"math/rand/v2"
	"slices"

	"github.com/perfcage/perfcage/internal/spans"
)

// Traffic is the traces in which to look for what is not slowness: errors, retries and silence.
type Traffic struct {
	Base, Head []*spans.Store // Base may be empty
	// Unbroken says that Head follows Base without a gap, so that a beginning can lie between them.
	Unbroken bool
	// Clock words a moment.
	Clock func(unixNs int64) string
}

// A timeline numbers the traces in order of time, the base's first.
type timeline struct {
	Traffic
	stores      []*spans.Store
	split, size int // the number of head's first trace, and of all
	callees     *callees
}

func (t Traffic) timeline() *timeline {
	v := &timeline{Traffic: t, callees: newCallees()}
	for i, s := range slices.Concat(t.Base, t.Head) {
		if s != nil && s.Start != nil {
			v.stores, v.size = append(v.stores, s), v.size+s.Traces()
		}
		if i < len(t.Base) {
			v.split = v.size
		}
	}
	return v
}

func (t Traffic) findings() []*Finding {
	v := t.timeline()
	if v.split == v.size {
		return nil
	}
	return slices.Concat(v.errors(), v.silence(), v.retries())
}

// stride is for how many traces a sampled one stands, on the side of trace n.
func (v *timeline) stride(n int) float64 {
	if n < v.split {
		return float64(1 + v.split/sampleRequests)
	}
	return float64(1 + (v.size-v.split)/sampleRequests)
}

// eachSampled visits one trace of each stride. Which one varies, so as not to fall in step with a round robin.
func (v *timeline) eachSampled(visit func(n int, s *spans.Store, lo, hi int32)) {
	random, chosen := rand.New(rand.NewPCG(1, 1)), 0
	v.each(func(n int, s *spans.Store, lo, hi int32) {
		if stride := int(v.stride(n)); n%stride == 0 {
			chosen = n + random.IntN(stride)
		}
		if n == chosen {
			visit(n, s, lo, hi)
		}
	})
}

// each visits every trace with its number.
func (v *timeline) each(visit func(n int, s *spans.Store, lo, hi int32)) {
	n := 0
	for _, s := range v.stores {
		for t := range s.Traces() {
			lo, hi := s.Trace(t)
			visit(n, s, lo, hi)
			n++
		}
	}
}

// eachFailing visits those with a failed span.
func (v *timeline) eachFailing(visit func(n int, s *spans.Store, lo, hi int32)) {
	v.each(func(n int, s *spans.Store, lo, hi int32) {
		if slices.ContainsFunc(s.Flags[lo:hi], func(f spans.Flags) bool { return f&spans.Failed != 0 }) {
			visit(n, s, lo, hi)
		}
	})
}

func (v *timeline) trace(n int) (*spans.Store, int) {
	for _, s := range v.stores {
		if n < s.Traces() {
			return s, n
		}
		n -= s.Traces()
	}
	return nil, 0
}

func (v *timeline) start(n int) int64 {
	s, t := v.trace(n)
	lo, _ := s.Trace(t)
	return s.Start[lo]
}

// examples are the first of some traces, and two later ones.
func (v *timeline) examples(traces []int) (ids []string) {
	for _, at := range slices.Compact([]int{0, len(traces) / 2, len(traces) - 1}) {
		s, t := v.trace(traces[at])
		ids = append(ids, s.TraceID(t))
	}
	return ids
}

func failed(s *spans.Store, i int32) bool { return s.Flags[i]&spans.Failed != 0 }
