package compare

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/judge/stats"
)

// simulate looks after each round, as a study does. There are ten gates, of which the first has
// moved by shift; all have the same noise. It returns each verdict's share, and the most rounds taken.
func simulate(trials, budget int, shift float64, noise func(*rand.Rand) float64) (share map[stats.Direction]float64, most int) {
	random, share := rand.New(rand.NewPCG(uint64(budget), 7)), map[stats.Direction]float64{}
	median, _ := gate.Parse("p50", 0)
	for range trials {
		r := New(Terms{})
		for range 10 {
			r.series = append(r.series, &series{Gate: median, alpha: stats.FalseAlarms / 10})
		}
		var found Ruling
		for r.n < budget && !found.Settled() {
			r.n++
			for i, s := range r.series {
				s.differences = append(s.differences, difference{value: noise(random) + math.Log1p(shift*float64(max(0, 1-i))), base: 1})
			}
			found = r.Rule(false)
		}
		share[found.Verdict] += 1 / float64(trials)
		most = max(most, r.n)
	}
	return share, most
}

func normal(sd float64) func(*rand.Rand) float64 {
	return func(r *rand.Rand) float64 { return sd * r.NormFloat64() }
}

// bursty is mostly quiet, but one round in eight is far out.
func bursty(r *rand.Rand) float64 {
	if r.IntN(8) == 0 {
		return 0.5 * r.NormFloat64()
	}
	return 0.016 * r.NormFloat64()
}

// Noise of 30% leaves the tolerance no part in it: the rule alone must hold the rate. So few trials
// can show only a gross excess, as from gates that do not share it; package stats has the exact test.
func TestIdenticalVersionsRaiseAtMostOneFalseAlarmInAHundred(t *testing.T) {
	for name, noise := range map[string]func(*rand.Rand) float64{"quiet": normal(0.02), "bursty": bursty, "wild": normal(0.3)} {
		share, _ := simulate(600, 8, 0, noise)
		t.Logf("%s: %.1f%% regression, %.1f%% no change", name, 100*share[stats.Up], 100*share[stats.Within])
		if stats.AtLeast(int(math.Round(600*share[stats.Up])), 600, 0.01) < 0.05 || name == "quiet" && share[stats.Within] < 0.95 {
			t.Fail()
		}
	}
}

func TestSlowdownsAreCaughtAndGrossOnesInFourRounds(t *testing.T) {
	for name, noise := range map[string]func(*rand.Rand) float64{"bursty": bursty, "noisy": normal(0.05)} {
		if share, _ := simulate(60, 60, 0.10, noise); share[stats.Up] < 0.95 {
			t.Errorf("%s: caught %.2f of slowdowns of twice the tolerance", name, share[stats.Up])
		}
	}
	if share, most := simulate(100, 60, 9, normal(0.1)); share[stats.Up] < 0.999 || most > 4 {
		t.Errorf("a tenfold slowdown: caught %.2f, in up to %d rounds", share[stats.Up], most)
	}
}

func TestTheLooksShareOneErrorRate(t *testing.T) {
	total := 0.0
	for rounds := range 100 * stats.MostRounds {
		total += stats.Spend(rounds)
	}
	if total > 1 || total < 0.99 {
		t.Errorf("they spend %v", total)
	}
}

func TestACountSettlesInTwoRoundsThatAgree(t *testing.T) {
	calls, _ := gate.Parse("calls_per_trace", 0)
	for want, values := range map[stats.Direction][]float64{stats.Up: {0.9, 0.92}, stats.Within: {0, 0.001}, stats.Unclear: {0.9, 0}} {
		s := &series{Gate: calls, alpha: 1e-4}
		for _, v := range values {
			s.differences = append(s.differences, difference{value: v, variance: 1e-4, base: 4})
		}
		if got := s.judge(false).Verdict; got != want {
			t.Errorf("%v: got %v, want %v", values, got, want)
		}
	}
}
