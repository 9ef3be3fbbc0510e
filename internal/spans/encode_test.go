package spans

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// This file writes one set of spans in every format, with libraries that share no code with the readers.

type obj = map[string]any

// randomSpans returns trees of spans in no order, with times in whole microseconds.
func randomSpans(r *rand.Rand, traces int) []Span {
	names := []string{"GET /a", "db.query", `say "hi"\`, "größe 🙂", `{"resourceSpans":[`, "two\nlines", ""}
	var all []Span
	for range traces {
		first := len(all)
		trace := r.Uint64() | 1
		for k := range 1 + r.IntN(8) {
			s := Span{
				Trace: trace, ID: r.Uint64() | 1, Service: "svc" + strconv.Itoa(r.IntN(3)), Name: names[r.IntN(len(names))],
				Start: 1_700_000_000e9 + r.Int64N(1e6)*1000, Dur: (1 + r.Int64N(1e5)) * 1000,
				Kind: []Kind{Server, Client, Producer, Consumer}[r.IntN(4)], Failed: r.IntN(5) == 0,
				Attrs: map[string]string{"tenant": names[r.IntN(len(names))], "n": strconv.Itoa(r.IntN(3))},
			}
			if k > 0 {
				s.Parent = all[first+r.IntN(k)].ID
			}
			all = append(all, s)
		}
	}
	r.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all
}

// marshal writes JSON with each object's keys in random order.
func marshal(r *rand.Rand, v any) []byte {
	var parts [][]byte
	switch v := v.(type) {
	case obj:
		keys := slices.Sorted(maps.Keys(v))
		r.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
		for _, key := range keys {
			parts = append(parts, slices.Concat(must(json.Marshal(key)), []byte(":"), marshal(r, v[key])))
		}
		return fmt.Appendf(nil, "{%s}", bytes.Join(parts, []byte(",")))
	case []obj:
		for _, item := range v {
			parts = append(parts, marshal(r, item))
		}
		return fmt.Appendf(nil, "[%s]", bytes.Join(parts, []byte(",")))
	}
	return must(json.Marshal(v))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func indent(doc []byte) []byte {
	var b bytes.Buffer
	must(0, json.Indent(&b, doc, "", "  "))
	return b.Bytes()
}

func each[T any](spans []Span, f func(Span) T) []T {
	out := make([]T, len(spans))
	for i, s := range spans {
		out[i] = f(s)
	}
	return out
}

func pairsOf[T any](attrs map[string]string, f func(key, value string) T) (out []T) {
	for _, key := range slices.Sorted(maps.Keys(attrs)) {
		out = append(out, f(key, attrs[key]))
	}
	return out
}

// byService splits spans into runs of one service.
func byService(spans []Span) (groups [][]Span) {
	spans = slices.Clone(spans)
	slices.SortStableFunc(spans, func(a, b Span) int { return strings.Compare(a.Service, b.Service) })
	for i, s := range spans {
		if i == 0 || s.Service != spans[i-1].Service || i%7 == 0 {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], s)
	}
	return groups
}

func hexID(id uint64) string {
	if id == 0 {
		return ""
	}
	return fmt.Sprintf("%016x", id)
}

func pick[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

func otlpGroup(group []Span) obj {
	attr := func(key, value string) obj {
		return obj{"key": key, "value": pick(key == "n", obj{"intValue": value}, obj{"stringValue": value})}
	}
	return obj{
		"resource": obj{"attributes": []obj{attr(serviceKey, group[0].Service)}},
		"scopeSpans": []obj{{"scope": obj{"name": "test"}, "spans": each(group, func(s Span) obj {
			return obj{
				"traceId": fmt.Sprintf("%032X", s.Trace), "spanId": hexID(s.ID), "parentSpanId": hexID(s.Parent), "name": s.Name, "kind": s.Kind,
				"startTimeUnixNano": strconv.FormatInt(s.Start, 10), "endTimeUnixNano": s.Start + s.Dur,
				"status": pick(s.Failed, obj{"code": 2}, obj{}), "attributes": pairsOf(s.Attrs, attr),
				"links": []obj{{"traceId": fmt.Sprintf("%032x", 7), "spanId": hexID(7)}},
			}
		})}},
	}
}

func otlpLines(r *rand.Rand, spans []Span) (out []byte) {
	for _, group := range byService(spans) {
		out = append(append(out, marshal(r, obj{"resourceSpans": []obj{otlpGroup(group)}})...), '\n')
	}
	return out
}

func otlpDocument(r *rand.Rand, spans []Span) []byte {
	var groups []obj
	for _, group := range byService(spans) {
		groups = append(groups, otlpGroup(group))
	}
	return marshal(r, obj{"resourceSpans": groups})
}

func otlpMessage(spans []Span) *tracepb.TracesData {
	attr := func(key, value string) *commonpb.KeyValue {
		if n, err := strconv.ParseInt(value, 10, 64); err == nil {
			return &commonpb.KeyValue{Key: key, Value: &commonpb.AnyValue{Value: &commonpb.AnyValue_IntValue{IntValue: n}}}
		}
		return &commonpb.KeyValue{Key: key, Value: &commonpb.AnyValue{Value: &commonpb.AnyValue_StringValue{StringValue: value}}}
	}
	id := binary.BigEndian.AppendUint64
	data := new(tracepb.TracesData)
	for _, group := range byService(spans) {
		data.ResourceSpans = append(data.ResourceSpans, &tracepb.ResourceSpans{
			Resource: &resourcepb.Resource{Attributes: []*commonpb.KeyValue{attr(serviceKey, group[0].Service)}},
			ScopeSpans: []*tracepb.ScopeSpans{{Spans: each(group, func(s Span) *tracepb.Span {
				return &tracepb.Span{
					TraceId: id(make([]byte, 8), s.Trace), SpanId: id(nil, s.ID), ParentSpanId: pick(s.Parent == 0, nil, id(nil, s.Parent)),
					Name: s.Name, Kind: tracepb.Span_SpanKind(s.Kind), StartTimeUnixNano: uint64(s.Start), EndTimeUnixNano: uint64(s.Start + s.Dur),
					Attributes: pairsOf(s.Attrs, attr), Status: &tracepb.Status{Code: pick(s.Failed, tracepb.Status_STATUS_CODE_ERROR, tracepb.Status_STATUS_CODE_OK)},
				}
			})}},
		})
	}
	return data
}

// framed writes batches as the Collector does, each behind its length.
func framed(spans []Span, encode func([]Span) []byte) (out []byte) {
	for batch := range slices.Chunk(spans, 5) {
		payload := encode(batch)
		out = append(binary.BigEndian.AppendUint32(out, uint32(len(payload))), payload...)
	}
	return out
}

func otlpProto(spans []Span) []byte { return must(proto.Marshal(otlpMessage(spans))) }

func jaeger(r *rand.Rand, spans []Span) []byte {
	byTrace := map[uint64][]Span{}
	for _, s := range spans {
		byTrace[s.Trace] = append(byTrace[s.Trace], s)
	}
	var data []obj
	for _, id := range slices.Sorted(maps.Keys(byTrace)) {
		processes, keys := obj{}, map[string]string{} // p0 is another service in each trace
		data = append(data, obj{"traceID": strconv.FormatUint(id, 16), "processes": processes, "spans": each(byTrace[id], func(s Span) obj {
			if keys[s.Service] == "" {
				keys[s.Service] = "p" + strconv.Itoa(len(keys))
				processes[keys[s.Service]] = obj{"serviceName": s.Service, "tags": nil}
			}
			tag := func(key, value string) obj { return obj{"key": key, "type": "string", "value": value} }
			references := []obj{{"refType": "FOLLOWS_FROM", "spanID": hexID(9)}, {"refType": "CHILD_OF", "spanID": hexID(s.Parent)}}
			return obj{
				"spanID": hexID(s.ID), "operationName": s.Name, "startTime": s.Start / 1000, "duration": s.Dur / 1000, "processID": keys[s.Service],
				"references": references[:pick(s.Parent == 0, 1, 2)],
				"tags":       append(pairsOf(s.Attrs, tag), tag("span.kind", strings.ToLower(kindNames[s.Kind])), obj{"key": "error", "type": "bool", "value": s.Failed}),
			}
		})})
	}
	return marshal(r, obj{"data": data, "total": 0, "errors": nil})
}

func zipkin(r *rand.Rand, spans []Span) []byte {
	return marshal(r, each(spans, func(s Span) obj {
		tags := maps.Clone(s.Attrs)
		if s.Failed {
			tags["error"] = ""
		}
		return obj{
			"traceId": hexID(s.Trace), "id": hexID(s.ID), "parentId": pick[any](s.Parent == 0, nil, hexID(s.Parent)), "name": s.Name, "kind": kindNames[s.Kind],
			"timestamp": s.Start / 1000, "duration": s.Dur / 1000, "tags": tags,
			"localEndpoint": obj{"serviceName": s.Service}, "remoteEndpoint": obj{"serviceName": "elsewhere"},
		}
	}))
}

func goStdout(r *rand.Rand, spans []Span) []byte {
	attr := func(key, value string) obj { return obj{"Key": key, "Value": obj{"Type": "STRING", "Value": value}} }
	return bytes.Join(each(spans, func(s Span) []byte {
		return marshal(r, obj{
			"Name": s.Name, "SpanKind": s.Kind, "Status": obj{"Code": pick(s.Failed, "Error", "Ok")},
			"SpanContext": obj{"TraceID": fmt.Sprintf("%032x", s.Trace), "SpanID": hexID(s.ID)},
			"Parent":      obj{"TraceID": fmt.Sprintf("%032x", 0), "SpanID": fmt.Sprintf("%016x", s.Parent)},
			"StartTime":   time.Unix(0, s.Start).In(time.FixedZone("", 8*3600)), "EndTime": time.Unix(0, s.Start+s.Dur).UTC(),
			"Attributes": pairsOf(s.Attrs, attr), "Resource": []obj{attr(serviceKey, s.Service)}, "InstrumentationScope": obj{"Name": "test"},
		})
	}), []byte("\n"))
}

func pythonConsole(r *rand.Rand, spans []Span) []byte {
	return bytes.Join(each(spans, func(s Span) []byte {
		return indent(marshal(r, obj{
			"name": s.Name, "kind": "SpanKind." + kindNames[s.Kind], "status": obj{"status_code": pick(s.Failed, "ERROR", "UNSET")},
			"context":    obj{"trace_id": fmt.Sprintf("0x%032x", s.Trace), "span_id": "0x" + hexID(s.ID)},
			"parent_id":  pick[any](s.Parent == 0, nil, "0x"+hexID(s.Parent)),
			"start_time": time.Unix(0, s.Start).UTC(), "end_time": time.Unix(0, s.Start+s.Dur).UTC(),
			"attributes": s.Attrs, "resource": obj{"attributes": obj{serviceKey: s.Service}, "schema_url": ""},
		}))
	}), nil)
}

var textFormats = map[string]func(*rand.Rand, []Span) []byte{
	"OTLP lines":    otlpLines,
	"OTLP document": otlpDocument,
	"OTLP pretty":   func(r *rand.Rand, s []Span) []byte { return indent(otlpDocument(r, s)) },
	"OTLP snake case, base64 ids and enum names": func(_ *rand.Rand, s []Span) []byte {
		return must(protojson.MarshalOptions{UseProtoNames: true}.Marshal(otlpMessage(s)))
	},
	"Tempo with old names": func(_ *rand.Rand, s []Span) []byte {
		doc := string(must(protojson.Marshal(otlpMessage(s))))
		return []byte(strings.NewReplacer(`"resourceSpans":`, `"batches":`, `"scopeSpans":`, `"instrumentationLibrarySpans":`).Replace(doc))
	},
	"Tempo v2": func(_ *rand.Rand, s []Span) []byte {
		return fmt.Appendf(nil, `{"trace":%s}`, must(protojson.Marshal(otlpMessage(s))))
	},
	"Jaeger": jaeger,
	"Zipkin": zipkin,
	"Zipkin search": func(r *rand.Rand, s []Span) []byte {
		return fmt.Appendf(nil, "[%s,%s]", zipkin(r, s[:1]), zipkin(r, s[1:]))
	},
	"Go stdouttrace": goStdout,
	"Python console": pythonConsole,
}
