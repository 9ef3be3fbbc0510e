package html

import (
	"cmp"
	"slices"
	"time"

	"github.com/perfcage/perfcage/analyze"
)

const (
	galleryBytes   = 1_000_000
	waterfallSpans = 1000
)

// A gallery is a page's waterfalls. They are drawn before the rest, within a budget of their own,
// so that nothing links to one that did not fit.
type gallery struct {
	blocks []block
	drawn  map[string][]analyze.WaterfallSpan
	left   int
}

// newGallery draws each trace once. The one that was asked for comes first, then those that the causes name.
func newGallery(asked *analyze.Waterfall, examples []analyze.Waterfall, found []analyze.Cause, zone *time.Location) *gallery {
	rank := func(w analyze.Waterfall) int {
		if at := slices.IndexFunc(found, func(c analyze.Cause) bool { return slices.Contains(c.Examples, w.TraceID) }); at >= 0 {
			return at
		}
		return len(found)
	}
	examples = slices.SortedStableFunc(slices.Values(examples), func(a, b analyze.Waterfall) int { return cmp.Compare(rank(a), rank(b)) })
	open := max(slices.IndexFunc(examples, func(w analyze.Waterfall) bool { return w.Label != "typical" }), 0)
	if asked != nil {
		examples, open = slices.Insert(examples, 0, *asked), 0
	}
	g := &gallery{drawn: map[string][]analyze.WaterfallSpan{}}
	colours, room := palette{}, galleryBytes
	for i, w := range examples {
		if len(w.Spans) == 0 || g.drawn[w.TraceID] != nil {
			continue
		}
		g.left++
		for spans := waterfallSpans; spans >= waterfallSpans/8; spans /= 2 {
			b, size := waterfall(w, spans, i == open, colours, zone).drawNow()
			if size <= min(room, galleryBytes*2/3) {
				g.blocks, g.drawn[w.TraceID] = append(g.blocks, b), first(w.Spans, spans)
				room, g.left = room-size, g.left-1
				break
			}
		}
	}
	return g
}

// galleryOf draws a report's traces. The report may be nil, and others are causes found outside it.
func galleryOf(r *analyze.SpanReport, others []analyze.Cause, shift *analyze.Shift) *gallery {
	r = cmp.Or(r, &analyze.SpanReport{})
	return newGallery(r.Trace, slices.Concat(r.Examples, r.MoreExamples), slices.Concat(others, r.Causes, cmp.Or(shift, &analyze.Shift{}).Causes), r.Location())
}

func (g *gallery) href(id string) string { return only(g.drawn[id] != nil, "#trace-"+id) }

func (g *gallery) links(c analyze.Cause) (links []traceLink) {
	for _, id := range c.Examples {
		if spans := g.drawn[id]; spans != nil {
			links = append(links, traceLink{id, g.href(id), culprit(spans, c)})
		}
	}
	return links
}

// culprit is the span that shows a cause best, or -1: one of its service, by preference of its name, and failed or slow.
func culprit(spans []analyze.WaterfallSpan, c analyze.Cause) int {
	if c.Kind == "link" {
		if call := slowestCall(spans, c.Service); call >= 0 {
			return call
		}
	}
	merit := func(s analyze.WaterfallSpan) []int64 {
		m := []int64{0, 0, s.CriticalNs, s.DurationNs}
		if s.Name == c.Name {
			m[0] = 1
		}
		if s.Error && c.Kind == "errors" {
			m[1] = 1 + int64(s.Depth)
		}
		return m
	}
	best := -1
	for i, s := range spans {
		if s.Service == c.Service && (best < 0 || slices.Compare(merit(s), merit(spans[best])) > 0) {
			best = i
		}
	}
	return best
}

// slowestCall is the span that lost most time on its way into or out of a service, or -1. That time
// is the caller's own, and the callee's span may well be short.
func slowestCall(spans []analyze.WaterfallSpan, service string) int {
	best, callers := -1, map[int]int{} // by depth
	for i, s := range spans {
		callers[s.Depth] = i
		at, called := callers[s.Depth-1]
		if called && (s.Service == service) != (spans[at].Service == service) && (best < 0 || spans[at].CriticalNs > spans[best].CriticalNs) {
			best = at
		}
	}
	return best
}

func (p *page) addTraces(g *gallery) {
	p.add("traces", "Traces", slices.Concat(
		[]block{when(len(g.blocks) > 0, note("Solid stretches are on the critical path. Choose a span for its details. Keys: ↑ ↓ spans, Enter details, +/− zoom, ← → pan, 0 whole trace."))},
		g.blocks, []block{when(g.left > 0, note("Some traces are left out, to keep the page small."))})...)
}
