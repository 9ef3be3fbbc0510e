package html

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/causes/example"
	"github.com/perfcage/perfcage/internal/render/document"
)

const (
	// galleryBytes is the least room that a page has for its traces.
	galleryBytes = 1_000_000
	// Of that, the trace that was asked for may take askedBytes. Examples are drawn up to drawnBytes, and then packed.
	askedBytes, drawnBytes = 660_000, 300_000
	waterfallSpans         = 1000
)

// A gallery is a page's waterfalls. They are drawn before the rest, within a budget of their own,
// so that nothing links to one that did not fit. The first are drawn in the page. The others are packed as data,
// in a fraction of the room, and the script draws one when a link leads to it.
type gallery struct {
	blocks     []block
	drawnBytes int
	packed     *traceSet
	room       int
	left       int

	spans       map[string][]analyze.WaterfallSpan // by trace id
	ofOperation map[*analyze.Waterfall]string      // the id of its element
	colours     palette
	zone        *time.Location
}

// newGallery has each trace once. The one that was asked for comes first, then each cause's first example,
// then the typical and slow requests, and then the causes' other examples.
func newGallery(asked *analyze.Waterfall, examples []analyze.Waterfall, found []analyze.Cause, zone *time.Location) *gallery {
	causeOf := func(w analyze.Waterfall) int {
		return slices.IndexFunc(found, func(c analyze.Cause) bool { return slices.Contains(c.Examples, w.TraceID) })
	}
	rank := func(w analyze.Waterfall) []int {
		if at := causeOf(w); at >= 0 {
			return []int{2 * min(slices.Index(found[at].Examples, w.TraceID), 1), at}
		}
		return []int{1}
	}
	examples = slices.Clone(examples)
	slices.SortStableFunc(examples, func(a, b analyze.Waterfall) int { return slices.Compare(rank(a), rank(b)) })
	open := max(slices.IndexFunc(examples, func(w analyze.Waterfall) bool { return w.Label != "typical" }), 0)
	g := &gallery{
		packed: newTraceSet(), room: galleryBytes, colours: palette{}, zone: zone,
		spans: map[string][]analyze.WaterfallSpan{}, ofOperation: map[*analyze.Waterfall]string{},
	}
	if asked != nil && len(asked.Spans) > 0 {
		open = -1
		for most := waterfallSpans; most >= waterfallSpans/8 && len(g.blocks) == 0; most /= 2 {
			v := viewOf(*asked, most, g.colours, zone)
			v.Open = true
			g.draw(v, askedBytes)
		}
		g.left += 1 - len(g.blocks)
	}
	for i, w := range examples {
		if len(w.Spans) == 0 || g.spans[w.TraceID] != nil {
			continue
		}
		v := viewOf(w, waterfallSpans, g.colours, zone)
		v.Open = i == open
		if at := causeOf(w); at >= 0 {
			if span := example.Span(v.spans, found[at]); span >= 0 {
				v.Rows[span].Class += " blamed"
			}
		}
		// The first is drawn though it is large, since it is the one that is open.
		if g.draw(v, cmp.Or(document.Only(len(g.blocks) == 0, askedBytes), drawnBytes)) {
			continue
		}
		if g.pack(v) {
			g.spans[v.ID] = v.spans
		} else {
			g.left++
		}
	}
	return g
}

// draw adds a waterfall, unless those that are drawn would then be over room bytes.
func (g *gallery) draw(v waterfallView, room int) bool {
	b, size := v.drawn().drawNow()
	if g.drawnBytes+size > room || g.size()+size > g.room {
		return false
	}
	g.blocks, g.drawnBytes, g.spans[v.ID] = append(g.blocks, b), g.drawnBytes+size, v.spans
	return true
}

func (g *gallery) pack(v waterfallView) bool { return g.packed.pack(v, g.room-g.drawnBytes) }

func (g *gallery) size() int { return g.drawnBytes + g.packed.bytes }

// addOperations packs the operations' examples while there is room, and returns how many operations have any.
func (g *gallery) addOperations(examples []analyze.Example) int {
	shown := map[[2]string]bool{}
	for _, e := range examples {
		if e.Waterfall != nil && len(e.Waterfall.Spans) > 0 && g.ofOperation[e.Waterfall] == "" && !g.packed.full {
			v := viewOf(*e.Waterfall, waterfallSpans, g.colours, g.zone)
			// The same trace may be there for a cause too, cut down in another way.
			v.Element = fmt.Sprint("example-", len(g.ofOperation))
			if g.pack(v) {
				g.ofOperation[e.Waterfall] = v.Element
			}
		}
		if g.ofOperation[e.Waterfall] != "" {
			shown[[2]string{e.Service, e.Name}] = true
		}
	}
	return len(shown)
}

// galleryOf draws a report's traces. The report may be nil, and others are causes found outside it.
func galleryOf(r *analyze.SpanReport, others []analyze.Cause, shift *analyze.Shift) *gallery {
	r = cmp.Or(r, &analyze.SpanReport{})
	found := slices.Concat(others, r.Causes, cmp.Or(shift, &analyze.Shift{}).Causes)
	return newGallery(r.Trace, slices.Concat(r.Examples, r.MoreExamples), found, r.Location())
}

func (g *gallery) href(id string) string { return only(g.spans[id] != nil, "#trace-"+id) }

func (g *gallery) links(c analyze.Cause) (links []traceLink) {
	for _, id := range c.Examples {
		if spans := g.spans[id]; spans != nil {
			links = append(links, traceLink{id, g.href(id), example.Span(spans, c)})
		}
	}
	return links
}

func (g *gallery) exampleLinks(examples []analyze.Example) (links []traceLink) {
	for _, e := range examples {
		if element := g.ofOperation[e.Waterfall]; element != "" {
			links = append(links, traceLink{e.Label, "#" + element, e.Span})
		}
	}
	return links
}

func (p *page) addTraces(g *gallery) {
	const guide = "Solid stretches are on the critical path, and the shaded span is the one to look at. " +
		"Choose a span for its whole name and details. " +
		"Keys: ↑ ↓ spans, Enter details, +/− zoom, ← → pan, 0 whole trace."
	packed, _ := block{"packed", g.packed}.drawNow()
	p.add("traces", "Traces", slices.Concat([]block{when(g.size() > 0, note(guide))}, g.blocks, []block{
		when(len(g.packed.Traces) > 0, packed),
		when(g.left > 0, note("Some traces are left out, to keep the page small.")),
	})...)
}
