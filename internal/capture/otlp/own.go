package otlp

import (
	"errors"
	"fmt"
	"slices"
	"time"

	common "go.opentelemetry.io/proto/otlp/common/v1"
	resource "go.opentelemetry.io/proto/otlp/resource/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// Kind is a span's kind, in OTLP's numbering.
type Kind int32

// The kinds that the engine writes.
const (
	Internal Kind = 1
	Server   Kind = 2
	Client   Kind = 3
)

// Span is a span that the engine records itself.
type Span struct {
	TraceID    [16]byte
	SpanID     [8]byte
	ParentID   [8]byte // zero for a root
	Name       string
	Kind       Kind
	Start, End time.Time
	Error      string // empty if the span succeeded
	Attributes [][2]string
}

// Write stores spans under the given service. They pass Keep and MaxBytes by:
// a flood from the system must not cost the record of the operations.
func (r *Receiver) Write(service string, spans []Span) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return errors.New("writing spans: the receiver is closed")
	}
	var own encoder
	for batch := range slices.Chunk(spans, 512) {
		wire, err := proto.Marshal(tracesData(service, batch))
		if err != nil {
			return fmt.Errorf("writing spans: %w", err)
		}
		line, err := own.line(wire)
		if err == nil {
			_, err = r.out.Write(line)
		}
		if err != nil {
			return fmt.Errorf("writing spans: %w", err)
		}
	}
	return nil
}

func tracesData(service string, spans []Span) *trace.TracesData {
	scope := &trace.ScopeSpans{}
	for i := range spans {
		s := &spans[i]
		span := &trace.Span{
			TraceId:           s.TraceID[:],
			SpanId:            s.SpanID[:],
			Name:              validText(s.Name),
			Kind:              trace.Span_SpanKind(s.Kind),
			StartTimeUnixNano: uint64(s.Start.UnixNano()),
			EndTimeUnixNano:   uint64(s.End.UnixNano()),
		}
		if s.ParentID != [8]byte{} {
			span.ParentSpanId = s.ParentID[:]
		}
		if s.Error != "" {
			span.Status = &trace.Status{Code: trace.Status_STATUS_CODE_ERROR, Message: validText(s.Error)}
		}
		for _, a := range s.Attributes {
			span.Attributes = append(span.Attributes, attribute(a[0], a[1]))
		}
		scope.Spans = append(scope.Spans, span)
	}
	return &trace.TracesData{ResourceSpans: []*trace.ResourceSpans{{
		Resource:   &resource.Resource{Attributes: []*common.KeyValue{attribute("service.name", service)}},
		ScopeSpans: []*trace.ScopeSpans{scope},
	}}}
}

func attribute(key, value string) *common.KeyValue {
	return &common.KeyValue{Key: key, Value: &common.AnyValue{Value: &common.AnyValue_StringValue{StringValue: validText(value)}}}
}
