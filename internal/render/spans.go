package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/document"
	"github.com/perfcage/perfcage/internal/render/markdown"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

// SpanPage prints a span report.
type SpanPage struct {
	document.SpanView
	// Brief makes Markdown the summary alone.
	Brief bool
}

// Text writes the report for a terminal. With a trace asked for, its waterfall replaces the rest.
func (page SpanPage) Text(w io.Writer, r *analyze.SpanReport) error {
	d, t := document.Spans(r), terminal{style: text.StyleFor(w), titles: true}
	t.line(t.style.Bold(d.Title))
	t.line(strings.TrimSpace("Data quality: " + cleanInput(r)))
	t.labelled(t.style.Warn("warning:"), r.Warnings)
	t.labelled(t.style.Dim("note:"), r.Notes)
	if r.Trace != nil {
		fmt.Fprintf(&t, "\n%s\n%s", t.style.Bold(text.Safe(waterfallTitle(r.Trace, r.Clock))), waterfallText(t.style, r.Trace))
	} else {
		for _, why := range document.All[document.Explanation](d, document.Terminal) {
			t.block(why)
		}
		if r.Catch != "" {
			t.line(t.style.Bold("An SLO that would catch it:"), text.Safe(r.Catch))
		}
		for _, table := range page.Tables(r) {
			t.block(table)
		}
	}
	for _, slos := range document.All[*document.Table](d, document.Terminal) {
		t.line()
		t.heading(&document.Document{Verdict: r.Verdict, Title: units.Counted(len(r.SLOs), "SLO")})
		t.block(slos)
		t.block(document.Remarks{Reasons: r.Reasons})
	}
	_, err := io.WriteString(w, t.String())
	return err
}

// Markdown writes the same page as Markdown.
func (page SpanPage) Markdown(w io.Writer, r *analyze.SpanReport) error {
	if page.Brief {
		_, err := io.WriteString(w, incident(r))
		return err
	}
	d, m := document.Spans(r), markdown.Writer{}
	m.Raw("## " + d.Title)
	if r.Headline != "" {
		m.Raw(strings.TrimSuffix(incident(r), "\n"))
	}
	m.Section("Data quality", slices.DeleteFunc(append([]string{cleanInput(r)}, d.Remarks().Warnings...), func(s string) bool { return s == "" }))
	if r.Verdict != "" {
		var results []string
		for _, result := range r.SLOs {
			results = append(results, result.Summary())
		}
		m.Section(spanVerdict(r), results)
	}
	if r.Trace != nil {
		// Indented rather than fenced, so that no name can close the block.
		m.Section(waterfallTitle(r.Trace, r.Clock), nil)
		m.Raw("  " + strings.ReplaceAll(strings.TrimRight(waterfallText(false, r.Trace), "\n"), "\n", "\n  "))
	} else {
		for _, why := range document.All[document.Explanation](d, document.Markdown) {
			m.Section(why.Heading, append(sentences(why.Causes, why.Markers), why.Hints...))
			if shift := why.Shift; shift != nil {
				m.Section("Shift", append([]string{shift.Text}, sentences(shift.Causes, shift.Markers)...))
			}
		}
		for _, table := range page.Tables(r) {
			m.Section(table.Title, nil)
			m.Table(table)
		}
	}
	_, err := io.WriteString(w, strings.TrimSuffix(m.String(), "\n"))
	return err
}

func sentences(causes []analyze.Cause, markers []analyze.Marker) []string {
	all := document.Sentences(causes, markers, "Marker: ")
	if len(causes) == 0 {
		return append([]string{document.NoCause}, all...)
	}
	return all
}

// cleanInput is empty if the input was not.
func cleanInput(r *analyze.SpanReport) string {
	switch {
	case len(r.Warnings) > 0:
		return ""
	case r.Summary:
		return "every record was read, and none is a duplicate or untimed"
	}
	return "every record was read; no duplicates, missing parents, untimed spans, cycles or clock skew"
}

func spanVerdict(r *analyze.SpanReport) string {
	s := "Verdict: " + string(r.Verdict)
	if r.Multiplier != 1 {
		s += ", with time limits multiplied by " + units.Number(r.Multiplier)
	}
	return s
}
