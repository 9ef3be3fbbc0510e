package causes

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// rateDrift is how far, on the log scale, the rate of failures or stalls wanders with nothing wrong.
const rateDrift = 0.1

// byChance is how many standard errors the largest of so many tries can reach, at the usual risk.
func byChance(tries int) float64 { return -distuv.UnitNormal.Quantile(risk / float64(max(1, tries))) }

// rateRise is by how many standard errors k in n is more than before in total, allowing for drift.
func rateRise(before, total, k, n float64) float64 {
	if total == 0 || k*total <= before*n {
		return 0
	}
	p := (before + k) / (total + n)
	g := 2 * (xlog(k, n*p) + xlog(n-k, n*(1-p)) + xlog(before, total*p) + xlog(total-before, total*(1-p)))
	return 1 / math.Sqrt(1/max(g, epsilon)+math.Pow(rateDrift/math.Log(k*total/(before*n)), 2))
}
