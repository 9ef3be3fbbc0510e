package spans

import (
	"encoding/base64"
	"iter"
	"math"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
)

// A protoField is one field of a protobuf message, with its value in bytes or in n.
type protoField struct {
	number protowire.Number
	wire   protowire.Type
	bytes  []byte
	n      uint64
}

func (f *protoField) is(number protowire.Number, wire protowire.Type) bool {
	return f.number == number && f.wire == wire
}

// message yields the fields of b. The generated OTLP types would do this too, but allocate for
// every span and attribute, and refuse a whole batch for one name that is not UTF-8. With them an
// analysis takes more than twice as long: see BenchmarkLibraryAnalyze.
func (p *parser) message(b []byte) iter.Seq[protoField] {
	return func(yield func(protoField) bool) {
		for len(b) > 0 && p.err == nil {
			var f protoField
			if b = p.nextField(b, &f); p.err != nil || !yield(f) {
				return
			}
		}
	}
}

// nextField reads the field that b begins with, and returns the rest.
func (p *parser) nextField(b []byte, f *protoField) []byte {
	n := 1
	if tag := b[0]; tag >= 1<<3 && tag < 0x80 { // as nearly all are
		f.number, f.wire = protowire.Number(tag>>3), protowire.Type(tag&7)
	} else if f.number, f.wire, n = protowire.ConsumeTag(b); n < 0 {
		p.fail(errSyntax)
		return nil
	}
	switch b = b[n:]; f.wire {
	case protowire.BytesType:
		if len(b) > 0 && b[0] < 0x80 && int(b[0]) < len(b) {
			n = 1 + int(b[0])
			f.bytes = b[1:n]
		} else {
			f.bytes, n = protowire.ConsumeBytes(b)
		}
	case protowire.VarintType:
		f.n, n = protowire.ConsumeVarint(b)
	case protowire.Fixed64Type:
		f.n, n = protowire.ConsumeFixed64(b)
	case protowire.Fixed32Type:
		_, n = protowire.ConsumeFixed32(b)
	default:
		n = -1
	}
	if n < 0 {
		p.fail(errSyntax)
		return nil
	}
	return b[n:]
}

// protoChunk reads a chunk of whole ResourceSpans, each with its tag and length.
func (p *parser) protoChunk(c *chunk) {
	p.out = &c.batch
	for b := c.data; len(b) > 0; {
		record, n := protowire.ConsumeBytes(b[1:])
		rows := len(c.rows)
		p.err = nil
		isSpans := p.protoResourceSpans(record)
		if p.err != nil {
			c.broken = append(c.broken, [2]int64{c.offset + int64(len(c.data)-len(b)), int64(n)})
		} else if !isSpans {
			c.signals++
		}
		if p.err != nil || !isSpans {
			c.rows = c.rows[:rows]
		}
		b = b[1+n:]
	}
}

// protoResourceSpans returns false if b holds metrics or logs, which have the same envelope.
func (p *parser) protoResourceSpans(b []byte) bool {
	const bytes = protowire.BytesType
	var envelope fields
	rows := p.rows()
	for f := range p.message(b) {
		switch {
		case f.is(1, bytes):
			envelope.resource = p.protoResource(f.bytes)
		case f.is(2, bytes), f.is(1000, bytes): // scope_spans, and its old form
			for g := range p.message(f.bytes) {
				if g.is(2, bytes) && !p.protoSpan(g.bytes) {
					return false
				}
			}
		}
	}
	p.inherit(rows, &envelope, nil)
	return true
}

func (p *parser) protoResource(b []byte) uint32 {
	var service []byte
	p.attrs = p.attrs[:0]
	for f := range p.message(b) {
		if !f.is(1, protowire.BytesType) {
			continue
		}
		if key, value, ok := p.protoPair(f.bytes); string(key) == serviceKey {
			service = append(service[:0], value...)
		} else if ok {
			p.keepAttr(key, value)
		}
	}
	return p.takeResource(service, 0)
}

