package causes

import (
	"math"
	"slices"
)

// A series is durations in time order, in which to look for a stretch that differs from the rest.
type series struct {
	entry  string // the label of its entry point, if it is of one among several
	index  []int  // of each value among all the requests, ascending
	values []float64
	scores []score
}

// A score is one way of looking at a series: by rank, which sees everything move a little, or by
// whether a value is over a quantile, which sees a few move a lot. Neither assumes a distribution.
type score struct {
	quantile float64   // 0 for ranks
	sums     []float64 // of the first i scores
	variance float64
}

const (
	minSeries      = 10 // fewer values cannot show a shift
	maxEntrySeries = 12 // each one costs time, and raises the evidence needed

	fewestToTell = 3     // values are the least that show a spread
	leastInBin   = 5     // values, the usual condition for a chi-squared test
	epsilon      = 1e-9  // a variance or a time under this is rounding error
	leastDivisor = 1e-12 // stands in for zero, below any real share or rate

	p10, p16, p20, p25, p40, p50 = 0.1, 0.16, 0.2, 0.25, 0.4, 0.5
	p75, p90, p97, p99           = 0.75, 0.9, 0.97, 0.99
)

// allSeries returns the series of some requests: all of them, and where there are several entry
// points also each busy one, and all of them relative to their entry point's median.
// With spans there is one more, of excess ratios. tries is the number of their scores.
func allSeries(requests []*Request) (all []*series, tries int) {
	position := make(map[*Request]int, len(requests))
	whole := &series{}
	for i, r := range requests {
		position[r] = i
		whole.index = append(whole.index, i)
		whole.values = append(whole.values, float64(r.Duration))
	}
	all = []*series{whole}
	if entries := byEntry(requests); len(entries) > 1 {
		relative := &series{index: whole.index, values: make([]float64, len(requests))}
		all = append(all, relative)
		for n, e := range entries {
			s := &series{entry: label(e.op)}
			for _, r := range e.requests {
				s.index = append(s.index, position[r])
				s.values = append(s.values, float64(r.Duration))
			}
			median := max(1, medianOf(s.values))
			for k, i := range s.index {
				relative.values[i] = s.values[k] / median
			}
			if n < maxEntrySeries {
				all = append(all, s)
			}
		}
	}
	if len(requests) > 0 && requests[0].Store != nil {
		all = append(all, excessRatios(requests, position))
	}
	all = slices.DeleteFunc(all, func(s *series) bool { return len(s.values) < minSeries })
	for _, s := range all {
		s.score()
		tries += len(s.scores)
	}
	return all, tries
}

func sorted(values []float64) []float64 {
	values = slices.Clone(values)
	slices.Sort(values)
	return values
}

func quantile(sorted []float64, q float64) float64 {
	return sorted[min(int(q*float64(len(sorted))), len(sorted)-1)]
}

func medianOf(values []float64) float64 { return quantile(sorted(values), p50) }

func (s *series) score() {
	order, n := sorted(s.values), float64(len(s.values))
	for _, q := range []float64{0, p20, p50, p75, p90, p97, p99} {
		if q > 0 && (1-q)*n < leastInBin {
			break
		}
		sc := score{quantile: q, sums: make([]float64, len(s.values)+1)}
		limit := quantile(order, q)
		squares := 0.0
		for i, v := range s.values {
			x := float64(count(v > limit))
			if q == 0 {
				below, _ := slices.BinarySearch(order, v)
				x = float64(below) / n
			}
			sc.sums[i+1], squares = sc.sums[i]+x, squares+x*x
		}
		mean := sc.sums[len(s.values)] / n
		sc.variance = squares/n - mean*mean
		if sc.variance > epsilon {
			s.scores = append(s.scores, sc)
		}
	}
}

// contrast sets values from to to-1 against the others. Its size is chi-squared with one degree of
// freedom if the values are independent and alike; it is negative if those inside are the smaller.
func (sc *score) contrast(from, to int) float64 {
	n, inside := float64(len(sc.sums)-1), float64(to-from)
	total := sc.sums[len(sc.sums)-1]
	sum := sc.sums[to] - sc.sums[from]
	expected := total * inside / n
	if inside == 0 || inside == n {
		return 0
	}
	if sc.quantile == 0 {
		return (sum - expected) * math.Abs(sum-expected) / (sc.variance * inside * (n - inside) / n)
	}
	g := 2 * (xlog(sum, expected) + xlog(inside-sum, inside-expected) +
		xlog(total-sum, total-expected) + xlog(n-inside-total+sum, n-inside-total+expected))
	return math.Copysign(g, sum-expected)
}

func xlog(observed, expected float64) float64 {
	if observed <= 0 {
		return 0
	}
	return observed * math.Log(observed/expected)
}

// dispersion is how much more the series wanders, apart from its steps at from and to, than
// independent values would. Stalls and drift delay neighbours together, and a contrast must be
// divided by this before it is believed.
func (sc *score) dispersion(from, to, blocks int) float64 {
	n := len(sc.sums) - 1
	size := max(leastInBin, n/blocks)
	squares, freedom := 0.0, 0
	for _, part := range [][2]int{{0, from}, {from, to}, {to, n}} {
		length := part[1] - part[0]
		pieces := (length + size/2) / size
		for i := range pieces {
			a := part[0] + i*length/pieces
			b := part[0] + (i+1)*length/pieces
			off := sc.sums[b] - sc.sums[a] - float64(b-a)*(sc.sums[part[1]]-sc.sums[part[0]])/float64(length)
			squares += off * off / float64(b-a)
		}
		freedom += max(0, pieces-1)
	}
	return max(1, squares/float64(max(1, freedom))/sc.variance)
}

// ratio is how many times larger the values of high are than those of low, where the score looks.
func (sc *score) ratio(high, low []float64, over float64) float64 {
	// A quantile that lies between two clusters leaps at the least change, so the body goes by its mean.
	if sc.quantile <= p50 {
		return math.Exp(meanLog(high) - meanLog(low))
	}
	// The middle of the part of high that is over the score's quantile.
	q := 1 - over/2
	return quantile(sorted(high), q) / max(epsilon, quantile(sorted(low), q))
}

func meanLog(values []float64) float64 {
	const floor = 1e-3 // zero has no logarithm
	sum := 0.0
	for _, v := range values {
		sum += math.Log(max(v, floor))
	}
	return sum / float64(len(values))
}

// matters reports whether the stretch differs from the rest, upwards or downwards as said, by at
// least step. Tails are noisier and must move further.
func (s *series) matters(sc *score, from, to int, up bool, step float64) bool {
	n := len(s.values)
	high, low := s.values[from:to], slices.Concat(s.values[:from], s.values[to:])
	over := sc.sums[to] - sc.sums[from]
	if !up {
		high, low, over = low, high, sc.sums[n]-over
	}
	if len(high) == 0 || len(low) == 0 {
		return false
	}
	over /= float64(len(high))
	if sc.quantile > p50 {
		step += tailShift
	}
	return sc.ratio(high, low, over) >= 1+step
}
