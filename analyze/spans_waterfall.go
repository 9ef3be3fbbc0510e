package analyze

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/internal/spans/traces"
	"github.com/perfcage/perfcage/internal/text"
)

// waterfall lays out the whole trees from lo to hi-1.
func waterfall(s *spans.Store, lo, hi int32) Waterfall {
	start, end := timeRange(s, lo, hi)
	w := Waterfall{TraceID: s.TraceID(s.TraceOf(lo)), StartUnixNs: start, DurationNs: end - start, Spans: make([]WaterfallSpan, hi-lo)}
	for i := lo; i < hi; i++ {
		op, bar := s.Ops[s.Op[i]], &w.Spans[i-lo]
		*bar = WaterfallSpan{Service: op.Service, Name: op.Name, OffsetNs: max(s.Start[i]-start, 0), DurationNs: s.Dur[i], Error: s.Flags[i]&spans.Failed != 0}
		bar.Kind, bar.Message = s.Flags[i].Kind().Name(), s.Message(i)
		bar.Orphan = s.Flags[i]&spans.Orphan != 0
		if parent := s.Parent[i]; parent >= 0 {
			bar.Depth, bar.Async = w.Spans[parent-lo].Depth+1, isAsync(s, i)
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

// isAsync reports whether span i is marked as not awaited, or lies mostly after the end of its parent.
// A server's span that does so has a caller that gave up, or another clock.
func isAsync(s *spans.Store, i int32) bool {
	parent := s.Parent[i]
	timed := s.Flags[parent]&spans.NoStart == 0 && s.Flags[i].Kind() != spans.Server
	return !s.Flags[parent].Awaits(s.Flags[i]) || timed && s.End(i)-s.End(parent) > s.Dur[i]/2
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
	for i := lo; i < hi; i++ {
		addDetails(&w.Spans[i-lo], s, i)
	}
	return &w, nil
}

// addDetails gives a bar all that the store has of span i.
func addDetails(bar *WaterfallSpan, s *spans.Store, i int32) {
	bar.Attributes = slices.Concat(s.Recorded(i))
	for _, e := range s.Events(i) {
		bar.Events = append(bar.Events, SpanEvent{Name: e.Name, OffsetNs: bar.OffsetNs + e.Offset, Attributes: e.Attributes})
	}
}
