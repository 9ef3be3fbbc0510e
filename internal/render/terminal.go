// Package render prints documents for a terminal, and saves their pages. Its subpackages build them, and print them
// for a browser and for CI.
package render

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/document"
	"github.com/perfcage/perfcage/internal/text"
)

// Run is a run's report, as a terminal shows it.
func Run(r *analyze.Report, style text.Style) string { return inTerminal(document.Run(r), style) }

// Comparison is a comparison's report, as a terminal shows it.
func Comparison(c *analyze.Comparison, style text.Style) string {
	return inTerminal(document.Comparison(c), style)
}

func inTerminal(d *document.Document, style text.Style) string {
	t := terminal{style: style}
	t.heading(d)
	if len(d.Lead) > 0 {
		t.line()
	}
	for _, sentence := range d.Lead {
		t.line("  " + style.Bold(text.SafeLines(sentence, "    | ")))
	}
	for _, b := range d.Blocks {
		if b.For.Has(document.Terminal) {
			t.block(b.Content)
		}
	}
	return t.String()
}

// A terminal shows the first few; the JSON and HTML reports have them all.
const (
	shownCauses  = 4
	shownMarkers = 3
)

type terminal struct {
	strings.Builder
	style  text.Style
	tone   document.Tone // of the verdict
	titles bool          // tables have theirs
}

func (t *terminal) line(words ...string) { t.WriteString(strings.Join(words, " ") + "\n") }

func (t *terminal) labelled(label string, sentences []string) {
	for _, sentence := range sentences {
		t.line(" ", label, text.SafeLines(sentence, "    | "))
	}
}

func (t *terminal) toned(tone document.Tone, s string) string {
	switch {
	case s == "" || tone == "":
		return s
	case tone == document.Good:
		return t.style.Good(s)
	case tone == document.Bad:
		return t.style.Bad(s)
	case tone == document.Warn:
		return t.style.Warn(s)
	}
	return t.style.Dim(s)
}

func (t *terminal) heading(d *document.Document) {
	t.tone = document.ToneOf(d.Verdict)
	words := []string{t.toned(t.tone, strings.ToUpper(string(d.Verdict))), t.style.Bold(text.Safe(d.Title))}
	for _, flag := range d.Flags {
		words = append(words, t.style.Warn(flag))
	}
	t.line(strings.Join(words, "  "))
}

// block leaves an empty line before it.
func (t *terminal) block(content any) {
	if remarks, is := content.(document.Remarks); is && len(remarks.Reasons)+len(remarks.Warnings) == 0 {
		return
	}
	t.line()
	switch b := content.(type) {
	case *document.Table:
		t.table(b.In(document.Terminal))
	case document.Facts:
		for _, fact := range b {
			t.line(" ", t.style.Dim(fmt.Sprintf("%-10s", fact[0])), text.Safe(fact[1]))
		}
	case document.Notes:
		t.labelled(t.style.Warn(b.Label), b.Items)
	case document.Remarks:
		t.labelled(t.toned(t.tone, "!"), b.Reasons)
		t.labelled(t.style.Warn("warning:"), b.Warnings)
	case document.Code:
		title, indent := "  "+t.style.Dim(b.Title), "    "
		if b.Urgent {
			title, indent = t.style.Bold(b.Title), "  "
		}
		t.line(title + "\n" + indent + text.SafeLines(b.Body, indent))
	case document.Explanation:
		t.explanation(b)
	}
}

func (t *terminal) table(table *document.Table) {
	if t.titles && table.Title != "" {
		t.line(t.style.Bold(text.Clip(text.Safe(table.Title), 200)))
	}
	rows := make([][]string, 1+len(table.Rows))
	for k, column := range table.Columns {
		clipped := func(s string) string { return text.Clip(text.Safe(s), cmp.Or(column.Most, math.MaxInt)) }
		head, _, _ := strings.Cut(column.Head, "\n")
		rows[0] = append(rows[0], t.toned(document.Dim, clipped(cmp.Or(column.Short, strings.ToLower(head)))))
		for i, row := range table.Rows {
			cell := t.toned(row[k].Tone, clipped(row[k].Text))
			if row[k].Aside != "" {
				cell += " " + t.style.Dim(text.Safe(row[k].Aside))
			}
			rows[i+1] = append(rows[i+1], cell)
		}
	}
	t.WriteString(text.Table("  ", table.Align(), rows))
	if table.Footer != "" {
		t.line(" ", t.style.Dim(text.Safe(table.Footer)))
	}
}

func (t *terminal) explanation(e document.Explanation) {
	t.line(t.style.Bold(text.Safe(e.Heading)))
	if e.Due && len(e.Causes) == 0 {
		t.line(" ", document.NoCause)
	}
	t.causes(e.Causes, e.Markers)
	for _, hint := range e.Hints {
		t.line(" ", t.style.Dim("hint:"), text.Safe(hint))
	}
	if shift := e.Shift; shift != nil {
		t.line(t.style.Bold("Shift:"), text.Safe(shift.Text))
		t.causes(shift.Causes[:min(2, len(shift.Causes))], shift.Markers[:min(2, len(shift.Markers))])
	}
}

func (t *terminal) causes(causes []analyze.Cause, markers []analyze.Marker) {
	shownExamples := false
	for i, c := range causes[:min(shownCauses, len(causes))] {
		t.line(fmt.Sprintf("  %d.", i+1), text.Safe(c.Text))
		if len(c.Examples) > 0 && !shownExamples {
			shownExamples = true
			t.line("    ", t.style.Dim("traces: "+text.Safe(strings.Join(c.Examples[:min(2, len(c.Examples))], " "))))
		}
	}
	for _, m := range markers[:min(shownMarkers, len(markers))] {
		t.line(" ", t.style.Dim("marker:"), text.Safe(m.Text))
	}
}
