// Package stats holds the mathematics of verdicts: exact percentiles, what a sample can support,
// and the comparison of paired rounds. No function reorders its argument unless it says so.
package stats

import (
	"cmp"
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
