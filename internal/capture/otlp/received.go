package otlp

import (
	"strconv"
	"time"

	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// Sender is the process that exported a span, as its resource names it.
type Sender struct{ Service, Instance string }

// ReceivedSpan is a valid span as it arrives. Its slices are valid only during the call.
type ReceivedSpan struct {
	Sender
	TraceID, SpanID, Name []byte
	Start, End            time.Time
	Arrival               time.Time // the same for all spans of one export
	Kept                  bool

	wire []byte
}

// ClientAttributes is those of a client span that are texts or integers, and nil for any other span. It is slow.
func (s ReceivedSpan) ClientAttributes() map[string]string {
	var span tracepb.Span
	if proto.Unmarshal(s.wire, &span) != nil || span.GetKind() != tracepb.Span_SPAN_KIND_CLIENT {
		return nil
	}
	all := map[string]string{}
	for _, a := range span.GetAttributes() {
		all[a.GetKey()] = a.GetValue().GetStringValue()
		if n := a.GetValue().GetIntValue(); n != 0 {
			all[a.GetKey()] = strconv.FormatInt(n, 10)
		}
	}
	return all
}

func (l *layout) bytes(field int, wire []byte) []byte {
	b, _ := protowire.ConsumeBytes(wire[l[field].value:l[field].end])
	return b
}

func senderOf(wire []byte) (s Sender) {
	var resource resourcepb.Resource
	_ = proto.Unmarshal(wire, &resource) // one that is malformed has no name
	for _, a := range resource.GetAttributes() {
		switch a.GetKey() {
		case "service.name":
			s.Service = a.GetValue().GetStringValue()
		case "service.instance.id":
			s.Instance = a.GetValue().GetStringValue()
		}
	}
	return s
}

func (e *encoder) reportSpan(l *layout, wire []byte, kept bool) {
	if e.seen == nil {
		return
	}
	start, _ := protowire.ConsumeFixed64(wire[l[startField].value:l[startField].end])
	end, _ := protowire.ConsumeFixed64(wire[l[endField].value:l[endField].end])
	e.seen(ReceivedSpan{
		Sender: e.sender, TraceID: l.bytes(traceIDField, wire), SpanID: l.bytes(spanIDField, wire), Name: l.bytes(nameField, wire),
		Start: time.Unix(0, int64(start)), End: time.Unix(0, int64(end)), Arrival: e.arrival, Kept: kept, wire: wire,
	})
}
