package document

import (
	"cmp"
	"slices"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/figure"
	"github.com/perfcage/perfcage/internal/text/units"
)

func linkTable(links []analyze.Link, compared bool) *Table {
	t := &Table{Columns: []Column{
		{Head: "Link", Kind: Name, For: HTML}, {Head: "From", Kind: Name, For: textForms}, {Head: "To", Kind: Name, For: textForms},
		{Head: "Calls", Wide: true}, {Head: "Per trace", For: textForms}, {Head: "Errors"}, {Head: "Per trace", For: HTML, Wide: true},
		{Head: "Base p50", For: HTML.when(compared), Wide: true}, {Head: "p50", For: HTML}, {Head: changeHead, For: HTML.when(compared)},
		{Head: "Base p99", For: HTML.when(compared), Wide: true}, {Head: "p99", For: HTML, Wide: true},
		{Head: "p50", For: textForms}, {Head: "p99", For: textForms},
		{Head: "Base p50", For: textForms.when(compared)}, {Head: "What changed", Kind: Words, For: textForms.when(compared)},
	}}
	for _, l := range links {
		link := Cell{Text: l.From + " → " + l.To, Detail: l.Changed, Tone: LinkTone(l)}
		calls, errors, each := Cell{Text: units.Count(l.Count)}, errorCount(l.Errors), Cell{Text: units.Number(l.PerTrace)}
		p50, p99 := Only(l.Count > 0, figure.Nanos(l.P50Ns)), Only(l.Count > 0, figure.Nanos(l.P99Ns))
		base50, base99, change := "", "", "new"
		if b := l.Base; b != nil {
			base50, base99, change = figure.Nanos(b.P50Ns), figure.Nanos(b.P99Ns), Only(l.Count == 0, "gone")
			calls.against(units.Count(b.Count))
			errors.against(units.Count(b.Errors))
			each.against(units.Number(b.PerTrace))
		}
		if l.Change != nil {
			change = units.Change(*l.Change)
		}
		t.row(link, l.From, "→ "+l.To, calls, each, errors, each, base50, p50, change, base99, p99,
			cmp.Or(p50, "-"), cmp.Or(p99, "-"), cmp.Or(base50, "-"), l.Changed)
	}
	return t
}

// LinkTone is Bad if at least 1% of a link's calls fail, and twice the share that did in the base; every busy link has
// a few errors, which would hide the one that matters. It is Warn for any other change.
func LinkTone(l analyze.Link) Tone {
	share := func(l analyze.Link) float64 { return float64(l.Errors) / float64(max(l.Count, 1)) }
	failing := share(l) >= 0.01 && (l.Base == nil || l.Changed != "" && share(l) > 2*share(*l.Base))
	return cmp.Or(Only(failing, Bad), Only(l.Changed != "", Warn))
}

// ChangedFirst is the links in a page's order: those that fail, those that changed, those with errors, and the rest.
func ChangedFirst(links []analyze.Link) []analyze.Link {
	rank := func(l analyze.Link) int {
		return slices.Index([]bool{LinkTone(l) == Bad, l.Changed != "", l.Errors > 0, true}, true)
	}
	return slices.SortedStableFunc(slices.Values(links), func(a, b analyze.Link) int { return cmp.Compare(rank(a), rank(b)) })
}

// inCallOrder lists callers before those that they call, so that a table reads as the graph does.
func inCallOrder(links []analyze.Link) (ordered []analyze.Link) {
	out, called := map[string][]analyze.Link{}, map[string]bool{}
	for _, l := range links {
		out[l.From], called[l.To] = append(out[l.From], l), true
	}
	for _, entriesOnly := range []bool{true, false} {
		for _, l := range links {
			for queue := []string{l.From}; len(queue) > 0 && (!entriesOnly || !called[l.From]); queue = queue[1:] {
				for _, next := range out[queue[0]] {
					ordered, queue = append(ordered, next), append(queue, next.To)
				}
				delete(out, queue[0])
			}
		}
	}
	return ordered
}