// protoSpan returns false if the wire types are those of a metric or a log record.
func (p *parser) protoSpan(b []byte) bool {
	const bytes, varint, fixed = protowire.BytesType, protowire.VarintType, protowire.Fixed64Type
	var r row
	var start, end stamp
	var name []byte
	var longID bool
	id := func(b []byte, size int) traceID {
		longID = longID || len(b) > size
		return binaryID(b[:min(len(b), size)])
	}
	spanSized := false
	p.attrs = p.attrs[:0]
	for f := new(protoField); len(b) > 0 && p.err == nil; {
		switch b = p.nextField(b, f); {
		case p.err != nil:
		case f.is(1, fixed), f.is(2, varint), f.is(7, bytes), f.is(11, fixed):
			return false
		case f.is(1, bytes):
			r.trace = id(f.bytes, 16)
		case f.is(2, bytes):
			r.id, spanSized = id(f.bytes, 8).lo, len(f.bytes) == 8
		case f.is(4, bytes):
			r.parent = id(f.bytes, 8).lo
		case f.is(5, bytes):
			name = f.bytes
		case f.is(6, varint) && f.n <= uint64(Consumer):
			r.flags = r.flags&^kindMask | Flags(f.n)
		case f.is(7, fixed):
			start.ns = int64(f.n)
		case f.is(8, fixed):
			end.ns = int64(f.n)
		case f.is(9, bytes) && !p.flat:
			if key, value, ok := p.protoPair(f.bytes); ok {
				p.keepAttr(key, value)
			}
		case f.is(11, bytes) && !p.flat:
			p.protoEvent(f.bytes)
		case f.is(13, bytes) && !p.flat:
			p.protoLink(f.bytes)
		case f.is(15, bytes):
			for g := range p.message(f.bytes) {
				if g.is(3, varint) && g.n == 2 {
					r.flags |= Failed
				} else if g.is(2, bytes) {
					p.keepMessage(statusMessage, g.bytes)
				}
			}
		}
	}
	if start.ns == 0 && end.ns == 0 && !spanSized {
		return false
	}
	if longID {
		r.flags |= malformed
	}
	r.setEnds(start, end)
	r.name = p.in.name(name, true)
	p.emit(&r, 0)
	return true
}

// protoPair reads a KeyValue. The value is valid until the next call.
func (p *parser) protoPair(b []byte) (key, value []byte, ok bool) {
	p.texts = p.texts[:0]
	for f := range p.message(b) {
		if f.is(1, protowire.BytesType) {
			key = f.bytes
		} else if f.is(2, protowire.BytesType) {
			ok = p.protoValue(f.bytes)
		}
	}
	return key, p.texts, ok
}

// protoValue appends an AnyValue to p.texts as parser.value would its JSON. Each level of a list
// adds a bracket, so the bound on the text also bounds the recursion.
func (p *parser) protoValue(b []byte) (found bool) {
	for f := range p.message(b) {
		switch {
		case f.is(1, protowire.BytesType):
			p.push(f.bytes)
		case f.is(2, protowire.VarintType):
			p.texts = strconv.AppendBool(p.texts, f.n != 0)
		case f.is(3, protowire.VarintType):
			p.texts = strconv.AppendInt(p.texts, int64(f.n), 10)
		case f.is(4, protowire.Fixed64Type):
			p.texts = strconv.AppendFloat(p.texts, math.Float64frombits(f.n), 'f', -1, 64)
		case f.is(5, protowire.BytesType), f.is(6, protowire.BytesType):
			p.protoList(f.bytes, f.number == 6)
		case f.is(7, protowire.BytesType):
			p.texts = base64.StdEncoding.AppendEncode(p.texts, head(f.bytes))
		default:
			continue
		}
		found = true
	}
	return found
}

func (p *parser) protoList(b []byte, isMap bool) {
	p.texts = append(p.texts, '[')
	n := 0
	for f := range p.message(b) {
		if len(p.texts) > MaxValueLen {
			break
		}
		n++
		if n > 1 {
			p.texts = append(p.texts, ',')
		}
		if !isMap {
			p.protoValue(f.bytes)
			continue
		}
		for g := range p.message(f.bytes) {
			if g.is(1, protowire.BytesType) {
				p.texts = append(append(p.texts, head(g.bytes)...), '=')
			} else if g.is(2, protowire.BytesType) {
				p.protoValue(g.bytes)
			}
		}
	}
	p.texts = append(p.texts, ']')
}
