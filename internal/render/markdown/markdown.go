// Package markdown prints the blocks of documents as Markdown, in which users' text stays text.
package markdown

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/perfcage/perfcage/internal/render/document"
	"github.com/perfcage/perfcage/internal/text"
)

// A Writer ends each block with an empty line. The zero value cuts nothing.
type Writer struct {
	strings.Builder
	// Rows is the most of a list or a table, and Width the most of one text.
	Rows, Width int
}

// Escape makes one line of a text.
func (w *Writer) Escape(s string) string {
	return text.Markdown(text.Clip(strings.ReplaceAll(s, "\n", " "), cmp.Or(w.Width, math.MaxInt)))
}

// Raw writes a block that is Markdown already.
func (w *Writer) Raw(block string) { w.WriteString(block + "\n\n") }

// Section writes a heading, and a list under it.
func (w *Writer) Section(heading string, items []string) {
	w.Raw("### " + w.Escape(heading))
	w.List("- ", items)
}

// blockStart is what would open a nested list or a rule at the start of an item.
var blockStart = regexp.MustCompile(`^ *(\d*)([-+.)])( |-|$)`)

// List writes nothing without items.
func (w *Writer) List(bullet string, items []string) {
	shown := items[:min(len(items), cmp.Or(w.Rows, math.MaxInt))]
	for _, item := range shown {
		item = w.Escape(strings.Join(strings.Fields(item), " "))
		fmt.Fprintf(w, "%s%s\n", bullet, blockStart.ReplaceAllString(item, `$1\$2$3`))
	}
	if left := len(items) - len(shown); left > 0 {
		fmt.Fprintf(w, "%sand %d more\n", bullet, left)
	}
	if len(items) > 0 {
		w.WriteString("\n")
	}
}

// Table writes nothing for one that has neither rows nor a footer.
func (w *Writer) Table(t *document.Table) {
	if len(t.Rows) == 0 && t.Footer == "" {
		return
	}
	t = t.In(document.Markdown)
	for _, column := range t.Columns {
		head, _, _ := strings.Cut(column.Head, "\n")
		fmt.Fprintf(w, "| %s ", w.Escape(head))
	}
	w.WriteString("|\n" + strings.NewReplacer("l", "|:--", "r", "|--:").Replace(t.Align()) + "|\n")
	shown := t.Rows[:min(len(t.Rows), cmp.Or(w.Rows, math.MaxInt))]
	for _, row := range shown {
		for _, cell := range row {
			fmt.Fprintf(w, "| %s ", w.Escape(cell.Text))
		}
		w.WriteString("|\n")
	}
	w.WriteString("\n")
	if left := len(t.Rows) - len(shown); left > 0 {
		w.Raw(fmt.Sprintf("%d more rows are left out.", left))
	}
	if t.Footer != "" {
		w.Raw(w.Escape(t.Footer))
	}
}
