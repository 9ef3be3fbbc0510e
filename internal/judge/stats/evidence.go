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

// Burst measures how much slow samples cluster in time. It is 1 for independent samples, and about
// the length of a burst when they come in bursts.
func Burst(n int, slow func(i int) bool) float64 {
	return dependence(n, func(i int) float64 {
		if slow(i) {
			return 1
		}
		return 0
	})
}

// dependence is how many neighbours carry one sample's worth of news: the variance of the sums of
// blocks of neighbours, over the variance that independent samples would give.
func dependence(n int, value func(i int) float64) float64 {
	const blocks = 20
	if n < 2*blocks {
		return 1
	}
	var sums, sizes [blocks]float64
	var total, squares float64
	origin := value(0) // keeps the squares small
	for i := range n {
		x := value(i) - origin
		sums[i*blocks/n] += x
		sizes[i*blocks/n]++
		total, squares = total+x, squares+x*x
	}
	mean := total / float64(n)
	variance, scatter := squares/float64(n)-mean*mean, 0.0
	for b, sum := range sums {
		scatter += (sum - mean*sizes[b]) * (sum - mean*sizes[b]) / sizes[b] / variance
	}
	// Chance alone scatters the sums too; only scatter beyond it is taken for dependence.
	if !(variance > 0) || scatter <= (distuv.ChiSquared{K: blocks - 1}).Quantile(1-alpha) {
		return 1
	}
	return scatter / (blocks - 1)
}

// Reach is how many times further above the quickest sample a percentile may truly lie than it did
// in this series, given how much neighbours depend on each other. It is 1 if they do not.
//
// A lucky run of a queue has nothing over the limit, so counts cannot show that it saw only a few
// busy spells. The whole series can. The error of a percentile's logarithm goes as the square root
// of dependence over n. The constants are fitted to the simulated queues of package slo's tests.
func Reach(n int, latency func(i int) float64) float64 {
	reach := math.Exp(8 * math.Sqrt((dependence(n, latency)-1)/float64(n)))
	if reach == 1 {
		return 1
	}
	// A busy queue looks like a random walk, however busy, so the reach has a ceiling. A walk strays
	// as the square root of its length, and further if it has leaps, since two pauses may coincide.
	ceiling := 3.0
	var steps, leap float64
	for i := 1; i < n; i++ {
		step := latency(i) - latency(i-1)
		steps, leap = steps+math.Abs(step), max(leap, step)
	}
	if leap > 15*steps/float64(n) {
		ceiling = 3.9
	}
	return min(reach, ceiling*math.Sqrt(max(1, 1000/float64(n))))
}
