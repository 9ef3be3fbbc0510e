package html

import (
	"cmp"
	"io"
	"math"
	"slices"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/document"
	"github.com/perfcage/perfcage/internal/render/figure"
	"github.com/perfcage/perfcage/internal/text/units"
)

const mostPlots = 24

// Bisection writes the report of a search for the first bad commit.
func Bisection(w io.Writer, b *analyze.Bisection) error {
	p := study("bisect", document.Bisection(b), &b.Finding)
	p.open(elsewhere(firstBadPage(b)), "plain", nil,
		facts([2]string{"First bad commit", b.Commit}, [2]string{"Subject", b.Subject}, [2]string{"Good", b.Good}, [2]string{"Bad", b.Bad}))
	p.add("steps", "Steps")
	p.add("tried", "Comparisons")
	p.add("broken", "Stepped over")
	return p.endStudy(w, &b.Finding)
}

// Trend writes the report of a range of commits.
func Trend(w io.Writer, t *analyze.Trend) error {
	p := study("trend", document.Trend(t), &t.Finding)
	p.open(func(c analyze.Cause) []traceLink { return elsewhere(causePage(t, c))(c) }, "plain", nil)
	plots := []block{note("Each point is how much worse a commit is than " + t.From.Name() + ", as a share of that commit's figure, with its interval. It links to that comparison.")}
	gates := slices.Clone(t.Gates)
	slices.SortStableFunc(gates[min(1, len(gates)):], func(a, b analyze.Gate) int {
		return cmp.Compare(math.Abs(b.Change)/max(b.Tolerance, 0.01), math.Abs(a.Change)/max(a.Tolerance, 0.01))
	})
	for i, g := range first(gates, mostPlots) {
		plots = append(plots, trendChart(t, g, i == 0))
	}
	p.add("gates", "Gates", plots...)
	p.add("steps", "Steps")
	p.add("commits", "Commits")
	return p.endStudy(w, &t.Finding)
}

// firstBadPage is the report of the comparison that gave a bisection its causes.
func firstBadPage(b *analyze.Bisection) string {
	if at := slices.IndexFunc(b.Steps, func(r analyze.Revision) bool { return r.Commit == b.Commit }); at >= 0 {
		return reportLink(b.Dir, b.Steps[at].Dir)
	}
	return ""
}

// causePage is the report of the comparison that gave a trend one of its causes.
func causePage(t *analyze.Trend, c analyze.Cause) string {
	for _, step := range t.Steps {
		if slices.ContainsFunc(step.Causes, func(own analyze.Cause) bool { return own.Text == c.Text }) {
			return reportLink(t.Dir, step.Dir)
		}
	}
	if len(t.Commits) == 0 {
		return ""
	}
	return reportLink(t.Dir, t.Commits[len(t.Commits)-1].Dir)
}

func trendChart(t *analyze.Trend, g analyze.Gate, lead bool) block {
	points := figure.Points(t, g.Metric)
	revisions := append([]analyze.Revision{t.From}, t.Commits...)
	c := chart{
		title: g.Metric, class: "time" + only(!lead, " short"), xs: []float64{0},
		series: []series{{Name: "change", Class: "c0", values: []float64{0}}},
		limits: []limit{{g.Tolerance, "tolerance " + units.Percent(g.Tolerance), warn}},
		label:  func(i int) string { return plain(revisions[i].Name() + " " + clip(revisions[i].Subject, 60)) },
		x:      axis{low: -0.5, high: float64(len(points)) + 0.5},
	}
	for i, p := range points {
		r, x, y := t.Commits[i], float64(i+1), math.NaN()
		if p != nil {
			y = p.Change
			d := dot{x: x, y: y, class: cmp.Or(only(p.Verdict == analyze.Regression, bad), "c0") + " small", href: reportLink(t.Dir, r.Dir)}
			d.label = joined(", ", r.Name(), g.Metric+" "+units.Change(y), figure.Interval(p.Low, p.High))
			if p.Low != nil {
				d.low, d.high = *p.Low, *p.High
			}
			c.dots = append(c.dots, d)
		}
		c.xs, c.series[0].values = append(c.xs, x), append(c.series[0].values, y)
		if step, by, found := t.Step(r.Commit); found && (lead || by.Metric == g.Metric) {
			c.marks = append(c.marks, mark{x - 0.5, x - 0.5, "step at " + r.Name(), toneOf(string(step.Verdict))})
		}
	}
	for i := 0; i < len(revisions); i += 1 + len(revisions)/5 {
		c.x.ticks = append(c.x.ticks, tick{At: c.x.at(float64(i)), Label: clip(revisions[i].Name(), 10), Class: only(len(c.x.ticks)%2 == 1, "minor")})
	}
	low, high := figure.Reach(points, g.Tolerance)
	c.y = aroundZero(low, high, units.Change)
	return c.block()
}
