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
			links := m.witness(moves, c.move.after-c.move.before)
			c.service, c.alone = links.atFault(link{c.op.Service, c.callee.Service})
		case c.kind == Link:
			c.service = c.callee.Service
		case c.kind == Slower && c.moved():
			callee, found := m.missedCallee(c)
			if c.unanswered = found; !found {
				callee, found = m.hiddenLink(c, moves)
			}
			if found {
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

// hiddenLink finds a link that has no client spans, so that its time is the caller's own. It takes a second sign:
// the delay shows in other services that call it or in its own calls; or in several operations of the caller, and
// not in those that call something else. A caller that is clear counts half, as it may call in parallel with a slower one.
func (m *meter) hiddenLink(c *cost, moves map[unit]*move) (callee spans.Operation, found bool) {
	ops, most := m.names.operations.values, 0
	for _, service := range slices.Sorted(maps.Keys(m.direct[c.unit])) {
		to := m.direct[c.unit][service]
		delay := (c.move.after - c.move.before) / max(1, to.calls[slow])
		var others, beside, sound, soundBeside, unexplained int
		for u, v := range moves {
			from, calls := ops[u.op].Service, m.direct[u][service].calls[slow]
			switch {
			case u == c.unit || u.gap:
			case calls > 0:
				says := v.shows(delay * calls)
				others += count(says > 0 && from != c.op.Service)
				beside += count(says > 0 && from == c.op.Service)
				sound += count(says < 0 && calls >= 1.0/alike)
			case from == service && len(m.direct[u]) > 0:
				others += count(v.shows(delay) > 0)
			case from == c.op.Service:
				soundBeside += count(len(m.direct[u]) > 0 && v.shows(delay) < 0)
				unexplained += count(v.shows(delay) > 0)
			}
		}
		signs := 2*others - sound + min(beside, soundBeside) - unexplained
		if to.calls[slow] > 0 && signs > most {
			callee, found, most = to.op, true, signs
		}
	}
	return callee, found
}

// missedCallee is the service that a unit has stopped getting spans from, where it has no client spans. Of several
// it is the one called first, since a request that gives up on it does not go on to the others.
func (m *meter) missedCallee(c *cost) (callee spans.Operation, found bool) {
	for _, s := range m.sitesOf[c.unit] {
		for _, child := range s.children {
			to := m.direct[c.unit][m.names.operations.values[child.op].Service]
			expected := to.calls[fast] * c.move.calls[slow]
			if to.calls[slow] < to.calls[fast]/alike && expected >= alike*leastCalls {
				return to.op, true
			}
		}
	}
	return callee, false
}
