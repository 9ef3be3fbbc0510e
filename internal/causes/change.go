package causes

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/spans"
)

const (
	// knownGrowth is the standard errors by which a span must have grown, where whole requests are known to be slower.
	knownGrowth = 3
	// plainGrowth is those by which calls must have multiplied, or the mix have changed, with nothing else to go by.
	plainGrowth = 6
	// A span that grew by too little to stand out from drift is still named if it harms heavyHarm, and grew
	// by heavyFactor and by more than its calls differ among themselves. Spans that vary much also drift much.
	heavyFactor, heavyHarm = 1.2, 0.1
	// mostBySpans leaves room among the causes for what profiles and counters say.
	mostBySpans = 3
	// mostDriftOfAll is the factor by which a machine, and so all its spans, may slow down with nothing wrong.
	mostDriftOfAll = 1.25
)

var changeWords = phrasing{"the added time", "requests now", "those in the base"}

// change finds why head is slower than base, as far as that is beyond doubt.
func change(base, head []*Request) Explanation {
	if min(len(base), len(head)) < minEntry {
		return Explanation{Hints: []string{fmt.Sprintf("comparing with a base takes at least %d requests on each side", minEntry)}}
	}
	return growth(sample(base, MaxRequests/2), sample(head, MaxRequests/2), changeWords, false)
}

// Growth ranks what grew, or began to fail, in rounds of head that are known to be worse than the base's.
func Growth(base, head []*Request, clock func(unixNs int64) string) []*Finding {
	rounds := Traffic{Base: StoresOf(base), Head: StoresOf(head), Clock: clock}
	// Between two rounds nothing falls silent.
	trouble := slices.DeleteFunc(rounds.findings(), func(f *Finding) bool {
		return f.weight() < leastWeight || f.Kind == Silent && f.SinceUnixNs != 0
	})
	found := Rank(slices.Concat(growth(base, head, changeWords, true).found, trouble), 0)
	return answering(found[:min(len(found), mostBySpans)])
}

// StoresOf is the stores that hold the requests, which lie in order.
func StoresOf(requests []*Request) (stores []*spans.Store) {
	for _, r := range requests {
		stores = append(stores, r.Store)
	}
	return slices.Compact(stores)
}

// growth finds what grew. If head is known to be slower, that includes what grew by no more than drift could.
func growth(base, head []*Request, words phrasing, known bool) Explanation {
	if len(base) == 0 || len(head) == 0 {
		return Explanation{}
	}
	strata, sides := pair(base, head)
	draw(strata, 1)
	m := measure(strata)
	found, total := m.costs(strata)
	common := m.commonFactor()
	for i := range found {
		c := &found[i]
		c.sure = m.sureOf(c, common, known && c.added >= leastShare/2*total)
	}
	found = merge(slices.DeleteFunc(found, func(c cost) bool { return c.sure == 0 && !c.unanswered }))
	found = slices.DeleteFunc(found, func(c cost) bool { return c.sure == 0 })
	if !known { // what else seems added is chance
		total = 0
		for _, c := range found {
			total += c.added
		}
	}
	if mix, ok := mixCost(strata); ok && mixMoved(mix.own, len(base), len(head), known) {
		mix.sure = otherTraffic
		found, total = append(found, mix), total+mix.added
	}
	if len(found) == 0 {
		if common < 1+leastDrift/2 {
			return Explanation{}
		}
		return Explanation{Hints: []string{fmt.Sprintf(
			"most spans are about %s slower, which points to the machine or its load rather than to one of them",
			percent(common-1))}}
	}
	heaviest := slices.MaxFunc(found, func(a, b cost) int { return cmp.Compare(a.weight(), b.weight()) }).weight()
	for i := range found {
		found[i].share = fraction(found[i].added, total)
	}
	found = slices.DeleteFunc(found, func(c cost) bool {
		return c.share < leastShare && c.weight() < leastShare*heaviest
	})

	// The change may lie in a few requests, which have something in common, or in all of them.
	focus, markers := newlySlow(strata, sides)
	apart := m.markers(onSlowSide, func(a attribute) bool {
		return (identityKey.MatchString(a.Key) || differsBetweenRuns(a)) && m.onOneSide(a) ||
			slices.ContainsFunc(markers, func(c *candidate) bool { return c.attribute == a })
	})
	where := func(c cost) string { return m.where(c, apart) }
	if len(markers) > 0 {
		where = func(c cost) string { return focus.where(c, markers) }
	}
	e := m.explain(found, words, where)
	e.Markers = slices.Concat(describeMarkers(markers, "requests that became slow"), describeMarkers(apart, words.slow))
	e.Markers = e.Markers[:min(len(e.Markers), maxMarkers)]
	return e
}

