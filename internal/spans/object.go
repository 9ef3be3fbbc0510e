package spans

import "bytes"

// A parser reads JSON objects of every known format into rows. One function, object, reads them
// all, because the format is told from the keys and those come in any order.
type parser struct {
	lexer
	in   *interner
	flat bool
	out  *batch
	tally

	// The parser that walks the whole text has a table, into which out is emptied, and adopts the
	// runs of chunk. A worker has none, and notes runs in chunk.
	table *table
	chunk *chunk

	seen // by a worker, in this chunk

	layout  *layout  // of an input with one span a row, which the walker reads alone
	fields  []field  // of the row at hand
	remarks []string // of a backend, on the record at hand
	pages   pages
	largest int // spans in one record of the input at hand

	draft    eventDraft
	eventsAt int // of events that the scanner has passed over, and reads if their span failed

	// What the walker has read of spans in other records than their own.
	upperHalves       map[uint64]uint64
	eventRecords      map[spanKey][]eventRecord
	eventsRead        int
	composites, calls int // spans that stand for several, and how many in all

	// Stacks, which each object leaves as it found them.
	attrs     []AttrID
	texts     []byte
	processes []process
}

// tally counts what was passed over.
type tally struct{ signals, others int }

func (t tally) plus(u tally) tally  { return tally{t.signals + u.signals, t.others + u.others} }
func (t tally) minus(u tally) tally { return tally{t.signals - u.signals, t.others - u.others} }

type process struct{ name, resource uint32 }

// place is where an object stands. It matters only for one whose keys do not say what it is.
type place uint8

const (
	anywhere   place = iota
	inEnvelope       // among OTLP's resources or scopes, which may be empty
	inSpans
)

// keySet records which tell-tale keys an object had.
type keySet uint16

const (
	hasNanos keySet = 1 << iota
	hasSpanContext
	hasContext
	hasStartTime
	hasTraceID
	hasSpanID
	hasID
	hasOperationName
	hasChildren
	hasSignal
	hasAny
)

func (k keySet) all(want keySet) bool { return k&want == want }

// fields gathers what any format may say of a span. Times are kept apart by format, so that a stray
// key of one format cannot spoil a span of another.
type fields struct {
	keys keySet
	row

	zipkinID, reference  uint64
	nanoStart, nanoEnd   stamp
	microStart, microDur stamp
	textStart, textEnd   stamp
	textDur              stamp
	nameFrom, nameTo     int // in parser.texts
	kind                 Kind
	numberedKind         bool
	failed, tagFailed    bool

	reply            []field // what a store may have said beside the spans
	hasData, hasHits bool
}

// object reads one object, and reports whether it is a span or holds spans by its own keys, that
// is, whether the result is the same in every place.
func (p *parser) object(at place) (evident bool) {
	if p.layout != nil {
		p.rowObject()
		return false
	}
	return p.table == nil && p.fastSpan() || p.anyObject(at)
}

// anyObject is the general reader's part of object.
func (p *parser) anyObject(at place) (evident bool) {
	var f fields
	held, others := len(p.in.held), p.others
	rows := p.rows()
	attrs := len(p.attrs)
	texts := len(p.texts)
	processes := len(p.processes)
	if p.enter('{') {
		for n := 0; p.member(n); n++ {
			f.keys |= hasAny
			if !p.envelopeField(&f) && !p.spanField(&f) && !p.replyField(&f) {
				p.skip()
			}
		}
	}
	// Of a broken object only the walker's view is final: a worker's runs inside it must stay as they are.
	if f.keys&hasChildren != 0 && (p.err == nil || p.table != nil) {
		p.inherit(rows, &f, p.processes[processes:])
	}
	if p.err == nil && len(f.reply) > 0 {
		p.endReply(&f, p.rows()-rows+p.others-others)
	}
	if p.err == nil {
		evident = p.rows() > rows || p.conclude(&f, at, attrs) // what holds spans is not one
	}
	if p.in.err != nil {
		p.fail(p.in.err)
	}
	p.attrs = p.attrs[:attrs]
	p.texts = p.texts[:texts]
	p.processes = p.processes[:processes]
	p.in.release(held)
	return evident
}

