package document

import (
	"fmt"
	"slices"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/figure"
	"github.com/perfcage/perfcage/internal/text/units"
)

// SpanView says how much of a span report is shown.
type SpanView struct {
	// Top is the most rows of the table, those with the most time; 0 shows all.
	Top int
	// All also shows every entry point and every step.
	All bool
	// Graph shows the links between services in place of the tables.
	Graph bool
}

// Spans is the report of span files. A page has tables of its own for them, which can be searched and sorted.
func Spans(r *analyze.SpanReport, view SpanView, forms Form) *Document {
	d := &Document{Title: SpanHeadline(r), Verdict: r.Verdict, Lead: only(r.Headline != "", []string{r.Headline})}
	if !r.Summary {
		d.add("", 0, Explanation{causesHeading(r), r.Causes, r.Markers, r.Shift, r.Hints, true})
	}
	if forms.Has(Terminal | Markdown) {
		for _, t := range view.tables(r) {
			table := Plain(t.title, t.align, t.rows)
			table.Footer = t.footer
			d.Blocks = append(d.Blocks, Block{For: Terminal | Markdown, Content: table})
		}
	}
	d.add("slos", Terminal|HTML, sloTable(r.SLOs, r.Multiplier))
	d.add("", 0, Remarks{r.Reasons, slices.Concat(r.Warnings, r.Notes)})
	return d
}

// SpanHeadline says how much was read.
func SpanHeadline(r *analyze.SpanReport) string {
	s := fmt.Sprintf("%s in %s, %s", units.Counted(r.Spans, "span"), units.Counted(r.Traces, "trace"), units.Counted(len(r.Operations), "operation"))
	if r.StartUnixNs > 0 {
		s += fmt.Sprintf(", over %s from %s", figure.Nanos(r.EndUnixNs-r.StartUnixNs), figure.Clock(r.StartUnixNs))
	}
	return s
}

func causesHeading(r *analyze.SpanReport) string {
	switch {
	case r.AtUnixNs != 0:
		return "What changed at that time"
	case r.Compared:
		return "What changed from the base"
	case r.Verdict == analyze.Fail:
		return heading("Why", r.Causes)
	}
	return heading("Why the slowest requests are slow", r.Causes)
}
