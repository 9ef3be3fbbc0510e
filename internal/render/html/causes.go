package html

import (
	"fmt"
	"strings"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/document"
)

// A traceLink leads to a waterfall. Span is the place in it of the span to look at, or -1.
type traceLink struct {
	Text, Href string
	Span       int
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

// causes ranks the causes.
func causes(found []analyze.Cause, links linker) block {
	type item struct {
		analyze.Cause
		Percent, Of string
		Links       []traceLink
	}
	var items []item
	for _, c := range first(found, listItems) {
		it := item{Cause: c, Percent: fmt.Sprintf("%.0f%%", 100*c.Share), Of: document.ShareOf(c), Links: first(links(c), 3)}
		if rest, cut := strings.CutPrefix(c.Text, it.Percent+" of "); cut {
			it.Text, it.Of = "of "+rest, "" // the sentence goes on from the large figure
		} else if it.Of == "" {
			it.Percent = ""
		}
		items = append(items, it)
	}
	return when(len(items) > 0, block{"causes", items})
}

func markers(found []analyze.Marker) block {
	return list("markers", document.Sentences(nil, found, ""))
}
