package decode

import (
	"maps"
	"slices"
	"time"

	"github.com/perfcage/perfcage/internal/system/relay/names"
)

// A decoder reads both directions of a protocol. Its methods take turns, and return when they can follow no further.
type decoder interface {
	requests()
	replies()
}

// A Conn follows one connection. Its methods must not be called concurrently, nor at all after Close.
type Conn struct {
	seen  func(Call)
	names *names.Table

	opening   Call // its End is zero until the callee is dialled
	opened    bool // opening has been reported
	loggingIn bool // opening goes on

	first    byte // the caller's
	protocol string
	decoder  decoder // nil until the protocol is known
	in, out  stream  // from the caller, and from the callee
	queue    []*request
	streams  map[uint32]*request // in place of queue, where replies come in any order

	opaque bool
	trip   Call // when opaque; its Start is zero until the caller speaks, and its End until the callee answers
}

// New begins to follow a connection, and has seen called with each of its calls.
func New(number uint64, accepted time.Time, table *names.Table, seen func(Call)) *Conn {
	c := &Conn{seen: seen, names: table, protocol: TCP}
	c.opening = Call{Connect: true, Name: "connect", Connection: number, Start: accepted}
	c.in.start(c.readCaller)
	c.out.start(c.readCallee)
	return c
}

// Dialed notes that the callee has been reached.
func (c *Conn) Dialed(now time.Time) { c.opening.End = now }

// FromCaller takes the caller's next bytes, and does not keep them.
func (c *Conn) FromCaller(b []byte, now time.Time) {
	if !c.opaque {
		if !c.in.feed(b, now) {
			c.becomeOpaque(now)
		}
		return
	}
	if !c.trip.End.IsZero() {
		c.endTrip()
	}
	if c.trip.Start.IsZero() {
		c.trip.Start = now
	}
	c.trip.Sent += int64(len(b))
}

// FromCallee takes the callee's next bytes, and does not keep them.
func (c *Conn) FromCallee(b []byte, now time.Time) {
	if !c.opaque {
		if !c.out.feed(b, now) {
			c.becomeOpaque(now)
		}
		return
	}
	if !c.trip.Start.IsZero() {
		c.trip.End = now
	}
	c.trip.Received += int64(len(b))
}

// tlsFarewell is how many bytes a TLS client may send before it hangs up, expecting no answer: close_notify, and
// the protocol's own last word.
const tlsFarewell = 96

// Close reports what is left. It is orderly if the callee ended its stream, which is how some replies end.
func (c *Conn) Close(now time.Time, orderly bool) {
	if c.out.ended = orderly; orderly && !c.opaque {
		c.out.feed(nil, now)
	}
	if c.decoder == nil && !c.opaque && !c.opening.End.IsZero() {
		c.becomeOpaque(now)
	}
	c.in.stop()
	c.out.stop()
	if c.loggingIn || c.opening.End.IsZero() {
		c.opening.End, c.opening.Failed = now, true
	}
	c.open(c.protocol)
	for _, r := range c.inFlight() {
		r.End, r.Failed = now, true
		c.report(r.Call)
	}
	if c.trip.End.IsZero() {
		c.trip.End, c.trip.Failed = now, true
	}
	if farewell := c.trip.Failed && c.protocol == TLS && c.trip.Sent <= tlsFarewell; c.trip.Sent > 0 && !farewell {
		c.endTrip()
	}
}

// becomeOpaque makes one round trip of all that is in flight.
func (c *Conn) becomeOpaque(now time.Time) {
	c.in.stop()
	c.out.stop()
	if c.protocol != TLS {
		c.protocol = TCP
	}
	c.open(c.protocol)
	c.trip = Call{Start: c.in.began, Sent: c.in.fed - c.in.taken, Received: c.out.fed - c.out.taken}
	for _, r := range slices.Backward(c.inFlight()) {
		c.trip.Start = r.Start
		c.trip.Sent += r.Sent
		c.trip.Received += r.Received
	}
	if c.trip.Sent > 0 && c.trip.Start.IsZero() {
		c.trip.Start = now
	}
	if c.trip.Sent > 0 && c.trip.Received > 0 && c.out.now.After(c.trip.Start) {
		c.trip.End = c.out.now
	}
	c.opaque, c.loggingIn, c.decoder, c.queue, c.streams = true, false, nil, nil, nil
}

func (c *Conn) endTrip() {
	c.trip.Protocol, c.trip.Name = c.protocol, "round trip"
	c.report(c.trip)
	c.trip = Call{}
}

func (c *Conn) inFlight() []*request {
	all := slices.Clone(c.queue)
	for _, id := range slices.Sorted(maps.Keys(c.streams)) {
		all = append(all, c.streams[id])
	}
	return all
}

// open reports the opening, unless that has been done.
func (c *Conn) open(protocol string) {
	if !c.opened {
		c.opened, c.opening.Protocol = true, protocol
		c.seen(c.opening)
	}
}

// endLogIn reports the opening, with all that has been read so far.
func (c *Conn) endLogIn(now time.Time, failed bool) {
	c.opening.Sent, c.opening.Received = c.in.take(), c.out.take()
	c.opening.End, c.opening.Failed, c.loggingIn = now, failed, false
	c.open(c.protocol)
}

func (c *Conn) report(call Call) {
	if call.Name != "" {
		c.open(call.Protocol)
		call.Connection = c.opening.Connection
		c.seen(call)
	}
}

// newRequest is made of the caller's bytes that are not yet accounted for.
func (c *Conn) newRequest(name string, kind byte) *request {
	need(len(c.queue)+len(c.streams) < maxInFlight)
	start := c.in.began
	return &request{Call: Call{Protocol: c.protocol, Name: name, Start: start, Sent: c.in.take()}, kind: kind}
}

// enqueue adds a request that is answered after all those before it.
func (c *Conn) enqueue(name string, kind byte) *request {
	r := c.newRequest(name, kind)
	c.queue = append(c.queue, r)
	return r
}

// dequeue removes the oldest request.
func (c *Conn) dequeue() *request {
	r := c.queue[0]
	c.queue[0], c.queue = nil, c.queue[1:]
	return r
}

// finish reports a request whose reply has just been read.
func (c *Conn) finish(r *request) {
	r.End = c.out.now
	r.Received += c.out.take()
	c.report(r.Call)
}
