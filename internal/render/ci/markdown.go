package ci

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/text"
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
	var b strings.Builder
	if len(results) > 1 {
		overview(&b, results)
	}
	for _, r := range results {
		if len(results) > 1 && r.Status == Passed {
			continue
		}
		var section strings.Builder
		r.markdown(&section)
		if b.Len() > 0 && b.Len()+section.Len() > markdownBytes {
			b.WriteString("The other results are left out, for length.\n\n")
			break
		}
		b.WriteString(section.String())
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func overview(b *strings.Builder, results []Result) {
	passed := 0
	rows := [][]string{{"", "Name", "Verdict", "Measured"}}
	for _, r := range results {
		if r.Status == Passed {
			passed++
		}
		rows = append(rows, []string{marks[r.Status], r.Name, r.Verdict, r.Facts})
	}
	fmt.Fprintf(b, "## perfcage: %d of %d passed\n\n", passed, len(results))
	Table{Rows: rows}.markdown(b)
}

func (r Result) markdown(b *strings.Builder) {
	fmt.Fprintf(b, "### %s %s: %s\n\n", marks[r.Status], escape(r.Name), r.Verdict)
	if r.Status == Undecided {
		b.WriteString("> [!WARNING]\n> This is not a pass: a regression has been neither found nor ruled out.\n\n")
	}
	if r.Facts != "" {
		fmt.Fprintf(b, "%s\n\n", escape(r.Facts))
	}
	list(b, "- ", r.Reasons)
	if len(r.Causes) > 0 {
		b.WriteString("**Why**\n\n")
		list(b, "1. ", r.Causes)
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
	for _, t := range append([]Table{{"llrr", rows}}, r.Tables...) {
		t.markdown(b)
	}
	list(b, "- Note: ", r.Notes)
}

func escape(s string) string { return text.Markdown(text.Clip(s, markdownWidth)) }

// blockStart is what would open a nested list or a rule at the start of an item.
var blockStart = regexp.MustCompile(`^ *(\d*)([-+.)])( |-|$)`)

func list(b *strings.Builder, bullet string, items []string) {
	for _, item := range items[:min(len(items), markdownRows)] {
		item = escape(strings.Join(strings.Fields(item), " "))
		fmt.Fprintf(b, "%s%s\n", bullet, blockStart.ReplaceAllString(item, `$1\$2$3`))
	}
	if len(items) > markdownRows {
		fmt.Fprintf(b, "%sand %d more\n", bullet, len(items)-markdownRows)
	}
	if len(items) > 0 {
		b.WriteString("\n")
	}
}

func (t Table) markdown(b *strings.Builder) {
	if len(t.Rows) < 2 {
		return
	}
	shown := t.Rows[:min(len(t.Rows), markdownRows+1)]
	text.MarkdownTable(b, t.Align, shown, escape)
	if left := len(t.Rows) - len(shown); left > 0 {
		fmt.Fprintf(b, "\n%d more rows are left out.\n", left)
	}
	b.WriteString("\n")
}
