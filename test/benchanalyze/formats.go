package main

import (
	"encoding/hex"
	"fmt"
	"io"
	"strings"
	"time"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// A format is one way to write the spans.
type format struct {
	name, extension        string
	query                  string  // empty if DuckDB is timed on the same spans as OTLP JSON Lines
	target                 float64 // the most time, over DuckDB's
	batched                bool
	before, between, after string // the records
	write                  func(io.Writer, []span)
}

var formats = []format{
	{name: "OTLP", extension: "otlp.jsonl", query: "otlp.sql", target: 1. / 3, batched: true, write: otlpLine(false)},
	{
		name: "OTLP, one document", extension: "otlp.json", target: 0.5, batched: true,
		before: `{"resourceSpans":[`, between: ",", after: "]}\n", write: func(w io.Writer, batch []span) { otlp(w, batch, false) },
	},
	{name: "OTLP with events", extension: "events.jsonl", query: "otlp.sql", target: 0.5, batched: true, write: otlpLine(true)},
	{name: "OTLP, gzip", extension: "otlp.jsonl.gz", query: "otlp.sql", target: 0.5, batched: true, write: otlpLine(false)},
	{name: "OTLP protobuf", extension: "otlp.pb", target: 0.5, batched: true, write: otlpProto},
	{name: "Jaeger", extension: "jaeger.jsonl", query: "jaeger.sql", target: 0.5, write: jaeger},
	{name: "Zipkin", extension: "zipkin.json", query: "zipkin.sql", target: 0.5, before: "[", between: ",", after: "]\n", write: zipkin},
	{
		name: "CSV", extension: "csv", query: "csv.sql", target: 1, write: clickHouse,
		before: `"Timestamp","TraceId","SpanId","ParentSpanId","SpanName","SpanKind","ServiceName","ResourceAttributes",` +
			`"SpanAttributes","Duration","StatusCode","StatusMessage"` + "\n",
	},
	{name: "JSON rows", extension: "rows.jsonl", query: "rows.sql", target: 1, write: honeycomb},
}

var kinds = []string{1: "Internal", 2: "Server", 3: "Client"}

// when is text if it applies, and else nothing.
func when(applies bool, text string) string {
	if applies {
		return text
	}
	return ""
}

func otlpLine(events bool) func(io.Writer, []span) {
	return func(w io.Writer, batch []span) {
		fmt.Fprint(w, `{"resourceSpans":[`)
		otlp(w, batch, events)
		fmt.Fprintln(w, "]}")
	}
}

func otlp(w io.Writer, batch []span, events bool) {
	fmt.Fprintf(w, `{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"%s"}},`+
		`{"key":"host.name","value":{"stringValue":"host-%d"}}]},"scopeSpans":[{"scope":{"name":"bench"},"spans":[`,
		services[batch[0].service], batch[0].host)
	for n, s := range batch {
		fmt.Fprintf(w, `%s{"traceId":"%s","spanId":"%s","parentSpanId":"%s","flags":256,"name":"%s","kind":%d,`+
			`"startTimeUnixNano":"%d","endTimeUnixNano":"%d","attributes":[{"key":"%s","value":{"stringValue":"%s"}},`+
			`{"key":"network.peer.address","value":{"stringValue":"10.0.0.%d"}},{"key":"http.response.body.size","value":{"intValue":"%d"}}],`,
			when(n > 0, ","), s.trace, s.id, s.parent, s.name, s.kind, s.start, s.end, s.key, s.value, s.peer, s.size)
		if events {
			fmt.Fprintf(w, `"events":[{"timeUnixNano":"%d","name":"message","attributes":[{"key":"message.id","value":{"intValue":"%d"}}]}],`,
				(s.start+s.end)/2, s.peer)
		}
		fmt.Fprintf(w, `"status":{%s}}`, when(s.failed, `"code":2,"message":"failed"`))
	}
	fmt.Fprint(w, "]}]}")
}

func otlpProto(w io.Writer, batch []span) {
	text := func(key, value string) *commonpb.KeyValue {
		return &commonpb.KeyValue{Key: key, Value: &commonpb.AnyValue{Value: &commonpb.AnyValue_StringValue{StringValue: value}}}
	}
	id := func(digits string) []byte {
		b, _ := hex.DecodeString(digits) // the generator wrote them
		return b
	}
	scope := new(tracepb.ScopeSpans)
	for _, s := range batch {
		status := new(tracepb.Status)
		if s.failed {
			status.Code, status.Message = tracepb.Status_STATUS_CODE_ERROR, "failed"
		}
		size := &commonpb.AnyValue{Value: &commonpb.AnyValue_IntValue{IntValue: int64(s.size)}}
		scope.Spans = append(scope.Spans, &tracepb.Span{
			TraceId: id(s.trace), SpanId: id(s.id), ParentSpanId: id(s.parent), Flags: 256, Name: s.name, Kind: tracepb.Span_SpanKind(s.kind),
			StartTimeUnixNano: uint64(s.start), EndTimeUnixNano: uint64(s.end), Status: status,
			Attributes: []*commonpb.KeyValue{
				text(s.key, s.value), text("network.peer.address", fmt.Sprint("10.0.0.", s.peer)), {Key: "http.response.body.size", Value: size},
			},
		})
	}
	resource := &resourcepb.Resource{Attributes: []*commonpb.KeyValue{
		text("service.name", services[batch[0].service]), text("host.name", fmt.Sprint("host-", batch[0].host)),
	}}
	// A batch that is lost shows as a count that differs from DuckDB's.
	b, _ := proto.Marshal(&tracepb.TracesData{ResourceSpans: []*tracepb.ResourceSpans{{Resource: resource, ScopeSpans: []*tracepb.ScopeSpans{scope}}}})
	_, _ = w.Write(b)
}

// jaeger writes a trace a line, which DuckDB can read in parallel, unlike one reply with them all.
func jaeger(w io.Writer, trace []span) {
	fmt.Fprintf(w, `{"traceID":"%s","spans":[`, trace[0].trace)
	for n, s := range trace {
		fmt.Fprintf(w, `%s{"traceID":"%s","spanID":"%s","operationName":"%s","references":[%s],"startTime":%d,"duration":%d,"tags":[`+
			`{"key":"%s","type":"string","value":"%s"},{"key":"network.peer.address","type":"string","value":"10.0.0.%d"},`+
			`{"key":"http.response.body.size","type":"int64","value":%d},{"key":"span.kind","type":"string","value":"%s"}%s],`+
			`"logs":[],"processID":"p%d","warnings":null}`,
			when(n > 0, ","), s.trace, s.id, s.name, when(s.parent != "", `{"refType":"CHILD_OF","traceID":"`+s.trace+`","spanID":"`+s.parent+`"}`),
			s.start/1e3, (s.end-s.start)/1e3, s.key, s.value, s.peer, s.size, strings.ToLower(kinds[s.kind]),
			when(s.failed, `,{"key":"error","type":"bool","value":true}`), s.service+1)
	}
	fmt.Fprint(w, `],"processes":{`)
	for n, service := range services {
		fmt.Fprintf(w, `%s"p%d":{"serviceName":"%s","tags":[{"key":"host.name","type":"string","value":"host-%d"}]}`,
			when(n > 0, ","), n+1, service, trace[0].host)
	}
	fmt.Fprintln(w, `},"warnings":null}`)
}

func zipkin(w io.Writer, trace []span) {
	for n, s := range trace {
		fmt.Fprintf(w, `%s{"traceId":"%s",%s"id":"%s",%s"name":"%s","timestamp":%d,"duration":%d,"localEndpoint":{"serviceName":"%s"},`+
			`"tags":{"%s":"%s","network.peer.address":"10.0.0.%d","http.response.body.size":"%d"%s}}`,
			when(n > 0, ","), s.trace, when(s.parent != "", `"parentId":"`+s.parent+`",`), s.id,
			when(s.kind > 1, `"kind":"`+strings.ToUpper(kinds[s.kind])+`",`), s.name, s.start/1e3, (s.end-s.start)/1e3,
			services[s.service], s.key, s.value, s.peer, s.size, when(s.failed, `,"error":"failed"`))
	}
}

// clickHouse writes rows of the table otel_traces, as CSVWithNames does.
func clickHouse(w io.Writer, trace []span) {
	for _, s := range trace {
		fmt.Fprintf(w, `"%s","%s","%s","%s","%s","%s","%s","{'host.name':'host-%d'}",`+
			`"{'%s':'%s','network.peer.address':'10.0.0.%d','http.response.body.size':'%d'}",%d,"%s","%s"`+"\n",
			time.Unix(0, s.start).UTC().Format("2006-01-02 15:04:05.000000000"), s.trace, s.id, s.parent, s.name, kinds[s.kind],
			services[s.service], s.host, s.key, s.value, s.peer, s.size, s.end-s.start,
			when(s.failed, "Error")+when(!s.failed, "Unset"), when(s.failed, "failed"))
	}
}

// honeycomb writes one flat object a span, with Honeycomb's names.
func honeycomb(w io.Writer, trace []span) {
	for _, s := range trace {
		fmt.Fprintf(w, `{"Timestamp":"%s","trace.trace_id":"%s","trace.span_id":"%s",%s"name":"%s","span.kind":"%s","service.name":"%s",`+
			`"host.name":"host-%d","duration_ms":%v,"error":%t,"%s":"%s","network.peer.address":"10.0.0.%d","http.response.body.size":%d}`+"\n",
			time.Unix(0, s.start).UTC().Format(time.RFC3339Nano), s.trace, s.id, when(s.parent != "", `"trace.parent_id":"`+s.parent+`",`),
			s.name, strings.ToLower(kinds[s.kind]), services[s.service], s.host, float64(s.end-s.start)/1e6, s.failed, s.key, s.value, s.peer, s.size)
	}
}
