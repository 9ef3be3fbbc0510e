package html

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/text"
)

const (
	spanStretches = 40
	stringBytes   = 150_000 // of one trace's messages, attributes and events
)

// A palette gives each service the next colour.
type palette map[string]string

func (p palette) of(service string) string {
	if p[service] == "" {
		p[service] = fmt.Sprintf("c%d", len(p)%8)
	}
	return p[service]
}

// traceData is what the script needs to zoom and to show details. Texts are places in Strings.
type traceData struct {
	Start   string     `json:"start"`
	Length  int64      `json:"length"`
	View    int64      `json:"view"`
	Strings []string   `json:"strings"`
	Spans   []spanData `json:"spans"`
	index   map[string]int
	bytes   int
}

type spanData struct {
	At       int64       `json:"at"`
	Took     int64       `json:"took"`
	Critical int64       `json:"critical,omitempty"`
	Kind     int         `json:"kind,omitempty"`
	Message  int         `json:"message,omitempty"`
	Pairs    []int       `json:"pairs,omitempty"`
	Events   []eventData `json:"events,omitempty"`
}

type eventData struct {
	Name  int   `json:"name"`
	At    int64 `json:"at"`
	Pairs []int `json:"pairs,omitempty"`
}

// The first two of a trace's strings.
const (
	noText = iota
	textLeftOut
)

func (d *traceData) intern(s string) int {
	at, known := d.index[s]
	switch {
	case known:
		return at
	case d.bytes > stringBytes:
		return textLeftOut
	}
	shown := text.SafeLines(clip(s, codeRunes), "")
	encoded, _ := json.Marshal(shown) // escapes make it up to six times as long
	d.index[s], d.bytes = len(d.Strings), d.bytes+len(encoded)
	d.Strings = append(d.Strings, shown)
	return d.index[s]
}

func (d *traceData) pairs(attributes []analyze.Attribute) (pairs []int) {
	for _, a := range attributes {
		pairs = append(pairs, d.intern(a.Key), d.intern(a.Value))
	}
	return pairs
}

// add takes the messages first, so that attributes cannot crowd them out.
func (d *traceData) add(spans []analyze.WaterfallSpan) {
	for _, s := range spans {
		d.Spans = append(d.Spans, spanData{At: s.OffsetNs, Took: s.DurationNs, Critical: s.CriticalNs, Kind: d.intern(s.Kind), Message: d.intern(s.Message)})
	}
	for i, s := range spans {
		d.Spans[i].Pairs = d.pairs(s.Attributes)
		for _, e := range s.Events {
			d.Spans[i].Events = append(d.Spans[i].Events, eventData{d.intern(e.Name), e.OffsetNs, d.pairs(e.Attributes)})
		}
	}
}

// firstView is how much of a trace to show at first: all of it, unless work that goes on long after
// the root would squeeze the request into a corner.
func firstView(w analyze.Waterfall) int64 {
	rootEnd := w.Spans[0].OffsetNs + w.Spans[0].DurationNs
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

func waterfall(w analyze.Waterfall, most int, open bool, colours palette, zone *time.Location) block {
	spans := first(w.Spans, most)
	data := &traceData{
		Start: only(w.StartUnixNs != 0, time.Unix(0, w.StartUnixNs).In(zone).Format("2006-01-02 15:04:05.000 MST")), Length: max(w.DurationNs, 1), View: firstView(w),
		Strings: []string{noText: "", textLeftOut: "(left out, to keep the page small)"}, index: map[string]int{"": noText},
	}
	data.add(spans)
	var rows []spanRow
	for _, s := range spans {
		end := s.OffsetNs + s.DurationNs
		row := spanRow{
			Service: s.Service, Name: s.Name, Depth: min(s.Depth, 12), Time: duration(s.DurationNs),
			Class: colours.of(s.Service) + only(s.Error, " failed") + only(end > data.View, " later"), Bars: [][2]int64{{s.OffsetNs, end}},
		}
		for _, c := range s.Critical {
			if c[1]-c[0] >= data.View/2000 && len(row.Bars) <= spanStretches {
				row.Bars = append(row.Bars, c)
			}
		}
		rows = append(rows, row)
	}
	took := duration(w.DurationNs)
	if data.View < data.Length {
		took = duration(spans[0].DurationNs) + ", with work until " + took
	}
	return block{"waterfall", struct {
		ID, Title string
		Open      bool
		Ticks     []string
		Rows      []spanRow
		Left      int
		Data      *traceData
	}{
		w.TraceID, joined(" ", w.Label, clip(spans[0].Name, 80)+",", took), open,
		[]string{"0", duration(data.View / 2), duration(data.View)}, rows, w.Omitted + len(w.Spans) - len(rows), data,
	}}
}
