package spans

import (
	"encoding/binary"
	"maps"
	"slices"
	"strconv"
	"sync/atomic"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// UseLibrary makes the generated types stand in for protoResourceSpans, in the build that
// scripts/bench-plumbing makes. LibraryCalls counts the records that they read.
var (
	UseLibrary   bool
	LibraryCalls atomic.Int64
)

// resourceSpansByLibrary knows only strings and integers, and no other signals, which favours it.
func (p *parser) resourceSpansByLibrary(record []byte) bool { //nolint:unused // called in that build
	LibraryCalls.Add(1)
	var batch tracepb.ResourceSpans
	if proto.Unmarshal(record, &batch) != nil {
		p.fail(errSyntax)
		return true
	}
	var key, service []byte
	keep := func(attrs []*commonpb.KeyValue) {
		for _, a := range attrs {
			key, p.texts = append(key[:0], a.GetKey()...), append(p.texts[:0], a.GetValue().GetStringValue()...)
			if n, ok := a.GetValue().GetValue().(*commonpb.AnyValue_IntValue); ok {
				p.texts = strconv.AppendInt(p.texts, n.IntValue, 10)
			}
			if a.GetKey() == serviceKey {
				service = slices.Clone(p.texts)
			} else {
				p.keepAttr(key, p.texts)
			}
		}
	}
	rows := p.rows()
	p.attrs = p.attrs[:0]
	keep(batch.GetResource().GetAttributes())
	var envelope fields
	envelope.resource = p.takeResource(service, 0)
	for _, scope := range batch.GetScopeSpans() {
		for _, s := range scope.GetSpans() {
			r := row{trace: binaryID(s.GetTraceId()), id: binaryID(s.GetSpanId()).lo, parent: binaryID(s.GetParentSpanId()).lo, flags: Flags(s.GetKind())}
			if s.GetStatus().GetCode() == tracepb.Status_STATUS_CODE_ERROR {
				r.flags |= Failed
			}
			p.attrs = p.attrs[:0]
			if !p.flat {
				keep(s.GetAttributes())
			}
			r.setEnds(stamp{ns: int64(s.GetStartTimeUnixNano())}, stamp{ns: int64(s.GetEndTimeUnixNano())})
			key = append(key[:0], s.GetName()...)
			r.name = p.in.name(key, true)
			p.emit(&r, 0)
		}
	}
	p.inherit(rows, &envelope, nil)
	return true
}

// CollectorFile is n spans as the Collector's file exporter writes protobuf: traces of ten spans
// over five services, with three attributes each, in batches of 500.
func CollectorFile(n int) (file []byte) {
	r := seeded(1)
	for first := 0; first < n; first += 2500 {
		batches := map[string][]Span{}
		var root Span
		for i := first; i < first+2500; i++ {
			s := Span{
				Trace: r.Uint64() | 1, ID: r.Uint64() | 1, Service: "svc" + strconv.Itoa(i%5), Name: "op" + strconv.Itoa(i%10), Kind: Server,
				Start: 1_700_000_000e9 + int64(i)*1e5, Dur: 1e6 + r.Int64N(1e6),
				Attrs: map[string]string{
					"db.shard": "shard-" + strconv.Itoa(r.IntN(50)), "network.peer.address": "10.0.0." + strconv.Itoa(r.IntN(20)),
					"http.response.body.size": strconv.Itoa(r.IntN(2000)),
				},
			}
			if i%10 == 0 {
				s.Dur += 2e6
				root = s
			} else {
				s.Trace, s.Parent = root.Trace, root.ID
			}
			batches[s.Service] = append(batches[s.Service], s)
		}
		for _, service := range slices.Sorted(maps.Keys(batches)) {
			payload := otlpProto(batches[service])
			file = append(binary.BigEndian.AppendUint32(file, uint32(len(payload))), payload...)
		}
	}
	return file
}
