package html

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/document"
	"github.com/perfcage/perfcage/internal/render/figure"
	"github.com/perfcage/perfcage/internal/text/units"
)

// Spans writes the report of span files.
func Spans(w io.Writer, r *analyze.SpanReport) error {
	d := document.Spans(r, document.SpanView{}, document.HTML)
	p := newPage(d, units.Counted(r.Spans, "span")+" in "+units.Counted(r.Traces, "trace"), "")
	p.Title = "Span analysis"
	if r.StartUnixNs != 0 {
		p.Subtitle += " · " + duration(r.EndUnixNs-r.StartUnixNs) + " from " + time.Unix(0, r.StartUnixNs).In(zoneOf(r)).Format("2006-01-02 15:04 MST")
	}
	at := "The base is what came before " + time.Unix(0, r.AtUnixNs).In(zoneOf(r)).Format("15:04:05") + " (" + zoneOf(r).String() + ")."
	traces := galleryOf(r, nil, r.Shift)
	p.open(traces.links, "reasons", []block{when(r.Verdict == analyze.Pass, lead(passed(r.SLOs))), when(r.AtUnixNs != 0, note(at))}, code("The span SLO that would have caught this", r.Catch))
	p.addSLOs(r.Multiplier)
	p.addSpans(r, traces)
	return p.write(w)
}

func (p *page) addSpans(r *analyze.SpanReport, traces *gallery) {
	p.add("heat", "Heat map", heatMap(r)...)
	p.add("services", "Services", services(r)...)
	paths := []block{note("Each operation's own time on the critical path, per request. Typical is the middle half of the requests, and tail the slowest.")}
	for _, entry := range first(r.EntryPoints, 3) {
		paths = append(paths, criticalPath(entry))
	}
	p.add("paths", "Critical path", append(paths, entryTable(r.EntryPoints))...)

	p.addTraces(traces, slowestTable(r.Slowest, traces))
	// Drawn ahead, so that nothing else can take its room.
	operations := spanTable(r)
	if drawn, size := operations.drawNow(); size > 0 && size < bulkBytes-galleryBytes {
		operations = drawn
	}
	p.add("spans", "Spans", operations, note(figure.Gone(r.Gone)), groupTable(r))
}

// spanTable lists the operations that hold most of the critical path, or of the time, first.
func spanTable(r *analyze.SpanReport) block {
	weight := func(o *analyze.Operation) int64 {
		if o.OwnTime == nil {
			return o.TotalNs
		}
		return o.CriticalNs
	}
	order := make([]*analyze.Operation, len(r.Operations))
	total := 0.0
	for i := range r.Operations {
		order[i] = &r.Operations[i]
		total += float64(weight(order[i]))
	}
	slices.SortStableFunc(order, func(a, b *analyze.Operation) int { return cmp.Compare(weight(b), weight(a)) })
	t := table{Head: []string{"Span", "Count", "Errors", "Per trace", "p50", "p99", "max", "Own time\nof all critical paths"}}
	if r.Compared {
		t.Head = []string{"Span", "Count", "Errors", "Per trace", "Base p50", "p50", "Change\nof base p50", "Base p99", "p99", "Own time\nof all critical paths"}
	}
	if r.Summary {
		t.Head[len(t.Head)-1] = "Time\nof all span time"
	}
	for _, o := range order {
		share := float64(weight(o)) / max(total, 1)
		times := []cell{num(duration(o.P50Ns)), num(duration(o.P99Ns)), wide(num(duration(o.MaxNs)))}
		count, errors, each := wide(num(units.Count(o.Count))), wide(spanErrors(*o)), wide(num(units.Number(o.PerTrace)))
		if b := o.Base; b != nil {
			errors.Detail, each.Detail = unlike(errors, figure.Errors(*b)), unlike(each, units.Number(b.PerTrace))
		}
		if r.Compared {
			base := figure.BaseOf(*o)
			times = []cell{wide(num(base.P50)), times[0], num(base.Change), wide(num(base.P99)), wide(times[1])}
		}
		t.row(slices.Concat(
			[]cell{operation(o.Service, o.Name), count, errors, each},
			times, []cell{{Text: fmt.Sprintf("%.1f%%", 100*share), Class: "num", Bar: share}})...)
	}
	return t.block()
}

func operation(service, span string) cell { return cell{Text: span, Detail: service, Class: "name"} }

// unlike is the base's figure, to go under a cell that differs from it.
func unlike(c cell, base string) string { return only(base != c.Text, "base\u00a0"+base) }

func errorCount(n int) cell { return cell{Text: units.Count(n), Class: "num " + only(n > 0, bad)} }

func groupTable(r *analyze.SpanReport) block {
	t := table{Title: "By " + r.GroupBy, Head: []string{"Span", r.GroupBy, "Count", "Errors", "p50", "p99"}}
	for _, g := range r.Groups {
		t.row(operation(g.Service, g.Name), name(g.Value+only(g.Missing, "(not set)")), wide(num(units.Count(g.Count))),
			wide(spanErrors(g.Operation)), num(duration(g.P50Ns)), num(duration(g.P99Ns)))
	}
	return t.block()
}

func entryTable(entries []analyze.EntryPoint) block {
	t := table{Title: "All entry points", Fold: true, Head: []string{"Entry point", "Requests", "p50", "p99"}}
	for _, e := range entries {
		t.row(operation(e.Service+only(e.Orphans, ", parent not found"), e.Name), num(units.Count(e.Count)), num(duration(e.P50Ns)), num(duration(e.P99Ns)))
	}
	return when(len(entries) > 1, t.block())
}

func slowestTable(requests []analyze.SlowRequest, traces *gallery) block {
	t := table{Title: "Slowest traces (analyze --trace ID draws any of them)", Fold: true, Head: []string{"Trace", "Entry point", "Largest step", "Spans", "Errors", "Took"}}
	for _, r := range requests {
		t.row(cell{Text: r.TraceID, Class: "name", Href: traces.href(r.TraceID)}, wide(operation(r.Service, r.Name)), operation(r.Largest.Service+", "+duration(r.Largest.MeanNs), r.Largest.Name),
			wide(num(units.Count(r.Spans))), wide(errorCount(r.Errors)), num(duration(r.DurationNs)))
	}
	return t.block()
}

func spanErrors(o analyze.Operation) cell {
	c := errorCount(o.Errors)
	c.Text = figure.Errors(o)
	return c
}
