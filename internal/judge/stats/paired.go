package stats

import (
	"math"
	"slices"
)

// Interval is an estimate of a shift. Low and High are infinite when there are too few
// differences to bound it.
type Interval struct{ Estimate, Low, High float64 }

// Bounded reports whether the ends are finite.
func (i Interval) Bounded() bool { return !math.IsInf(i.High, 0) }

// Shift is the Hodges-Lehmann estimate of the centre of paired differences, with the exact
// signed-rank interval that the centre lies beyond each end of with probability at most alpha.
// It assumes only that the differences are independent and symmetric about their centre.
func Shift(differences []float64, alpha float64) Interval {
	var walsh []float64
	for i, a := range differences {
		for _, b := range differences[i:] {
			walsh = append(walsh, (a+b)/2)
		}
	}
	slices.Sort(walsh)
	shift, m := Interval{Low: math.Inf(-1), High: math.Inf(1)}, len(walsh)
	if m > 0 {
		shift.Estimate = (walsh[(m-1)/2] + walsh[m/2]) / 2
	}
	if k := signedRankCutoff(len(differences), alpha); k >= 0 {
		shift.Low, shift.High = walsh[k], walsh[m-1-k]
	}
	return shift
}

// signedRankCutoff is the largest k with P(W <= k) <= alpha, or -1, where W sums each of the
// ranks 1 to n with probability one half.
func signedRankCutoff(n int, alpha float64) int {
	p := make([]float64, n*(n+1)/4+1)
	p[0] = 1
	for rank := 1; rank <= n; rank++ {
		for w := len(p) - 1; w >= 0; w-- {
			if w >= rank {
				p[w] += p[w-rank]
			}
			p[w] /= 2
		}
	}
	sum := 0.0
	for w := range p {
		sum += p[w]
		if sum > alpha {
			return w - 1
		}
	}
	return len(p) - 1
}

// FalseAlarms bounds the chance, over all the looks of one comparison, that the interval of
// identical versions lies wholly above zero; and the same for below.
const FalseAlarms = 0.01

// MostRounds ends a comparison that no budget has.
const MostRounds = 250

// LeastRounds is the fewest rounds that can bound a shift at FalseAlarms.
const LeastRounds = 7

// look is a count of rounds at which a comparison may stop early, and its part of FalseAlarms.
type look struct {
	rounds int
	alpha  float64
}

// The first look is generous, because a plain answer is usually there already.
func looks() []look {
	list := []look{{8, 1.0 / 256}}
	for _, rounds := range []int{11, 14, 18, 24, 32, 45, 70, 120} {
		list = append(list, look{rounds, 0.0005})
	}
	return list
}

// Alpha is the error rate that a comparison may spend after so many rounds: zero between looks,
// and at the last round, which the clock and not the data must choose, all that is left.
func Alpha(rounds int, last bool) float64 {
	left := FalseAlarms
	for _, l := range looks() {
		if l.rounds == rounds && !last {
			return l.alpha
		} else if l.rounds < rounds {
			left -= l.alpha
		}
	}
	if last {
		return left
	}
	return 0
}

// Direction is what an interval says against a tolerance.
type Direction int

// The directions.
const (
	Unclear Direction = iota
	Up                // the interval excludes zero, and the estimate passes the tolerance
	Down              // the mirror of that
	Within            // the interval lies inside the tolerance
)

// Direction reads the interval against a tolerance on the same scale.
func (i Interval) Direction(tolerance float64) Direction {
	switch {
	case i.Low > 0 && i.Estimate > tolerance:
		return Up
	case i.High < 0 && i.Estimate < -tolerance:
		return Down
	case i.Low >= -tolerance && i.High <= tolerance:
		return Within
	}
	return Unclear
}
