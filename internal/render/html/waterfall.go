package html

import (
	"fmt"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/text/units"
)

const spanStretches = 40

// A palette gives each service the next colour.
type palette map[string]string

func (p palette) of(service string) string {
	if p[service] == "" {
		p[service] = fmt.Sprintf("c%d", len(p)%8)
	}
	return p[service]
}

// request is the longest root, and one whose parent is missing only if there is no other.
func request(spans []analyze.WaterfallSpan) analyze.WaterfallSpan {
	root := spans[0]
	for _, s := range spans {
		if s.Depth == 0 && (root.Orphan && !s.Orphan || root.Orphan == s.Orphan && s.DurationNs > root.DurationNs) {
			root = s
		}
	}
	return root
}

// firstView is how much of a trace to show at first: all of it, unless work that goes on long after
// the request would squeeze that into a corner.
func firstView(w analyze.Waterfall) int64 {
	root := request(w.Spans)
	rootEnd := root.OffsetNs + root.DurationNs
	view := rootEnd
	for _, s := range w.Spans {
		if end := s.OffsetNs + s.DurationNs; end <= 2*rootEnd {
			view = max(view, end)
		}
	}
	if view <= 0 || view > w.DurationNs/2 {
		return max(w.DurationNs, 1)
	}
	return view
}

type spanRow struct {
	Service, Name, Class, Time string
	Depth                      int
	Bars                       [][2]int64 // the span, then its critical stretches
}

// A waterfallView is a waterfall as it first appears, whether the page draws it or the script.
type waterfallView struct {
	Element, ID, Title, Note string
	Open                     bool
	View                     int64
	Ticks                    []string
	Rows                     []spanRow
	Data                     *traceSet

	spans  []analyze.WaterfallSpan
	start  string
	length int64
}

func viewOf(w analyze.Waterfall, most int, colours palette, zone *time.Location) waterfallView {
	v := waterfallView{
		Element: "trace-" + plain(w.TraceID), ID: w.TraceID, View: firstView(w),
		spans: first(w.Spans, most), length: max(w.DurationNs, 1),
		start: only(w.StartUnixNs != 0, time.Unix(0, w.StartUnixNs).In(zone).Format("2006-01-02 15:04:05.000 MST")),
	}
	for _, s := range v.spans {
		end := s.OffsetNs + s.DurationNs
		row := spanRow{Service: s.Service, Name: s.Name, Depth: min(s.Depth, 12), Time: duration(s.DurationNs)}
		row.Bars = [][2]int64{{s.OffsetNs, end}}
		row.Class = joined(" ", colours.of(s.Service),
			only(s.Error, "failed"), only(s.Async, "async"), only(s.Orphan, "orphan"), only(end > v.View, "later"))
		for _, c := range s.Critical {
			if c[1]-c[0] >= v.View/2000 && len(row.Bars) <= spanStretches {
				row.Bars = append(row.Bars, c)
			}
		}
		v.Rows = append(v.Rows, row)
	}
	root, took := request(w.Spans), duration(w.DurationNs)
	if v.View < v.length {
		took = duration(root.DurationNs) + ", with work until " + took
	}
	v.Title, v.Ticks = joined(" ", w.Label, clip(root.Name, 80)+",", took), []string{"0", duration(v.View / 2), duration(v.View)}
	if left := w.Omitted + len(w.Spans) - len(v.Rows); left > 0 {
		v.Note = "Left out: " + units.Counted(left, "span") + ". analyze --trace ID prints them all."
	}
	return v
}
