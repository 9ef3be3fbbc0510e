package document

import (
	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/figure"
	"github.com/perfcage/perfcage/internal/text/units"
)

// linkTable lists callers before those that they call, so that it reads as the graph does.
func linkTable(r *analyze.SpanReport) spanTable {
	t := spanTable{title: "Who calls whom", align: "llrrrrr", rows: [][]string{{"from", "to", "calls", "per trace", "errors", "p50", "p99"}}}
	if r.Compared {
		t.align, t.rows[0] = t.align+"rl", append(t.rows[0], "base p50", "what changed")
	}
	for _, l := range inCallOrder(r.Links) {
		row := []string{l.From, "→ " + l.To, units.Count(l.Count), units.Number(l.PerTrace), units.Count(l.Errors), figure.Nanos(l.P50Ns), figure.Nanos(l.P99Ns)}
		if l.Count == 0 {
			row[5], row[6] = "-", "-"
		}
		if l.Base != nil {
			row = append(row, figure.Nanos(l.Base.P50Ns), l.Changed)
		} else if r.Compared {
			row = append(row, "-", l.Changed)
		}
		t.rows = append(t.rows, row)
	}
	if len(r.Links) == 0 {
		t.footer = "No span has a parent in another service."
	}
	return t
}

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
