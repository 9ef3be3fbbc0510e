package ci

import (
	"slices"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/document"
	"github.com/perfcage/perfcage/internal/text/units"
)

// Spans has a check for each SLO and a benchmark for each operation. Without SLOs there is no
// verdict, and nothing fails.
func Spans(name string, r *analyze.SpanReport) Result {
	res := resultOf(document.Spans(r))
	res.Name, res.Verdict, res.Checks = name, "no SLOs", sloChecks(r.SLOs)
	res.Facts = units.Counted(r.Spans, "span") + " in " + units.Counted(r.Traces, "trace")
	res.Notes = slices.Clone(r.Warnings) // without the report's notes and hints
	if r.Verdict != "" {
		res.Verdict, res.Status = string(r.Verdict), statusOf(string(r.Verdict))
	}
	if r.Shift != nil {
		res.Notes = append(res.Notes, r.Shift.Text)
	}
	if r.Catch != "" {
		res.Notes = append(res.Notes, "this span SLO would catch it: "+r.Catch)
	}
	for _, o := range r.Operations {
		res.Benchmarks = append(res.Benchmarks, Benchmark{[]string{"Span", "service=" + o.Service, "name=" + o.Name}, o.Count, []Metric{
			{float64(o.TotalNs) / float64(max(o.Count, 1)), "ns/op"}, {float64(o.P50Ns), "p50-ns/op"}, {float64(o.P99Ns), "p99-ns/op"},
		}})
		if last := &res.Benchmarks[len(res.Benchmarks)-1]; o.Unknown == 0 {
			last.Metrics = append(last.Metrics, Metric{float64(o.Errors), "errors"})
		}
	}
	return res
}
