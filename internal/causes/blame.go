package causes

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/spans"
)

// A finding is a cause before it is put into words. Its figures are means per request.
type finding struct {
	kind     string
	op       spans.Operation
	number   int32   // of op, or -1 for a mix
	added    float64 // nanoseconds
	share    float64
	own      [2]float64 // on each side; for a mix, the entry point's share of the requests
	calls    [2]float64
	isParent bool
	growth   float64 // of own time, or of calls if there are more, in standard errors

	service    string          // at fault
	suspicion  float64         // of that service
	callee     spans.Operation // of a link
	most       *site           // where most of its blame is
	repeated   bool            // the requests that call it at all do so over twice as often
	unanswered bool            // its server spans are missing
	move       *move           // nil unless both sides have it
	others     int             // findings that are the same fault, and are counted in with this one
	note       string          // ends its sentence
}

func (f finding) moved() bool { return f.move != nil && f.move.moved }

// charge sets the blame of every site.
//
// A span is charged what it added to the critical path, but no more than it grew: a span that is
// merely carried onto the path by a slow neighbour has not changed.
func (m *meter) charge() {
	below := map[*site][2]float64{} // critical time in the site and under it
	for _, s := range slices.Backward(m.sites) {
		f, g := s.sides[fast], s.sides[slow]
		s.blame = max(0, min(g.critical-f.critical, g.own-f.own))
		sum := [2]float64{f.critical, g.critical}
		for _, child := range s.children {
			sum[fast], sum[slow] = sum[fast]+below[child][fast], sum[slow]+below[child][slow]
		}
		below[s] = sum
		discountSlack(s, below)
	}
	for _, s := range m.sites {
		s.repeats = s.blame * s.repeatedPart()
	}
	// When a call is repeated, so is all that it calls. That is the repeated call's doing.
	for _, s := range slices.Backward(m.sites) {
		if inherited := s.repeats * s.inheritedPart(); inherited > 0 {
			s.blame, s.repeats = s.blame-inherited, s.repeats-inherited
			s.parent.blame += inherited
			s.parent.repeats += inherited
		}
	}
	for _, s := range m.sites {
		s.chargeOverhead()
	}
}

// chargeOverhead passes to repeated calls what their parent spends between them, at its usual rate.
func (s *site) chargeOverhead() {
	var before, after, repeats float64
	for _, c := range s.children {
		before += c.sides[fast].calls
		after += c.sides[slow].calls
		repeats += c.repeats
	}
	f := s.sides[fast]
	if repeats == 0 || f.calls == 0 || before == 0 || after < 1.5*before*s.sides[slow].calls/f.calls {
		return
	}
	overhead := min(s.blame-s.repeats, f.own/(before+f.calls)*(after-before))
	s.blame -= overhead
	for _, c := range s.children {
		part := overhead * c.repeats / repeats
		c.blame, c.repeats = c.blame+part, c.repeats+part
	}
}

// discountSlack handles parallel children. One that overtakes its sibling delays the parent only by
// what it runs beyond that sibling, so the time that it pushed off the path comes off its blame.
func discountSlack(parent *site, below map[*site][2]float64) {
	var displaced, promoted float64
	gain := make([]float64, len(parent.children))
	for i, c := range parent.children {
		before, after := c.sides[fast].length, c.sides[slow].length
		if before == 0 || after == 0 {
			continue
		}
		// The change in the part of its length that is on the path.
		change := below[c][slow]/after - below[c][fast]/before
		gain[i] = max(0, change*after)
		promoted += gain[i]
		displaced += max(0, -change*min(before, after))
	}
	for i, c := range parent.children {
		if gain[i] == 0 || displaced == 0 {
			continue
		}
		allowed := max(0, below[c][slow]-below[c][fast]-min(gain[i], displaced*gain[i]/promoted))
		tree, blame := []*site{c}, 0.0
		for k := 0; k < len(tree); k++ {
			tree, blame = append(tree, tree[k].children...), blame+tree[k].blame
		}
		for _, s := range tree {
			if blame > allowed {
				s.blame *= allowed / blame
			}
		}
	}
}

// repeatedPart is the part of the site's growth that its extra calls explain, at their usual cost.
func (s *site) repeatedPart() float64 {
	f, g := s.sides[fast], s.sides[slow]
	if s.gap || s.blame == 0 || g.calls <= f.calls || len(s.stratum.sample[fast]) == 0 {
		return 0
	}
	usual := f
	if calls := f.calls / s.stratum.share[slow] * float64(len(s.stratum.sample[fast])); calls < 3 {
		usual = s.sides[rest]
	}
	if usual.calls == 0 {
		return 1
	}
	return min(1, (g.calls-f.calls)*usual.own/usual.calls/(g.own-f.own))
}

