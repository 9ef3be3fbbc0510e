package render

import (
	"testing"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/document"
)

func TestExplanationKeepsSpanNamesAsText(t *testing.T) {
	var out terminal
	out.explanation(document.Explanation{Heading: "Why", Due: true, Hints: []string{"set trace"}, Shift: &analyze.Shift{
		Text:    "p50 rose",
		Causes:  []analyze.Cause{{Text: "90% is db", Examples: []string{"aa", "bb", "cc"}}},
		Markers: []analyze.Marker{{Text: "host=a\nb"}},
	}})
	got := out.String()
	want := "Why\n  No clear cause.\n  hint: set trace\nShift: p50 rose\n  1. 90% is db\n     traces: aa bb\n  marker: host=a\\nb\n"
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
