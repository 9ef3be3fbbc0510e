package html

import (
	"encoding/json"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/text"
)

// stringBytes bounds the texts that one trace adds: its names, messages, attributes and events.
const stringBytes = 150_000

// The first two of the strings.
const (
	noText = iota
	textLeftOut
)

// A traceSet is what the script needs to zoom in some traces, to show their spans' details, and to draw those that
// the page does not. They share their texts, which are places in Strings,
// and their attributes, which are places in Lists.
type traceSet struct {
	Strings []string                   `json:"strings"`
	Lists   [][]int                    `json:"lists"`  // keys and values in turn
	Traces  map[string]json.RawMessage `json:"traces"` // by the id of their element

	strings, lists map[string]int
	bytes, limit   int // texts past the limit are left out
	full           bool
}

// traceData has a span as a list, which takes half the room of an object. span.js names its parts.
type traceData struct {
	Start  string  `json:"start"`
	Length int64   `json:"length"`
	View   int64   `json:"view"`
	Spans  [][]any `json:"spans"`
	// The rest is for a trace that the script draws. A row is its service, class and depth,
	// and then the critical stretches.
	ID    string    `json:"id,omitempty"`
	Title string    `json:"title,omitempty"`
	Note  string    `json:"note,omitempty"`
	Rows  [][]int64 `json:"rows,omitempty"`
}

func newTraceSet() *traceSet {
	return &traceSet{
		Strings: []string{noText: "", textLeftOut: "(left out, to keep the page small)"},
		Lists:   [][]int{{}}, Traces: map[string]json.RawMessage{},
		strings: map[string]int{"": noText}, lists: map[string]int{"null": 0},
	}
}

// encode counts the bytes, since escapes make a text up to six times as long.
func (d *traceSet) encode(value any) []byte {
	encoded, _ := json.Marshal(value) // strings and numbers always encode
	d.bytes += len(encoded) + 1
	return encoded
}

func (d *traceSet) intern(s string) int {
	at, known := d.strings[s]
	switch {
	case known:
		return at
	case d.bytes > d.limit:
		return textLeftOut
	}
	shown := text.SafeLines(clip(s, codeRunes), "")
	d.encode(shown)
	d.strings[s], d.Strings = len(d.Strings), append(d.Strings, shown)
	return d.strings[s]
}

func (d *traceSet) list(attributes []analyze.Attribute) int {
	var pairs []int
	for _, a := range attributes {
		pairs = append(pairs, d.intern(a.Key), d.intern(a.Value))
	}
	key, _ := json.Marshal(pairs)
	if _, known := d.lists[string(key)]; !known {
		d.lists[string(key)], d.Lists = len(d.Lists), append(d.Lists, pairs)
		d.bytes += len(key) + 1
	}
	return d.lists[string(key)]
}

// describe takes the names and messages first, so that attributes cannot crowd them out.
func (d *traceSet) describe(v waterfallView) traceData {
	data := traceData{Start: v.start, Length: v.length, View: v.View}
	for _, s := range v.spans {
		data.Spans = append(data.Spans, []any{
			s.OffsetNs, s.DurationNs, s.CriticalNs, d.intern(s.Name), d.intern(s.Kind), d.intern(s.Message),
		})
	}
	for i, s := range v.spans {
		data.Spans[i] = append(data.Spans[i], d.list(s.Attributes))
		for _, e := range s.Events {
			data.Spans[i] = append(data.Spans[i], []any{d.intern(e.Name), e.OffsetNs, d.list(e.Attributes)})
		}
	}
	return data
}

// drawn is the block of a waterfall that the page draws itself.
func (v waterfallView) drawn() block {
	v.Data = newTraceSet()
	v.Data.limit = stringBytes
	v.Data.Traces[v.Element] = v.Data.encode(v.Data.describe(v))
	return block{"waterfall", v}
}

// pack adds a trace for the script to draw, unless the set would then be over room bytes. After that it takes no more.
func (d *traceSet) pack(v waterfallView, room int) bool {
	if d.full {
		return false
	}
	before := *d
	d.limit = d.bytes + stringBytes
	rows := make([][]int64, len(v.Rows))
	for i, r := range v.Rows {
		rows[i] = []int64{int64(d.intern(r.Service)), int64(d.intern(r.Class)), int64(r.Depth)}
		for _, stretch := range r.Bars[1:] {
			rows[i] = append(rows[i], stretch[0]-r.Bars[0][0], stretch[1]-stretch[0])
		}
	}
	data := d.describe(v)
	data.ID, data.Title, data.Note, data.Rows = plain(v.ID), plain(v.Title), v.Note, rows
	d.encode(v.Element)
	encoded := d.encode(data)
	if d.bytes > room {
		d.Strings, d.Lists, d.bytes, d.full = before.Strings, before.Lists, before.bytes, true
		return false
	}
	d.Traces[v.Element] = encoded
	return true
}
