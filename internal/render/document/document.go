// Package document builds each kind of report once, from its typed facts, as blocks in no format yet. The terminal,
// Markdown and HTML are printers of it. Users' text is in it as it was recorded, and each printer escapes it.
package document

import (
	"cmp"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/analyze"
)

// Form is a set of the ways in which a document is printed. The zero value is all of them.
type Form uint8

// The forms.
const (
	Terminal Form = 1 << iota
	Markdown
	HTML

	textForms = Terminal | Markdown
	allForms  = textForms | HTML
	noForm    = HTML << 1
)

// Has reports whether what is for these forms is printed in that one.
func (f Form) Has(form Form) bool { return f == 0 || f&form != 0 }

func (f Form) when(condition bool) Form { return cmp.Or(Only(condition, f), noForm) }

// A Document is one report.
type Document struct {
	Title   string
	Verdict analyze.Verdict
	Flags   []string // such as UNCAPPED
	// Lead is what it says first: a study's answer, or a run's faults.
	Lead []string
	// Figures is set for a run.
	Figures Figures
	// Blocks are in the terminal's order. A page puts each in its section.
	Blocks []Block
}

// A Block is a *Table, Facts, Code, Notes, Remarks or an Explanation.
type Block struct {
	Section string // the id of its section on a page, or empty
	For     Form
	Content any
}

// Facts is labelled values.
type Facts [][2]string

// Code is text to be copied.
type Code struct {
	Title, Body string
	Urgent      bool
}

// Notes is sentences under one label.
type Notes struct {
	Label string
	Items []string
}

// Remarks is what stands behind the verdict, and the doubts that leave it alone. Lines after the first of one are the end of a log.
type Remarks struct{ Reasons, Warnings []string }

func (d *Document) add(section string, forms Form, content any) {
	if t, is := content.(*Table); !is || len(t.Rows) > 0 || t.Footer != "" {
		d.Blocks = append(d.Blocks, Block{section, forms, content})
	}
}

// All is the blocks of one type that a form prints.
func All[T any](d *Document, form Form) (all []T) {
	for _, b := range d.Blocks {
		if content, is := b.Content.(T); is && b.For.Has(form) {
			all = append(all, content)
		}
	}
	return all
}

// Remarks is the document's.
func (d *Document) Remarks() Remarks { return append(All[Remarks](d, HTML), Remarks{})[0] }

func (d *Document) addFooter(dir, repeat string) {
	if facts := slices.DeleteFunc(Facts{{"artifacts", dir}, {"repeat", repeat}}, func(f [2]string) bool { return f[1] == "" }); len(facts) > 0 {
		d.add("", Terminal, facts)
	}
}

// Only is the value if the condition holds, and else zero.
func Only[T any](condition bool, value T) (zero T) {
	if condition {
		return value
	}
	return zero
}

// Joined joins the parts that are not empty.
func Joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), separator)
}

func firstLine(s string) string {
	line, _, _ := strings.Cut(s, "\n")
	return line
}
