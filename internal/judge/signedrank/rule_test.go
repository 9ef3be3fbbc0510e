package signedrank

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/perfcage/perfcage/internal/judge/stats"
)

// simulate runs comparisons whose rounds differ by shift plus noise, as the engine would: it
// looks after each round, and the budget ends it after so many.
func simulate(trials, budget int, shift, tolerance float64, noise func(*rand.Rand) float64) (share map[stats.Direction]float64) {
	r := Rule{Gate: reportedMetrics()[0], Tolerance: tolerance}
	random, share := rand.New(rand.NewPCG(uint64(budget), 7)), map[stats.Direction]float64{}
	rounds := make([]Pair, budget)
	for i := range rounds {
		rounds[i] = Pair{Side{Figures: map[string]float64{"p50": 1}}, Side{Figures: map[string]float64{}}}
	}
	for range trials {
		for _, p := range rounds {
			p.Head.Figures["p50"] = (1 + shift) * math.Exp(noise(random))
		}
		share[r.Apply(rounds, true).Verdict] += 1 / float64(trials)
	}
	return share
}

func normal(sd float64) func(*rand.Rand) float64 {
	return func(r *rand.Rand) float64 { return sd * r.NormFloat64() }
}

// bursty is mostly quiet, but one round in five is far out.
func bursty(r *rand.Rand) float64 {
	if r.IntN(5) == 0 {
		return 0.5 * r.NormFloat64()
	}
	return 0.016 * r.NormFloat64()
}

// Noise of 30% leaves the tolerance no part in it: the rule alone must hold the rate.
func TestIdenticalVersionsRaiseAtMostOneFalseAlarmInAHundred(t *testing.T) {
	for name, noise := range map[string]func(*rand.Rand) float64{"quiet": normal(0.005), "bursty": bursty, "wild": normal(0.3)} {
		for budget, trials := range map[int]int{7: 4000, 40: 2000} {
			rate := simulate(trials, budget, 0, 0.05, noise)[stats.Up]
			t.Logf("%s, %d rounds: %.2f%%", name, budget, 100*rate)
			if rate > 0.01 {
				t.Fail()
			}
		}
	}
}

func TestSlowdownsAreCaughtThroughBursts(t *testing.T) {
	for _, c := range [][2]float64{{0.10, 0.05}, {0.04, 0.02}} {
		if caught := simulate(200, 90, c[0], c[1], bursty)[stats.Up]; caught < 0.95 {
			t.Errorf("%v at a tolerance of %v: caught %v", c[0], c[1], caught)
		}
	}
}

func TestErrorsOnBothSidesGateOnlyWhenHeadHasClearlyMore(t *testing.T) {
	r := Rule{Gate: reportedMetrics()[0], Tolerance: 0.05}
	for want, headErrors := range map[stats.Direction]func(round int) int{stats.Within: func(i int) int { return 9 + i%3 }, stats.Up: func(int) int { return 20 }} {
		var rounds []Pair
		for i := range 14 {
			with := func(errors int) Side {
				return Side{Errors: errors, overErrorLimit: true, Figures: map[string]float64{"p50": 1, "errors": float64(errors) / 1000}}
			}
			rounds = append(rounds, Pair{with(10), with(headErrors(i))})
		}
		if got := r.Apply(rounds, false); got.Verdict != want {
			t.Errorf("got %+v, want %v", got, want)
		}
	}
}
