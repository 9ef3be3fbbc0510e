package causes

import (
	"cmp"
	"maps"
	"slices"

	"github.com/perfcage/perfcage/internal/spans"
)

const (
	// alike is the factor within which two links have gained the same delay.
	alike = 4
	// otherWay is how much a sound link counts against a service, when it runs the other way than the one that
	// moved. Some faults touch only what a service is sent, and some only what it sends.
	otherWay = 0.5
)

// A link is the calls from one service to another. With no callee it stands for the service's own work.
type link struct{ from, to string }

// A witness says whether a link shows a fault (1), is clear of it (-1), or has too few calls to tell (0).
type witness map[link]int

// atFault is the end of a link that its fault lies in, and whether that link alone shows it. A fault in a
// service shows on all its links, so each that shows it counts for that end, and each that is clear against.
func (w witness) atFault(l link) (service string, alone bool) {
	var votes, shown [2]float64 // of the caller, and of the callee
	for other, says := range w {
		for end, service := range []string{l.from, l.to} {
			sameWay := [2]string{other.from, other.to}[end] == service
			switch {
			case other == l || other.from != service && other.to != service:
			case says > 0:
				votes[end], shown[end] = votes[end]+1, shown[end]+1
			case other.to == "":
			case sameWay:
				votes[end] += float64(says)
			default:
				votes[end] += otherWay * float64(says)
			}
		}
	}
	alone = shown[0]+shown[1] == 0
	// One link alone is more often its callee's doing.
	if votes[0] > votes[1] && (shown[0] > 0 || votes[0] == 0) && (shown[0] > 0 || shown[1] == 0) {
		return l.from, alone
	}
	return l.to, alone
}

// shows is what a move says of a delay of so many nanoseconds a call.
func (v *move) shows(delay float64) int {
	gained := v.after - v.before
	switch {
	case gained > delay/alike && (v.sure > 0 || gained < delay*alike && v.leans()):
		return 1
	case gained+sign*v.doubt < delay/alike:
		return -1
	}
	return 0
}

// locate finds the service at fault for each cost that may lie between two.
func (m *meter) locate(costs []cost, moves map[unit]*move) {
	for i := range costs {
		c := &costs[i]
		switch {
		case c.kind == Link && c.moved():
			c.service, c.alone = m.witness(moves, c.move.after-c.move.before).atFault(link{c.op.Service, c.callee.Service})
		case c.kind == Link:
			c.service = c.callee.Service
		case c.kind == Slower && c.moved():
			if callee, found := m.hiddenLink(c, moves); found {
				c.kind, c.isParent, c.callee, c.service = Link, false, callee, callee.Service
			}
		}
	}
}

// witness asks every link about a delay. A service's own work shows it if any of that moved.
func (m *meter) witness(moves map[unit]*move, delay float64) witness {
	sums := witness{}
	for u, v := range moves {
		l := link{m.names.operations.values[u.op].Service, m.calleeOf(u).Service}
		if l.to != "" {
			sums[l] += v.shows(delay)
		} else if v.sure > 0 {
			sums[l] = 1
		}
	}
	for l, sum := range sums {
		sums[l] = cmp.Compare(sum, 0)
	}
	return sums
}

// hiddenLink finds a link that has no client spans, so that its time is the caller's own. It takes that nothing
// which calls the service is clear of the delay, and a second sign: the delay shows in another service that calls
// it or in its own calls, or in several operations of the caller and not in the rest.
func (m *meter) hiddenLink(c *cost, moves map[unit]*move) (callee spans.Operation, found bool) {
	ops, most := m.names.operations.values, 0
	for _, service := range slices.Sorted(maps.Keys(m.direct[c.unit])) {
		to := m.direct[c.unit][service]
		delay := (c.move.after - c.move.before) / max(1, to.calls[slow])
		var others, beside, clear, clearBeside, unexplained int
		for u, v := range moves {
			from, calls := ops[u.op].Service, m.direct[u][service].calls[slow]
			switch {
			case u == c.unit || u.gap:
			case calls > 0:
				says := v.shows(delay * calls)
				others += count(says > 0 && from != c.op.Service)
				beside += count(says > 0 && from == c.op.Service)
				clear += count(says < 0)
			case from == service && len(m.direct[u]) > 0:
				others += count(v.shows(delay) > 0)
			case from == c.op.Service:
				clearBeside += count(len(m.direct[u]) > 0 && v.shows(delay) < 0)
				unexplained += count(v.shows(delay) > 0)
			}
		}
		if signs := 2*others + min(beside, clearBeside); to.calls[slow] > 0 && clear == 0 && signs-unexplained > most {
			callee, found, most = to.op, true, signs-unexplained
		}
	}
	return callee, found
}

// unseen is the services that a unit calls with no client span, and of them those that it calls far less than it did.
func (m *meter) unseen(u unit) (all, missed []string) {
	for _, service := range slices.Sorted(maps.Keys(m.direct[u])) {
		all = append(all, service)
		if to := m.direct[u][service]; to.calls[slow] < to.calls[fast]/alike {
			missed = append(missed, service)
		}
	}
	return all, missed
}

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
						calls[side] += child.sides[side].calls / max(all[side].calls, 1e-12)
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
			f.critical, f.own, f.length, f.calls = f.critical+g.critical, f.own+g.own, f.length+g.length, f.calls+g.calls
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