// envelopeField reads the value of p.key if that key holds spans or says what produced them.
func (p *parser) envelopeField(f *fields) bool {
	switch string(p.key) {
	case "resourceSpans", "resource_spans", "batches", "scopeSpans", "scope_spans",
		"instrumentationLibrarySpans", "instrumentation_library_spans":
		p.children(f, inEnvelope)
	case "spans":
		p.children(f, inSpans)
	case "data", "trace", "result", "_source", "hits", "responses", "response":
		f.hasData, f.hasHits = true, f.hasHits || string(p.key) == "hits"
		p.children(f, anywhere)
	case "resource", "Resource":
		f.resource = p.repeatedResource()
	case "process", "localEndpoint":
		f.resource = p.endpoint()
	case "processID":
		if name, _ := p.scalar(); f.resource == 0 {
			f.resource = byProcess | p.in.name(name, false)
		}
	case "processes":
		if p.enter('{') {
			for n := 0; p.member(n); n++ {
				name := p.in.name(p.key, false)
				p.processes = append(p.processes, process{name, p.endpoint()})
			}
		}
	case "resourceMetrics", "resource_metrics", "resourceLogs", "resource_logs", "resourceProfiles", "ScopeMetrics":
		f.keys |= hasSignal
		p.skip()
	default:
		return false
	}
	return true
}

// spanField reads the value of p.key if that is a field of a span.
func (p *parser) spanField(f *fields) bool {
	switch string(p.key) {
	case "traceId", "trace_id", "traceID":
		f.keys |= hasTraceID
		f.trace = p.id(f, 16)
	case "spanId", "span_id", "spanID":
		f.keys |= hasSpanID
		f.id = p.id(f, 8).lo
	case "id":
		f.keys |= hasID
		f.zipkinID = p.id(f, 8).lo
	case "parentSpanId", "parent_span_id", "parentSpanID", "parentId", "parent_id":
		f.parent = p.id(f, 8).lo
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
	case "references":
		p.references(f)
	case "links", "Links":
		p.links()
	case "operationName":
		f.keys |= hasOperationName
		p.spanName(f)
	case "name", "Name":
		p.spanName(f)
	case "kind", "SpanKind":
		text, _ := p.scalar()
		f.kind, f.numberedKind = parseKind(text), len(text) == 1
	case "startTimeUnixNano", "start_time_unix_nano":
		f.keys |= hasNanos
		f.nanoStart = p.nanos()
	case "endTimeUnixNano", "end_time_unix_nano":
		f.keys |= hasNanos
		f.nanoEnd = p.nanos()
	case "startTime", "timestamp":
		f.microStart = p.stamp(func(text []byte) stamp {
			if bytes.IndexByte(text, ':') >= 0 {
				f.textStart = parseClock(text)
			}
			return parseMicros(text)
		})
	case "duration":
		f.microDur = p.stamp(func(text []byte) stamp {
			if seconds, ok := bytes.CutSuffix(text, []byte("s")); ok {
				f.textDur = parseDecimal(seconds, 9)
			}
			return parseMicros(text)
		})
	case "start_time", "StartTime":
		f.keys |= hasStartTime
		f.textStart = p.stamp(parseClock)
	case "end_time", "EndTime":
		f.textEnd = p.stamp(parseClock)
	case "status", "Status":
		if p.peek() == '"' {
			word := string(head(p.str()))
			f.failed = failedWords[statusWord(word)]
			f.reply = append(f.reply, field{"status", word})
		} else {
			f.failed = p.status()
		}
	case "attributes", "Attributes":
		p.spanAttributes()
	case "tags":
		p.tags(f, p.peek() == '{', false)
	case "tag":
		p.tags(f, false, true)
	case "events", "Events", "logs", "annotations":
		p.events()
	case "shared":
		if text, _ := p.scalar(); string(text) == "true" {
			f.flags |= shared
		}
	default:
		return false
	}
	return true
}

