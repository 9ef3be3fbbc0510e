package ci

import (
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/perfcage/perfcage/internal/render/document"
	"github.com/perfcage/perfcage/internal/render/markdown"
)

// GitHub drops a step's whole summary when it passes 1 MiB, and a step may run several commands.
const (
	markdownBytes = 400 << 10
	markdownRows  = 60
	markdownWidth = 600
)

var marks = map[Status]string{Passed: "✅", Failed: "❌", Unjudged: "⚠️", Undecided: "⚠️"}

// MarkdownFile knows what Markdown writes.
var MarkdownFile = regexp.MustCompile(`^(## perfcage: \d+ of \d+ passed|### (✅|❌|⚠️) .*: (no SLOs|[a-z-]*))\n\n`)

// Markdown writes a summary for a pull request or a job page. Several results get one table, and
// then a section for each that did not pass.
func Markdown(w io.Writer, results []Result) error {
	b := newWriter()
	if len(results) > 1 {
		overview(b, results)
	}
	for _, r := range results {
		if len(results) > 1 && r.Status == Passed {
			continue
		}
		section := newWriter()
		r.markdown(section)
		if b.Len() > 0 && b.Len()+section.Len() > markdownBytes {
			b.WriteString("The other results are left out, for length.\n\n")
			break
		}
		b.WriteString(section.String())
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func newWriter() *markdown.Writer { return &markdown.Writer{Rows: markdownRows, Width: markdownWidth} }

func overview(b *markdown.Writer, results []Result) {
	passed := 0
	rows := [][]string{{"", "Name", "Verdict", "Measured"}}
	for _, r := range results {
		if r.Status == Passed {
			passed++
		}
		rows = append(rows, []string{marks[r.Status], r.Name, r.Verdict, r.Facts})
	}
	fmt.Fprintf(b, "## perfcage: %d of %d passed\n\n", passed, len(results))
	b.Table(document.Plain("", "llll", rows))
}

func (r Result) markdown(b *markdown.Writer) {
	fmt.Fprintf(b, "### %s %s: %s\n\n", marks[r.Status], b.Escape(r.Name), r.Verdict)
	if r.Status == Undecided {
		b.WriteString("> [!WARNING]\n> This is not a pass: a regression has been neither found nor ruled out.\n\n")
	}
	for _, sentence := range r.Lead {
		b.Raw(b.Escape(sentence))
	}
	if r.Facts != "" {
		fmt.Fprintf(b, "%s\n\n", b.Escape(r.Facts))
	}
	b.List("- ", r.Reasons)
	if len(r.Causes) > 0 {
		b.WriteString("**Why**\n\n")
		b.List("1. ", r.Causes)
	}
	rows := [][]string{{"", "Check", "Measured", "Limit", "Evidence"}}
	for _, c := range r.Checks {
		rows = append(rows, []string{marks[c.Status], c.Name, c.Measured, c.Limit, c.Evidence})
	}
	if !slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Evidence != "" }) {
		for i := range rows {
			rows[i] = rows[i][:4]
		}
	}
	for _, t := range append([]*document.Table{document.Plain("", "llrrl", rows)}, r.Tables...) {
		b.Table(t)
	}
	b.List("- Note: ", r.Notes)
}
