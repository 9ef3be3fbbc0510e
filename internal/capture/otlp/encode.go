package otlp

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-faster/jx"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Field numbers of a span.
const (
	traceIDField = 1
	spanIDField  = 2
	nameField    = 5
	startField   = 7
	endField     = 8
)

// resourceField is in the messages that a request lists.
const resourceField = 1

var (
	errTooLarge = errors.New("too large")
	errTooDeep  = errors.New("values are nested too deeply")
)

// An encoder turns a protobuf export request into a line of OTLP JSON. The Collector's pdata and
// protojson take several times its CPU, while the clock runs: see BenchmarkLibraryTranscoder.
type encoder struct {
	keep  func(traceID []byte, startUnixNs uint64) bool
	w     jx.Writer
	count tally                          // of the last line
	keys  map[string]func(string) string // see redactionFor

	seen    func(ReceivedSpan)
	sender  Sender // of the spans being written
	arrival time.Time
}

type tally struct{ kept, skipped, invalid int64 }

// line returns the request as JSON with a newline, valid until the next call.
func (e *encoder) line(wire []byte) ([]byte, error) {
	if cap(e.w.Buf) > 8<<20 {
		e.w.Buf = nil // one huge request does not pin its memory
	}
	e.w.Buf = e.w.Buf[:0]
	e.count = tally{}
	e.arrival = time.Now()
	if err := e.message(requestSchema(), wire, 0); err != nil {
		return nil, err
	}
	e.put("\n")
	return e.w.Buf, nil
}

func (e *encoder) put(s string) { e.w.Buf = append(e.w.Buf, s...) }

// extent locates a field in its message: the first occurrence's tag, and the last one's value.
// Protobuf lets fields come in any order and repeat, while a JSON key must appear once.
type extent struct{ first, value, end int32 }

type layout [maxFieldNumber + 1]extent

func (l *layout) scan(m *message, wire []byte) error {
	for at := 0; at < len(wire); {
		number, typ, tag := protowire.ConsumeTag(wire[at:])
		if tag < 0 {
			return fmt.Errorf("not protobuf: %w", protowire.ParseError(tag))
		}
		size := protowire.ConsumeFieldValue(number, typ, wire[at+tag:])
		if size < 0 {
			return fmt.Errorf("not protobuf: %w", protowire.ParseError(size))
		}
		if number <= maxFieldNumber && m.byNumber[number] != nil {
			if f := m.byNumber[number]; f.wire != typ {
				return fmt.Errorf("not OTLP traces: field %s wrong type", f.key)
			}
			if m.oneOf {
				*l = layout{}
			}
			x := &l[number]
			if x.end == 0 {
				x.first = int32(at)
			}
			x.value, x.end = int32(at+tag), int32(at+tag+size)
		}
		at += tag + size
	}
	return nil
}

// admit decides whether the span is stored, and counts it.
func (e *encoder) admit(l *layout, wire []byte) bool {
	traceID, _ := protowire.ConsumeBytes(wire[l[traceIDField].value:l[traceIDField].end])
	spanID, _ := protowire.ConsumeBytes(wire[l[spanIDField].value:l[spanIDField].end])
	start, _ := protowire.ConsumeFixed64(wire[l[startField].value:l[startField].end])
	switch {
	case len(traceID) != 16 || len(spanID) != 8:
		e.count.invalid++
	case e.keep != nil && !e.keep(traceID, start):
		e.count.skipped++
		e.reportSpan(l, wire, false)
	default:
		e.count.kept++
		e.reportSpan(l, wire, true)
		return true
	}
	return false
}

