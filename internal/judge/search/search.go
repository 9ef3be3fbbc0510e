// Package search finds where a noisy test turns from holding to missing, and from the [Probes] of such
// searches concludes a capacity or a fit.
//
// It keeps no state: the next value to try follows from the trials so far, so a stored search
// gives its answer again. Each end of the bracket is settled by two agreeing trials out of at
// most three, so that one hiccup neither ends a search early nor is retried until it passes.
package search

import (
	"maps"
	"math"
	"slices"
)

// Trial is one try.
type Trial struct {
	Value float64
	Held  bool
}

// Search describes the values to try, all above zero.
type Search struct {
	Start, Min, Max float64
	// MoreIsEasier is true for a resource, and false for a load.
	MoreIsEasier bool
	// Precision is how narrow the bracket must get: 0.05 is 5%.
	Precision float64
	// Round snaps a value to those that can be tried; Min and Max must be among them.
	Round func(float64) float64
}

// Bracket is the hardest value that held and the easiest that missed; zero where there is none.
type Bracket struct{ Holds, Misses float64 }

type votes struct{ held, missed int }

func tally(trials []Trial) map[float64]votes {
	count := map[float64]votes{}
	for _, t := range trials {
		v := count[t.Value]
		if t.Held {
			v.held++
		} else {
			v.missed++
		}
		count[t.Value] = v
	}
	return count
}

// Find is the bracket that trials show. A value that holds beyond one that misses is not trusted.
func Find(trials []Trial, moreIsEasier bool) (b Bracket) {
	count := tally(trials)
	values := slices.Sorted(maps.Keys(count))
	if moreIsEasier {
		slices.Reverse(values)
	}
	for _, value := range values {
		if v := count[value]; v.held <= v.missed {
			b.Misses = value
			break
		}
		b.Holds = value
	}
	return b
}

// Next is the value to try now, or false when the bracket is narrow and both its ends are settled.
func (s Search) Next(trials []Trial) (float64, bool) {
	b, count := Find(trials, s.MoreIsEasier), tally(trials)
	if v := count[b.Misses]; v.held > 0 && v.held == v.missed {
		return b.Misses, true
	}
	harder := 2.0
	if s.MoreIsEasier {
		harder = 0.5
	}
	next := math.Sqrt(b.Holds * b.Misses)
	switch {
	case len(trials) == 0:
		next = s.Start
	case b.Misses == 0:
		next = b.Holds * harder
	case b.Holds == 0:
		next = b.Misses / harder
	case max(b.Holds, b.Misses) <= min(b.Holds, b.Misses)*(1+s.Precision):
		next = b.Holds
	}
	next = min(max(s.Round(next), s.Min), s.Max)
	if count[next] == (votes{}) {
		return next, true
	}
	switch {
	case b.Holds != 0 && count[b.Holds].held < 2:
		return b.Holds, true
	case b.Misses != 0 && count[b.Misses].missed < 2:
		return b.Misses, true
	}
	return 0, false
}
