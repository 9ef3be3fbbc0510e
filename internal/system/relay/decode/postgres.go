package decode

import (
	"bytes"
	"encoding/binary"

	"github.com/perfcage/perfcage/internal/system/relay/names"
)

// The codes that stand in place of a version in a first message.
const (
	pgCancel = 1234<<16 + 5678 + iota
	pgSSLRequest
	pgGSSRequest
)

// The kinds of request, which are the types of their messages. ReadyForQuery answers all but an Execute.
const (
	pgQuery    = 'Q'
	pgExecute  = 'E'
	pgSync     = 'S'
	pgFunction = 'F'
)

// pgNameSize is how much of a statement's or portal's name the server goes by.
const pgNameSize = 63

// postgres decodes version 3 of PostgreSQL's protocol.
type postgres struct {
	*Conn
	negotiating         bool // the callee's next byte says whether it will encrypt
	dialect             names.Dialect
	statements, portals prepared[string]
}

// pgMessage reads a message, and returns its type and the start of its body.
func pgMessage(s *stream, keep func(kind byte) int) (byte, []byte) {
	kind := s.begin()
	length := int(int32(binary.BigEndian.Uint32(s.read(5, 5)[1:]))) - 4
	need(length >= 0 && ((kind|0x20)-'a' < 26 || kind-'1' < 3))
	return kind, s.read(length, keep(kind))
}

// pgName cuts the name that b begins with.
func pgName(b []byte) (string, []byte) {
	name, rest, _ := bytes.Cut(b, []byte{0})
	return string(name[:min(len(name), pgNameSize)]), rest
}

func (d *postgres) requests() {
	d.startUp()
	keep := func(kind byte) int {
		if kind == pgQuery || kind == 'P' {
			return maxStatement
		}
		return 512
	}
	for {
		switch kind, body := pgMessage(&d.in, keep); kind {
		case pgQuery:
			d.execute(d.parse(body), pgQuery)
		case 'P': // Parse, whose bytes count towards the next Execute, as those of Bind and Describe do
			name, rest := pgName(body)
			d.statements.put(name, d.parse(rest))
		case 'B': // Bind
			portal, rest := pgName(body)
			name, _ := pgName(rest)
			d.portals.put(portal, d.statements.get(name))
		case 'C': // Close
			if name, _ := pgName(body[1:]); body[0] == 'S' {
				delete(d.statements, name)
			} else {
				delete(d.portals, name)
			}
		case pgExecute:
			portal, _ := pgName(body)
			d.execute(d.portals.get(portal), pgExecute)
		case pgSync:
			d.enqueue("", pgSync)
		case pgFunction:
			d.enqueue("function call", pgFunction)
		case 'd', 'c', 'f': // CopyData, CopyDone, CopyFail
			d.copyIn()
		case 'H', 'X': // Flush, Terminate
			d.in.take()
		}
	}
}

func (d *postgres) startUp() {
	for {
		length := int(binary.BigEndian.Uint32(d.in.peek(4)))
		switch binary.BigEndian.Uint32(d.in.read(length, 8)[4:]) {
		case pgSSLRequest, pgGSSRequest:
			d.negotiating = true
		case pgCancel:
			d.endLogIn(d.in.now, false)
		default:
			d.loggingIn = true
			return
		}
	}
}

func (d *postgres) parse(body []byte) statement {
	query, _, _ := bytes.Cut(body, []byte{0})
	return d.statement(query, d.dialect)
}

// copyIn adds a message to its COPY. The server ignores a Sync that came between the Execute and the data.
func (d *postgres) copyIn() {
	n, last := d.in.take(), len(d.queue)-1
	if last > 0 && d.queue[last].kind == pgSync && d.queue[last-1].kind == pgExecute {
		n += d.queue[last].Sent
		d.queue, last = d.queue[:last], last-1
	}
	if last >= 0 {
		d.queue[last].Sent += n
	}
}

func (d *postgres) replies() {
	for answer := d.out.begin(); d.negotiating; answer = d.out.begin() {
		d.out.skip(1)
		if d.negotiating = false; answer != 'N' {
			if d.protocol = TCP; answer == 'S' {
				d.protocol = TLS
			}
			d.endLogIn(d.out.now, false)
			return
		}
		// A caller may hang up now and connect again in plain, as pgx does, which is no failure.
		d.opening.End, d.loggingIn = d.out.now, false
	}
	for {
		kind, body := pgMessage(&d.out, func(byte) int { return 64 })
		if value, is := bytes.CutPrefix(body, []byte("standard_conforming_strings\x00")); is && kind == 'S' {
			d.dialect.Backslashes = string(value) == "off\x00"
		}
		switch {
		case d.loggingIn:
			if kind == 'Z' || kind == 'E' {
				d.endLogIn(d.out.now, kind == 'E')
			}
		case kind == 'W': // CopyBothResponse, which begins replication
			return
		case kind == 'A' || len(d.queue) == 0: // a notification, or else nothing that was asked for
			d.out.take()
		default:
			d.reply(kind)
		}
	}
}

func (d *postgres) reply(kind byte) {
	r := d.queue[0]
	r.Received += d.out.take()
	switch kind {
	case 'E': // ErrorResponse
		r.Failed = true
	case 'C', 'I', 's': // CommandComplete, EmptyQueryResponse, PortalSuspended
		if r.kind != pgExecute {
			break
		}
		if d.dequeue(); len(d.queue) == 0 || d.queue[0].kind != pgSync {
			d.finish(r)
			break
		}
		// The Sync commits, which takes time and may fail, so the call lasts until that is answered.
		r.Sent += d.queue[0].Sent
		d.queue[0].Call = r.Call
	case 'Z': // ReadyForQuery, before which any Execute that is left has failed or been skipped
		for r = d.dequeue(); r.kind == pgExecute; r = d.dequeue() {
			r.Failed = true
			d.finish(r)
		}
		d.finish(r)
	}
}
