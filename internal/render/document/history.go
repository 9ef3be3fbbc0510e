package document

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/figure"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

// Bisection is the report of a search for the first bad commit.
func Bisection(b *analyze.Bisection) *Document {
	return study(&b.Finding, func(d *Document) {
		metric := []string{b.Metric}
		if b.Commit != "" {
			d.add("", Terminal, Facts{{"commit", b.Commit}, {"subject", b.Subject}})
		}
		d.add("steps", Only(len(b.Steps) < 2, Markdown|HTML), revisionTable("step", b.Steps, metric))
		d.add("tried", Terminal|HTML, revisionTable("tried", b.Tried, metric))
		d.add("broken", HTML, revisionTable("", b.Broken, metric))
		d.addSteppedOver(b.Broken)
		d.addGrowth(b.Causes, b.Hints, b.Verdict == analyze.Regression)
		d.add("verdict", 0, moveTable(b.Moved))
	})
}

// revisionTable has each revision's change in each of the metrics, of which the first is the revision's own.
func revisionTable(short string, revisions []analyze.Revision, metrics []string) *Table {
	t := &Table{Columns: []Column{{Head: "Commit", Short: short, Kind: Words}, {Head: "Subject", Kind: Words, For: Markdown}, {Head: "Against", Kind: Words, Wide: true}}}
	for _, metric := range metrics {
		t.Columns = append(t.Columns, Column{Head: cmp.Or(metric, "Change") + "\nof its base", Short: metric}, Column{Head: "Interval", Wide: true})
	}
	t.Columns = append(t.Columns, Column{Head: "Rounds", For: Terminal | HTML, Wide: true}, Column{Kind: Words, For: Terminal, Most: 40})
	for _, r := range revisions {
		row := []any{Cell{Text: r.Name(), Detail: Joined(": ", r.Subject, firstLine(r.Broken)), Dir: r.Dir}, r.Subject, figure.Against(r)}
		for i, metric := range metrics {
			g, measured := analyze.Gate{Verdict: r.Verdict, Change: r.Change, Low: r.Low, High: r.High}, i == 0 && r.Rounds > 0
			if at := slices.IndexFunc(r.Gates, func(g analyze.Gate) bool { return g.Metric == metric }); at >= 0 {
				g, measured = r.Gates[at], true
			}
			interval := Only(measured, figure.Interval(g.Low, g.High))
			change := Cell{Text: cmp.Or(Only(measured, units.Change(g.Change)), "-"), Tone: Only(measured && g.Verdict == analyze.Regression, Bad), Phone: interval}
			row = append(row, change, interval)
		}
		t.row(append(row, units.Count(r.Rounds), Cell{Text: r.Subject, Tone: Dim})...)
	}
	return t
}

func (d *Document) addSteppedOver(revisions []analyze.Revision) {
	notes := Notes{Label: "stepped over"}
	for _, r := range revisions {
		if why := firstLine(r.Broken); why != "" {
			notes.Items = append(notes.Items, r.Name()+": "+text.Clip(why, 160))
		}
	}
	if len(notes.Items) > 0 {
		d.add("", Terminal, notes)
	}
}

// Trend is the report of a range of commits. A terminal gets a plot of each gate that moved, and a line for each of the others.
func Trend(t *analyze.Trend) *Document {
	const mostColumns = 4
	return study(&t.Finding, func(d *Document) {
		moved := []string{t.Metric}
		flat := &Table{Columns: []Column{{Head: "Within its tolerance", Kind: Name, Most: 40}, {Head: "By commit", Kind: Words}, {Head: "At the end"}, {Head: "Interval"}}}
		for i, g := range t.Gates {
			points := figure.Points(t, g.Metric)
			if i == 0 || slices.ContainsFunc(points, func(p *analyze.Gate) bool { return p != nil && math.Abs(p.Change) > p.Tolerance }) {
				d.add("", Terminal, trendPlot(t, g, points, i == 0))
				moved = append(moved, Only(i > 0, []string{g.Metric})...)
			} else if !strings.HasPrefix(g.Metric, "span(") {
				flat.row(g.Metric, sparks(points, g.Tolerance), units.Change(g.Change), figure.Interval(g.Low, g.High))
			}
		}
		d.add("", Terminal, flat)
		// Those that made a step come first, so that they are not the ones to be left out.
		stepless := func(metric string) int {
			return Only(!slices.ContainsFunc(t.Steps, func(r analyze.Revision) bool { _, by, _ := t.Step(r.Commit); return by.Metric == metric }), 1)
		}
		slices.SortStableFunc(moved[1:], func(a, b string) int { return stepless(a) - stepless(b) })
		moved = moved[:min(len(moved), mostColumns)]
		d.add("steps", HTML, revisionTable("", t.Steps, moved))
		d.add("commits", Markdown|HTML, revisionTable("", t.Commits, moved))
		explained := false
		for _, step := range t.Steps {
			if len(step.Causes) > 0 {
				d.add("", 0, Explanation{Heading: heading("What grew", step.Causes) + " at " + step.Name(), Causes: step.Causes})
				explained = true
			}
		}
		if len(t.Causes) > 0 && !explained {
			d.addGrowth(t.Causes, nil, t.Verdict == analyze.Regression)
		}
		d.addSteppedOver(t.Commits)
	})
}

// trendPlot has a row for each commit. The first plot says where each comparison is kept.
func trendPlot(t *analyze.Trend, g analyze.Gate, points []*analyze.Gate, links bool) *Table {
	const width = 25
	low, high := figure.Reach(points, g.Tolerance)
	column := func(change float64) int {
		return int(math.Round(min(max((change-low)/(high-low), 0), 1) * (width - 1)))
	}
	plot := &Table{Columns: []Column{
		{Head: "Commit", Kind: Words}, {Short: text.Clip(g.Metric, 40)}, {Head: "Interval"}, {Short: "against " + t.From.Name(), Kind: Words}, {Kind: Words}, {Kind: Words},
	}}
	for i, r := range t.Commits {
		track := []rune(strings.Repeat(" ", width))
		track[column(0)] = '│'
		change, interval, subject := "-", "", Cell{Text: text.Clip(r.Subject, 40), Tone: Dim}
		if p := points[i]; p != nil {
			if p.Low != nil {
				copy(track[column(*p.Low):column(*p.High)+1], []rune(strings.Repeat("─", width)))
			}
			track[column(p.Change)] = '●'
			change, interval = units.Change(p.Change), figure.Interval(p.Low, p.High)
		}
		if step, by, found := t.Step(r.Commit); found {
			subject = Cell{Text: "step: " + by.Metric + " " + units.Change(by.Change), Tone: ToneOf(step.Verdict), Aside: subject.Text}
		}
		dir, err := filepath.Rel(t.Dir, r.Dir)
		plot.row(r.Name(), change, interval, string(track), subject, Cell{Text: Only(err == nil && links && r.Dir != "", dir), Tone: Dim})
	}
	return plot
}

// sparks draws each point between minus the tolerance and the tolerance.
func sparks(points []*analyze.Gate, tolerance float64) string {
	bars := []rune("▁▂▃▄▅▆▇")
	drawn := []rune(strings.Repeat(" ", len(points)))
	for i, p := range points {
		if p != nil {
			drawn[i] = bars[3+int(math.Round(3*min(max(p.Change/max(tolerance, 1e-9), -1), 1)))]
		}
	}
	return string(drawn)
}
