package html

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/figure"
	"github.com/perfcage/perfcage/internal/text/units"
)

// study begins the page of a comparison, a capacity search or a fit.
func study(kind string, f *analyze.Finding) *page {
	p := &page{Title: f.Scenario, Subtitle: kind, Verdict: string(f.Verdict), Flags: flags(f.Uncapped)}
	if f.Run != nil {
		p.Subtitle = joined(" · ", kind, date(f.Run.Epoch))
	}
	return p
}

func answer(f *analyze.Finding) []block {
	return []block{lead(f.Summary), list("plain", slices.DeleteFunc(slices.Clone(f.Reasons), func(s string) bool { return s == f.Summary }))}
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

// Comparison writes the report of head against base.
func Comparison(w io.Writer, c *analyze.Comparison) error {
	p := study("head against base", &c.Finding)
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
	p.add("verdict", "", slices.Concat(answer(&c.Finding), []block{
		when(len(c.Causes) > 0, heading("What grew")), causes(c.Causes, traces.links),
		list("warnings", slices.Concat(c.Warnings, c.Hints)), when(len(c.Metrics) > 0, tiles(figures...)),
		note(only(len(c.Metrics) > 0 && c.Design != "", "Design: "+c.Design+".")),
		code(figure.HowToAccept, figure.ToAccept(c)),
		note(only(c.Changed != nil, "Changed: "+figure.Changed(c.Changed)+".")),
	})...)
	p.add("metrics", "Metrics", note("Changes, intervals and tolerances are shares of the base's figure. For a figure that is itself a share, such as errors, they are differences."), changeTable(c))
	p.addTraces(traces)
	p.add("rounds", "Rounds", roundChart(c))
	p.add("profiles", "Profiles", append(
		[]block{note("Widths are head's CPU time per operation. Red frames grew from base, and blue ones shrank.")}, profileBlocks(c.Profiles, true)...)...)
	return p.endStudy(w, &c.Finding)
}

// changeTable draws each interval on one scale, with no change in the middle.
func changeTable(c *analyze.Comparison) block {
	reach := max(2*c.Tolerance, 0.01)
	for _, m := range c.Metrics {
		reach = max(reach, 1.4*math.Abs(m.Change))
	}
	place := func(change float64) float64 { return min(max(0.5+change/reach/2, 0), 1) }
	t := table{Head: []string{"Metric", "Base", "Head", "Change", "Interval", "±" + units.Percent(reach)}}
	for _, m := range c.Metrics {
		tone := cmp.Or(only(m.Worse, bad), only(m.Better, good))
		drawn := cell{Class: "whisker " + tone, Whisker: &whisker{At: place(m.Change), From: place(m.Change)}}
		if m.Low != nil && m.High != nil {
			drawn.Whisker.From, drawn.Whisker.Width = place(*m.Low), place(*m.High)-place(*m.Low)
		}
		metric := name(m.Metric)
		metric.Detail = joined(", ", only(m.Gate != "", "gates at "+figure.Tolerance(m)), only(m.Gate == analyze.Inconclusive, cmp.Or(only(m.Open, "open"), "undecided")))
		t.row(metric, num(m.Unit.Format(m.Base)), num(m.Unit.Format(m.Head)), cell{Text: units.Change(m.Change), Class: "num " + tone},
			wide(num(joined(" at ", figure.Interval(m.Low, m.High), figure.Confidence(m)))), wide(drawn))
	}
	return t.block()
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
