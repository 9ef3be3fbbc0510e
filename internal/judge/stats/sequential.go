package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Spend is the part of an error rate that the look after so many rounds may use. The parts add up to
// one, so a comparison may look after every round, and stop for any reason. Most goes to the first
// few, where a plain answer already is.
func Spend(rounds int) float64 {
	early := []float64{0, 0, 0.02, 0.10, 0.25, 0.15, 0.10, 0.07, 0.05}
	if rounds < len(early) {
		return early[rounds]
	}
	return 0.26 * 8 / float64(rounds*(rounds-1))
}

// Centre is the trimmed mean of paired differences, and its uncertainty.
type Centre struct {
	Estimate float64
	Variance float64 // of one difference, as far as it bears on Estimate
	n, kept  int
}

// NewCentre trims one value from each end for every five past the third, so that a round which a burst
// has hit costs little, and takes the variance from the winsorised values (Tukey and McLaughlin).
// The variance is never under least, which keeps a few rounds that happen to agree from seeming sure.
func NewCentre(differences []float64, least float64) Centre {
	n := len(differences)
	if n == 0 {
		return Centre{}
	}
	cut := max(0, (n-3)/5)
	sorted := slices.Sorted(slices.Values(differences))
	c := Centre{Estimate: stat.Mean(sorted[cut:n-cut], nil), Variance: least, n: n, kept: n - 2*cut}
	for i := range cut {
		sorted[i], sorted[n-1-i] = sorted[cut], sorted[n-1-cut]
	}
	if n > 1 {
		c.Variance = max(least, stat.Variance(sorted, nil)*float64(n*(n-1))/float64(c.kept*(c.kept-1)))
	}
	return c
}

// Interval has the true centre beyond each end with probability alpha.
func (c Centre) Interval(alpha float64) Interval {
	half := math.Inf(1)
	if c.kept > 1 && alpha > 0 {
		half = -distuv.StudentsT{Sigma: 1, Nu: float64(c.kept - 1)}.Quantile(alpha) * math.Sqrt(c.Variance/float64(c.n))
	}
	return Interval{c.Estimate, c.Estimate - half, c.Estimate + half}
}

// After is the centre as it would be after so many rounds like these.
func (c Centre) After(rounds int) Centre {
	c.n, c.kept = rounds, rounds-2*max(0, (rounds-3)/5)
	return c
}
