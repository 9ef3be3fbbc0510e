package causes

import (
	"fmt"
	"math"
	"slices"

	"github.com/perfcage/perfcage/internal/judge/stats"
)

// minChange is the least slowdown between two inputs that is worth a cause.
const minChange = 0.045

// When whole requests are slower, a span is named if it grew by so many standard errors: fewer where
// rounds or a shift have shown that, and more where two files only suggest it.
const knownGrowth, suggestedGrowth = 3, 4

var changeWords = phrasing{"the added time", "requests now", "those in the base"}

// Change explains why head is slower than base, as far as that is beyond doubt. Both are in time order.
func Change(base, head []*Request) Explanation {
	if min(len(base), len(head)) < minEntry {
		return Explanation{Hints: []string{fmt.Sprintf("comparing with a base takes at least %d requests on each side", minEntry)}}
	}
	base = sample(base, MaxRequests/2)
	head = sample(head, MaxRequests/2)
	if slower(base, head) {
		return growth(base, head, changeWords, suggestedGrowth)
	}
	return growth(base, head, changeWords, math.Inf(1))
}

// slower reports whether whole requests moved.
func slower(base, head []*Request) bool {
	all, tries := allSeries(slices.Concat(base, head))
	for _, s := range all {
		from, _ := slices.BinarySearch(s.index, len(base))
		to := len(s.index)
		for i := range s.scores {
			sc := &s.scores[i]
			if sc.contrast(from, to)/sc.dispersion(from, to, 30) >= 8+2*math.Log(float64(tries)) &&
				s.matters(sc, from, to, true, minChange) {
				return true
			}
		}
	}
	return false
}

// Growth explains how head is slower than base, when the caller knows that it is.
func Growth(base, head []*Request) Explanation { return growth(base, head, changeWords, knownGrowth) }

// growth names what moved by itself, and all else that grew by needed standard errors.
func growth(base, head []*Request, words phrasing, needed float64) Explanation {
	if len(base) == 0 || len(head) == 0 {
		return Explanation{}
	}
	strata, sides := pair(base, head)
	draw(strata, 1)
	m := measure(strata)
	found, total := m.findings(strata)
	found = slices.DeleteFunc(found, func(f finding) bool {
		multiplied := f.kind == MoreCalls &&
			(f.repeated || f.growth >= 6 && f.calls[slow] >= 2*f.calls[fast] && f.added > smallPart*strata[0].mean[fast])
		return !f.moved() && !multiplied && (f.growth < needed || f.added < total/20)
	})
	known := !math.IsInf(needed, 1)
	if len(found) == 0 && !known {
		return Explanation{}
	}
	if !known { // what else seems added is chance
		total = 0
		for _, f := range found {
			total += f.added
		}
	}
	if mix, ok := mixFinding(strata); ok && known && mixMoved(mix.own, len(base), len(head)) {
		found, total = append(found, mix), total+mix.added
	}
	// The change may lie in a few requests, which have something in common, or in all of them.
	focus, markers := newlySlow(strata, sides)
	var hints []string
	if factor := m.commonFactor(); factor > 1.02 && len(found) > 0 && len(markers) == 0 {
		// A span that only kept pace with the others is no cause, unless the slowdown is too large for drift.
		ahead := slices.DeleteFunc(slices.Clone(found), func(f finding) bool {
			return f.kind != Mix && !f.moved() && f.own[slow] < f.own[fast]*(1+1.5*(factor-1))
		})
		if len(ahead) == 0 {
			hints = append(hints,
				fmt.Sprintf("most spans are about %s slower, which points to the machine or its load rather than to one of them",
					percent(factor-1)))
		}
		if factor < 1.25 {
			found = ahead
			if len(found) == 0 {
				return Explanation{Hints: hints}
			}
		}
	}
	found = rankFaults(found, total)
	apart := m.markers(onSlowSide, func(a attribute) bool {
		return (identityKey.MatchString(a.Key) || differsBetweenRuns(a)) && m.onOneSide(a) ||
			slices.ContainsFunc(markers, func(c *candidate) bool { return c.attribute == a })
	})
	where := func(f finding) string { return m.where(f, apart) }
	if len(markers) > 0 {
		where = func(f finding) string { return focus.where(f, markers) }
	}
	e := m.explain(found, words, where)
	e.Markers = slices.Concat(describeMarkers(markers, "requests that became slow"), describeMarkers(apart, words.slow))
	e.Markers = e.Markers[:min(len(e.Markers), maxMarkers)]
	e.Hints = append(e.Hints, hints...)
	return e
}