// inheritedPart is the part of the site's extra calls that follows from its parent's.
func (s *site) inheritedPart() float64 {
	if s.parent == nil || s.parent.parent == nil {
		return 0
	}
	p, f, g := s.parent.sides, s.sides[fast].calls, s.sides[slow].calls
	if g <= f || p[slow].calls <= p[fast].calls {
		return 0
	}
	perParent := g / p[slow].calls // under calls that are new
	if f > 0 {
		perParent = f / p[fast].calls
	} else if p[fast].calls > 0 {
		return 0
	}
	return min(1, perParent*(p[slow].calls-p[fast].calls)/(g-f))
}

// findings sums the blame by unit, and returns it with the time added in all. A unit that moved is
// among them even if it has no blame.
func (m *meter) findings(strata []*stratum) ([]finding, float64) {
	m.charge()
	usual := m.usualCallees()
	moves, repeats := m.moves(usual, timesOf), m.moves(usual, countsOf)
	shared := m.sharedCallees(moves)
	suspicion := m.suspicion(moves, shared)
	type sums struct {
		finding
		unit                                  unit
		repeats, noise, extraCalls, callNoise float64
	}
	var all []*sums
	byKey := map[unit]*sums{}
	callsByName := map[string]float64{}
	for _, s := range m.sites {
		op := m.names.operations.values[s.op]
		if !s.gap {
			callsByName[op.Name] += s.sides[slow].calls - s.sides[fast].calls
		}
		f := byKey[s.unit]
		if f == nil {
			f = &sums{unit: s.unit, finding: finding{kind: Slower, op: op, number: s.op, service: op.Service, move: moves[s.unit]}}
			f.repeated = repeats[s.unit] != nil && repeats[s.unit].moved && repeats[s.unit].rise > math.Ln2
			if s.callee != none {
				f.callee = m.names.operations.values[s.callee]
			} else if s.lost(usual) {
				f.callee, f.unanswered = m.names.operations.values[usual[s.op]], true
			}
			if s.gap || op.Service == artifacts.GeneratorService && s.parent != nil {
				f.kind = Queueing
			}
			byKey[s.unit], all = f, append(all, f)
		}
		for side := range 2 {
			f.own[side] += s.sides[side].own
			f.calls[side] += s.sides[side].calls
		}
		if s.blame > 0 {
			noise, callNoise := s.noise()
			f.added += s.blame
			f.repeats += s.repeats
			f.noise += noise
			f.extraCalls = f.extraCalls + s.sides[slow].calls - s.sides[fast].calls
			f.callNoise += callNoise
			f.growth += max(s.blame, s.sides[slow].own-s.sides[fast].own)
			if f.most == nil || s.blame > f.most.blame {
				f.most = s
			}
			f.isParent = f.isParent || len(s.children) > 0
		}
	}
	var found []finding
	charged, net := 0.0, 0.0
	for _, f := range all {
		if f.added <= 0 && !f.moved() {
			continue
		}
		// A call that only moved here from another service is not an extra one.
		if extra := f.calls[slow] - f.calls[fast]; f.kind == Slower && 2*f.repeats > f.added && 2*callsByName[f.op.Name] > extra {
			f.kind = MoreCalls
		}
		if (f.kind == Slower || f.unanswered) && f.callee != (spans.Operation{}) {
			f.kind, f.isParent = Link, false
			if suspicion[f.service] <= suspicion[f.callee.Service] {
				f.service = f.callee.Service
			}
		}
		if callee, ok := shared[f.unit]; ok && f.kind == Slower {
			f.kind, f.isParent, f.callee, f.service = Link, false, callee, callee.Service
		}
		f.suspicion = suspicion[f.service]
		f.growth /= math.Sqrt(f.noise) + 1e-9
		if f.kind == MoreCalls {
			f.growth = f.extraCalls / (math.Sqrt(f.callNoise) + 1e-9)
		}
		found, charged = append(found, f.finding), charged+f.added
	}
	for _, st := range strata {
		net += st.share[slow] * (st.mean[slow] - st.mean[fast])
	}
	return found, max(net, charged)
}

// mixFinding is the time that is added because the slow side has more of the slower entry points.
// It names the entry point that adds most.
func mixFinding(strata []*stratum) (f finding, ok bool) {
	overall := 0.0
	for _, st := range strata {
		overall += st.share[fast] * st.mean[fast]
	}
	most := 0.0
	f = finding{kind: Mix, number: -1}
	for _, st := range strata {
		added := (st.share[slow] - st.share[fast]) * (st.mean[fast] - overall)
		f.added += added
		if added > most && st.share[slow] > st.share[fast] {
			most, f.op, f.service, f.own = added, st.entry, st.entry.Service, st.share
		}
	}
	return f, most > 0 && f.added > 0
}

// best turns added time into shares of total, and returns the findings worth telling, largest first.
func best(found []finding, total float64) []finding {
	found = slices.DeleteFunc(found, func(f finding) bool { return f.added <= 0 })
	slices.SortStableFunc(found, func(a, b finding) int { return cmp.Compare(b.added, a.added) })
	for i := range found {
		found[i].share = fraction(found[i].added, total)
		if i == 5 || i > 0 && found[i].share < 0.1 {
			return found[:i]
		}
	}
	return found
}
