package analyze

import (
	"cmp"
	"slices"
	"time"

	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// maxSpanWindows keeps one span with a wild clock from making the judge walk decades of empty windows.
const maxSpanWindows = 50_000_000

// judge holds the spans against one objective of the span form.
func (d *spanData) judge(o slo.Objective, multiplier float64) SLOResult {
	s := d.store
	named := make([]bool, len(s.Ops))
	for n, op := range s.Ops {
		named[n] = op.Name == o.Name && (o.Service == "" || op.Service == o.Service)
	}
	var samples slo.Samples
	var end time.Duration
	var traces, mostCalls int
	for t := range s.Traces() {
		if d.judged != nil && !d.judged[t] {
			continue
		}
		lo, hi := s.Trace(t)
		first := len(samples)
		for i := lo; i < hi; i++ {
			if row := d.rows[i]; row != noRow && named[row] {
				samples = append(samples, slo.Sample{At: time.Duration(s.Start[i]), Latency: time.Duration(s.Dur[i]), Failed: s.Flags[i]&spans.Failed != 0})
				end = max(end, time.Duration(s.Start[i]))
			}
		}
		if calls := len(samples) - first; calls > 0 {
			traces, mostCalls = traces+1, max(mostCalls, calls)
		}
	}
	if len(samples) == 0 {
		return noData(o, multiplier, "%s", d.whyNoSpans(o, slices.Contains(named, true)))
	}
	if o.Metric == slo.PerTrace {
		return newResult(o, o.Judge(float64(mostCalls), traces, multiplier))
	}
	slices.SortStableFunc(samples, func(a, b slo.Sample) int { return cmp.Compare(a.At, b.At) })
	// Spans recorded without a start are at 0; they join the first window.
	timed := max(0, slices.IndexFunc(samples, func(x slo.Sample) bool { return x.At > 0 }))
	start := samples[timed].At
	if o.Every > 0 && (end-start)/o.Every > maxSpanWindows {
		return noData(o, multiplier, "the spans cover %s, which is too many windows of %s", units.Duration(end-start), units.Duration(o.Every))
	}
	return newResult(o, o.Evaluate(samples, start, end, multiplier))
}

func (d *spanData) whyNoSpans(o slo.Objective, exists bool) string {
	if exists {
		return "spans of that name exist, but none among those that are judged"
	}
	sameName := slices.DeleteFunc(slices.Clone(d.store.Ops), func(op spans.Operation) bool { return op.Name != o.Name })
	if len(sameName) > 0 {
		return "that service has no such span; the services that do are " + choices(o.Service, sameName, func(op spans.Operation) string { return op.Service })
	}
	return "no span has that name; the names are " + choices(o.Name, d.store.Ops, func(op spans.Operation) string { return op.Name })
}
