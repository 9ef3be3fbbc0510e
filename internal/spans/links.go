package spans

import (
	"encoding/binary"
	"fmt"
	"regexp"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// A link ties a span to one that is not its parent, as a consumer is tied to the producers of its
// messages. It is kept as a detail: the ids of the other span, then keys and values.
const (
	linkEvent = "link" // what Store.Events calls one
	linkIDs   = 24     // bytes
)

type spanKey struct {
	trace traceID
	id    uint64
}

func (p *parser) keepLink(to spanKey, pairs []byte) {
	if p.flat || to.id == 0 {
		return
	}
	b := p.in.begin(linkDetail)
	for _, word := range []uint64{to.trace.hi, to.trace.lo, to.id} {
		b = binary.BigEndian.AppendUint64(b, word)
	}
	p.attrs = p.in.end(p.attrs, append(b, pairs...))
}

func linkTarget(d string) spanKey {
	word := func(n int) uint64 { return binary.BigEndian.Uint64([]byte(d[1+8*n : 9+8*n])) }
	return spanKey{traceID{word(0), word(1)}, word(2)}
}

// follows reports whether a link is OpenTracing's FOLLOWS_FROM to the span's own parent, as the shims write it.
func follows(d []byte, r *row) bool {
	return strings.Contains(string(d), "follows_from") && linkTarget(string(d)).id == r.parent
}

// links reads those of OTLP, Go, Python or JavaScript.
func (p *parser) links() {
	for n, open := 0, p.enter('['); open && p.element(n); n++ {
		var to spanKey
		var ids fields
		e := p.newEvent()
		for m, open := 0, p.enter('{'); open && p.member(m); m++ {
			switch string(p.key) {
			case "traceId", "trace_id":
				to.trace = p.id(&ids, 16)
			case "spanId", "span_id":
				to.id = p.id(&ids, 8).lo
			case "context", "SpanContext":
				to.trace, to.id = p.spanContext(&ids)
			case "attributes", "Attributes":
				p.pairs(e.add)
			default:
				p.skip()
			}
		}
		p.keepLink(to, e.pairs)
	}
}

func (p *parser) protoLink(b []byte) {
	var to spanKey
	e := p.newEvent()
	for f := range p.message(b) {
		switch {
		case f.is(1, protowire.BytesType) && len(f.bytes) <= 16:
			to.trace = binaryID(f.bytes)
		case f.is(2, protowire.BytesType) && len(f.bytes) <= 8:
			to.id = binaryID(f.bytes).lo
		case f.is(4, protowire.BytesType):
			if key, value, ok := p.protoPair(f.bytes); ok {
				e.add(key, value)
			}
		}
	}
	p.keepLink(to, e.pairs)
}

// references reads Jaeger's. The first CHILD_OF is the parent. FOLLOWS_FROM may be a mere link, and is kept as one.
func (p *parser) references(f *fields) {
	for n, open := 0, p.enter('['); open && p.element(n); n++ {
		var to spanKey
		isParent := true // protobuf's JSON leaves the default out
		for m, open := 0, p.enter('{'); open && p.member(m); m++ {
			switch string(p.key) {
			case "refType":
				text, _ := p.scalar()
				isParent = string(text) == "CHILD_OF"
			case "traceID", "traceId":
				to.trace = p.id(f, 16)
			case "spanID", "spanId":
				to.id = p.id(f, 8).lo
			default:
				p.skip()
			}
		}
		switch {
		case isParent && f.reference == 0:
			f.reference = to.id
		case isParent:
			p.keepLink(to, nil)
		default:
			p.keepLink(to, appendText(appendText(nil, []byte("opentracing.ref_type"), MaxValueLen), []byte("follows_from"), MaxValueLen))
		}
	}
}

var linkKey = regexp.MustCompile(`(?:^|[._])links\.(\d+)\.(trace|span)(?:[._]id|Id)$`)

// rowLinks keeps the links among a row's fields, and returns the others.
func (p *parser) rowLinks(row []field) []field {
	var to spanKey
	kept := row[:0]
	for _, f := range row {
		var m []string
		if strings.Contains(f.key, "links.") {
			m = linkKey.FindStringSubmatch(f.key)
		}
		switch {
		case m == nil:
			kept = append(kept, f)
		case m[2] == "trace":
			to.trace = p.rowTrace(f.value)
		default:
			to.id = p.rowID(f.value)
		}
		if to.id != 0 && to.trace != (traceID{}) {
			p.keepLink(to, nil)
			to = spanKey{}
		}
	}
	return kept
}

// resolveLinks finds the operation at the other end of each link, while the table still has the ids.
func (s *Store) resolveLinks(t *table) {
	wanted := map[spanKey]bool{}
	for _, d := range s.details {
		if d[0] == linkDetail {
			wanted[linkTarget(d)] = true
		}
	}
	if len(wanted) == 0 {
		return
	}
	s.linked = map[spanKey]uint32{}
	for i := range t.n {
		pg, k := t.at(i)
		if key := (spanKey{t.traces.ids[pg.trace[k]], pg.id[k]}); wanted[key] && pg.flags[k]&leftOut == 0 {
			s.linked[key] = pg.name[k]
		}
	}
}

// Linked returns the operations of the spans that span i has links to, as far as the input has them.
func (s *Store) Linked(i int32) (ops []uint32) {
	if len(s.linked) == 0 {
		return nil
	}
	_, details := s.split(i)
	for _, id := range details {
		if d := s.details[id&^detailBit]; d[0] == linkDetail {
			if op, found := s.linked[linkTarget(d)]; found {
				ops = append(ops, op)
			}
		}
	}
	return ops
}

func (s *Store) linkAsEvent(d string) Event {
	to := linkTarget(d)
	ids := []Attribute{{Key: "trace_id", Value: s.traceText(to.trace)}, {Key: "span_id", Value: fmt.Sprintf("%016x", to.id)}}
	return Event{Name: linkEvent, Attributes: s.appendAttributes(ids, d[1+linkIDs:])}
}
