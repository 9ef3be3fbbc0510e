package stats

import (
	"math/bits"
	"slices"
	"sync"
)

const (
	smallSample = 1 << 12
	mantissa    = 9 // buckets are 0.2% wide
)

// workspace is pooled, because garbage from many small selections would double the memory that
// a large sample takes.
type workspace struct {
	buckets [64 << mantissa]int
	values  []int64
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// Select returns the values at the given ranks (from 1, ascending) among the n values that at
// yields, none of them negative. It neither copies nor reorders a large sample: one pass counts
// values into narrow buckets, and a second gathers only the buckets that hold a rank.
func Select(n int, at func(i int) int64, ranks ...int) []int64 {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	w.values, ranks = w.values[:0], slices.Clone(ranks)
	if n > smallSample {
		w.choose(n, at, ranks)
	}
	for i := range n {
		if v := at(i); n <= smallSample || w.buckets[logBucket(v)] > 0 {
			w.values = append(w.values, v)
		}
	}
	slices.Sort(w.values)
	out := make([]int64, len(ranks))
	for i, rank := range ranks {
		out[i] = w.values[rank-1]
	}
	return out
}

// choose leaves a count only in the buckets that hold a rank, and rewrites each rank as one
// among the values of those buckets.
func (w *workspace) choose(n int, at func(i int) int64, ranks []int) {
	clear(w.buckets[:])
	for i := range n {
		w.buckets[logBucket(at(i))]++
	}
	seen, dropped := 0, 0
	for b, count := range &w.buckets {
		seen += count
		if len(ranks) == 0 || ranks[0] > seen {
			dropped += count
			w.buckets[b] = 0
		}
		for ; len(ranks) > 0 && ranks[0] <= seen; ranks = ranks[1:] {
			ranks[0] -= dropped
		}
	}
}

// logBucket never decreases as v grows.
func logBucket(v int64) int {
	shift := max(0, bits.Len64(uint64(v))-mantissa-1)
	return shift<<mantissa + int(v>>shift)
}

// Ending is how a latency counts.
type Ending uint8

// The endings.
const (
	Finished   Ending = iota
	Unfinished        // ranks above every finished one; its value is the time waited
	LeftOut
)

// EndingOf classifies a sample.
func EndingOf(counts, unfinished bool) Ending {
	switch {
	case unfinished:
		return Unfinished
	case counts:
		return Finished
	}
	return LeftOut
}

// Figure is a percentile of latencies.
type Figure struct {
	Value      int64
	LowerBound bool // it lands on an unfinished sample
}

// Latencies returns the given percentiles, which ascend, or zeros if no sample counts. Where a
// rank lands among the unfinished, the times that they waited give a lower bound.
func Latencies(n int, at func(i int) (int64, Ending), ppms ...int) []Figure {
	var count [LeftOut + 1]int
	for i := range n {
		_, ending := at(i)
		count[ending]++
	}
	figures := make([]Figure, 0, len(ppms))
	if count[LeftOut] == n {
		return figures[:len(ppms)]
	}
	var ranks [Unfinished + 1][]int
	for _, ppm := range ppms {
		rank := Rank(n-count[LeftOut], ppm)
		among := EndingOf(true, rank > count[Finished])
		ranks[among] = append(ranks[among], rank)
	}
	for _, among := range []Ending{Finished, Unfinished} {
		if len(ranks[among]) == 0 {
			continue
		}
		for _, v := range Select(n, func(i int) int64 {
			if v, ending := at(i); ending <= among {
				return max(v, 0)
			}
			return 1 << 62
		}, ranks[among]...) {
			figures = append(figures, Figure{v, among == Unfinished})
		}
	}
	return figures
}