// pair returns a stratum for each entry point, and its requests on each side.
func pair(base, head []*Request) (strata []*stratum, sides [][2]ranked) {
	inHead := make(map[*Request]bool, len(head))
	for _, r := range head {
		inHead[r] = true
	}
	entries := byEntry(slices.Concat(base, head))
	for _, e := range entries {
		var both [2]ranked
		for _, r := range e.requests {
			both[count(inHead[r])] = append(both[count(inHead[r])], r)
		}
		st := &stratum{entry: e.op}
		st.share = [2]float64{float64(len(both[fast])) / float64(len(base)), float64(len(both[slow])) / float64(len(head))}
		// An entry point that one side lacks has not changed in itself; it only alters the mix.
		for side := range both {
			if len(both[side]) == 0 {
				both[side] = both[1-side]
			}
		}
		for side := range both {
			both[side] = rank(both[side])
			st.ceiling[side] = max(both[side].at(0.99), 3*both[side].at(0.5))
			st.sample[side], st.mean[side] = both[side], both[side].mean(st.ceiling[side])
		}
		strata, sides = append(strata, st), append(sides, both)
	}
	return strata, sides
}

// mixMoved reports whether an entry point's share of the requests changed beyond chance.
func mixMoved(share [2]float64, base, head int) bool {
	n, k := float64(base), float64(head)
	pooled := (share[fast]*n + share[slow]*k) / (n + k)
	return share[slow]-share[fast] >= 3.3*math.Sqrt(pooled*(1-pooled)*(1/n+1/k))
}

// commonFactor is the median growth of the sites that matter, or 1 if there are too few to tell.
func (m *meter) commonFactor() float64 {
	total := 0.0
	for _, s := range m.sites {
		total += s.sides[fast].own
	}
	var factors []float64
	for _, s := range m.sites {
		if f := s.sides[fast].own; f > total/200 {
			factors = append(factors, s.sides[slow].own/f)
		}
	}
	if len(factors) < 3 {
		return 1
	}
	slices.Sort(factors)
	return stats.Percentile(factors, stats.Million/4) // three in four grew at least this much
}

// onOneSide reports whether the value is missing from one side's input altogether, as an id of a
// run is. Within one input, where a tenant or an instance may really come and go, it is false.
func (m *meter) onOneSide(a attribute) bool {
	for store := range m.names.attrNumbers {
		lo, hi := store.Values(a.Key)
		if !slices.Contains(store.Attributes[lo:hi], a) {
			return true
		}
	}
	return false
}

// newlySlow returns the markers of the head's requests that are slow by the base's standards,
// except those that marked the base's slowest requests just as well.
func newlySlow(strata []*stratum, sides [][2]ranked) (*meter, []*candidate) {
	search := func(side int) (*meter, []*candidate) {
		var tails []*stratum
		for i, st := range strata {
			all := sides[i][side]
			k := min(len(all.over(sides[i][fast].at(0.97))), len(all)/3)
			if side == fast {
				k = len(all) / 10
			}
			if k > 0 && st.share[fast] > 0 && st.share[slow] > 0 {
				tail := newTail(entry{op: st.entry}, all, k)
				tail.share[slow] = st.share[slow]
				tails = append(tails, tail)
			}
		}
		draw(tails, 0.25)
		m := measure(tails)
		// What each start has of its own marks a slow round, and not a cause.
		return m, m.markers(onSlowSide, func(a attribute) bool { return differsBetweenRuns(a) && m.onOneSide(a) })
	}
	m, markers := search(slow)
	if len(markers) > 0 {
		_, old := search(fast)
		markers = slices.DeleteFunc(markers, func(c *candidate) bool {
			return slices.ContainsFunc(old, func(o *candidate) bool { return o.attribute == c.attribute })
		})
	}
	return m, markers
}
