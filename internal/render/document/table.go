package document

import (
	"cmp"
	"strings"

	"github.com/perfcage/perfcage/analyze"
)

// Tone is how a cell or a verdict stands out. The tones are also CSS classes.
type Tone string

// The tones.
const (
	Good Tone = "good"
	Bad  Tone = "bad"
	Warn Tone = "warn"
	Dim  Tone = "dim"
)

// ToneOf is a verdict's.
func ToneOf(v analyze.Verdict) Tone {
	switch v {
	case analyze.Pass, analyze.Improvement, analyze.NoChange:
		return Good
	case analyze.Fail, analyze.Regression:
		return Bad
	}
	return Warn
}

// A Table has a cell in each row for each column.
type Table struct {
	Title, Footer string
	Fold          bool // a page keeps it closed until it is asked for
	Columns       []Column
	Rows          [][]Cell
}

// Kind is what a column holds.
type Kind int

// The kinds. A page draws a State as a pill, and lets a Name wrap at its punctuation.
const (
	Number Kind = iota
	Name
	Words
	State
)

// A Column has a head, which may have a second line, for a page, that says what its percentages are of.
type Column struct {
	Head string
	// Short is the terminal's head, where that is not Head in lower case.
	Short string
	Kind  Kind
	For   Form
	// Wide is one that a phone can do without.
	Wide bool
	// Most is the columns of a terminal that a cell may take, if it is not zero.
	Most int
}

// A Cell has its text in every form, and the rest where there is room.
type Cell struct {
	Text string
	Tone Tone
	// Aside follows the text in a terminal. A page puts Detail under it, and on a phone also Phone.
	Aside, Detail, Phone string
	Dir                  string  // of the report that it leads to
	Trace                string  // the ID of the trace whose waterfall it leads to
	Bar                  float64 // 0 to 1, drawn under the text
	Interval             *Interval
	Examples             []analyze.Example // to which a page leads from it
}

// Interval is a point and its bounds, as fractions of a cell's width.
type Interval struct{ At, From, Width float64 }

// row takes a string for a cell that has only that text.
func (t *Table) row(cells ...any) {
	row := make([]Cell, len(cells))
	for i, c := range cells {
		if text, is := c.(string); is {
			c = Cell{Text: text}
		}
		row[i] = c.(Cell)
	}
	t.Rows = append(t.Rows, row)
}

// In is the table without the columns that a form leaves out.
func (t *Table) In(form Form) *Table {
	shown := &Table{Title: t.Title, Footer: t.Footer, Fold: t.Fold, Rows: make([][]Cell, len(t.Rows))}
	for k, column := range t.Columns {
		if !column.For.Has(form) {
			continue
		}
		shown.Columns = append(shown.Columns, column)
		for i, row := range t.Rows {
			shown.Rows[i] = append(shown.Rows[i], row[k])
		}
	}
	return shown
}

// plain is the table's text alone, under the terminal's heads, for Markdown too.
func (t *Table) plain() *Table {
	t = t.In(Terminal)
	for k, column := range t.Columns {
		t.Columns[k] = plainColumn(cmp.Or(column.Short, strings.ToLower(column.Head)), column.Kind)
		for _, row := range t.Rows {
			row[k].Tone = ""
		}
	}
	return t
}

func plainColumn(head string, kind Kind) Column {
	return Column{Head: head, Short: head, Kind: kind, Most: 64}
}

// Align has a letter for each column, l or r.
func (t *Table) Align() string {
	var letters []byte
	for _, column := range t.Columns {
		letters = append(letters, map[bool]byte{true: 'r', false: 'l'}[column.Kind == Number])
	}
	return string(letters)
}

// Plain is a table of texts, of which the first row is the head. align is as [Table.Align] gives it.
func Plain(title, align string, rows [][]string) *Table {
	t := &Table{Title: title}
	for i, head := range rows[0] {
		t.Columns = append(t.Columns, plainColumn(head, Only(align[i] == 'l', Name)))
	}
	for _, texts := range rows[1:] {
		row := make([]Cell, len(texts))
		for i, text := range texts {
			row[i].Text = text
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}
