package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/figure"
	"github.com/perfcage/perfcage/internal/text/units"
)

const (
	shownEntryPoints = 5
	shownSteps       = 8
)

// A spanTable is a [Plain] table while its columns are being chosen.
type spanTable struct {
	title, align, footer string
	rows                 [][]string // the first is the header
}

func (page SpanView) tables(r *analyze.SpanReport) []spanTable {
	if page.Graph {
		return []spanTable{linkTable(r)}
	}
	tables := []spanTable{page.operationTable(r)}
	for n, e := range r.EntryPoints {
		if n == shownEntryPoints && !page.All {
			last := &tables[len(tables)-1]
			last.footer = units.Counted(len(r.EntryPoints)-n, "more entry point") + "; --all shows them"
			break
		}
		tables = append(tables, page.pathTable(e))
	}
	if len(r.Slowest) > 0 {
		tables = append(tables, slowestTable(r.Slowest))
	}
	return tables
}

// SpanRows returns the groups if there are any, and else each operation as one group.
func SpanRows(r *analyze.SpanReport) []analyze.SpanGroup {
	if r.GroupBy != "" {
		return slices.Clone(r.Groups)
	}
	rows := make([]analyze.SpanGroup, len(r.Operations))
	for i, op := range r.Operations {
		rows[i].Operation = op
	}
	return rows
}

func (page SpanView) operationTable(r *analyze.SpanReport) spanTable {
	t := spanTable{title: "Operations, by total time", align: "ll"}
	header := []string{"service", "operation"}
	if r.GroupBy != "" {
		header, t.align = append(header, r.GroupBy), "lll"
	}
	figures := []string{"count", "errors", "p50", "p90", "p95", "p99", "max", "per trace"}
	if r.Compared {
		figures = []string{"count", "errors", "base p50", "p50", "change", "base p99", "p99", "base per trace", "per trace"}
	}
	header, t.align = append(header, figures...), t.align+strings.Repeat("r", len(figures))
	weight := func(g analyze.SpanGroup) int64 { return g.TotalNs }
	if !r.Summary {
		t.title = "Operations, by their share of all critical paths"
		header, t.align = append(header, "mean own", "critical"), t.align+"rr"
		weight = func(g analyze.SpanGroup) int64 { return g.CriticalNs }
	}
	rows, total := SpanRows(r), 0.0
	for _, g := range rows {
		total += float64(weight(g))
	}
	// The groups of one operation stay together, in the operation's place.
	type name struct{ service, name string }
	together := map[name]float64{}
	for _, g := range rows {
		together[name{g.Service, g.Name}] += float64(weight(g))
	}
	slices.SortStableFunc(rows, func(a, b analyze.SpanGroup) int {
		return cmp.Or(cmp.Compare(together[name{b.Service, b.Name}], together[name{a.Service, a.Name}]),
			cmp.Compare(a.Service, b.Service), cmp.Compare(a.Name, b.Name), cmp.Compare(weight(b), weight(a)))
	})
	if !page.All && page.Top > 0 && len(rows) > page.Top {
		rows, t.footer = rows[:page.Top], units.Counted(len(rows)-page.Top, "more row")+"; --all shows them"
	}
	t.footer = strings.TrimSpace(figure.Gone(r.Gone) + " " + t.footer)
	t.rows = [][]string{header}
	for _, g := range rows {
		row := []string{g.Service, g.Name}
		if g.Missing {
			row = append(row, "(none)")
		} else if r.GroupBy != "" {
			row = append(row, g.Value)
		}
		row = append(row, units.Count(g.Count), figure.Errors(g.Operation))
		if r.Compared {
			base := figure.BaseOf(g.Operation)
			row = append(row, base.P50, figure.Nanos(g.P50Ns), base.Change, base.P99, figure.Nanos(g.P99Ns), base.PerTrace, units.Number(g.PerTrace))
		} else {
			row = append(row, figure.Nanos(g.P50Ns), figure.Nanos(g.P90Ns), figure.Nanos(g.P95Ns), figure.Nanos(g.P99Ns), figure.Nanos(g.MaxNs), units.Number(g.PerTrace))
		}
		if !r.Summary {
			row = append(row, figure.Nanos(g.OwnNs/int64(g.Count)), tenthPercent(float64(g.CriticalNs)/max(total, 1)))
		}
		t.rows = append(t.rows, row)
	}
	return t
}

func tenthPercent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

// pathTable sets the typical and the tail path side by side, the steps that matter most in either first.
func (page SpanView) pathTable(e analyze.EntryPoint) spanTable {
	t := spanTable{align: "llrrrr"}
	t.title = fmt.Sprintf("Critical path of %s %s: %s, p50 %s, p99 %s", e.Service, e.Name, units.Counted(e.Count, "request"), figure.Nanos(e.P50Ns), figure.Nanos(e.P99Ns))
	if e.Orphans {
		t.title += " (their parents are missing)"
	}
	var steps [][2]analyze.PathStep
	for side, path := range []analyze.CriticalPath{e.Typical, e.Tail} {
		for _, step := range path.Steps {
			if step.Other {
				continue
			}
			at := slices.IndexFunc(steps, func(s [2]analyze.PathStep) bool { return s[0].Service == step.Service && s[0].Name == step.Name })
			if at < 0 {
				at, steps = len(steps), append(steps, [2]analyze.PathStep{{Service: step.Service, Name: step.Name}})
			}
			steps[at][side] = step
		}
	}
	slices.SortStableFunc(steps, func(a, b [2]analyze.PathStep) int {
		return cmp.Compare(max(b[0].Share, b[1].Share), max(a[0].Share, a[1].Share))
	})
	if !page.All {
		steps = steps[:min(len(steps), shownSteps)]
	}
	t.rows = [][]string{{"service", "operation", "typical", "share", "tail", "share"}}
	add := func(service, name string, typical, tail int64) {
		row := []string{service, name, figure.Nanos(typical), tenthPercent(float64(typical) / float64(max(e.Typical.MeanNs, 1))),
			figure.Nanos(tail), tenthPercent(float64(tail) / float64(max(e.Tail.MeanNs, 1)))}
		t.rows = append(t.rows, row)
	}
	typical, tail := e.Typical.MeanNs, e.Tail.MeanNs
	for _, s := range steps {
		add(s[0].Service, s[0].Name, s[0].MeanNs, s[1].MeanNs)
		typical, tail = typical-s[0].MeanNs, tail-s[1].MeanNs
	}
	if typical > 0 || tail > 0 {
		add("", "(other)", typical, tail)
	}
	add("", "(whole request)", e.Typical.MeanNs, e.Tail.MeanNs)
	return t
}

func slowestTable(slowest []analyze.SlowRequest) spanTable {
	t := spanTable{title: "Slowest traces", align: "lrlrrl", footer: "Critical paths are inferred from timing. --trace ID draws a trace."}
	t.rows = [][]string{{"trace", "length", "entry point", "spans", "errors", "largest step"}}
	for _, s := range slowest {
		step := ""
		if s.Largest.MeanNs > 0 {
			step = fmt.Sprintf("%.0f%% %s %s", 100*s.Largest.Share, s.Largest.Service, s.Largest.Name)
		}
		t.rows = append(t.rows, []string{s.TraceID, figure.Nanos(s.DurationNs), s.Service + " " + s.Name, units.Count(s.Spans), units.Count(s.Errors), step})
	}
	return t
}
