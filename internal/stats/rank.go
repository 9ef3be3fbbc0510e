// Package stats holds the mathematics of verdicts: exact percentiles, what a sample can support,
// and the comparison of paired rounds. No function reorders its argument unless it says so.
package stats

import (
	"cmp"
	"math/bits"
	"slices"
)

// Million is 100% in parts per million, the unit of percentiles: p99.9 is 999,000.
const Million = 1_000_000

// Rank is the nearest rank, ceil(q x n), from 1 to n. It is computed in integers, because
// 0.999 x 1000 is above 999 in floats.
func Rank(n, ppm int) int {
	return max(1, int((int64(n)*int64(ppm)+Million-1)/Million))
}

// Percentile picks from values that are sorted and not empty.
func Percentile[T any](sorted []T, ppm int) T { return sorted[Rank(len(sorted), ppm)-1] }

// Median is the nearest-rank median of values in any order, or zero if there are none.
func Median[T cmp.Ordered](values []T) T {
	if len(values) == 0 {
		var zero T
		return zero
	}
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	return Percentile(sorted, Million/2)
}

// Select returns the values at the given ranks (from 1, ascending) among the n values that at
// yields, none of them negative. It neither copies nor reorders a large sample: one pass counts
// values into narrow buckets, and a second gathers only the buckets that hold a rank.
func Select(n int, at func(i int) int64, ranks ...int) []int64 {
	counts := []int{n}
	bucket := func(int64) int { return 0 }
	if n > smallSample {
		counts, bucket = make([]int, 64<<mantissa), logBucket
		for i := range n {
			counts[bucket(at(i))]++
		}
	}
	type place struct{ bucket, index int }
	places := make([]place, len(ranks))
	gathered := make([][]int64, len(counts))
	b, before := 0, 0
	for i, rank := range ranks {
		for before+counts[b] < rank {
			before += counts[b]
			b++
		}
		places[i] = place{b, rank - before - 1}
		if gathered[b] == nil {
			gathered[b] = make([]int64, 0, counts[b])
		}
	}
	for i := range n {
		v := at(i)
		if b := bucket(v); gathered[b] != nil {
			gathered[b] = append(gathered[b], v)
		}
	}
	for _, values := range gathered {
		slices.Sort(values)
	}
	out := make([]int64, len(ranks))
	for i, p := range places {
		out[i] = gathered[p.bucket][p.index]
	}
	return out
}

const (
	smallSample = 1 << 14
	mantissa    = 9 // buckets are 0.2% wide
)

// logBucket never decreases as v grows.
func logBucket(v int64) int {
	shift := max(0, bits.Len64(uint64(v))-mantissa-1)
	return shift<<mantissa + int(v>>shift)
}
