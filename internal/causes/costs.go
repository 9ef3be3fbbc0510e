package causes

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/spans"
)

const (
	// leastShare of the time is what a cost must hold to be told after the first.
	leastShare = 0.1
	// rivalOneIn is the part of the first that a second must reach to be told beside it.
	rivalOneIn = 3
	// leastOnPath is how much of a unit's time must be on the critical path for requests to be waiting for it.
	leastOnPath = 0.25
	// severalOperations of one service that move together are one fault.
	severalOperations = 3
)

// A cost is the time that one unit, or the mix of requests, adds. Its figures are means per request.
type cost struct {
	evidence
	kind     string
	unit     unit
	op       spans.Operation
	added    float64 // nanoseconds
	share    float64
	own      [2]float64 // on each side; for a mix, the entry point's share of the requests
	calls    [2]float64
	isParent bool
	offPath  bool    // requests seldom wait for it
	growth   float64 // of own time, or of calls if there are more, in standard errors

	service    string          // at fault
	callee     spans.Operation // of a link
	alone      bool            // no other link of either end moved
	most       *site           // where most of its blame is
	unanswered bool            // its server spans are missing
	move       *move           // of its time, or of its calls if there are more; nil unless both sides have it
	others     int             // costs that are the same fault, and are counted in with this one
}

func (c cost) moved() bool { return c.move != nil && c.move.sure > 0 }

// costs sums the blame by unit, and returns it with the time added in all. A unit that moved is
// among them even if it has no blame.
func (m *meter) costs(strata []*stratum) ([]cost, float64) {
	m.charge()
	moves, repeats := m.moves(timesOf), m.moves(countsOf)
	m.poolByService(moves)
	callsByName := map[string]float64{}
	for _, s := range m.sites {
		if !s.gap {
			callsByName[m.names.operations.values[s.op].Name] += s.sides[slow].calls - s.sides[fast].calls
		}
	}
	var found []cost
	charged, net := 0.0, 0.0
	for _, u := range m.units {
		op, sum := m.names.operations.values[u.op], m.sum(u)
		c := cost{
			kind: Slower, unit: u, op: op, service: op.Service, move: moves[u],
			callee: m.calleeOf(u), unanswered: m.lost(u),
			own: [2]float64{sum[fast].own, sum[slow].own}, calls: [2]float64{sum[fast].calls, sum[slow].calls},
			offPath: sum[slow].critical < leastOnPath*sum[slow].own,
		}
		var repeated, grown, noise, extraCalls, callNoise float64
		for _, s := range m.sitesOf[u] {
			if u.gap || op.Service == artifacts.GeneratorService && s.parent != nil {
				c.kind = Queueing
			}
			more := s.sides[slow].own - s.sides[fast].own
			c.harm += fraction(max(s.blame, unnoticed*more), s.stratum.mean[slow])
			if s.blame <= 0 {
				continue
			}
			own, calls := s.noise()
			c.added, repeated, grown = c.added+s.blame, repeated+s.repeats, grown+max(s.blame, more)
			noise, callNoise = noise+own, callNoise+calls
			extraCalls += s.sides[slow].calls - s.sides[fast].calls
			if c.most == nil || s.blame > c.most.blame {
				c.most = s
			}
			c.isParent = c.isParent || len(s.children) > 0
		}
		if c.added <= 0 && !c.moved() {
			continue
		}
		c.growth = grown / (math.Sqrt(noise) + epsilon)
		switch {
		case c.kind != Slower:
		// A call that only moved here from another service is not an extra one.
		case !c.unanswered && 2*repeated > c.added && 2*callsByName[op.Name] > c.calls[slow]-c.calls[fast] &&
			(!c.moved() || c.calls[slow] > c.move.factor*c.calls[fast]):
			c.kind, c.move, c.growth = MoreCalls, repeats[u], extraCalls/(math.Sqrt(callNoise)+epsilon)
		case c.callee.Service != "":
			c.kind, c.isParent = Link, false
		}
		found, charged = append(found, c), charged+c.added
	}
	m.locate(found, moves)
	for _, st := range strata {
		net += st.share[slow] * (st.mean[slow] - st.mean[fast])
	}
	return found, max(net, charged)
}

// mixCost is the time that is added because the slow side has more of the slower entry points.
// It names the entry point that adds most.
func mixCost(strata []*stratum) (c cost, ok bool) {
	overall := 0.0
	for _, st := range strata {
		overall += st.share[fast] * st.mean[fast]
	}
	most := 0.0
	c = cost{kind: Mix, unit: unit{op: none}}
	for _, st := range strata {
		added := (st.share[slow] - st.share[fast]) * (st.mean[fast] - overall)
		c.added += added
		if added > most && st.share[slow] > st.share[fast] {
			most, c.op, c.service, c.own = added, st.entry, st.entry.Service, st.share
		}
	}
	c.harm = fraction(c.added, overall+c.added)
	return c, most > 0 && c.added > 0
}

// largest returns the costs worth telling where time alone decides, as in a tail, with their shares of total.
func largest(found []cost, total float64) []cost {
	found = slices.DeleteFunc(found, func(c cost) bool { return c.added <= 0 })
	slices.SortStableFunc(found, func(a, b cost) int { return cmp.Compare(b.added, a.added) })
	for i := range found {
		found[i].share = fraction(found[i].added, total)
		if i == mostCauses-1 || i > 0 && found[i].share < leastShare {
			return found[:i]
		}
	}
	return found
}

// merge makes one cost of each service's links, and adds its operations if several of them moved.
func merge(found []cost) (merged []cost) {
	slices.SortStableFunc(found, func(a, b cost) int {
		return cmp.Or(cmp.Compare(count(a.unanswered), count(b.unanswered)), cmp.Compare(b.added, a.added))
	})
	parts := map[string]int{}
	for _, c := range found {
		parts[c.service] += count(c.moved() && c.kind == Slower) + 2*count(c.moved() && c.kind == Link)
	}
	lead := map[string]int{}
	for _, c := range found {
		at, led := lead[c.service]
		switch {
		case c.unanswered && !c.moved() && led: // it goes with what is known to be wrong there
			merged[at].added += c.added
		case !c.moved() || c.kind != Link && (c.kind != Slower || parts[c.service] < severalOperations):
			merged = append(merged, c)
		case !led:
			lead[c.service], merged = len(merged), append(merged, c)
		default:
			into := &merged[at]
			weight := into.weight() + c.weight()
			into.added, into.harm, into.others = into.added+c.added, into.harm+c.harm, into.others+1
			into.sure = weight / max(into.harm, leastDivisor)
		}
	}
	return merged
}
