package html

import (
	"io"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/document"
	"github.com/perfcage/perfcage/internal/text/units"
)

// linkBytes is ample for a row's link to an example, and restBytes for all but the traces and the long tables.
const linkBytes, restBytes = 60, 300_000

// Spans writes the report of span files.
func Spans(w io.Writer, r *analyze.SpanReport) error {
	p := newPage(document.Spans(r), units.Counted(r.Spans, "span")+" in "+units.Counted(r.Traces, "trace"), "")
	p.Title = "Span analysis"
	if r.StartUnixNs != 0 {
		p.Subtitle += " · " + duration(r.EndUnixNs-r.StartUnixNs) + " from " + r.Time(r.StartUnixNs).Format("2006-01-02 15:04 MST")
	}
	at := "The base is what came before " + r.Time(r.AtUnixNs).Format("15:04:05 MST") + "."
	traces := galleryOf(r, nil, r.Shift)
	p.open(traces.links, "reasons", []block{when(r.Verdict == analyze.Pass, lead(passed(r.SLOs))), when(r.AtUnixNs != 0, note(at))}, code("The span SLO that would fail on this", r.Catch))
	p.addSLOs(r.Multiplier)
	p.addSpans(r, traces, 0)
	return p.write(w)
}

// addSpans gives the operations' examples the room that the tables leave, less the bytes kept for other sections.
func (p *page) addSpans(r *analyze.SpanReport, traces *gallery, kept int) {
	p.document.AddSpanTables(r)
	p.traces = traces
	room := bulkBytes - restBytes - kept - linkBytes*len(r.OperationExamples)
	for _, b := range append(p.ofSection("services"), p.ofSection("spans")...) {
		_, size := b.drawNow()
		room -= size
	}
	traces.room = max(traces.room, room)
	lacking := len(r.Operations) - traces.addOperations(r.OperationExamples)
	p.add("heat", "Heat map", heatMap(r)...)
	p.add("services", "Services", services(r)...)
	paths := []block{note("Each operation's own time on the critical path, per request. Typical is the middle half of the requests, and tail the slowest.")}
	for _, entry := range first(r.EntryPoints, 3) {
		paths = append(paths, criticalPath(entry))
	}
	p.add("paths", "Critical path", paths...)
	p.addTraces(traces)

	// The table of operations is drawn ahead, so that nothing else can take its room.
	tables := p.ofSection("spans")
	if len(tables) > 0 {
		if drawn, size := tables[0].drawNow(); size > 0 && size < bulkBytes-traces.size() {
			tables[0] = drawn
		}
	}
	fewer := "To keep the page small, examples are left out for " + units.Counted(lacking, "operation") +
		"; analyze --service or --operation shows them."
	p.addWhole("spans", "Spans", append(tables, when(lacking > 0 && len(r.OperationExamples) > 0, note(fewer)))...)
}
