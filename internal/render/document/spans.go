package document

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/figure"
	"github.com/perfcage/perfcage/internal/text/units"
)

const shownEntryPoints = 5

// SpanView says how much of a span report is shown.
type SpanView struct {
	// Top is the most rows of the table, those with the most time; 0 shows all.
	Top int
	// All also shows every entry point and every step.
	All bool
	// Graph shows the links between services in place of the tables.
	Graph bool
}

// Spans is the report of span files, without the tables of [SpanView.Tables] and [Document.AddSpanTables].
func Spans(r *analyze.SpanReport) *Document {
	d := &Document{Title: SpanHeadline(r), Verdict: r.Verdict, Lead: Only(r.Headline != "", []string{r.Headline})}
	if !r.Summary {
		d.add("", 0, Explanation{causesHeading(r), r.Causes, r.Markers, withoutListed(r.Shift, r.Causes), r.Hints, true})
	}
	d.add("slos", Terminal|HTML, sloTable(r.SLOs, r.Multiplier))
	d.add("", 0, Remarks{r.Reasons, slices.Concat(r.Warnings, r.Notes)})
	return d
}

// Tables is the tables of spans as a terminal and Markdown show them.
func (view SpanView) Tables(r *analyze.SpanReport) []*Table {
	if view.Graph {
		t := linkTable(inCallOrder(r.Links), r.Compared).plain()
		t.Title, t.Footer = "Who calls whom", Only(len(r.Links) == 0, "No span has a parent in another service.")
		return []*Table{t}
	}
	operations := operationTable(r, SpanRows(r), Only(!view.All, view.Top)).plain()
	operations.Title = "Operations, by " + cmp.Or(Only(r.Summary, "total time"), "their share of all critical paths")
	tables := []*Table{operations}
	for n, e := range r.EntryPoints {
		if n == shownEntryPoints && !view.All {
			tables[n].Footer = units.Counted(len(r.EntryPoints)-n, "more entry point") + "; --all shows them"
			break
		}
		tables = append(tables, view.pathTable(e).plain())
	}
	if len(r.Slowest) > 0 {
		t := slowestTable(r).plain()
		t.Title, t.Footer = "Slowest traces", "Critical paths are inferred from timing. --trace ID draws a trace."
		tables = append(tables, t)
	}
	return tables
}

// AddSpanTables adds them as a page shows them: with every row, since it can search and sort them.
func (d *Document) AddSpanTables(r *analyze.SpanReport) {
	d.add("services", HTML, linkTable(ChangedFirst(r.Links), r.Compared))
	d.add("paths", HTML.when(len(r.EntryPoints) > 1), entryTable(r.EntryPoints))
	d.add("traces", HTML, slowestTable(r))
	d.add("spans", HTML, operationTable(r, ungrouped(r.Operations), 0))
	d.add("spans", HTML, groupTable(r))
}

// withoutListed is a shift without the causes that stand just above it.
func withoutListed(shift *analyze.Shift, listed []analyze.Cause) *analyze.Shift {
	if shift == nil {
		return nil
	}
	rest := *shift
	rest.Causes = slices.DeleteFunc(slices.Clone(shift.Causes), func(c analyze.Cause) bool {
		return slices.ContainsFunc(listed, func(other analyze.Cause) bool { return other.Text == c.Text })
	})
	return &rest
}

// SpanHeadline says how much was read.
func SpanHeadline(r *analyze.SpanReport) string {
	s := fmt.Sprintf("%s in %s, %s", units.Counted(r.Spans, "span"), units.Counted(r.Traces, "trace"), units.Counted(len(r.Operations), "operation"))
	if r.StartUnixNs > 0 {
		s += fmt.Sprintf(", over %s from %s", figure.Nanos(r.EndUnixNs-r.StartUnixNs), figure.Clock(r.Time(r.StartUnixNs)))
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
