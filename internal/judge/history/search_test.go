package history

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// simulate searches 32 commits with the given steps. One round in ten is five times as noisy as the rest.
func simulate(seed uint64, noise float64, steps map[int]float64, broken ...int) (found []Pair, rounds int) {
	random := rand.New(rand.NewPCG(seed, 1))
	e := &Evidence{Broken: make([]bool, 32), Rounds: map[Pair][]float64{}}
	measure := func(p Pair) {
		d := noise * random.NormFloat64()
		if random.IntN(10) == 0 {
			d *= 5
		}
		for at := p.From + 1; at <= p.To; at++ {
			d += steps[at]
		}
		e.Rounds[p] = append(e.Rounds[p], d)
	}
	for range 6 {
		measure(e.Whole())
	}
	for ; rounds < 1000; rounds++ {
		f := e.Search()
		switch {
		case f.Done:
			return f.Steps, rounds
		case slices.Contains(broken, f.Next.From):
			e.Broken[f.Next.From] = true
		case slices.Contains(broken, f.Next.To):
			e.Broken[f.Next.To] = true
		default:
			measure(f.Next)
		}
	}
	return nil, rounds
}

func TestOneStepIsFoundThroughNoise(t *testing.T) {
	for _, c := range []struct {
		noise       float64
		right, mean int
	}{{0.01, 99, 12}, {0.03, 96, 20}} {
		right, total := 0, 0
		for seed := range uint64(100) {
			at := 1 + int(seed)%31
			found, rounds := simulate(seed, c.noise, map[int]float64{at: 0.1})
			total += rounds
			if slices.Equal(found, []Pair{{at - 1, at}}) {
				right++
			}
		}
		t.Logf("noise %v: %d right, in %d rounds on average", c.noise, right, total/100)
		if right < c.right || total/100 > c.mean {
			t.Errorf("want %d right in %d rounds", c.right, c.mean)
		}
	}
}

func TestEachOfSeveralStepsIsFound(t *testing.T) {
	right := 0
	for seed := range uint64(40) {
		if found, _ := simulate(seed, 0.01, map[int]float64{5: 0.1, 6: 0.1, 20: 0.1}); slices.Equal(found, []Pair{{4, 5}, {5, 6}, {19, 20}}) {
			right++
		}
	}
	if right < 38 {
		t.Errorf("%d of 40", right)
	}
}

func TestACreepIsNeverLaidOnOneCommitOrAnInnocentOne(t *testing.T) {
	creep := map[int]float64{}
	for at := 10; at < 22; at++ {
		creep[at] = 0.02
	}
	for seed := range uint64(20) {
		found, rounds := simulate(seed, 0.01, creep)
		if len(found) < 3 || slices.ContainsFunc(found, func(p Pair) bool { return p.To < 10 || p.From >= 21 }) {
			t.Errorf("seed %d: %v after %d rounds", seed, found, rounds)
		}
	}
}

func TestBrokenCommitsAreSteppedOverOrGiveARange(t *testing.T) {
	if found, _ := simulate(1, 0.005, map[int]float64{20: 0.1}, 15, 16, 17); !slices.Equal(found, []Pair{{19, 20}}) {
		t.Error(found)
	}
	if found, _ := simulate(1, 0.005, map[int]float64{16: 0.1}, 15, 16, 17); !slices.Equal(found, []Pair{{14, 18}}) {
		t.Error(found)
	}
}

func TestAStepThatWasRevertedIsNotBlamed(t *testing.T) {
	for name, c := range map[string]struct {
		steps map[int]float64
		want  Pair
	}{
		"before the real one": {map[int]float64{14: 0.4, 18: -0.4, 25: 0.1}, Pair{24, 25}},
		"after the real one":  {map[int]float64{5: 0.1, 14: 0.4, 18: -0.4}, Pair{4, 5}},
		"only in part":        {map[int]float64{14: 0.4, 18: -0.3}, Pair{13, 14}},
	} {
		right := 0
		for seed := range uint64(20) {
			if found, _ := simulate(seed, 0.01, c.steps); slices.Equal(found, []Pair{c.want}) {
				right++
			}
		}
		if right < 19 {
			t.Errorf("%s: %d of 20", name, right)
		}
	}
}

func TestAChangeThatMostRoundsLackGivesTheWholeRange(t *testing.T) {
	e := &Evidence{Broken: make([]bool, 5), Rounds: map[Pair][]float64{{0, 4}: {0, 0, 0, 0.01, 0, 0, 0, 0}}}
	if found := e.Search(); !found.Done || !slices.Equal(found.Steps, []Pair{{0, 4}}) {
		t.Error(found)
	}
}
