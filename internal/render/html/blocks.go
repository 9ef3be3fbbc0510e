package html

import (
	"fmt"
	"time"

	"github.com/perfcage/perfcage/internal/render/document"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

const (
	listItems = 20
	codeRunes = 4000
)

var only, joined = document.Only[string], document.Joined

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

type tile document.Tile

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

// seeAlso is a link on a line of its own.
func seeAlso(label, href string) block {
	return when(href != "", block{"link", [2]string{label, href}})
}
