package causes

import (
	"maps"

	"github.com/perfcage/perfcage/internal/spans"
)

// A directCall is the calls that an operation makes to a service with no client spans between them.
type directCall struct {
	op    spans.Operation
	calls [2]float64 // for each of the operation's spans
}

// index groups the sites by unit, and learns whom each calls.
func (m *meter) index() {
	m.sitesOf, m.direct, m.usual = map[unit][]*site{}, map[unit]map[string]directCall{}, map[int32]int32{}
	lead := map[int32][2]float64{}
	for _, s := range m.sites {
		if m.sitesOf[s.unit] == nil {
			m.units = append(m.units, s.unit)
		}
		m.sitesOf[s.unit] = append(m.sitesOf[s.unit], s)
		calls := lead[s.op]
		for side := range calls {
			calls[side] += s.sides[side].calls * float64(count(!s.gap)*(2*count(s.callee != none)-1))
		}
		if lead[s.op] = calls; s.callee != none {
			m.usual[s.op] = s.callee
		}
	}
	maps.DeleteFunc(m.usual, func(op, _ int32) bool { return max(lead[op][fast], lead[op][slow]) <= 0 })
	ops := m.names.operations.values
	for _, u := range m.units {
		all, direct := m.sum(u), map[string]directCall{}
		for _, s := range m.sitesOf[u] {
			for _, child := range s.children {
				if to := ops[child.op]; !child.gap && to.Service != ops[u.op].Service {
					calls := direct[to.Service].calls
					for side := range calls {
						calls[side] += child.sides[side].calls / max(all[side].calls, leastDivisor)
					}
					direct[to.Service] = directCall{to, calls}
				}
			}
		}
		if m.calleeOf(u).Service == "" {
			m.direct[u] = direct
		}
	}
}

// sum adds up the figures of a unit's sites.
func (m *meter) sum(u unit) (sides [2]figures) {
	for _, s := range m.sitesOf[u] {
		for side := range sides {
			f, g := &sides[side], s.sides[side]
			f.critical, f.own = f.critical+g.critical, f.own+g.own
			f.length, f.calls = f.length+g.length, f.calls+g.calls
		}
	}
	return sides
}

// lost reports whether a unit is client spans without their server spans. It stands for all that lay under them.
func (m *meter) lost(u unit) bool {
	_, isClient := m.usual[u.op]
	return isClient && u.callee == none && !u.gap
}

// calleeOf is what a unit calls, if it is a link. Of a service that sends no spans, only the name is known.
func (m *meter) calleeOf(u unit) spans.Operation {
	ops := m.names.operations.values
	switch {
	case u.callee != none:
		return ops[u.callee]
	case m.lost(u):
		return ops[m.usual[u.op]]
	case u.gap:
		return spans.Operation{}
	}
	return spans.Operation{Service: m.peers[ops[u.op]]}
}
