package history

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

const (
	// sure is how many standard errors from zero make a change real. The search looks at many pairs, many times.
	sure = 3.3
	// leastRounds come before a pair is believed, and mostRounds end the wait for one that is too close to call.
	leastRounds, mostRounds = 3, 16
	// likely is the chance that one commit must have of being the step, before it is set against its parent.
	likely = 0.9
)

// Finding is where the change lies, as far as is known.
type Finding struct {
	// Steps each hold a real part of it, oldest first. One that is more than a commit and its parent is a
	// range: its commits are broken, or each too small to tell, or not yet searched.
	Steps []Pair
	// Next is the pair of which another round would tell most, unless the search is Done.
	Next Pair
	Done bool
}

// Search looks for the steps between the good commit and the bad one, which are known to differ.
func (e *Evidence) Search() Finding {
	s := &search{Evidence: e, deviation: e.noise(), Finding: Finding{Done: true}}
	s.Steps = s.within(e.Whole())
	return s.Finding
}

type search struct {
	*Evidence
	Finding
	deviation float64
	mirrored  bool // it looks for falls
}

// want asks for a round of p, unless one has been asked for already.
func (s *search) want(p Pair) {
	if s.Done {
		s.Next, s.Done = p, false
	}
}

// standardError is the standard error of a pair's size.
func (s *search) standardError(p Pair) float64 {
	return 1.1 * s.deviation / math.Sqrt(float64(len(s.Rounds[p])))
}

func (s *search) real(p Pair) bool {
	return len(s.Rounds[p]) >= leastRounds && s.Size(p) > sure*s.standardError(p)
}

// short reports whether a part is clearly less than the whole.
func (s *search) short(part, whole Pair) bool {
	return s.Size(whole)-s.Size(part) > max(2.5*math.Hypot(s.standardError(part), s.standardError(whole)), s.Size(whole)/5)
}

// holds reports whether a part has a real share of the whole's change, and asks for rounds while that is open.
func (s *search) holds(part, whole Pair) bool {
	switch n := len(s.Rounds[part]); {
	case part.From == part.To:
	case s.real(part):
		return true
	case n < leastRounds, n < mostRounds && s.Size(part)+1.5*s.standardError(part) > s.Size(whole)/3:
		s.want(part)
	}
	return false
}

// within is the steps inside a pair that is known to hold a change.
func (s *search) within(whole Pair) []Pair {
	inside := s.between(whole)
	if len(inside) == 0 || s.Size(whole) <= 0 { // such as errors so rare that most rounds have none
		return []Pair{whole}
	}
	// A commit that is worse than one end and better than the other shows that there is more than one step.
	for _, at := range inside {
		if first := (Pair{whole.From, at}); s.real(first) && s.short(first, whole) {
			return s.parts(whole, first, Pair{at, whole.To})
		}
	}
	ends := append(inside, whole.To)
	chances := s.chances(whole, ends)
	best := slices.Index(chances, slices.Max(chances))
	step := Pair{append([]int{whole.From}, ends...)[best], ends[best]}
	switch probe := (Pair{whole.From, inside[middle(chances)]}); {
	case chances[best] >= likely:
	case len(s.Rounds[probe]) < mostRounds:
		s.want(probe)
		return []Pair{whole}
	}
	// Its rounds against its parent count in the chances too, so a wrong guess is soon dropped.
	held := s.holds(step, whole)
	switch {
	case held && !s.mirrored && s.short(whole, step):
		return s.revertedSteps(step, whole)
	case held && !s.short(step, whole):
		return []Pair{step}
	case !held && !s.Done:
		return []Pair{whole}
	}
	return s.parts(whole, Pair{whole.From, step.From}, step, Pair{step.To, whole.To})
}

// revertedSteps is the steps inside a whole that is clearly less than one step in it, which may have been reverted.
func (s *search) revertedSteps(step, whole Pair) (steps []Pair) {
	mirror := &search{
		Evidence:  &Evidence{Broken: s.Broken, Rounds: map[Pair][]float64{}},
		Finding:   s.Finding,
		deviation: s.deviation,
		mirrored:  true,
	}
	for p, rounds := range s.Rounds {
		for _, d := range rounds {
			mirror.Rounds[p] = append(mirror.Rounds[p], -d)
		}
	}
	var falls []Pair
	if rest := (Pair{step.To, whole.To}); mirror.holds(rest, rest) {
		falls = mirror.within(rest)
	}
	s.Finding = mirror.Finding
	if len(falls) == 0 || !s.Done {
		return []Pair{step}
	}
	low := falls[len(falls)-1].To
	if s.holds(Pair{whole.From, low}, whole) {
		steps = append(steps, step)
	}
	if after := (Pair{low, whole.To}); s.holds(after, whole) {
		steps = append(steps, s.within(after)...)
	}
	if len(steps) == 0 {
		return []Pair{whole}
	}
	return steps
}

// parts is the steps inside those parts of the whole that hold any.
func (s *search) parts(whole Pair, parts ...Pair) (steps []Pair) {
	for _, part := range parts {
		if s.holds(part, whole) {
			steps = append(steps, s.within(part)...)
		}
	}
	if len(steps) == 0 {
		return []Pair{whole}
	}
	return steps
}

// chances is, for each of ends, the chance that the change is one step which ends there. The noise is taken
// to have long tails, so that one wild round outweighs no two others.
func (s *search) chances(whole Pair, ends []int) []float64 {
	const freedom = 3
	size := s.Size(whole)
	spread := math.Hypot(s.deviation, size/6)
	logs := make([]float64, len(ends))
	for _, p := range slices.SortedFunc(maps.Keys(s.Rounds), func(a, b Pair) int { return cmp.Or(a.From-b.From, a.To-b.To) }) {
		for i, end := range ends {
			expected := 0.0
			if p.From < end && end <= p.To {
				expected = size
			}
			for _, d := range s.Rounds[p] {
				if whole.From <= p.From && p.To <= whole.To {
					logs[i] -= (freedom + 1) / 2 * math.Log1p((d-expected)*(d-expected)/(spread*spread*freedom))
				}
			}
		}
	}
	top, total := slices.Max(logs), 0.0
	for i := range logs {
		logs[i] = math.Exp(logs[i] - top)
		total += logs[i]
	}
	for i := range logs {
		logs[i] /= total
	}
	return logs
}

// middle is the place, before the last, that best halves the chances.
func middle(chances []float64) (best int) {
	sum, nearest := 0.0, 1.0
	for i, chance := range chances[:len(chances)-1] {
		sum += chance
		if off := math.Abs(sum - 0.5); off < nearest {
			best, nearest = i, off
		}
	}
	return best
}
