package analyze

import (
	"cmp"
	"slices"

	"github.com/perfcage/perfcage/internal/spans"
)

const (
	// exampleSize bounds the spans of an example, and the critical stretches of each.
	exampleSize = 200
	// exampleBytes bounds the attributes and events of an example, so that two dozen fit on a page.
	exampleBytes = 32 << 10
	// detailBytes is what a detail takes beside its text.
	detailBytes = 24
)

// example is the waterfall of one request.
func example(s *spans.Store, root int32, label string) Waterfall {
	return cutDown(s, root, s.After[root], label, nil)
}

// cutDown is the waterfall of the trees from lo to hi-1, with only the spans that matter most if they are many.
func cutDown(s *spans.Store, lo, hi int32, label string, causes []Cause) Waterfall {
	w := waterfall(s, lo, hi)
	order := byImportance(s, lo, w.Spans, causes)
	order = order[:min(len(order), exampleSize)]
	room := exampleBytes
	for n, k := range order {
		bar := &w.Spans[k]
		bar.Critical, bar.Message = bar.Critical[:min(len(bar.Critical), exampleSize)], spans.Shorten(bar.Message)
		addDetails(bar, s, lo+k)
		room -= trimDetails(bar, max(room/(len(order)-n), room/8))
	}
	slices.Sort(order)
	kept := make([]WaterfallSpan, len(order))
	for n, k := range order {
		kept[n] = w.Spans[k]
	}
	w.Label, w.Omitted, w.Spans = label, len(w.Spans)-len(kept), kept
	return w
}

// byImportance orders bars: first the one that best shows each cause, then the failed, then those with the most critical
// time in and under them. Each comes after its ancestors, so any beginning of the order forms trees.
func byImportance(s *spans.Store, lo int32, bars []WaterfallSpan, causes []Cause) []int32 {
	weight, wanted := make([]int64, len(bars)), make([]int32, len(bars))
	for k := int32(len(bars)) - 1; k >= 0; k-- {
		wanted[k] = k
		weight[k] += bars[k].CriticalNs
		if parent := s.Parent[lo+k]; parent >= 0 {
			weight[parent-lo] += weight[k]
		}
	}
	failed := func(k int32) spans.Flags { return s.Flags[lo+k] & spans.Failed }
	slices.SortFunc(wanted, func(a, b int32) int {
		return cmp.Or(cmp.Compare(failed(b), failed(a)), cmp.Compare(weight[b], weight[a]), cmp.Compare(bars[b].DurationNs, bars[a].DurationNs), cmp.Compare(a, b))
	})
	var named []int32
	for _, c := range causes {
		if n := slices.IndexFunc(wanted, func(k int32) bool { return bars[k].Service == c.Service && bars[k].Name == c.Name }); n >= 0 {
			named = append(named, wanted[n])
		}
	}
	order, taken := make([]int32, 0, len(bars)), make([]bool, len(bars))
	for _, k := range append(named, wanted...) {
		from := len(order)
		for i := lo + k; i >= 0 && !taken[i-lo]; i = s.Parent[i] {
			order, taken[i-lo] = append(order, i-lo), true
		}
		slices.Reverse(order[from:])
	}
	return order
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
	causes = slices.Concat(causes[:min(len(causes), 5)], shifted[:min(len(shifted), 3)])
	draw := func(id string, into *[]Waterfall) {
		s, t := findTrace(id, stores)
		isIt := func(w Waterfall) bool { return w.TraceID == id }
		if s == nil || slices.ContainsFunc(r.MoreExamples, isIt) {
			return
		}
		lo, hi := s.Trace(t)
		w := cutDown(s, lo, hi, "cause", slices.DeleteFunc(slices.Clone(causes), func(c Cause) bool { return !slices.Contains(c.Examples, id) }))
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
