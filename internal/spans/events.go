package spans

import (
	"encoding/binary"

	"google.golang.org/protobuf/encoding/protowire"
)

// An eventDraft gathers an event's fields, which come in any order.
type eventDraft struct {
	at                         int64
	name, pairs, message, kind []byte
	full                       bool
	limit                      int
}

func (p *parser) newEvent() *eventDraft {
	e := &p.draft
	*e = eventDraft{name: e.name[:0], pairs: e.pairs[:0], message: e.message[:0], kind: e.kind[:0], limit: p.in.valueLimit()}
	return e
}

func (e *eventDraft) add(key, value []byte) {
	switch k := string(key); {
	case k == "event" && len(e.name) == 0: // OpenTracing's name for a log
		e.name = append(e.name, head(value)...)
		return
	case k == "exception.message", len(e.message) == 0 && (k == "error.object" || k == "error.message" || k == "error" && saysMore(value)):
		e.message = append(e.message[:0], value...)
	case k == "message" && string(e.name) == "error":
		e.message = append(e.message[:0], value...)
	}
	if string(key) == "exception.type" {
		e.kind = append(e.kind[:0], value...)
	}
	e.full = len(e.pairs) >= maxEventLen
	if !e.full {
		e.pairs = appendText(appendText(e.pairs, key, MaxValueLen), value, e.limit)
	}
}

// saysMore reports whether the value of an error tag is a message, and not only a mark.
func saysMore(value []byte) bool {
	switch string(value) {
	case "", "true", "True", "false", "False", "0", "1":
		return false
	}
	return true
}

func (p *parser) keepEvent(e *eventDraft) {
	if len(e.name) == 0 {
		e.name = append(e.name, "log"...)
	}
	if e.full {
		p.in.dict.dropped.Store(true)
	}
	p.keepMessage(eventMessage, e.message)
	p.keepMessage(errorType, e.kind)
	b := binary.LittleEndian.AppendUint64(p.in.begin(eventDetail), uint64(e.at))
	p.attrs = p.in.end(p.attrs, append(appendText(b, e.name, MaxValueLen), e.pairs...))
}

// events reads the events of OTLP, Go, Python or JavaScript, Jaeger's logs or Zipkin's annotations.
func (p *parser) events() {
	if p.flat {
		p.skip()
		return
	}
	for n, open := 0, p.enter('['); open && p.element(n); n++ {
		if !p.enter('{') {
			continue
		}
		e := p.newEvent()
		for m := 0; p.member(m); m++ {
			switch string(p.key) {
			case "name", "Name", "value":
				text, _ := p.scalar()
				e.name = append(e.name[:0], head(text)...)
			case "timeUnixNano", "time_unix_nano":
				e.at = p.nanos().ns
			case "time": // JavaScript's seconds and nanoseconds
				for k, open := 0, p.enter('['); open && p.element(k); k++ {
					text, _ := p.scalar()
					e.at += parseDecimal(text, 9*(1-min(k, 1))).ns
				}
			case "timestamp", "Time":
				text, _ := p.scalar()
				at := parseMicros(text)
				if at.bad {
					at = parseClock(text)
				}
				e.at = at.ns
			case "attributes", "Attributes", "fields":
				p.pairs(e.add)
			default:
				p.skip()
			}
		}
		p.keepEvent(e)
	}
}

func (p *parser) protoEvent(b []byte) {
	e := p.newEvent()
	for f := range p.message(b) {
		switch {
		case f.is(1, protowire.Fixed64Type):
			e.at = int64(f.n)
		case f.is(2, protowire.BytesType):
			e.name = append(e.name[:0], head(f.bytes)...)
		case f.is(3, protowire.BytesType):
			if key, value, ok := p.protoPair(f.bytes); ok {
				e.add(key, value)
			}
		}
	}
	p.keepEvent(e)
}
