package spans

import (
	"cmp"
	"slices"
)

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

	// What a worker has met and expects again.
	spanShapes, pairShapes, rowShapes shapes
	varied                            bool // see variedSteps
	values                            [16]value
	resources                         [32]seenResource
	resourceCount                     int
	layoutOf                          *layout // of which layout is the worker's copy

	layout  *layout // of an input with one span a row
	fields  []field // of the row at hand
	row     []cell
	remarks []string // of a backend, on the record at hand
	pages   pages
	largest int // spans in one record of the input at hand

	lastTrace struct {
		text [32]byte
		id   traceID
	}

	draft    eventDraft
	eventsAt int // of events that were passed over, and are read if their span failed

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
	switch {
	case p.table != nil && p.layout != nil:
		p.rowObject()
		return false
	case p.table != nil:
		return p.anyObject(at)
	case p.layout != nil:
		if !p.shapedRow(p.jsonRowHoles) {
			p.fail(errSyntax)
		}
		return true
	}
	evident, ok := p.shapedSpan(at)
	return evident || !ok && p.anyObject(at)
}

// anyObject is the general reader's part of object.
func (p *parser) anyObject(at place) (evident bool) {
	var f fields
	held, others := len(p.in.held), p.others
	rows, start := p.rows(), p.pos
	attrs := len(p.attrs)
	texts := len(p.texts)
	processes := len(p.processes)
	if p.enter('{') {
		for n := 0; p.member(n); n++ {
			f.keys |= hasAny
			p.field(&f)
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
		if p.table == nil && f.keys&hasChildren == 0 && len(f.reply) == 0 && p.rows() > rows {
			p.learnSpan(start)
		}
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
	// Of two with one name, the later counts.
	slices.Reverse(processes)
	byName := func(a process, name uint32) int { return cmp.Compare(a.name, name) }
	slices.SortStableFunc(processes, func(a, b process) int { return byName(a, b.name) })
	resolve := func(resource *uint32) {
		if *resource == 0 {
			*resource = f.resource
		} else if *resource&byProcess != 0 && len(processes) > 0 {
			n, found := slices.BinarySearchFunc(processes, *resource&^byProcess, byName)
			if *resource = 0; found {
				*resource = processes[n].resource
			}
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
