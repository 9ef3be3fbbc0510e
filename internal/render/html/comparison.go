package html

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/document"
	"github.com/perfcage/perfcage/internal/render/figure"
	"github.com/perfcage/perfcage/internal/text/units"
)

// study begins the page of a comparison, a capacity search or a fit.
func study(kind string, d *document.Document, f *analyze.Finding) *page {
	if f.Run != nil {
		kind = joined(" · ", kind, date(f.Run.Epoch))
	}
	return newPage(d, kind, f.Dir)
}

// endStudy adds the settings, without the rate or the cap if that is what the study varied.
func (p *page) endStudy(w io.Writer, f *analyze.Finding, varied ...string) error {
	if f.Run != nil {
		pairs := slices.DeleteFunc(settings(f.Run), func(pair [2]string) bool { return slices.Contains(varied, pair[0]) })
		for _, s := range f.Run.Scenario.SLOs {
			pairs = append(pairs, [2]string{"SLO", s.Text})
		}
		p.add("settings", "Settings and host", facts(pairs...), multiplied(f.Run.Multiplier), code("Run it again", f.Repeat))
	}
	return p.write(w)
}

// Study writes the report of a study that has no charts.
func Study(w io.Writer, kind string, d *document.Document, f *analyze.Finding) error {
	p := study(kind, d, f)
	p.open(nil, "plain", nil)
	p.addUnplaced()
	return p.endStudy(w, f)
}

// Comparison writes the report of head against base.
func Comparison(w io.Writer, c *analyze.Comparison) error {
	p := study("head against base", document.Comparison(c), &c.Finding)
	if c.Advisory {
		p.Flags = append(p.Flags, "advisory")
	}
	figures := []tile{
		{"How much worse in " + c.Metric, units.Change(c.Change), joined(", ", "of the base", figure.Interval(c.Low, c.High)), only(c.Verdict == analyze.Regression, bad)},
		{"Tolerance", units.Percent(c.Tolerance), "of the base", ""},
		{"Ceiling", units.Percent(c.Ceiling), "which a pass must rule out", ""},
		{"Rounds", units.Count(c.Rounds), "", ""},
	}
	if c.Detectable != nil {
		figures = append(figures, tile{"Could have seen", units.Percent(*c.Detectable), "of the base, or more", ""})
	}
	traces := newGallery(nil, c.Examples, c.Causes, time.UTC)
	p.open(traces.links, "plain", nil, when(len(c.Metrics) > 0, tiles(figures...)), note(only(len(c.Metrics) > 0 && c.Design != "", "Design: "+c.Design+".")),
		note(only(c.Changed != nil, "Changed: "+figure.Changed(c.Changed)+".")))
	p.add("metrics", "Metrics", note("Changes, intervals and tolerances are shares of the base's figure. For a figure that is itself a share, such as errors, they are differences."))
	p.addTraces(traces)
	p.add("rounds", "Rounds", roundChart(c))
	p.add("profiles", "Profiles", append(
		[]block{note("Widths are head's CPU time per operation. Red frames grew from base, and blue ones shrank.")}, profileBlocks(c.Profiles, true)...)...)
	return p.endStudy(w, &c.Finding)
}

func roundChart(c *analyze.Comparison) block {
	changes := first(c.Changes, 1000)
	if len(changes) < 2 {
		return block{}
	}
	g := chart{
		title: "How much worse head was in " + c.Metric + ", as a share of the base, round by round", class: "tall",
		series: []series{{Name: "change", Class: "c0", values: changes}},
		limits: []limit{{c.Tolerance, "tolerance", warn}},
		label:  func(i int) string { return fmt.Sprint("round ", i+1) },
	}
	rounds := float64(len(changes))
	g.x = stepped(rounds+0.5, max(roundUp(rounds/10), 1), units.Number)
	g.x.ticks = g.x.ticks[1:]
	for i, change := range changes {
		g.xs = append(g.xs, float64(i+1))
		g.dots = append(g.dots, dot{x: g.xs[i], y: change, class: "c0 small"})
	}
	g.y = aroundZero(slices.Min(changes), max(slices.Max(changes), c.Tolerance), units.Change)
	return g.block()
}
