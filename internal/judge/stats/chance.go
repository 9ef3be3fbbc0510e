package stats

import (
	"math"

	"gonum.org/v1/gonum/stat/combin"
	"gonum.org/v1/gonum/stat/distuv"
)

// AtLeast is the chance of k or more successes in n trials that each have the chance p.
func AtLeast(k, n int, p float64) float64 {
	if k == 0 {
		return 1
	}
	return distuv.Binomial{N: float64(n), P: p}.Survival(float64(k - 1))
}

// GapChance bounds the chance that k marks, scattered over n places, leave gap places in a row bare.
func GapChance(n, k, gap int) float64 {
	ways := func(places int) float64 { return combin.LogGeneralizedBinomial(float64(places), float64(k)) }
	return float64(k+1) * math.Exp(ways(n-gap)-ways(n))
}
