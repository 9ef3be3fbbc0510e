package html

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/text/units"
)

const (
	pathSteps      = 10
	waterfallSpans = 300
	spanStretches  = 40
)

// A bar's position and width are fractions of its track.
type bar struct {
	At, Width float64

	Label, Class string
}

type barRow struct {
	Service, Name, Class, Time string
	Depth                      int
	Bars                       []bar
}

type barChart struct {
	Title  string
	Legend []series
	Rows   []barRow
}

// criticalPath sets an entry point's tail against its typical requests, step by step.
func criticalPath(e analyze.EntryPoint) block {
	type step struct {
		service, name string
		ns            [2]int64 // typical, tail
	}
	var steps []step
	rest := step{name: "everything else"}
	for side, path := range []analyze.CriticalPath{e.Typical, e.Tail} {
		for _, s := range path.Steps {
			if s.Other {
				rest.ns[side] += s.MeanNs
				continue
			}
			at := slices.IndexFunc(steps, func(seen step) bool { return seen.service == s.Service && seen.name == s.Name })
			if at < 0 {
				at, steps = len(steps), append(steps, step{service: s.Service, name: s.Name})
			}
			steps[at].ns[side] = s.MeanNs
		}
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(max(b.ns[0], b.ns[1]), max(a.ns[0], a.ns[1])) })
	for _, s := range steps[min(len(steps), pathSteps):] {
		rest.ns[0], rest.ns[1] = rest.ns[0]+s.ns[0], rest.ns[1]+s.ns[1]
	}
	steps = first(steps, pathSteps)
	if rest.ns != [2]int64{} {
		steps = append(steps, rest)
	}
	longest := int64(1)
	for _, s := range steps {
		longest = max(longest, s.ns[0], s.ns[1])
	}

	describe := func(label string, p analyze.CriticalPath) string {
		return fmt.Sprintf("%s: %s, mean of %s", label, duration(p.MeanNs), units.Count(p.Requests))
	}
	c := barChart{Title: e.Service + " " + e.Name, Legend: []series{{Name: describe("typical", e.Typical), Class: "c0"}}}
	if e.Tail.Requests > 0 {
		c.Legend = append(c.Legend, series{Name: describe("tail", e.Tail), Class: "c1"})
	}
	for _, s := range steps {
		row := barRow{Service: s.service, Name: s.name}
		for side, legend := range c.Legend {
			added := s.ns[side] - s.ns[0]
			label := duration(s.ns[side]) + only(added > longest/50, " (+"+duration(added)+")")
			row.Bars = append(row.Bars, bar{Width: float64(s.ns[side]) / float64(longest), Label: label, Class: legend.Class})
		}
		c.Rows = append(c.Rows, row)
	}
	return when(len(steps) > 0, block{"bars", c})
}

// A palette gives each service the next colour.
type palette map[string]string

func (p palette) of(service string) string {
	if p[service] == "" {
		p[service] = fmt.Sprintf("c%d", len(p)%8)
	}
	return p[service]
}

func waterfall(w analyze.Waterfall, open bool, colours palette) block {
	if len(w.Spans) == 0 {
		return block{}
	}
	length := float64(max(w.DurationNs, 1))
	stretch := func(from, to int64) bar { return bar{At: float64(from) / length, Width: float64(to-from) / length} }
	var rows []barRow
	for _, s := range first(w.Spans, waterfallSpans) {
		row := barRow{
			Service: s.Service, Name: s.Name, Depth: min(s.Depth, 12), Time: duration(s.DurationNs),
			Class: colours.of(s.Service) + only(s.Error, " failed"), Bars: []bar{stretch(s.OffsetNs, s.OffsetNs+s.DurationNs)},
		}
		for _, c := range s.Critical {
			if b := stretch(c[0], c[1]); b.Width >= 0.001 && len(row.Bars) <= spanStretches {
				row.Bars = append(row.Bars, b)
			}
		}
		rows = append(rows, row)
	}
	return block{"waterfall", struct {
		ID, Title string
		Open      bool
		Rows      []barRow
		Left      int
	}{w.TraceID, joined(" ", w.Label, clip(w.Spans[0].Name, 80)+",", duration(w.DurationNs)), open, rows, w.Omitted + len(w.Spans) - len(rows)}}
}
