package analyze

import (
	"math"
	"slices"

	"github.com/perfcage/perfcage/internal/spans"
)

const heatColumns, heatRows, leastForHeat = 60, 20, 20

// heat takes each trace's longest root for its request.
func heat(s *spans.Store) *Heat {
	first := firstStarted(s, 1)
	n := s.Traces() - first
	if n < leastForHeat {
		return nil
	}
	// A stray trace from long before or after would squeeze all others into one column.
	from, to := traceStart(s, first+n/1000), traceStart(s, s.Traces()-1-n/1000)
	var sample []int64
	for t := first; t < s.Traces(); t += 1 + n/10_000 {
		sample = append(sample, max(s.Dur[longestRoot(s, t)], 1))
	}
	slices.Sort(sample)
	low := float64(sample[len(sample)/200])
	high := max(float64(sample[len(sample)-1]), 2*low)
	if to <= from {
		return nil
	}
	columns := min(heatColumns, n/4)
	h := &Heat{StartUnixNs: from, StepNs: (to-from)/int64(columns) + 1, Errors: make([]int, columns)}
	for row := range heatRows + 1 {
		h.BoundsNs = append(h.BoundsNs, int64(min(low*math.Pow(high/low, float64(row)/heatRows), 1<<62)))
	}
	for range columns {
		h.Counts = append(h.Counts, make([]int, heatRows))
	}
	for t := first; t < s.Traces(); t++ {
		lo, hi := s.Trace(t)
		root := longestRoot(s, t)
		column := min(max(s.Start[root]-from, 0)/h.StepNs, int64(columns-1))
		row, _ := slices.BinarySearch(h.BoundsNs[1:heatRows], s.Dur[root])
		h.Counts[column][row]++
		if slices.ContainsFunc(s.Flags[lo:hi], func(f spans.Flags) bool { return f&spans.Failed != 0 }) {
			h.Errors[column]++
		}
	}
	return h
}
