package render

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/figure"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

const (
	shownEntryPoints = 5
	shownSteps       = 8
)

// A spanTable is a section of a span page, in no format yet and with names as they were recorded.
type spanTable struct {
	title, align, footer string
	rows                 [][]string // the first is the header
}

func nanos(ns int64) string { return units.Duration(time.Duration(ns)) }

func clock(unixNs int64) string { return time.Unix(0, unixNs).UTC().Format("2006-01-02T15:04:05.000Z") }

func (page SpanPage) tables(r *analyze.SpanReport) []spanTable {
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

// spanRows returns the groups if there are any, and else each operation as one group.
func spanRows(r *analyze.SpanReport) []analyze.SpanGroup {
	if r.GroupBy != "" {
		return slices.Clone(r.Groups)
	}
	rows := make([]analyze.SpanGroup, len(r.Operations))
	for i, op := range r.Operations {
		rows[i].Operation = op
	}
	return rows
}

func (page SpanPage) operationTable(r *analyze.SpanReport) spanTable {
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
	rows, total := spanRows(r), 0.0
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
			row = append(row, base.P50, nanos(g.P50Ns), base.Change, base.P99, nanos(g.P99Ns), base.PerTrace, units.Number(g.PerTrace))
		} else {
			row = append(row, nanos(g.P50Ns), nanos(g.P90Ns), nanos(g.P95Ns), nanos(g.P99Ns), nanos(g.MaxNs), units.Number(g.PerTrace))
		}
		if !r.Summary {
			row = append(row, nanos(g.OwnNs/int64(g.Count)), tenthPercent(float64(g.CriticalNs)/max(total, 1)))
		}
		t.rows = append(t.rows, row)
	}
	return t
}

func tenthPercent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

// pathTable sets the typical and the tail path side by side, the steps that matter most in either first.
func (page SpanPage) pathTable(e analyze.EntryPoint) spanTable {
	t := spanTable{align: "llrrrr"}
	t.title = fmt.Sprintf("Critical path of %s %s: %s, p50 %s, p99 %s", e.Service, e.Name, units.Counted(e.Count, "request"), nanos(e.P50Ns), nanos(e.P99Ns))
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
		row := []string{service, name, nanos(typical), tenthPercent(float64(typical) / float64(max(e.Typical.MeanNs, 1))),
			nanos(tail), tenthPercent(float64(tail) / float64(max(e.Tail.MeanNs, 1)))}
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
		t.rows = append(t.rows, []string{s.TraceID, nanos(s.DurationNs), s.Service + " " + s.Name, units.Count(s.Spans), units.Count(s.Errors), step})
	}
	return t
}

// SpansCSV writes the whole table, its groups, or the spans of the trace that was asked for.
func SpansCSV(w io.Writer, r *analyze.SpanReport) error {
	out := csv.NewWriter(w)
	write := func(row []string, numbers ...int64) {
		for _, n := range numbers {
			row = append(row, strconv.FormatInt(n, 10))
		}
		_ = out.Write(row) // Error reports it below
	}
	if r.Trace != nil {
		write([]string{"service", "name", "error", "depth", "offset_ns", "duration_ns", "critical_ns"})
		for _, s := range r.Trace.Spans {
			write([]string{text.Cell(s.Service), text.Cell(s.Name), strconv.FormatBool(s.Error)}, int64(s.Depth), s.OffsetNs, s.DurationNs, s.CriticalNs)
		}
		out.Flush()
		return out.Error()
	}
	header := []string{"service", "name"}
	if r.GroupBy != "" {
		header = append(header, text.Cell(r.GroupBy))
	}
	header = append(header, "count", "errors", "per_trace", "max_per_trace", "p50_ns", "p90_ns", "p95_ns", "p99_ns", "max_ns", "total_ns")
	if !r.Summary {
		header = append(header, "own_ns", "critical_ns")
	}
	if r.Compared {
		header = append(header, "base_count", "base_p50_ns", "base_p99_ns", "change")
	}
	write(header)
	for _, g := range spanRows(r) {
		row := []string{text.Cell(g.Service), text.Cell(g.Name)}
		if r.GroupBy != "" {
			row = append(row, text.Cell(g.Value))
		}
		row = append(row, strconv.Itoa(g.Count), knownErrors(g.Operation), strconv.FormatFloat(g.PerTrace, 'f', 3, 64))
		numbers := []int64{int64(g.MaxPerTrace), g.P50Ns, g.P90Ns, g.P95Ns, g.P99Ns, g.MaxNs, g.TotalNs}
		if !r.Summary {
			numbers = append(numbers, g.OwnNs, g.CriticalNs)
		}
		for _, n := range numbers {
			row = append(row, strconv.FormatInt(n, 10))
		}
		if r.Compared {
			row = append(row, baseCells(g.Operation)...)
		}
		write(row)
	}
	out.Flush()
	return out.Error()
}

func baseCells(o analyze.Operation) []string {
	cells := []string{"0", "", "", ""}
	if b := o.Base; b != nil {
		cells = []string{strconv.Itoa(b.Count), strconv.FormatInt(b.P50Ns, 10), strconv.FormatInt(b.P99Ns, 10), ""}
	}
	if o.Change != nil {
		cells[3] = strconv.FormatFloat(*o.Change, 'f', 4, 64)
	}
	return cells
}

// knownErrors is an empty cell if no span says whether it failed.
func knownErrors(o analyze.Operation) string {
	if o.Unknown == o.Count {
		return ""
	}
	return strconv.Itoa(o.Errors)
}
