package stats

import (
	"math"
	"math/rand/v2"
	"testing"
)

// The chance of a false alarm is found from the law of the statistic: its threshold at each look is
// worked out once, and many seeded comparisons are held against those.
func TestLookingAfterEveryRoundKeepsTheErrorRate(t *testing.T) {
	const trials, rounds, alpha = 40_000, 24, FalseAlarms
	var thresholds [rounds + 1]float64
	for n := 2; n <= rounds; n++ {
		thresholds[n] = Centre{Variance: 1}.After(n).Interval(alpha * Spend(n)).High
	}
	random, alarms := rand.New(rand.NewPCG(3, 4)), 0
	for range trials {
		differences := []float64{random.NormFloat64()}
		for n := 2; n <= rounds; n++ {
			differences = append(differences, random.NormFloat64())
			if c := NewCentre(differences, 0); c.Estimate > thresholds[n]*math.Sqrt(c.Variance) {
				alarms++
				break
			}
		}
	}
	rate := float64(alarms) / trials
	t.Logf("%.3f%%", 100*rate)
	if rate > alpha {
		t.Fail()
	}
}
