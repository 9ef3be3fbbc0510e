package otlp

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/go-faster/jx"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/perfcage/perfcage/internal/text"
)

// jsonToWire turns an OTLP/JSON request into protobuf, so that both encodings are stored by the
// same code. protojson cannot do it: OTLP's ids are hex. Beyond the specification it takes what
// real exporters send: snake_case keys, enum names and base64 ids. The Collector's pdata is as fast
// (see BenchmarkLibraryTranscoder), but refuses a whole export for a base64 id, a null or a time
// such as 1.7e18.
func jsonToWire(body []byte) ([]byte, error) {
	body = bytes.TrimFunc(body, text.Invisible)
	if len(body) == 0 {
		return nil, nil
	}
	t := jsonTranscoder{d: jx.DecodeBytes(body)}
	if err := t.message(requestSchema(), 0); err != nil {
		return nil, fmt.Errorf("not OTLP JSON: %w", innermost(err))
	}
	if err := t.d.Skip(); !errors.Is(err, io.EOF) {
		return nil, errors.New("not OTLP JSON: more follows the first value")
	}
	return t.wire, nil
}

// innermost drops the layer of wrapping that jx adds for each level of the document.
func innermost(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

type jsonTranscoder struct {
	d    *jx.Decoder
	wire []byte
}

func (t *jsonTranscoder) message(m *message, depth int) error {
	if depth > maxDepth {
		return errTooDeep
	}
	return t.d.ObjBytes(func(d *jx.Decoder, key []byte) error {
		f := m.byName[string(key)]
		switch {
		case f == nil || d.Next() == jx.Null:
			return d.Skip()
		case f.repeated:
			return d.Arr(func(*jx.Decoder) error { return t.value(f, depth) })
		}
		return t.value(f, depth)
	})
}

func (t *jsonTranscoder) value(f *field, depth int) error {
	t.wire = protowire.AppendTag(t.wire, f.number, f.wire)
	if f.message != nil {
		// The length is known only afterwards, so it gets a varint padded to four bytes.
		at := len(t.wire)
		t.wire = append(t.wire, 0, 0, 0, 0)
		if err := t.message(f.message, depth+1); err != nil {
			return err
		}
		n := len(t.wire) - at - 4
		copy(t.wire[at:], []byte{byte(n) | 0x80, byte(n>>7) | 0x80, byte(n>>14) | 0x80, byte(n >> 21)})
		return nil
	}
	var text []byte
	var err error
	if t.d.Next() == jx.String || f.wire == protowire.BytesType {
		text, err = t.d.StrBytes()
	} else {
		text, err = t.d.Raw()
		text = bytes.TrimSpace(text)
	}
	if err != nil || t.scalar(f, text) != nil {
		return fmt.Errorf("field %s bad value", f.key)
	}
	return nil
}

func (t *jsonTranscoder) scalar(f *field, text []byte) (err error) {
	var bits uint64
	switch f.kind {
	case protoreflect.StringKind:
		t.wire = protowire.AppendBytes(t.wire, text)
		return nil
	case protoreflect.BytesKind:
		b, err := decodeBytes(string(text), f.isID)
		t.wire = protowire.AppendBytes(t.wire, b)
		return err
	case protoreflect.BoolKind:
		var v bool
		v, err = strconv.ParseBool(string(text))
		bits = protowire.EncodeBool(v)
	case protoreflect.DoubleKind:
		var v float64
		v, err = strconv.ParseFloat(string(text), 64)
		bits = math.Float64bits(v)
	case protoreflect.EnumKind:
		if named := f.enum.ByName(protoreflect.Name(text)); named != nil {
			bits = uint64(named.Number())
		} else {
			bits, _ = parseInteger(string(text)) // an unknown name is the unspecified value
		}
	default:
		bits, err = parseInteger(string(text))
	}
	switch f.wire {
	case protowire.Fixed64Type:
		t.wire = protowire.AppendFixed64(t.wire, bits)
	case protowire.Fixed32Type:
		t.wire = protowire.AppendFixed32(t.wire, uint32(bits))
	default:
		t.wire = protowire.AppendVarint(t.wire, bits)
	}
	return err
}

// parseInteger keeps every digit of a plain integer, and also takes forms such as 1.7e18.
func parseInteger(s string) (uint64, error) {
	if v, err := strconv.ParseInt(s, 10, 64); err == nil {
		return uint64(v), nil
	}
	if v, err := strconv.ParseUint(s, 10, 64); err == nil {
		return v, nil
	}
	v, err := strconv.ParseFloat(s, 64)
	if err != nil || v != math.Trunc(v) || math.Abs(v) >= math.MaxInt64 {
		return 0, strconv.ErrSyntax
	}
	return uint64(int64(v)), nil
}

func decodeBytes(s string, isID bool) ([]byte, error) {
	if isID && !strings.HasSuffix(s, "=") {
		return hex.DecodeString(s)
	}
	s = strings.TrimRight(s, "=")
	if strings.ContainsAny(s, "-_") {
		return base64.RawURLEncoding.DecodeString(s)
	}
	return base64.RawStdEncoding.DecodeString(s)
}
