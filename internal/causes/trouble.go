package causes

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/internal/text/fold"
)

const (
	// leastFailing traces make a cause.
	leastFailing = 3
	// byChance is how unlikely a rise must be, since every span is tried.
	byChance = 1e-4
	// Steady trouble is a cause once it reaches steadyShare of the requests, and the first once it reaches leadingShare.
	steadyShare, leadingShare = 0.01, 0.05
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
	folded      map[spans.Operation]spans.Operation
	called      targets // of the store last asked about
}

// trouble is a cause that is not slowness. It is urgent if it is new or widespread.
type trouble struct {
	Cause
	traces int
	urgent bool
}

// Trouble returns what should come before any cause of slowness, and what after.
func (t Traffic) Trouble() (first, last []Cause) {
	v := &timeline{Traffic: t, folded: map[spans.Operation]spans.Operation{}}
	for i, s := range slices.Concat(t.Base, t.Head) {
		if s != nil && s.Start != nil {
			v.stores, v.size = append(v.stores, s), v.size+s.Traces()
		}
		if i < len(t.Base) {
			v.split = v.size
		}
	}
	if v.split == v.size {
		return nil, nil
	}
	for _, found := range [][]trouble{v.errors(), v.silence(), v.retries()} {
		slices.SortFunc(found, func(a, b trouble) int { return cmp.Or(b.traces-a.traces, cmp.Compare(a.Text, b.Text)) })
		for _, f := range found[:min(len(found), 3)] {
			if f.urgent && 10*f.traces >= found[0].traces {
				first = append(first, f.Cause)
			} else {
				last = append(last, f.Cause)
			}
		}
	}
	return first, last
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

func (v *timeline) name(s *spans.Store, i int32) spans.Operation { return v.fold(s.Ops[s.Op[i]]) }

func (v *timeline) fold(op spans.Operation) spans.Operation {
	if _, known := v.folded[op]; !known {
		v.folded[op] = spans.Operation{Service: op.Service, Name: fold.Name(op.Name)}
	}
	return v.folded[op]
}

func failed(s *spans.Store, i int32) bool { return s.Flags[i]&spans.Failed != 0 }

// An outbreak is how the traces that show something lie in time.
type outbreak struct {
	traces      []int   // of head, or of the outbreak where that has a beginning and there is no base
	share, once float64 // of the traces then, and of those before
	since, till int64   // zero if it began or ended outside the input
	isNew       bool
	during      float64 // the share from since to till, which with a base need not be all of head
}

// outbreakOf takes the numbers of the traces that show something, in order.
func (v *timeline) outbreakOf(traces []int) outbreak {
	inBase, _ := slices.BinarySearch(traces, v.split)
	o := outbreak{traces: traces[inBase:]}
	o.share = fraction(float64(len(o.traces)), float64(v.size-v.split))
	if v.split > 0 {
		o.once = float64(inBase) / float64(v.split)
		o.isNew = rises(inBase, v.split, len(o.traces), v.size-v.split, byChance)
	}
	first := v.split
	if v.Unbroken {
		first = 0
	} else {
		traces = o.traces
	}
	from, to := densest(traces, v.size-first)
	if to-from < leastFailing {
		return o
	}
	begin, end := traces[from], traces[to-1]+1
	// Every stretch was tried, so chance is allowed less.
	strict := byChance / float64(len(traces)*len(traces))
	if !rises(from, begin-first, to-from, end-begin, strict) || end <= v.split {
		return o
	}
	o.since = v.start(begin)
	if rises(len(traces)-to, v.size-end, to-from, end-begin, strict) {
		o.till = v.start(end)
	}
	o.during = float64(to-from) / float64(end-begin)
	if v.split == 0 || !o.isNew {
		o.traces, o.isNew = traces[from:to], true
	}
	if v.split == 0 {
		o.share, o.once = o.during, float64(from)/float64(begin-first)
	}
	return o
}

// rises reports whether k of n is at least twice as common as before of total, and beyond chance.
func rises(before, total, k, n int, chance float64) bool {
	return k >= leastFailing && total > 0 && float64(k)*float64(total) >= 2*float64(before)*float64(n) &&
		stats.AtLeast(k, k+before, float64(n)/float64(n+total)) < chance
}

// densest is the part of some sorted numbers, out of total, that most exceeds their mean density.
func densest(numbers []int, total int) (from, to int) {
	density := float64(len(numbers)) / float64(total)
	// Half the density counts against a stretch, so that a sparse beginning is still within it.
	cost := density / (1 + math.Sqrt(1-density))
	best := 0.0
	sum := 0.0
	begin := 0
	for i, n := range numbers {
		if i > 0 {
			sum -= cost * float64(n-numbers[i-1]-1)
		}
		if sum <= 0 {
			sum, begin = 0, i
		}
		sum += 1 - cost
		if sum > best {
			best, from, to = sum, begin, i+1
		}
	}
	return from, to
}

// matters reports whether an outbreak is a cause. visibleShare is the share of its traces that a user would notice.
func (v *timeline) matters(o outbreak, visibleShare float64) bool {
	return o.isNew || v.split == 0 && len(o.traces) >= leastFailing && o.share*visibleShare >= steadyShare
}

// extent words how many requests an outbreak reached, and when. Each share stands beside the time that it is of.
func (v *timeline) extent(o outbreak) string {
	var when, before string
	if o.since > 0 && o.till > 0 {
		when = " from " + v.Clock(o.since) + " to " + v.Clock(o.till)
	} else if o.since > 0 {
		when = " since " + v.Clock(o.since)
	}
	if o.isNew {
		before = " (" + rate(o.once) + " before)"
	}
	if when == "" || v.split == 0 {
		return "in " + rate(o.share) + " of requests" + when + before
	}
	if rate(o.during) != rate(o.share) {
		when = " and in " + rate(o.during) + when
	}
	return "in " + rate(o.share) + " of requests" + before + "," + when
}
