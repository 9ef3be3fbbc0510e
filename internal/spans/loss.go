package spans

import (
	"slices"
	"strings"
)

// Loss bounds the spans that damage has kept out of a store, so that a verdict can allow for them.
type Loss struct {
	Known   []LostSpan
	Unknown int // the most there may be of which nothing is known
	// Unbounded says that the rest of a document, or of a search's result, is missing.
	Unbounded bool
	// CutEnds counts the inputs whose last record is cut off. Any dump ends somewhere, so that says nothing against the rest.
	CutEnds int
}

// A LostSpan was found, and does not count. Its Service or Name is empty if that is unknown.
type LostSpan struct {
	Operation
	TraceID    string
	Timed      bool
	Start, Dur int64
	Failed     bool
}

// These stand for a number of spans in a call of Quality.damage.
const (
	unbounded = -1
	cutEnd    = -2
)

// damage counts one damaged record, which held at most so many spans of which nothing is known.
func (q *Quality) damage(spans int, format string, args ...any) {
	q.Damaged++
	q.problem(format, args...)
	switch spans {
	case unbounded:
		q.Loss.Unbounded = true
	case cutEnd:
		q.Loss.CutEnds++
	default:
		q.Loss.Unknown += spans
	}
}

// A gap is what is left of a broken record that others follow: the spans that were read from it, and the bytes that were not.
type gap struct {
	spans int
	bytes int64
}

// estimateGapLoss takes each to have held as much as the input's largest record, or as many spans as its bytes would.
func (q *Quality) estimateGapLoss(gaps []gap, largest, spans int, bytes int64) {
	for _, g := range gaps {
		bytes -= g.bytes
	}
	for _, g := range gaps {
		q.Loss.Unknown += max(1, largest-g.spans, int(float64(g.bytes)*float64(spans)/float64(max(bytes, 1))))
	}
}

// dropRows leaves out the rows from the from-th on, which are those of a broken record.
func (t *table) dropRows(from int) {
	for i := from; i < t.n; i++ {
		pg, k := t.at(i)
		t.lost = append(t.lost, row{
			trace:    t.traces.ids[pg.trace[k]],
			start:    pg.start[k],
			dur:      pg.dur[k],
			name:     pg.name[k],
			resource: pg.resource[k],
			flags:    pg.flags[k],
		})
	}
	t.n = from
}

// noteLost lists the trace's rows that are left out, but for those that are a late part of a span that counts.
func (l *linker) noteLost(trace traceID) {
	for _, n := range l.nodes[l.timed:] {
		if n.id == 0 || int(*l.slot(n.id)) > l.timed {
			l.lost = append(l.lost, row{trace: trace, name: n.op, resource: n.resource, flags: n.flags})
		}
	}
}

func (s *Store) addLost(rows []row, d *dictionary) {
	known := &s.Quality.Loss.Known
	for _, r := range rows {
		lost := LostSpan{
			TraceID: s.traceText(r.trace),
			Timed:   r.flags&leftOut == 0,
			Start:   r.start,
			Dur:     r.dur,
			Failed:  r.flags&Failed != 0,
		}
		lost.Name = d.names[r.name]
		if r.resource != 0 && r.resource&byProcess == 0 {
			lost.Service = strings.TrimPrefix(d.names[d.resources[r.resource].service], unknownService)
		}
		*known = append(*known, lost)
	}
	slices.SortStableFunc(*known, func(a, b LostSpan) int { return strings.Compare(a.TraceID, b.TraceID) })
}
