package document

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/figure"
	"github.com/perfcage/perfcage/internal/text/units"
)

const changeHead = "Change\nof base p50"

// SpanRows returns the groups if there are any, and else each operation as one group.
func SpanRows(r *analyze.SpanReport) []analyze.SpanGroup {
	if r.GroupBy != "" {
		return slices.Clone(r.Groups)
	}
	return ungrouped(r.Operations)
}

func ungrouped(operations []analyze.Operation) []analyze.SpanGroup {
	rows := make([]analyze.SpanGroup, len(operations))
	for i, op := range operations {
		rows[i].Operation = op
	}
	return rows
}

// weight is a row's time on critical paths, or in a summary, which has no paths, all its time.
func weight(g analyze.SpanGroup) float64 {
	if g.OwnTime == nil {
		return float64(g.TotalNs)
	}
	return float64(g.CriticalNs)
}

// sortByWeight puts the heaviest first. The groups of one operation stay together, in the operation's place.
func sortByWeight(rows []analyze.SpanGroup) (total float64) {
	type name struct{ service, name string }
	together := map[name]float64{}
	for _, g := range rows {
		together[name{g.Service, g.Name}] += weight(g)
		total += weight(g)
	}
	slices.SortStableFunc(rows, func(a, b analyze.SpanGroup) int {
		return cmp.Or(cmp.Compare(together[name{b.Service, b.Name}], together[name{a.Service, a.Name}]),
			cmp.Compare(a.Service, b.Service), cmp.Compare(a.Name, b.Name), cmp.Compare(weight(b), weight(a)))
	})
	return total
}

// operationTable sorts the rows, and shows the top ones, or all if top is 0.
func operationTable(r *analyze.SpanReport, rows []analyze.SpanGroup, top int) *Table {
	compared, alone := allForms.when(r.Compared), allForms.when(!r.Compared)
	t := &Table{Footer: figure.Gone(r.Gone), Columns: []Column{
		{Head: "Span", Kind: Name, For: HTML}, {Head: "Service", Kind: Name, For: textForms}, {Head: "Operation", Kind: Name, For: textForms},
		{Short: r.GroupBy, Kind: Name, For: textForms.when(r.GroupBy != "")},
		{Head: "Count", Wide: true}, {Head: "Errors", Wide: true}, {Head: "Per trace", For: HTML, Wide: true},
		{Head: "Base p50", For: compared, Wide: true}, {Head: "p50"}, {Head: changeHead, Short: "change", For: compared}, {Head: "Base p99", For: compared, Wide: true},
		{Head: "p90", For: textForms.when(!r.Compared)}, {Head: "p95", For: textForms.when(!r.Compared)}, {Head: "p99", Wide: r.Compared}, {Head: "max", For: alone, Wide: true},
		{Head: "Base per trace", For: textForms.when(r.Compared)}, {Head: "Per trace", For: textForms}, {Head: "Mean own", For: textForms.when(!r.Summary)},
		{Head: "Own time\nof all critical paths", Short: "critical", For: allForms.when(!r.Summary)}, {Head: "Time\nof all span time", For: HTML.when(r.Summary)},
	}}
	total := sortByWeight(rows)
	if top > 0 && len(rows) > top {
		rows, t.Footer = rows[:top], Joined(" ", t.Footer, units.Counted(len(rows)-top, "more row")+"; --all shows them")
	}
	examples := map[[2]string][]analyze.Example{}
	for _, e := range r.OperationExamples {
		examples[[2]string{e.Service, e.Name}] = append(examples[[2]string{e.Service, e.Name}], e)
	}
	for _, g := range rows {
		errors, each, base := operationErrors(g.Operation), Cell{Text: units.Number(g.PerTrace)}, figure.BaseOf(g.Operation)
		if g.Base != nil {
			errors.against(figure.Errors(*g.Base))
			each.against(base.PerTrace)
		}
		share := Cell{Bar: weight(g) / max(total, 1)}
		share.Text = tenthPercent(share.Bar)
		meanOwn := cmp.Or(g.OwnTime, &analyze.OwnTime{}).OwnNs / int64(max(g.Count, 1))
		t.row(Cell{Text: g.Name, Detail: g.Service, Examples: examples[[2]string{g.Service, g.Name}]}, g.Service, g.Name,
			cmp.Or(Only(g.Missing, "(none)"), g.Value),
			units.Count(g.Count), errors, each,
			base.P50, figure.Nanos(g.P50Ns), base.Change, base.P99,
			figure.Nanos(g.P90Ns), figure.Nanos(g.P95Ns), figure.Nanos(g.P99Ns), figure.Nanos(g.MaxNs),
			base.PerTrace, each, figure.Nanos(meanOwn),
			share, share)
	}
	return t
}

// groupTable goes under a page's operations, which are not split into their groups.
func groupTable(r *analyze.SpanReport) *Table {
	t := &Table{Title: "By " + r.GroupBy, Columns: []Column{
		{Head: "Span", Kind: Name}, {Head: r.GroupBy, Kind: Name}, {Head: "Count", Wide: true}, {Head: "Errors", Wide: true}, {Head: "p50"}, {Head: "p99"},
	}}
	for _, g := range r.Groups {
		t.row(Cell{Text: g.Name, Detail: g.Service}, g.Value+Only(g.Missing, "(not set)"),
			units.Count(g.Count), operationErrors(g.Operation), figure.Nanos(g.P50Ns), figure.Nanos(g.P99Ns))
	}
	return t
}

// against puts the base's figure under a cell that differs from it.
func (c *Cell) against(base string) { c.Detail = Only(base != c.Text, "base\u00a0"+base) }

func errorCount(n int) Cell { return Cell{Text: units.Count(n), Tone: Only(n > 0, Bad)} }

func operationErrors(o analyze.Operation) Cell {
	return Cell{Text: figure.Errors(o), Tone: Only(o.Errors > 0, Bad)}
}

func tenthPercent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
