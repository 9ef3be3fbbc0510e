package html

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/text/units"
)

const pathSteps = 10

// A bar's width is a fraction of its track.
type bar struct {
	Width        float64
	Label, Class string
}

type barRow struct {
	Service, Name string
	Bars          []bar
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
