package text

import (
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"
)

// descriptor is a file, or a writer that stands for one.
type descriptor interface{ Fd() uintptr }

// IsTerminal reports whether w is a terminal that can redraw a line.
func IsTerminal(w io.Writer) bool {
	f, ok := unguarded(w).(descriptor)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
}

// Columns is the width of the terminal behind w, or 0 if it is none.
func Columns(w io.Writer) int {
	if f, ok := unguarded(w).(descriptor); ok {
		if width, _, err := term.GetSize(int(f.Fd())); err == nil {
			return width
		}
	}
	return 0
}

// Style colours text when true. The zero value leaves it plain.
type Style bool

// StyleFor colours on a terminal, unless NO_COLOR is set.
func StyleFor(w io.Writer) Style { return Style(IsTerminal(w) && os.Getenv("NO_COLOR") == "") }

func (s Style) paint(code, text string) string {
	if !s || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// Bold marks a heading.
func (s Style) Bold(text string) string { return s.paint("1", text) }

// Dim marks detail.
func (s Style) Dim(text string) string { return s.paint("2", text) }

// Good marks what was met.
func (s Style) Good(text string) string { return s.paint("32", text) }

// Bad marks what was missed.
func (s Style) Bad(text string) string { return s.paint("1;31", text) }

// Warn marks a doubt.
func (s Style) Warn(text string) string { return s.paint("33", text) }

// Verdict marks text as good, bad or doubtful, by the verdict that it stands for.
func (s Style) Verdict(verdict, text string) string {
	switch verdict {
	case "pass", "no-change", "improvement":
		return s.Good(text)
	case "fail", "regression":
		return s.Bad(text)
	}
	return s.Warn(text)
}

var colour = regexp.MustCompile("\x1b\\[[0-9;]*m")

// Table aligns rows in columns, each line after indent. align holds one letter a column, l or r;
// columns beyond it go left. Cells may be coloured, so the caller passes users' text through Safe.
func Table(indent, align string, rows [][]string) string {
	width := func(cell string) int { return runewidth.StringWidth(colour.ReplaceAllString(cell, "")) }
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], width(cell))
		}
	}
	var b strings.Builder
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			pad := strings.Repeat(" ", widths[i]-width(cell))
			cells[i] = cell + pad
			if i < len(align) && align[i] == 'r' {
				cells[i] = pad + cell
			}
		}
		b.WriteString(strings.TrimRight(indent+strings.Join(cells, "  "), " ") + "\n")
	}
	return b.String()
}
