package analyze

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/internal/spans/traces"
	"github.com/perfcage/perfcage/internal/text"
)

// exampleSize bounds the spans of an example, and the critical stretches of each.
const exampleSize = 200

// waterfall lays out the whole trees from lo to hi-1.
func waterfall(s *spans.Store, lo, hi int32) Waterfall {
	start, end := timeRange(s, lo, hi)
	w := Waterfall{TraceID: s.TraceID(s.TraceOf(lo)), StartUnixNs: start, DurationNs: end - start, Spans: make([]WaterfallSpan, hi-lo)}
	for i := lo; i < hi; i++ {
		op, bar := s.Ops[s.Op[i]], &w.Spans[i-lo]
		*bar = WaterfallSpan{Service: op.Service, Name: op.Name, OffsetNs: max(s.Start[i]-start, 0), DurationNs: s.Dur[i], Error: s.Flags[i]&spans.Failed != 0}
		if parent := s.Parent[i]; parent >= 0 {
			bar.Depth = w.Spans[parent-lo].Depth + 1
		}
		w.DurationNs = max(w.DurationNs, s.Dur[i]) // a span without a start is drawn at the left edge
	}
	var walker traces.Walker
	for root := lo; root < hi; root = s.After[root] {
		for _, p := range walker.Path(s, root) {
			bar := &w.Spans[p.Span-lo]
			from := bar.OffsetNs + p.Start - s.Start[p.Span]
			bar.CriticalNs += p.End - p.Start
			bar.Critical = append(bar.Critical, [2]int64{from, from + p.End - p.Start})
		}
	}
	return w
}

// example is the waterfall of one request, cut down to the spans with the most critical time in
// and under them. No span has more of that than its parent, so the ones kept form a tree.
func example(s *spans.Store, root int32, label string) Waterfall {
	w := waterfall(s, root, s.After[root])
	w.Label = label
	if len(w.Spans) > exampleSize {
		weight, order := make([]int64, len(w.Spans)), make([]int32, len(w.Spans))
		for k := int32(len(w.Spans)) - 1; k >= 0; k-- {
			order[k] = k
			weight[k] += w.Spans[k].CriticalNs
			if k > 0 {
				weight[s.Parent[root+k]-root] += weight[k]
			}
		}
		slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(weight[b], weight[a]), cmp.Compare(a, b)) })
		order = order[:exampleSize]
		slices.Sort(order)
		kept := make([]WaterfallSpan, exampleSize)
		for n, k := range order {
			kept[n] = w.Spans[k]
		}
		w.Omitted, w.Spans = len(w.Spans)-exampleSize, kept
	}
	for k := range w.Spans {
		bar := &w.Spans[k]
		bar.Critical = bar.Critical[:min(len(bar.Critical), exampleSize)]
	}
	return w
}

// addExamples adds the waterfall of the first example trace of each leading cause to r.
func addExamples(d *judge.Spans, r *SpanReport, causes []Cause, shift *Shift) {
	causes = slices.Clip(causes[:min(len(causes), 3)])
	if shift != nil {
		causes = append(causes, shift.Causes[:min(len(shift.Causes), 1)]...)
	}
	for _, c := range causes {
		if len(c.Examples) == 0 || slices.ContainsFunc(r.Examples, func(w Waterfall) bool { return w.TraceID == c.Examples[0] }) {
			continue
		}
		if t, ok := d.Store.FindTrace(c.Examples[0]); ok {
			r.Examples = append(r.Examples, example(d.Store, longestRoot(d.Store, t), "cause"))
		}
	}
}

// traceByID finds a trace by its id in any spelling, or else by a beginning or an end that only one id has.
func traceByID(d *judge.Spans, id string) (*Waterfall, error) {
	s := d.Store
	t, found := s.FindTrace(strings.TrimSpace(id))
	if !found {
		want := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(id)), "0x")
		var ids []string
		for n := range s.Traces() {
			if have := s.TraceID(n); strings.HasPrefix(have, want) || strings.HasSuffix(have, want) || strings.HasPrefix(strings.TrimLeft(have, "0"), want) {
				t, ids = n, append(ids, have)
			}
		}
		if len(ids) == 0 {
			return nil, fmt.Errorf("no trace has the id %q", id)
		}
		if len(ids) > 1 {
			return nil, fmt.Errorf("%q begins or ends the ids of several traces: %s", id, text.List(ids, 3))
		}
	}
	lo, hi := s.Trace(t)
	w := waterfall(s, lo, hi)
	return &w, nil
}
