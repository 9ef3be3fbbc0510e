package search

import (
	"math"
	"testing"
)

func run(t *testing.T, s Search, holds func(value float64, try int) bool) (Bracket, []Trial) {
	s.Min, s.Max, s.Precision, s.Round = 4, 4000, 0.06, math.Round
	var trials []Trial
	for value, more := s.Next(nil); more; value, more = s.Next(trials) {
		trials = append(trials, Trial{value, holds(value, len(trials))})
		if len(trials) > 40 {
			t.Fatalf("no end: %v", trials)
		}
	}
	return Find(trials, s.MoreIsEasier), trials
}

func TestBracketIsNarrowAndConfirmedDespiteOneWrongTrial(t *testing.T) {
	for _, easier := range []bool{false, true} {
		for _, start := range []float64{5, 200, 3000} {
			for wrong := -1; wrong < 14; wrong++ {
				b, trials := run(t, Search{Start: start, MoreIsEasier: easier}, func(v float64, try int) bool {
					return (v < 200.5) != easier != (try == wrong)
				})
				low, high, count := min(b.Holds, b.Misses), max(b.Holds, b.Misses), tally(trials)
				if low > 200 || high < 201 || high > low*1.06 || count[b.Holds].held < 2 || count[b.Misses].missed < 2 {
					t.Errorf("from %v, trial %d wrong: %+v after %v", start, wrong, b, trials)
				}
			}
		}
	}
}

func TestSearchEndsAtItsBounds(t *testing.T) {
	if b, _ := run(t, Search{Start: 100}, func(float64, int) bool { return true }); b != (Bracket{Holds: 4000}) {
		t.Errorf("all hold: %+v", b)
	}
	if b, _ := run(t, Search{Start: 100}, func(float64, int) bool { return false }); b != (Bracket{Misses: 4}) {
		t.Errorf("none holds: %+v", b)
	}
}
