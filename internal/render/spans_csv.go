package render

import (
	"encoding/csv"
	"fmt"
	"io"
	"strconv"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/document"
	"github.com/perfcage/perfcage/internal/text"
)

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
	for _, g := range document.SpanRows(r) {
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

// LinksCSV writes the service graph.
func LinksCSV(w io.Writer, r *analyze.SpanReport) error {
	rows := [][]string{{"from", "to", "count", "errors", "p50_ns", "p99_ns", "changed"}}
	for _, l := range r.Links {
		rows = append(rows, []string{
			text.Cell(l.From), text.Cell(l.To), strconv.Itoa(l.Count), strconv.Itoa(l.Errors), fmt.Sprint(l.P50Ns), fmt.Sprint(l.P99Ns), text.Cell(l.Changed),
		})
	}
	return csv.NewWriter(w).WriteAll(rows)
}