// sureOf is how sure it is that a cost is a fault. common is how much most spans grew, and
// wanted says that the cost holds a fair part of a slowdown that is known to be real.
func (m *meter) sureOf(c *cost, common float64, wanted bool) float64 {
	const lead = 1.5 // times the common growth is what sets one span's apart from it
	factor := c.own[slow] / max(c.own[fast], c.own[slow]/alike)
	switch {
	case c.kind == MoreCalls && c.moved():
		return usersDoing * c.move.sure
	case c.kind == MoreCalls:
		// As many calls in each request that makes any, so it is other requests that make them.
		doubled := c.growth >= plainGrowth && c.calls[slow] >= 2*c.calls[fast]
		return otherTraffic * float64(count(doubled || wanted && c.growth >= knownGrowth))
	case c.moved():
		return c.move.sure
	case c.unanswered:
		return m.sureOfUnanswered(c)
	case c.move != nil:
		factor = c.move.factor
	}
	// A span that only kept pace with the others is no cause, unless they slowed by too much for drift.
	ahead := common <= 1 || factor >= 1+lead*(common-1) || common >= mostDriftOfAll
	if wanted && ahead || c.move != nil && c.move.rise > c.move.spread && factor >= heavyFactor && c.harm >= heavyHarm {
		return sureness(max(factor, 1+leastDrift), c.growth, knownGrowth)
	}
	return 0
}

// sureOfUnanswered sets calls that have no server span against the whole of the base's calls. Unless more of them
// have none than before, the spans were only lost, and the time may belong to anything under them.
func (m *meter) sureOfUnanswered(c *cost) float64 {
	var calls [2]float64
	var length float64
	for _, u := range m.units {
		if sum := m.sum(u); u.op == c.unit.op && !u.gap {
			calls = [2]float64{calls[fast] + sum[fast].calls, calls[slow] + sum[slow].calls}
			length += sum[fast].length
		}
	}
	if calls[fast] == 0 || c.calls[slow]/calls[slow] < 2*c.calls[fast]/calls[fast]+leastShare {
		return 0
	}
	// How long they took is set by a timeout, and says little of how bad it is.
	return sureness(min(alike, c.own[slow]/c.calls[slow]/max(1, length/calls[fast])), c.growth, knownGrowth)
}

// pair returns a stratum for each entry point, and its requests on each side.
func pair(base, head []*Request) (strata []*stratum, sides [][2]ranked) {
	const ceilingMedians = 3 // durations are capped against outliers, but no lower than so many medians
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
		st := &stratum{entry: e.op, isNew: len(both[fast]) == 0}
		st.share = [2]float64{float64(len(both[fast])) / float64(len(base)), float64(len(both[slow])) / float64(len(head))}
		// An entry point that one side lacks alters the mix, at what it takes on the other.
		for side := range both {
			if len(both[side]) == 0 {
				both[side] = both[1-side]
			}
		}
		for side := range both {
			both[side] = byDuration(both[side])
			st.ceiling[side] = max(both[side].at(p99), ceilingMedians*both[side].at(p50))
			st.sample[side], st.mean[side] = both[side], both[side].mean(st.ceiling[side])
		}
		if st.isNew {
			st.sample[fast] = nil
		}
		strata, sides = append(strata, st), append(sides, both)
	}
	return strata, sides
}

// mixMoved reports whether an entry point's share of the requests grew beyond chance. Traffic
// drifts and routes are renamed, so unless requests are known to be slower it must have had a share, and doubled it.
func mixMoved(share [2]float64, base, head int, known bool) bool {
	n, k := float64(base), float64(head)
	z := rateRise(share[fast]*n, n, share[slow]*k, k)
	return known && z >= knownGrowth || z >= plainGrowth && share[fast] > 0 && share[slow] >= 2*share[fast]
}

// commonFactor is the lower quartile of the growth of the sites that matter, or 1 if there are too few to tell.
func (m *meter) commonFactor() float64 {
	const slightOneIn = 200 // the growth of a site with less of the time is mostly noise
	total := 0.0
	for _, s := range m.sites {
		total += s.sides[fast].own
	}
	var factors []float64
	for _, s := range m.sites {
		if f := s.sides[fast].own; f > total/slightOneIn {
			factors = append(factors, s.sides[slow].own/f)
		}
	}
	if len(factors) < fewestToTell {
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
	const (
		widestOneIn  = 3    // a wider tail would overlap the typical requests
		markerBudget = 0.25 // of the sample: markers need fewer requests than timings do
	)
	search := func(side int) (*meter, []*candidate) {
		var tails []*stratum
		for i, st := range strata {
			all := sides[i][side]
			k := min(len(all.over(sides[i][fast].at(p97))), len(all)/widestOneIn)
			if side == fast {
				k = len(all) / tailOneIn
			}
			if k > 0 && st.share[fast] > 0 && st.share[slow] > 0 {
				tail := newTail(entry{op: st.entry}, all, k)
				tail.share[slow] = st.share[slow]
				tails = append(tails, tail)
			}
		}
		draw(tails, markerBudget)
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
