package html

import (
	"encoding/json"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/document"
)

// A table draws tableRows rows, and carries up to packedBytes of further ones as data for the script.
const (
	tableRows   = 100
	packedBytes = 1_200_000
)

// A cell's class is any of: num (right-aligned, and sorted by size), name (code, may wrap), wide
// (hidden on a phone), pill, and a tone.
type cell struct {
	Text, Detail, Class, Href string
	Bar                       float64 // 0 to 1, drawn under the text
	Phone                     string  // shown under the text where wide columns are not
	Whisker                   *document.Interval
	Links                     []traceLink
}

func num(s string) cell { return cell{Text: s, Class: "num"} }

func pill(v analyze.Verdict) cell { return cell{Text: string(v), Class: "pill " + toneOf(string(v))} }

// wide marks a column that a phone can do without.
func wide(c cell) cell {
	c.Class += " wide"
	return c
}

type table struct {
	Title  string
	Fold   bool     // closed until it is asked for
	Head   []string // a second line says what the column's percentages are of
	Rows   [][]cell
	Packed []json.RawMessage
	Left   int
	bytes  int
}

func (t *table) row(cells ...cell) {
	switch {
	case len(t.Rows) < tableRows:
		t.Rows = append(t.Rows, cells)
	case t.bytes > packedBytes:
		t.Left++
	default:
		packed := t.pack(cells)
		t.Packed, t.bytes = append(t.Packed, packed), t.bytes+len(packed)+1
	}
}

// pack writes each cell as its text, followed by its detail, class, link and examples only as far as it needs them.
func (t *table) pack(cells []cell) json.RawMessage {
	packed := make([]any, len(cells))
	for i, c := range cells {
		parts := []string{plain(c.Text), plain(c.Detail), c.Class, c.Href}
		switch {
		case len(c.Links) > 0:
			withLinks := []any{parts[0], parts[1], parts[2], parts[3]}
			for _, l := range c.Links {
				withLinks = append(withLinks, []any{l.Text, l.Href, l.Span})
			}
			packed[i] = withLinks
		case c.Href != "":
			packed[i] = parts
		case c.Class != t.Rows[0][i].Class:
			packed[i] = parts[:3]
		case c.Detail != "":
			packed[i] = parts[:2]
		default:
			packed[i] = parts[0]
		}
	}
	data, _ := json.Marshal(packed) // strings always encode
	return data
}

func (t *table) block() block { return when(len(t.Rows) > 0, block{"table", t}) }
