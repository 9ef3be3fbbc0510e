package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

// SpanPage says how much of a span report a page shows.
type SpanPage struct {
	// Top is the most rows of the table, those with the most time; 0 shows all.
	Top int
	// All also shows every entry point and every step.
	All bool
	// Graph shows the links between services in place of the tables.
	Graph bool
	// Brief makes Markdown the summary alone.
	Brief bool
}

// Text writes the report for a terminal. With a trace asked for, its waterfall replaces the rest.
func (page SpanPage) Text(w io.Writer, r *analyze.SpanReport) error {
	style := text.StyleFor(w)
	var b strings.Builder
	fmt.Fprintln(&b, style.Bold(spanHeadline(r)))
	if len(r.Warnings) == 0 {
		fmt.Fprintln(&b, "Data quality:", cleanInput(r))
	} else {
		fmt.Fprintln(&b, "Data quality:")
	}
	for _, warning := range r.Warnings {
		fmt.Fprintf(&b, "  %s %s\n", style.Warn("warning:"), text.Safe(warning))
	}
	for _, note := range r.Notes {
		fmt.Fprintf(&b, "  %s %s\n", style.Dim("note:"), text.Safe(note))
	}
	if r.Trace != nil {
		fmt.Fprintf(&b, "\n%s\n%s", style.Bold(text.Safe(waterfallTitle(r.Trace))), waterfallText(style, r.Trace))
	} else {
		if !r.Summary {
			fmt.Fprintf(&b, "\n%s", explanation(style, causesHeading(r), r.Causes, r.Markers, r.Shift, r.Hints))
		}
		if r.Catch != "" {
			fmt.Fprintf(&b, "%s %s\n", style.Bold("An SLO that would catch it:"), text.Safe(r.Catch))
		}
		for _, t := range page.tables(r) {
			t.writeText(&b, style)
		}
	}
	if r.Verdict != "" {
		fmt.Fprintf(&b, "\n%s\n", heading(r.Verdict, units.Counted(len(r.SLOs), "SLO"), false, style))
		b.WriteString(sloTable(r.SLOs, r.Multiplier, style) + remarks(r.Verdict, r.Reasons, nil, style))
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// writeText leaves names whole unless they are very long, so that they can be copied into an SLO.
func (t spanTable) writeText(b *strings.Builder, style text.Style) {
	rows := make([][]string, len(t.rows))
	for i, row := range t.rows {
		rows[i] = slices.Clone(row)
		for k, cell := range row {
			rows[i][k] = text.Clip(text.Safe(cell), 64)
			if i == 0 {
				rows[i][k] = style.Dim(rows[i][k])
			}
		}
	}
	fmt.Fprintf(b, "\n%s\n%s", style.Bold(text.Clip(text.Safe(t.title), 200)), text.Table("  ", t.align, rows))
	if t.footer != "" {
		fmt.Fprintf(b, "  %s\n", style.Dim(text.Safe(t.footer)))
	}
}

// Markdown writes the same page as Markdown.
func (page SpanPage) Markdown(w io.Writer, r *analyze.SpanReport) error {
	var b strings.Builder
	list := func(heading string, items []string) {
		fmt.Fprintf(&b, "\n### %s\n\n", text.Markdown(heading))
		for _, item := range items {
			fmt.Fprintf(&b, "- %s\n", text.Markdown(item))
		}
	}
	if page.Brief {
		_, err := io.WriteString(w, incident(r))
		return err
	}
	fmt.Fprintf(&b, "## %s\n", spanHeadline(r))
	if r.Headline != "" {
		fmt.Fprintf(&b, "\n%s", incident(r))
	}
	if quality := slices.Concat(r.Warnings, r.Notes); len(r.Warnings) > 0 {
		list("Data quality", quality)
	} else {
		list("Data quality", append([]string{cleanInput(r)}, quality...))
	}
	if r.Verdict != "" {
		var results []string
		for _, result := range r.SLOs {
			results = append(results, result.Summary())
		}
		list(spanVerdict(r), results)
	}
	if r.Trace != nil {
		// Indented rather than fenced, so that no name can close the block.
		bars := strings.ReplaceAll(strings.TrimRight(waterfallText(false, r.Trace), "\n"), "\n", "\n  ")
		fmt.Fprintf(&b, "\n### %s\n\n  %s\n", text.Markdown(waterfallTitle(r.Trace)), bars)
		_, err := io.WriteString(w, b.String())
		return err
	}
	if !r.Summary {
		list(causesHeading(r), append(sentences(r.Causes, r.Markers), r.Hints...))
	}
	if r.Shift != nil {
		list("Shift", append([]string{r.Shift.Text}, sentences(r.Shift.Causes, r.Shift.Markers)...))
	}
	for _, t := range page.tables(r) {
		t.writeMarkdown(&b)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func sentences(causes []analyze.Cause, markers []analyze.Marker) (lines []string) {
	if len(causes) == 0 {
		lines = append(lines, "No clear cause.")
	}
	for _, c := range causes {
		lines = append(lines, c.Text)
	}
	for _, m := range markers {
		lines = append(lines, "Marker: "+m.Text)
	}
	return lines
}

func (t spanTable) writeMarkdown(b *strings.Builder) {
	fmt.Fprintf(b, "\n### %s\n\n", text.Markdown(t.title))
	text.MarkdownTable(b, t.align, t.rows, text.Markdown)
	if t.footer != "" {
		fmt.Fprintf(b, "\n%s\n", text.Markdown(t.footer))
	}
}

func spanHeadline(r *analyze.SpanReport) string {
	s := fmt.Sprintf("%s in %s, %s", units.Counted(r.Spans, "span"), units.Counted(r.Traces, "trace"), units.Counted(len(r.Operations), "operation"))
	if r.StartUnixNs > 0 {
		s += fmt.Sprintf(", over %s from %s", nanos(r.EndUnixNs-r.StartUnixNs), clock(r.StartUnixNs))
	}
	return s
}

func cleanInput(r *analyze.SpanReport) string {
	if r.Summary {
		return "every record was read, and none is a duplicate or untimed"
	}
	return "every record was read; no duplicates, missing parents, untimed spans, cycles or clock skew"
}

func causesHeading(r *analyze.SpanReport) string {
	if r.AtUnixNs != 0 {
		return "What changed at that time"
	}
	if r.Compared {
		return "What changed from the base"
	}
	if len(r.Causes) > 0 && slices.Contains([]string{"errors", "retries", "silent"}, r.Causes[0].Kind) {
		return "What went wrong"
	}
	if r.Verdict == analyze.Fail {
		return "Why"
	}
	return "Why the slowest requests are slow"
}

func spanVerdict(r *analyze.SpanReport) string {
	s := "Verdict: " + string(r.Verdict)
	if r.Multiplier != 1 {
		s += ", with time limits multiplied by " + units.Number(r.Multiplier)
	}
	return s
}
