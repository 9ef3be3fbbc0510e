package causes

import "slices"

// charge sets the blame of every site.
//
// A span is charged what it added to the critical path, but no more than it grew: a span that is
// merely carried onto the path by a slow neighbour has not changed.
func (m *meter) charge() {
	m.impute()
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
		s.repeats = s.blame * m.repeatedPart(s)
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
	const moreCalls = 1.5 // the factor from which extra calls are taken to explain the time between them
	var before, after, repeats float64
	for _, c := range s.children {
		before += c.sides[fast].calls
		after += c.sides[slow].calls
		repeats += c.repeats
	}
	f := s.sides[fast]
	if repeats == 0 || f.calls == 0 || before == 0 || after < moreCalls*before*s.sides[slow].calls/f.calls {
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
func (m *meter) repeatedPart(s *site) float64 {
	f, g := s.sides[fast], s.sides[slow]
	if s.gap || s.blame == 0 || g.calls <= f.calls || len(s.stratum.sample[fast]) == 0 {
		return 0
	}
	usual := f
	if calls := f.calls / s.stratum.share[slow] * float64(len(s.stratum.sample[fast])); calls < leastCalls {
		usual = s.sides[rest]
	}
	if usual.calls == 0 {
		usual = m.base[s.unit]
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

// impute gives the sites of an entry point that the base lacks the figures that they would have had there:
// as many calls, at what their unit took elsewhere.
func (m *meter) impute() {
	m.base = map[unit]figures{}
	for _, u := range m.units {
		base := m.sum(u)[fast]
		m.base[u] = base
		for _, s := range m.sitesOf[u] {
			if f := s.sides[slow]; s.stratum.isNew {
				if base.calls > 0 && f.own > 0 {
					part := fraction(f.calls*base.own/base.calls, f.own)
					f.own, f.critical = part*f.own, part*f.critical
				}
				s.sides[fast] = f
			}
		}
	}
}
