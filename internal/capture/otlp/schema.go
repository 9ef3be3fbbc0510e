package otlp

import (
	"strings"
	"sync"

	trace "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

const (
	maxFieldNumber = 20  // the trace messages go up to 16; a higher one is skipped as unknown
	maxDepth       = 100 // attribute values nest
)

// A message is the part of a protobuf descriptor that transcoding needs, in a form quick to index.
type message struct {
	byNumber    [maxFieldNumber + 1]*field
	byName      map[string]*field
	isSpan      bool
	isAttribute bool
	oneOf       bool // at most one field may be written
}

type field struct {
	number   protowire.Number
	wire     protowire.Type
	kind     protoreflect.Kind
	key      string // `"jsonName":`
	repeated bool
	isID     bool // bytes that OTLP writes as hex, where protobuf's JSON has base64
	hasSpans bool // on the way from a request to its spans
	message  *message
	enum     protoreflect.EnumValueDescriptors
}

// requestSchema describes TracesData, which has the same fields as the export request.
var requestSchema = sync.OnceValue(func() *message {
	return describe((&trace.TracesData{}).ProtoReflect().Descriptor(), map[protoreflect.FullName]*message{})
})

func describe(d protoreflect.MessageDescriptor, known map[protoreflect.FullName]*message) *message {
	if m := known[d.FullName()]; m != nil {
		return m
	}
	m := &message{
		byName:      map[string]*field{},
		isSpan:      d.Name() == "Span",
		isAttribute: d.Name() == "KeyValue",
		oneOf:       d.Name() == "AnyValue",
	}
	known[d.FullName()] = m
	for i := range d.Fields().Len() {
		fd := d.Fields().Get(i)
		if fd.Number() > maxFieldNumber {
			continue
		}
		name := string(fd.Name())
		f := &field{
			number:   fd.Number(),
			kind:     fd.Kind(),
			key:      `"` + fd.JSONName() + `":`,
			repeated: fd.IsList(),
			isID:     fd.Kind() == protoreflect.BytesKind && strings.HasSuffix(name, "_id"),
			hasSpans: strings.HasSuffix(name, "spans"),
		}
		switch fd.Kind() {
		case protoreflect.MessageKind:
			f.wire, f.message = protowire.BytesType, describe(fd.Message(), known)
		case protoreflect.StringKind, protoreflect.BytesKind:
			f.wire = protowire.BytesType
		case protoreflect.Fixed64Kind, protoreflect.DoubleKind:
			f.wire = protowire.Fixed64Type
		case protoreflect.Fixed32Kind:
			f.wire = protowire.Fixed32Type
		case protoreflect.EnumKind:
			f.enum = fd.Enum().Values()
		}
		m.byNumber[f.number], m.byName[name], m.byName[fd.JSONName()] = f, f, f
	}
	return m
}
