package causes

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

// suspicion scores each service by its worst operation, and by its links as far as they moved together.
// Delay on the way to a service moves all links into it, and one that is starved of CPU all those out of it;
// so a link that stayed still counts against both of its ends.
func (m *meter) suspicion(moves map[unit]*move, shared map[unit]spans.Operation) map[string]float64 {
	type edge struct{ from, to string }
	worst, edges := map[string]float64{}, map[edge]float64{}
	for u, v := range moves {
		rise := v.rise * float64(count(v.moved))
		from := m.names.operations.values[u.op].Service
		if v.onPath < leastOnPath {
			rise /= 2
		}
		callee, isLink := shared[u]
		if u.callee != none {
			callee, isLink = m.names.operations.values[u.callee], true
		}
		if e := (edge{from, callee.Service}); isLink {
			edges[e] = max(edges[e], rise)
		} else {
			worst[from] = max(worst[from], rise)
		}
	}
	in, out := map[string][]float64{}, map[string][]float64{}
	for e, rise := range edges {
		in[e.to] = append(in[e.to], rise)
		out[e.from] = append(out[e.from], rise)
	}
	for service, rises := range in {
		worst[service] += jointRise(rises)
	}
	for service, rises := range out {
		// One link alone is more often its callee's doing.
		worst[service] += 0.9 * jointRise(rises)
	}
	return worst
}

// sharedCallees finds links where there are no client spans, so that their time is the callers' own. If all that
// call one service moved, and they are in several services, the delay is on the way to it.
func (m *meter) sharedCallees(moves map[unit]*move) map[unit]spans.Operation {
	ops, callers := m.names.operations.values, map[string]map[unit]spans.Operation{}
	for _, s := range m.sites {
		if to := ops[s.op]; !s.gap && s.parent != nil && moves[s.parent.unit] != nil && ops[s.parent.op].Service != to.Service {
			if callers[to.Service] == nil {
				callers[to.Service] = map[unit]spans.Operation{}
			}
			callers[to.Service][s.parent.unit] = to
		}
	}
	shared := map[unit]spans.Operation{}
	for _, service := range slices.Sorted(maps.Keys(callers)) {
		services, all := map[string]bool{}, true
		for u := range callers[service] {
			services[ops[u.op].Service], all = true, all && moves[u].moved && u.callee == none
		}
		if all && len(services) > 1 {
			maps.Copy(shared, callers[service])
		}
	}
	return shared
}

// jointRise is a rise that grows with the number of links that share it, and shrinks with those that do not.
func jointRise(rises []float64) float64 {
	slices.Sort(rises) // so that the sum is the same each time
	sum, moved, n := 0.0, 0.0, float64(len(rises))
	for _, rise := range rises {
		sum, moved = sum+rise, moved+float64(count(rise > 0))
	}
	return sum / n * math.Sqrt(moved)
}

// leastOnPath is how much of a unit's time must be on the critical path for requests to be waiting for it.
const leastOnPath = 0.25

// rankFaults joins the findings that are one service's fault, and puts what broke before where most time went.
func rankFaults(found []finding, total float64) []finding {
	found = joinFaults(found)
	broke := -1
	for i, f := range found {
		if f.moved() && (broke < 0 || compareBreaks(f, found[broke]) > 0) {
			broke = i
		}
	}
	if broke < 0 {
		return best(found, total)
	}
	first := found[broke]
	first.share = fraction(first.added, total)
	found = best(slices.Delete(found, broke, broke+1), total)
	found = slices.DeleteFunc(found, func(f finding) bool { return f.share < 0.1 })
	switch {
	case len(found) == 0 || found[0].added <= first.added:
	case outranks(first, found[0]):
		first.note, found[0].note = "; it changed most for its size", "; most time went here"
	default:
		return best(append(found, first), total)
	}
	return slices.Insert(found, 0, first)
}

// compareBreaks prefers what requests wait for, then the more suspect service, then the larger rise.
func compareBreaks(a, b finding) int {
	waited := func(f finding) int { return count(f.move.onPath >= leastOnPath) }
	return cmp.Or(cmp.Compare(waited(a), waited(b)), cmp.Compare(a.suspicion, b.suspicion), cmp.Compare(a.move.rise, b.move.rise))
}

// outranks reports whether what broke is to come before what added more time. It must have changed
// clearly more for its size, and be more than a side effect of extra work.
func outranks(broke, largest finding) bool {
	switch {
	case broke.move.onPath < leastOnPath || largest.kind == MoreCalls || largest.kind == Mix || largest.calls[fast] == 0:
		return false
	case broke.service != largest.service:
		return broke.suspicion > 1.25*largest.suspicion && (largest.moved() || largest.growth < 6 || 5*broke.added > largest.added)
	}
	return largest.move != nil && broke.move.rise > 2*largest.move.rise && (largest.moved() || largest.growth < 6)
}

// joinFaults makes one finding of each service's links, and adds its operations if several of them moved.
func joinFaults(found []finding) (joined []finding) {
	slices.SortStableFunc(found, func(a, b finding) int { return cmp.Compare(b.added, a.added) })
	parts := map[string]int{}
	for _, f := range found {
		parts[f.service] += count(f.moved() && f.kind == Slower) + 2*count(f.moved() && f.kind == Link)
	}
	lead, unanswered := map[string]int{}, map[string]float64{}
	for _, f := range found {
		at, led := lead[f.service]
		switch {
		case f.unanswered && parts[f.service] > 0:
			unanswered[f.service] += f.added
		case !f.moved() || f.kind != Link && (f.kind != Slower || parts[f.service] < 3):
			joined = append(joined, f)
		case !led:
			lead[f.service], joined = len(joined), append(joined, f)
		default:
			joined[at].added += f.added
			joined[at].others++
		}
	}
	// Calls whose server spans are missing go with what is known to be wrong there.
	for i, f := range joined {
		if f.moved() && (f.kind == Link || f.kind == Slower) {
			joined[i].added += unanswered[f.service]
			delete(unanswered, f.service)
		}
	}
	return joined
}

// describeJoined words the findings that were joined to this one.
func (f finding) describeJoined() string {
	if f.others == 0 {
		return ""
	}
	return fmt.Sprintf(", with %s more of the operations and links of %s", units.Count(f.others), text.Clip(f.service, 60))
}
