package stats

import (
	"math"
	"math/rand/v2"
	"testing"
)

// eachSeries reads a shape from 0 to 1 at a few hundred uneven places, with noise, for each of many seeds.
func eachSeries(t *testing.T, draw func(*rand.Rand) func(x float64) float64, holds func(Trend) bool) {
	t.Helper()
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 1))
		shape, n := draw(random), 400+random.IntN(2000)
		points := make([]Point, n)
		for i := range points {
			x := (float64(i) + random.Float64()/2) / float64(n)
			points[i] = Point{x, 100 + shape(x) + 0.2*random.Float64()}
		}
		floors, _ := FloorsOf(points)
		if trend := floors.Trend(1); !holds(trend) || trend.Low > trend.Estimate || trend.Estimate > trend.High {
			t.Fatalf("seed %d: %+v", seed, trend)
		}
	}
}

func sawtooth(random *rand.Rand, longest float64) func(float64) float64 {
	period, phase := longest*(0.2+0.8*random.Float64()), random.Float64()
	return func(x float64) float64 { return 50 * math.Mod(x/period+phase, 1) }
}

func TestWhatIsNoLeakIsNotSurelyRising(t *testing.T) {
	for name, draw := range map[string]func(*rand.Rand) func(float64) float64{
		"a sawtooth of two teeth or more": func(r *rand.Rand) func(float64) float64 { return sawtooth(r, 0.5) },
		"a cache that is full in time": func(r *rand.Rand) func(float64) float64 {
			full := 0.05 + 0.7*r.Float64()
			return func(x float64) float64 { return 500 * min(1, x/full) }
		},
		"a cache that fills ever more slowly": func(r *rand.Rand) func(float64) float64 {
			pace := 0.02 + 0.6*r.Float64()
			return func(x float64) float64 { return -500 * math.Expm1(-x/pace) }
		},
		"a heap that is enlarged twice": func(r *rand.Rand) func(float64) float64 {
			first, second := r.Float64(), r.Float64()
			return func(x float64) float64 { return 80 * (math.Floor(x+first) + math.Floor(x+second)) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachSeries(t, draw, func(trend Trend) bool { return trend.Low < 1 })
		})
	}
}

func TestWhatHasLevelledOffIsBounded(t *testing.T) {
	eachSeries(t, func(r *rand.Rand) func(float64) float64 {
		full, teeth := 0.4*r.Float64(), sawtooth(r, 0.05)
		return func(x float64) float64 { return 500*min(1, x/full) + teeth(x) }
	}, func(trend Trend) bool { return trend.High < 100 })
}

func TestALeakLiesWithinItsInterval(t *testing.T) {
	const leak = 400
	for name, draw := range map[string]func(*rand.Rand) func(float64) float64{
		"under a sawtooth": func(r *rand.Rand) func(float64) float64 {
			teeth := sawtooth(r, 0.05)
			return func(x float64) float64 { return leak*x + teeth(x) }
		},
		"after a start-up": func(r *rand.Rand) func(float64) float64 {
			over := 0.18 * r.Float64()
			return func(x float64) float64 { return leak*x + 900*min(1, x/over) }
		},
		"in steps": func(r *rand.Rand) func(float64) float64 {
			steps := 30 + 50*r.Float64()
			return func(x float64) float64 { return leak * math.Floor(x*steps) / steps }
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachSeries(t, draw, func(trend Trend) bool {
				return trend.Low > leak/2 && trend.Low < 1.1*leak && trend.High > 0.9*leak &&
					math.Abs(trend.Estimate-leak) < leak/4
			})
		})
	}
}

func TestTooFewPointsHaveNoFloors(t *testing.T) {
	for _, points := range [][]Point{nil, {{0, 1}, {1, 2}, {2, 3}}, make([]Point, 2*FewestPoints)} {
		if _, enough := FloorsOf(points); enough {
			t.Errorf("%v were enough", points)
		}
	}
}
