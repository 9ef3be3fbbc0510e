package causes

import (
	"math"
	"slices"
)

// farSlower is how many times as long as the usual link one must take to be a cause with no base to go by.
const farSlower = 10

var peerWords = phrasing{whole: "the requests' time"}

// slowLinks finds the links that take far longer than the system's others. That is how a delay
// shows when it lasts through the whole input, and so makes neither a tail nor a shift.
func (m *meter) slowLinks() Explanation {
	moves := map[unit]*move{}
	var medians []float64
	for _, u := range m.units {
		var times []float64
		for _, s := range m.sitesOf[u] {
			times = append(times, s.times[slow]...)
		}
		if u.callee != none && len(times) >= leastCalls {
			moves[u] = &move{after: medianOf(times), noise: math.Inf(1)}
			medians = append(medians, moves[u].after)
		}
	}
	if len(medians) < leastForCommon {
		return Explanation{}
	}
	// The faulty service may have half of the links.
	usual, request := quantile(sorted(medians), p25), m.sites[0].stratum.mean[slow]
	var found []cost
	for _, u := range m.units {
		v := moves[u]
		if v == nil {
			continue
		}
		v.before, v.factor = usual, v.after/(usual+smallPart*request)
		if v.factor < farSlower {
			continue
		}
		v.sure = alwaysThere * sureness(v.factor, math.Inf(1), 0)
		sum := m.sum(u)[slow]
		c := cost{kind: Link, unit: u, op: m.names.operations.values[u.op], callee: m.calleeOf(u), move: v}
		c.added, c.own[slow], c.calls[slow] = sum.critical, sum.own, sum.calls
		c.evidence = evidence{v.sure, fraction(c.added, request)}
		found = append(found, c)
	}
	m.locate(found, moves)
	found = merge(found)
	for i := range found {
		found[i].share = found[i].harm
	}
	found = slices.DeleteFunc(found, func(c cost) bool { return c.harm < steadyShare })
	return m.explain(found, peerWords, func(c cost) string {
		return "; a call spends " + duration(c.move.after) + " on it, against " + duration(usual) + " on a quick link"
	})
}