func (e *encoder) message(m *message, wire []byte, depth int) error {
	if depth > maxDepth {
		return errTooDeep
	}
	var l layout
	if err := l.scan(m, wire); err != nil {
		return err
	}
	if depth == 1 && e.seen != nil {
		e.sender = senderOf(l.bytes(resourceField, wire))
	}
	if m.isSpan && !e.admit(&l, wire) {
		return nil
	}
	if m.isAttribute && e.writeRedacted(&l, wire) {
		return nil
	}
	e.put("{")
	separator := ""
	for number := range l {
		x := l[number]
		if x.end == 0 {
			continue
		}
		f := m.byNumber[number]
		e.put(separator)
		e.put(f.key)
		separator = ","
		var err error
		if f.repeated {
			err = e.list(f, wire[x.first:x.end], depth)
		} else {
			err = e.value(f, wire[x.value:x.end], depth)
		}
		if err != nil {
			return err
		}
	}
	e.put("}")
	return nil
}

// list writes every occurrence of f in wire, which scan has checked. It leaves out the resources
// and scopes in which no span was kept.
func (e *encoder) list(f *field, wire []byte, depth int) error {
	e.put("[")
	separator := ""
	for len(wire) > 0 {
		number, typ, tag := protowire.ConsumeTag(wire)
		end := tag + protowire.ConsumeFieldValue(number, typ, wire[tag:])
		if number == f.number {
			mark, kept := len(e.w.Buf), e.count.kept
			e.put(separator)
			if err := e.value(f, wire[tag:end], depth); err != nil {
				return err
			}
			if f.hasSpans && e.count.kept == kept {
				e.w.Buf = e.w.Buf[:mark]
			} else {
				separator = ","
			}
		}
		wire = wire[end:]
	}
	e.put("]")
	return nil
}

func (e *encoder) value(f *field, wire []byte, depth int) error {
	if len(e.w.Buf) > maxLine {
		return errTooLarge
	}
	switch f.wire {
	case protowire.BytesType:
		b, _ := protowire.ConsumeBytes(wire)
		if f.message != nil {
			return e.message(f.message, b, depth+1)
		}
		return e.bytes(f, b)
	case protowire.Fixed64Type:
		v, _ := protowire.ConsumeFixed64(wire)
		if f.kind == protoreflect.DoubleKind {
			e.double(math.Float64frombits(v))
		} else {
			e.w.Buf = append(strconv.AppendUint(append(e.w.Buf, '"'), v, 10), '"')
		}
	case protowire.Fixed32Type:
		v, _ := protowire.ConsumeFixed32(wire)
		e.w.UInt32(v)
	default:
		v, _ := protowire.ConsumeVarint(wire)
		switch f.kind {
		case protoreflect.BoolKind:
			e.w.Bool(v != 0)
		case protoreflect.Int64Kind:
			e.w.Buf = append(strconv.AppendInt(append(e.w.Buf, '"'), int64(v), 10), '"')
		case protoreflect.Uint32Kind:
			e.w.UInt32(uint32(v))
		default:
			e.w.Int32(int32(v))
		}
	}
	return nil
}

func (e *encoder) bytes(f *field, b []byte) error {
	switch {
	case f.isID:
		e.w.Buf = append(hex.AppendEncode(append(e.w.Buf, '"'), b), '"')
	case f.kind == protoreflect.BytesKind:
		e.w.Buf = append(base64.StdEncoding.AppendEncode(append(e.w.Buf, '"'), b), '"')
	default:
		if !utf8.Valid(b) {
			b = []byte(validText(string(b)))
		}
		if len(b) > 1<<20 && len(e.w.Buf)+escapedSize(b) > maxLine {
			return errTooLarge
		}
		e.w.ByteStr(b)
	}
	return nil
}

// escapedSize is at least the length of b as a JSON string.
func escapedSize(b []byte) int {
	size := len(b)
	for _, c := range b {
		if c < ' ' || c == '"' || c == '\\' {
			size += len(`u0000`)
		}
	}
	return size
}

func validText(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

func (e *encoder) double(v float64) {
	switch {
	case math.IsNaN(v):
		e.put(`"NaN"`)
	case math.IsInf(v, 1):
		e.put(`"Infinity"`)
	case math.IsInf(v, -1):
		e.put(`"-Infinity"`)
	default:
		e.w.Float64(v)
	}
}
