package spans

import (
	"fmt"
	"strings"
	"testing"
)

const nodeSpan = `{
  resource: { attributes: { 'service.name': 'web', 'process.command_args': [ 'node', ... 2 more items ] } },
  instrumentationScope: { name: 'shop', version: undefined },
  traceId: '00000000000000000000000000000001',
  parentSpanContext: {
    traceId: '00000000000000000000000000000001',
    spanId: '000000000000000a',
    traceState: TraceState { _internalState: Map(1) { 'a' => 'b' } }
  },
  name: "it's a query",
  id: '000000000000000b',
  kind: 2,
  timestamp: 1700000000000000,
  duration: 7000.5,
  attributes: [Object: null prototype] { note: 'one\n' +
    'two' },
  status: { code: 2, message: 'locked' },
  events: [ { name: 'retry', attributes: { n: 1 }, time: [ 1700000000, 2000 ], droppedAttributesCount: 0 } ],
  links: [ { context: { traceId: '00000000000000000000000000000002', spanId: '000000000000000c' }, attributes: {} } ]
}
`

const collectorSpan = "2023-11-14T22:13:21.000Z\tinfo\tResourceSpans #0\n" + `Resource SchemaURL: 
Resource attributes:
     -> service.name: Str(web)
ScopeSpans #0
ScopeSpans SchemaURL: 
InstrumentationScope shop 
InstrumentationScope attributes:
     -> of.scope: Str(x)
Span #0
    Trace ID       : 00000000000000000000000000000001
    Parent ID      : 000000000000000a
    ID             : 000000000000000b
    Name           : it's a query
    Kind           : Client
    Start time     : 2023-11-14 22:13:20 +0000 UTC
    End time       : 2023-11-14 22:13:20.0070005 +0000 UTC
    Status code    : Error
    Status message : locked
    DroppedAttributesCount: 0
Attributes:
     -> note: Str(one
two)
Events:
SpanEvent #0
     -> Name: retry
     -> Timestamp: 2023-11-14 22:13:20.000002 +0000 UTC
     -> DroppedAttributesCount: 0
     -> Attributes::
          -> n: Int(1)
Links:
SpanLink #0
     -> Trace ID: 00000000000000000000000000000002
     -> ID: 000000000000000c
     -> TraceState: 
     -> DroppedAttributesCount: 0
` + "\t{\"otelcol.signal\": \"traces\"}\n"

const elasticOTelSpan = `{"@timestamp":"1700000000000.0","data_stream":{"dataset":"generic.otel"},"trace_id":"1","span_id":"b","parent_span_id":"a","name":"it's a query",` +
	`"kind":"Client","duration":7000500,"attributes":{"note":"one\ntwo","processor.event":"span"},"links":[{"trace_id":"2","span_id":"c"}],` +
	`"status":{"code":"Error","message":"locked"},"resource":{"attributes":{"service.name":"web"}}}
{"@timestamp":"1700000000000.002","trace_id":"1","span_id":"b","event_name":"retry","attributes":{"n":1},"resource":{"attributes":{"service.name":"web"}}}
{"@timestamp":"1700000000000.002","trace_id":"1","span_id":"b","body":{"text":"a log"},"resource":{"attributes":{"service.name":"web"}}}
`

func prefixed(prefix, text string) string {
	return prefix + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+prefix) + "\n"
}

func TestPrintedSpansAreReadWhole(t *testing.T) {
	_, message, _ := strings.Cut(strings.Split(collectorSpan, "\t{")[0], "info\t")
	var export strings.Builder
	must(0, readWith(t, nodeSpan, Options{Export: true}).Export(&export, func(int32) bool { return true }))
	for name, data := range map[string]string{
		"Node":                     "listening\n" + nodeSpan + "served\n",
		"Node in colour":           strings.ReplaceAll(nodeSpan, "7000.5", "\x1b[33m7000.5\x1b[39m"),
		"Node under compose":       prefixed("web-1  | ", nodeSpan),
		"the Collector":            collectorSpan,
		"the Collector's pod":      strings.ReplaceAll(prefixed("2023-11-14T22:13:21.123456789Z ", collectorSpan), "\n", "\r\n"),
		"the Collector's JSON log": string(appendJSON(nil, map[string]string{"level": "info", "msg": message})) + "\n",
		"Elastic's documents":      elasticOTelSpan,
		"an export":                export.String(),
	} {
		s := readWith(t, data, Options{chunkSize: 97})
		own, _ := s.Recorded(0)
		events := fmt.Sprint(s.Events(0))
		got := fmt.Sprintln(s.Ops, s.Start, s.Dur, s.Flags, s.Message(0), s.Quality.MissingExample[:21], s.Quality.Lost())
		if want := fmt.Sprintln("[{web it's a query}] [1700000000000000000] [7000500]", []Flags{Flags(Client) | Failed | Orphan}, "locked span 000000000000000a 0"); got != want {
			t.Errorf("%s:\n got %swant %s", name, got, want)
		}
		if !strings.Contains(fmt.Sprint(own), "{note one\ntwo}") || !strings.Contains(events, "{retry 2000 [{n 1}]}") ||
			!strings.Contains(events, "{link 0 [{trace_id 00000000000000000000000000000002} {span_id 000000000000000c}]}") {
			t.Errorf("%s: attributes %q, events %s", name, own, events)
		}
	}
}

func TestAPrintedSpanThatIsCutOffIsDamage(t *testing.T) {
	for whole, at := range map[string]string{nodeSpan: "duration: 70", collectorSpan: "End time       : 2023-11-14 22"} {
		cut := whole[:strings.Index(whole, at)+len(at)]
		for data, want := range map[string]Loss{whole + cut: {CutEnds: 1}, whole + cut + "\n" + whole: {Unknown: 1}} {
			if s := mustRead(t, data); s.Len() != 1 || fmt.Sprint(s.Quality.Loss) != fmt.Sprint(want) {
				t.Errorf("cut after %q: %d spans, %+v", at, s.Len(), s.Quality)
			}
		}
	}
}