// conclude adds the row of an object that has proved to be a span, or counts one that is none.
func (p *parser) conclude(f *fields, at place, attrs int) (evident bool) {
	evident = true
	switch k := f.keys; {
	case k&hasNanos != 0:
		f.setEnds(f.nanoStart, f.nanoEnd)
	case k&hasSpanContext != 0, k.all(hasContext | hasStartTime):
		f.setEnds(f.textStart, f.textEnd)
	case k.all(hasSpanID|hasOperationName) && f.textDur.known && f.textStart.known: // Jaeger's api_v2
		f.setLength(f.textStart, f.textDur)
	case k.all(hasSpanID | hasOperationName):
		f.setLength(f.microStart, f.microDur)
	case k.all(hasTraceID | hasID):
		f.id = f.zipkinID
		if f.numberedKind { // Zipkin's are words. The JavaScript SDK counts from internal.
			f.kind = min(f.kind+1, Consumer)
		}
		f.microStart.known, f.microDur.known = f.microStart.ns != 0, f.microDur.ns != 0
		f.setLength(f.microStart, f.microDur)
	case k&hasChildren != 0:
		return true
	case k&hasSignal != 0:
		p.signals++
		return true
	case at == inSpans && k&(hasTraceID|hasSpanID|hasOperationName) != 0:
		evident = false
		f.setLength(f.microStart, f.microDur)
	default:
		if k != 0 && at != inEnvelope {
			p.others++
		}
		return false
	}
	if f.reference != 0 {
		f.parent = f.reference
	}
	if p.flat {
		f.parent = 0
	}
	if f.failed || f.tagFailed {
		f.flags |= Failed
	}
	f.flags |= Flags(f.kind)
	f.name = p.in.name(p.texts[f.nameFrom:f.nameTo], true)
	p.emit(&f.row, attrs)
	return evident
}

// emit adds a row whose attributes are p.attrs[attrs:].
func (p *parser) emit(r *row, attrs int) {
	from := len(p.out.attrs)
	if len(p.attrs)-attrs > maxAttrsPerSpan {
		p.in.dict.dropped.Store(true)
	}
	if len(p.in.held) == 0 {
		p.out.attrs = append(p.out.attrs, p.attrs[attrs:]...)
	} else {
		p.out.attrs = p.in.settle(p.out.attrs, p.attrs[attrs:], r)
		if attrs == 0 {
			p.in.held = p.in.held[:0]
		}
	}
	p.out.add(r, from)
	if p.table != nil {
		p.table.add(p.out.rows, p.out.attrs)
		p.out.reset()
	}
}

// rows returns how many rows there are so far.
func (p *parser) rows() int {
	if p.table != nil {
		return p.table.n
	}
	return len(p.out.rows)
}

// children reads a value that may hold spans: an object, or arrays of them.
func (p *parser) children(f *fields, at place) {
	switch p.peek() {
	case '{':
		f.keys |= hasChildren
		if !p.adopt(alone) {
			p.object(anywhere)
		}
	case '[':
		f.keys |= hasChildren
		p.array(at)
	default:
		p.skip()
	}
}

func (p *parser) array(at place) {
	if !p.enter('[') {
		return
	}
	follows := alone
	for n := 0; p.element(n); n++ {
		switch p.peek() {
		case '{':
			if p.table == nil {
				follows = p.noteObject(at, follows, byCommas)
			} else if !p.adopt(byCommas) {
				p.object(at)
			}
		case '[':
			follows = alone
			p.array(at)
		default:
			follows = alone
			if _, kind := p.scalar(); kind != null {
				p.others++
			}
		}
	}
}

// inherit gives the rows from the from-th on what their enclosing object says of them: the OTLP
// resource, or the Jaeger trace's id and processes.
func (p *parser) inherit(from int, f *fields, processes []process) {
	if f.resource == 0 && len(processes) == 0 && f.trace == (traceID{}) {
		return
	}
	var byName map[uint32]uint32
	if len(processes) > 0 {
		byName = make(map[uint32]uint32, len(processes))
		for _, pr := range processes {
			byName[pr.name|byProcess] = pr.resource
		}
	}
	resolve := func(resource *uint32) {
		if *resource == 0 {
			*resource = f.resource
		} else if *resource&byProcess != 0 && byName != nil {
			*resource = byName[*resource]
		}
	}
	if p.table == nil {
		for i := from; i < len(p.out.rows); i++ {
			r := &p.out.rows[i]
			resolve(&r.resource)
			if r.trace == (traceID{}) {
				r.trace = f.trace
			}
		}
		return
	}
	traces := &p.table.traces
	for i := from; i < p.table.n; i++ {
		pg, k := p.table.at(i)
		resolve(&pg.resource[k])
		if f.trace != (traceID{}) && traces.ids[pg.trace[k]] == (traceID{}) {
			pg.trace[k] = traces.number(f.trace)
		}
	}
}
