package stats

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// alpha is the one-sided error rate behind "supported".
const alpha = 0.05

// Needed is the least n at which a sample with nothing over a limit supports a percentile below 100.
func Needed(ppm int) int {
	return int(math.Ceil(math.Log(alpha) / math.Log(float64(ppm)/Million)))
}

// Supports reports whether a binomial test agrees with an outcome: that a percentile is within its
// limit (met) or beyond it, given that over of n samples were beyond. Both counts are first divided
// by burst, the number of samples that carry one sample's worth of news, rounding against the outcome.
func Supports(met bool, n, over, ppm int, burst float64) bool {
	b := distuv.Binomial{N: math.Floor(float64(n) / burst), P: 1 - float64(ppm)/Million}
	k := float64(over) / burst
	if met {
		return b.CDF(math.Ceil(k)) <= alpha
	}
	return 1-b.CDF(math.Floor(k)-1) <= alpha
}

// Burst measures how much slow samples cluster in time: the variance of their count in blocks of
// neighbours, over the variance that independent samples would give. It is 1 for independent
// samples, and about the length of a burst when they come in bursts.
func Burst(n int, slow func(i int) bool) float64 {
	const blocks = 20
	if n < 2*blocks {
		return 1
	}
	var counts [blocks]float64
	total := 0.0
	for i := range n {
		if slow(i) {
			counts[i*blocks/n]++
			total++
		}
	}
	mean := total / blocks
	independent := mean * (1 - total/float64(n))
	if independent == 0 {
		return 1
	}
	sum := 0.0
	for _, c := range counts {
		sum += (c - mean) * (c - mean)
	}
	// Chance alone scatters the counts too; only scatter beyond it is taken for bursts.
	if sum/independent <= (distuv.ChiSquared{K: blocks - 1}).Quantile(1-alpha) {
		return 1
	}
	return sum / (blocks - 1) / independent
}
