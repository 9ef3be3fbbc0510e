package proc

import "net/netip"

// Traffic is a look at the TCP connections of some processes. Nil means that it cannot be told
// what reaches them.
type Traffic struct {
	ports       map[uint16]bool // on which they listen
	connections map[ends]connection
	resets      int // of connections, on the whole host
}

type ends struct{ local, remote netip.AddrPort }

// connection is any on the host, since one that has closed belongs to no process.
type connection struct {
	held     bool   // by the processes
	segments uint32 // received, with data
}

// Since counts the connections and the data segments that reached the processes after an earlier
// look. A connection that was reset leaves no trace, so it cannot tell if the host had resets
// enough to account for the operations.
func (t *Traffic) Since(before *Traffic, operations int) (arrivals int, known bool) {
	if t == nil || before == nil || 2*(t.resets-before.resets) >= operations {
		return 0, false
	}
	listens := func(a netip.AddrPort) bool { return t.ports[a.Port()] || before.ports[a.Port()] }
	for e, c := range t.connections {
		old, existed := before.connections[e]
		if !existed && (listens(e.local) || listens(e.remote)) {
			arrivals++
		}
		if (c.held || listens(e.local)) && c.segments > old.segments {
			arrivals += int(c.segments - old.segments)
		}
	}
	for e, old := range before.connections {
		// One that has closed took its count with it.
		if old.held && !t.connections[e].held && old.segments > 1 {
			return arrivals, false
		}
	}
	return arrivals, true
}
