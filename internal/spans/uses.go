package spans

import "bytes"

// A use is what the value of a key in a nested format says of its span.
type use uint8

const (
	unused use = iota

	useTrace
	useSpanID
	useZipkinID
	useParent
	useOperationName
	useName
	useKind
	useNanoStart
	useNanoEnd
	useMicroStart
	useDuration
	useTextStart
	useTextEnd
	useProcessID
	useShared

	useReference
	useLinks
	useStatus
	useAttribute
	useTag
	useEvents
	useEndpoint
	useChildren
	useField // any other that parser.field reads

	// No key has these, but a hole may.
	useZipkinTag
	useCell
	useRecord
)

func (u use) isScalar() bool { return useTrace <= u && u <= useShared }

func useOf(key []byte) use {
	switch string(key) {
	case "traceId", "trace_id", "traceID":
		return useTrace
	case "spanId", "span_id", "spanID":
		return useSpanID
	case "id":
		return useZipkinID
	case "parentSpanId", "parent_span_id", "parentSpanID", "parentId", "parent_id":
		return useParent
	case "operationName":
		return useOperationName
	case "name", "Name":
		return useName
	case "kind", "SpanKind":
		return useKind
	case "startTimeUnixNano", "start_time_unix_nano":
		return useNanoStart
	case "endTimeUnixNano", "end_time_unix_nano":
		return useNanoEnd
	case "startTime", "timestamp":
		return useMicroStart
	case "duration":
		return useDuration
	case "start_time", "StartTime":
		return useTextStart
	case "end_time", "EndTime":
		return useTextEnd
	case "processID":
		return useProcessID
	case "shared":
		return useShared
	case "references":
		return useReference
	case "links", "Links":
		return useLinks
	case "status", "Status":
		return useStatus
	case "attributes", "Attributes":
		return useAttribute
	case "tags":
		return useTag
	case "events", "Events", "logs", "annotations":
		return useEvents
	case "process", "localEndpoint":
		return useEndpoint
	case "resourceSpans", "resource_spans", "batches", "scopeSpans", "scope_spans", "instrumentationLibrarySpans",
		"instrumentation_library_spans", "spans", "processes",
		"data", "trace", "result", "_source", "hits", "responses", "response":
		return useChildren
	case "SpanContext", "context", "Parent", "parentSpanContext", "tag", "resource", "Resource",
		"resourceMetrics", "resource_metrics", "resourceLogs", "resource_logs", "resourceProfiles", "ScopeMetrics",
		"total", "timed_out", "terminated_early", "is_partial", "_shards", "_clusters", "errors", "error", "message":
		return useField
	}
	return unused
}

// field reads the value of p.key.
func (p *parser) field(f *fields) {
	switch u := useOf(p.key); u {
	case unused:
		p.skip()
	case useNanoStart:
		f.keys, f.nanoStart = f.keys|hasNanos, p.nanos()
	case useNanoEnd:
		f.keys, f.nanoEnd = f.keys|hasNanos, p.nanos()
	case useReference:
		p.references(f)
	case useLinks:
		p.links()
	case useStatus:
		if p.peek() == '"' {
			word := string(head(p.str()))
			f.failed = failedWords[statusWord(word)]
			f.reply = append(f.reply, field{"status", word})
		} else {
			f.failed = p.status()
		}
	case useAttribute:
		p.spanAttributes()
	case useTag:
		p.tags(f, p.peek() == '{', false)
	case useEvents:
		p.events()
	case useEndpoint:
		f.resource = p.repeated(u)
	case useChildren:
		p.childrenField(f)
	case useField:
		p.otherField(f)
	default:
		text, kind := p.scalar()
		p.setScalar(f, u, text, kind)
	}
}

func (p *parser) childrenField(f *fields) {
	switch string(p.key) {
	case "spans":
		p.children(f, inSpans)
	case "data", "trace", "result", "_source", "hits", "responses", "response":
		f.hasData, f.hasHits = true, f.hasHits || string(p.key) == "hits"
		p.children(f, anywhere)
	case "processes":
		for n, open := 0, p.enter('{'); open && p.member(n); n++ {
			name := p.in.name(p.key, false)
			p.processes = append(p.processes, process{name, p.repeated(useEndpoint)})
		}
	default:
		p.children(f, inEnvelope)
	}
}

func (p *parser) otherField(f *fields) {
	switch string(p.key) {
	case "SpanContext":
		f.keys |= hasSpanContext
		f.trace, f.id = p.spanContext(f)
	case "context":
		f.keys |= hasContext
		if trace, id := p.spanContext(f); id != 0 || trace != (traceID{}) {
			f.trace, f.id = trace, id
		}
	case "Parent", "parentSpanContext":
		_, f.parent = p.spanContext(f)
	case "tag":
		p.tags(f, false, true)
	case "resource", "Resource":
		f.resource = p.repeated(useField)
	case "resourceMetrics", "resource_metrics", "resourceLogs", "resource_logs", "resourceProfiles", "ScopeMetrics":
		f.keys |= hasSignal
		p.skip()
	default:
		p.replyField(f)
	}
}

// setScalar takes the value of a key whose use is a scalar one.
func (p *parser) setScalar(f *fields, u use, text []byte, kind valueType) {
	isText := kind == quoted || kind == bare
	at := stamp{bad: kind == compound}
	if kind == compound && u <= useName {
		f.flags |= malformed
	}
	switch u {
	case useTrace:
		f.keys, f.trace = f.keys|hasTraceID, p.traceID(text)
	case useSpanID:
		f.keys, f.id = f.keys|hasSpanID, p.spanID(text)
	case useZipkinID:
		f.keys, f.zipkinID = f.keys|hasID, p.spanID(text)
	case useParent:
		f.parent = p.spanID(text)
	case useOperationName:
		f.keys |= hasOperationName
		fallthrough
	case useName:
		f.nameFrom = len(p.texts)
		p.push(text)
		f.nameTo = len(p.texts)
	case useKind:
		f.kind, f.numberedKind = parseKind(text), len(text) == 1
	case useNanoStart:
		f.keys, f.nanoStart = f.keys|hasNanos, parseDecimal(text, 0)
	case useNanoEnd:
		f.keys, f.nanoEnd = f.keys|hasNanos, parseDecimal(text, 0)
	case useMicroStart:
		if isText {
			at = parseMicros(text)
		}
		if f.microStart = at; at.bad && bytes.IndexByte(text, ':') >= 0 {
			f.textStart = parseClock(text)
		}
	case useDuration:
		if isText {
			at = parseMicros(text)
		}
		if f.microDur = at; at.bad && bytes.HasSuffix(text, []byte("s")) {
			f.textDur = parseDecimal(text[:len(text)-1], 9)
		}
	case useTextStart, useTextEnd:
		if isText {
			at = parseClock(text)
		}
		if u == useTextEnd {
			f.textEnd = at
		} else {
			f.keys, f.textStart = f.keys|hasStartTime, at
		}
	case useProcessID:
		if f.resource == 0 {
			f.resource = byProcess | p.in.name(text, false)
		}
	case useShared:
		if string(text) == "true" {
			f.flags |= shared
		}
	}
}
