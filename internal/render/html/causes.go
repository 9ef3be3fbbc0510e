package html

import (
	"fmt"
	"strings"

	"github.com/perfcage/perfcage/analyze"
)

// A traceLink leads to a waterfall. Span is the place in it of the span to look at, or -1.
type traceLink struct {
	ID, Href string
	Span     int
}

// A linker finds the waterfalls of a cause's examples. Those that no page draws are not shown.
type linker func(analyze.Cause) []traceLink

// elsewhere links a cause to its first example on the page of the comparison that found it.
func elsewhere(page string) linker {
	return func(c analyze.Cause) []traceLink {
		if page == "" || len(c.Examples) == 0 {
			return nil
		}
		return []traceLink{{c.Examples[0], page + "#trace-" + c.Examples[0], -1}}
	}
}

func shareOf(kind string) string {
	switch kind {
	case "errors":
		return "of failing requests"
	case "retries", "silent":
		return "of all requests"
	}
	return "of the added time"
}

// causes ranks the causes.
func causes(found []analyze.Cause, links linker) block {
	type item struct {
		analyze.Cause
		Percent, Of string
		Links       []traceLink
	}
	var items []item
	for _, c := range first(found, listItems) {
		it := item{Cause: c, Percent: fmt.Sprintf("%.0f%%", 100*c.Share), Of: shareOf(c.Kind), Links: first(links(c), 3)}
		if rest, cut := strings.CutPrefix(c.Text, it.Percent+" of "); cut {
			it.Text, it.Of = "of "+rest, "" // the sentence goes on from the large figure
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

// explanation is the causes of the tail and of a shift.
func explanation(found []analyze.Cause, marked []analyze.Marker, shift *analyze.Shift, links linker) []block {
	blocks := []block{causes(found, links), markers(marked)}
	if shift != nil {
		blocks = append(blocks, heading(shift.Text), causes(shift.Causes, links), markers(shift.Markers))
	}
	return blocks
}
