package html

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/document"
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
	longer := func(s [2]analyze.PathStep) int64 { return max(s[0].MeanNs, s[1].MeanNs) }
	steps, rest := document.PathSteps(e)
	slices.SortStableFunc(steps, func(a, b [2]analyze.PathStep) int { return cmp.Compare(longer(b), longer(a)) })
	for _, s := range steps[min(len(steps), pathSteps):] {
		rest[0], rest[1] = rest[0]+s[0].MeanNs, rest[1]+s[1].MeanNs
	}
	steps = first(steps, pathSteps)
	if rest != [2]int64{} {
		steps = append(steps, [2]analyze.PathStep{{Name: "everything else", MeanNs: rest[0]}, {MeanNs: rest[1]}})
	}
	longest := int64(1)
	for _, s := range steps {
		longest = max(longest, longer(s))
	}

	describe := func(label string, p analyze.CriticalPath) string {
		return fmt.Sprintf("%s: %s, mean of %s", label, duration(p.MeanNs), units.Count(p.Requests))
	}
	c := barChart{Title: e.Service + " " + e.Name, Legend: []series{{Name: describe("typical", e.Typical), Class: "c0"}}}
	if e.Tail.Requests > 0 {
		c.Legend = append(c.Legend, series{Name: describe("tail", e.Tail), Class: "c1"})
	}
	for _, s := range steps {
		row := barRow{Service: s[0].Service, Name: s[0].Name}
		for side, legend := range c.Legend {
			added := s[side].MeanNs - s[0].MeanNs
			label := duration(s[side].MeanNs) + only(added > longest/50, " (+"+duration(added)+")")
			row.Bars = append(row.Bars, bar{Width: float64(s[side].MeanNs) / float64(longest), Label: label, Class: legend.Class})
		}
		c.Rows = append(c.Rows, row)
	}
	return when(len(steps) > 0, block{"bars", c})
}
