package analyze

import (
	"cmp"
	"slices"

	"github.com/perfcage/perfcage/internal/causes/example"
	"github.com/perfcage/perfcage/internal/spans"
)

const (
	// exampleSize bounds the spans of an example, and the critical stretches of each.
	exampleSize = 200
	// exampleBytes bounds the attributes and events of an example, so that two dozen fit on a page.
	exampleBytes = 32 << 10
	// mostNamed bounds the spans that an example is there to show, with their ancestors, and namedBytes is the least
	// room for the details of each.
	mostNamed, namedBytes = 800, 1 << 10
	// detailBytes is what a detail takes beside its text.
	detailBytes = 24
)

// exampleRoom is the spans that an example may have, and the bytes of their details.
type exampleRoom struct{ spans, bytes int }

// requestExample is the waterfall of the trace that a root is in.
func requestExample(s *spans.Store, root int32, label string) Waterfall {
	lo, hi := s.Trace(s.TraceOf(root))
	w := waterfall(s, lo, hi)
	w.Label = label
	cutDown(&w, s, lo, []int32{root}, exampleRoom{exampleSize, exampleBytes})
	return w
}

// cutDown leaves in the waterfall of the trace at lo only the spans that matter most, and adds their details. The named
// spans and their ancestors may overrun the room, up to mostNamed. It returns the spans that are left.
func cutDown(w *Waterfall, s *spans.Store, lo int32, named []int32, room exampleRoom) []int32 {
	order, needed := byImportance(s, lo, w.Spans, named, room.spans)
	order = order[:min(len(order), max(room.spans, min(needed, mostNamed)))]
	isNamed := map[int32]int{}
	for _, i := range named {
		isNamed[i] = 1
	}
	slices.SortStableFunc(order, func(a, b int32) int { return isNamed[b] - isNamed[a] })
	for n, i := range order {
		bar := &w.Spans[i-lo]
		bar.Critical, bar.Message = bar.Critical[:min(len(bar.Critical), exampleSize)], spans.Shorten(bar.Message)
		addDetails(bar, s, i)
		room.bytes -= trimDetails(bar, max(room.bytes/(len(order)-n), room.bytes/8, isNamed[i]*namedBytes))
	}
	slices.Sort(order)
	w.Omitted, w.Spans = len(w.Spans)-len(order), convert(order, func(i int32) WaterfallSpan { return w.Spans[i-lo] })
	return order
}

// byImportance orders the spans of a trace. First are the named ones, which with their ancestors are the needed.
// Then, for up to a quarter of size, come the roots and what nothing waited for, since no critical path vouches for those;
// then the failed; and then those with the most critical time in and under them.
// Each comes after its ancestors, so any beginning of the order forms trees.
func byImportance(s *spans.Store, lo int32, bars []WaterfallSpan, named []int32, size int) (order []int32, needed int) {
	weight, wanted := make([]int64, len(bars)), make([]int32, len(bars))
	for k := int32(len(bars)) - 1; k >= 0; k-- {
		wanted[k] = lo + k
		weight[k] += bars[k].CriticalNs
		if parent := s.Parent[lo+k]; parent >= 0 {
			weight[parent-lo] += weight[k]
		}
	}
	slices.SortFunc(wanted, func(a, b int32) int {
		return cmp.Or(cmp.Compare(s.Flags[b]&spans.Failed, s.Flags[a]&spans.Failed),
			cmp.Compare(weight[b-lo], weight[a-lo]), cmp.Compare(s.Dur[b], s.Dur[a]), cmp.Compare(a, b))
	})
	taken := make([]bool, len(bars))
	take := func(span int32) {
		from := len(order)
		for i := span; i >= 0 && !taken[i-lo]; i = s.Parent[i] {
			order, taken[i-lo] = append(order, i), true
		}
		slices.Reverse(order[from:])
	}
	for _, i := range named {
		take(i)
	}
	needed = len(order)
	for _, i := range wanted {
		if (s.Parent[i] < 0 || bars[i-lo].Async) && len(order) < needed+size/4 {
			take(i)
		}
	}
	for _, i := range wanted {
		take(i)
	}
	return order, needed
}

// trimDetails keeps the events and attributes that fit in room bytes, and returns how many they take.
func trimDetails(bar *WaterfallSpan, room int) (used int) {
	fits := func(size, limit int) bool {
		if used+size+detailBytes > limit {
			return false
		}
		used += size + detailBytes
		return true
	}
	trim := func(attrs []Attribute, limit int) (kept []Attribute) {
		for _, a := range attrs {
			a.Value = spans.Shorten(a.Value)
			if fits(len(a.Key)+len(a.Value), limit) {
				kept = append(kept, a)
			}
		}
		return kept
	}
	var events []SpanEvent
	for _, e := range bar.Events {
		if fits(len(e.Name), room/2) {
			e.Attributes = trim(e.Attributes, room/2)
			events = append(events, e)
		}
	}
	bar.Events, bar.Attributes = events, trim(bar.Attributes, room)
	return used
}

// addExamples adds the waterfalls of the example traces of the leading causes to r.
func addExamples(r *SpanReport, causes []Cause, shift *Shift, stores ...*spans.Store) {
	shifted := cmp.Or(shift, &Shift{}).Causes
	leading := slices.Concat(causes[:min(len(causes), 3)], shifted[:min(len(shifted), 1)])
	causes = slices.Concat(causes[:min(len(causes), 10)], shifted[:min(len(shifted), 5)])
	draw := func(id string, into *[]Waterfall) {
		s, t := findTrace(id, stores)
		isIt := func(w Waterfall) bool { return w.TraceID == id }
		if s == nil || slices.ContainsFunc(r.MoreExamples, isIt) {
			return
		}
		lo, hi := s.Trace(t)
		w := waterfall(s, lo, hi)
		w.Label = "cause"
		cutDown(&w, s, lo, showing(w, lo, causes), exampleRoom{exampleSize, exampleBytes})
		// A typical or slow example of this trace may lack the span that the cause names.
		if n := slices.IndexFunc(r.Examples, isIt); n >= 0 {
			w.Label = r.Examples[n].Label
			r.Examples[n] = w
		} else {
			*into = append(*into, w)
		}
	}
	for _, c := range leading {
		if len(c.Examples) > 0 {
			draw(c.Examples[0], &r.Examples)
		}
	}
	for _, c := range causes {
		for _, id := range c.Examples[:min(len(c.Examples), 3)] {
			draw(id, &r.MoreExamples)
		}
	}
}

// showing is the span that shows each of the causes that have the trace at lo for an example.
func showing(w Waterfall, lo int32, causes []Cause) (named []int32) {
	for _, c := range causes {
		if !slices.Contains(c.Examples, w.TraceID) {
			continue
		}
		k := example.Span(w.Spans, c)
		if k < 0 {
			continue
		}
		named = append(named, lo+int32(k))
		// A call is known for one by the span that answers it.
		if next := k + 1; next < len(w.Spans) && w.Spans[next].Depth > w.Spans[k].Depth {
			named = append(named, lo+int32(next))
		}
	}
	return named
}

// findTrace is the first of the stores that has a trace, or nil. Any of them may be nil.
func findTrace(id string, stores []*spans.Store) (*spans.Store, int) {
	for _, s := range stores {
		if s == nil {
			continue
		}
		if t, found := s.FindTrace(id); found {
			return s, t
		}
	}
	return nil, 0
}
