package html

import (
	"fmt"
	"strings"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

const (
	listItems = 20
	tableRows = 100
	codeRunes = 4000
)

func first[T any](items []T, n int) []T { return items[:min(len(items), n)] }

func duration[N ~int64 | ~float64](ns N) string { return units.Duration(time.Duration(ns)) }

// when returns b if there is something to show.
func when(there bool, b block) block {
	if !there {
		return block{}
	}
	return b
}

func note(s string) block    { return when(s != "", block{"note", s}) }
func lead(s string) block    { return when(s != "", block{"lead", s}) }
func heading(s string) block { return block{"heading", s} }

func code(title, body string) block {
	return when(body != "", block{"code", [2]string{title, text.SafeLines(clip(body, codeRunes), "")}})
}

// list shows sentences. Its class is reasons, plain, warnings or markers.
func list(class string, items []string) block {
	var shown []string
	for _, item := range first(items, listItems) {
		shown = append(shown, text.SafeLines(clip(item, codeRunes), ""))
	}
	if left := len(items) - len(shown); left > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", left))
	}
	return when(len(items) > 0, block{"list", struct {
		Class string
		Items []string
	}{class, shown}})
}

// A tile is one headline figure.
type tile struct{ Label, Value, Detail, Tone string }

func tiles(items ...tile) block { return when(len(items) > 0, block{"tiles", items}) }

// facts shows labelled values, without the empty ones.
func facts(pairs ...[2]string) block {
	var shown [][2]string
	for _, pair := range first(pairs, tableRows) {
		if pair[1] != "" {
			shown = append(shown, pair)
		}
	}
	return when(len(shown) > 0, block{"facts", shown})
}

// A cell's class is any of: num (right-aligned), name (code, may wrap), wide (hidden on a phone),
// pill, and a tone.
type cell struct {
	Text, Detail, Class, Href string
	Bar                       float64 // 0 to 1, drawn under the text
	Whisker                   *whisker
}

// A whisker is a point and its interval, in fractions of the cell.
type whisker struct{ At, From, Width float64 }

func num(s string) cell  { return cell{Text: s, Class: "num"} }
func name(s string) cell { return cell{Text: s, Class: "name"} }
func pill(s, tone string) cell {
	return cell{Text: s, Class: "pill " + tone}
}

// wide marks a column that a phone can do without.
func wide(c cell) cell {
	c.Class += " wide"
	return c
}

type table struct {
	Title string
	Fold  bool // closed until it is asked for
	Head  []string
	Rows  [][]cell
	Left  int
}

func (t *table) row(cells ...cell) {
	if len(t.Rows) == tableRows {
		t.Left++
		return
	}
	t.Rows = append(t.Rows, cells)
}

func (t *table) block() block { return when(len(t.Rows) > 0, block{"table", t}) }

// causes ranks the causes. An example links to its waterfall, if the page has it.
func causes(found []analyze.Cause, drawn map[string]bool) block {
	type example struct {
		ID    string
		Drawn bool
	}
	type item struct {
		analyze.Cause
		Percent  string
		Examples []example
	}
	var items []item
	for _, c := range first(found, listItems) {
		it := item{Cause: c, Percent: fmt.Sprintf("%.0f%%", 100*c.Share)}
		if share, rest, _ := strings.Cut(c.Text, " "); strings.HasSuffix(share, "%") && len(share) <= len("100%") {
			it.Percent, it.Text = share, rest // the sentence goes on from the large figure
		}
		for _, id := range first(c.Examples, 3) {
			it.Examples = append(it.Examples, example{id, drawn[id]})
		}
		items = append(items, it)
	}
	return when(len(items) > 0, block{"causes", items})
}

func markers(found []analyze.Marker) block {
	var sentences []string
	for _, m := range found {
		sentences = append(sentences, m.Text)
	}
	return list("markers", sentences)
}
