package render

import (
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/figure"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

// Bisection is the page of bisect.
func Bisection(b *analyze.Bisection, style text.Style) string {
	var body string
	if b.Commit != "" {
		body += "\n" + facts(style, [2]string{"commit", b.Commit}, [2]string{"subject", b.Subject})
	}
	for _, part := range []struct {
		title     string
		revisions []analyze.Revision
		shown     bool
	}{{"step", b.Steps, len(b.Steps) > 1}, {"tried", b.Tried, len(b.Tried) > 0}} {
		rows := header(style, part.title, "against", b.Metric, "interval", "rounds", "")
		for _, r := range part.revisions {
			rows = append(rows, []string{
				text.Safe(r.Name()), text.Safe(figure.Against(r)), figure.Worse(r), figure.Interval(r.Low, r.High), units.Count(r.Rounds), subject(r, style),
			})
		}
		if part.shown {
			body += "\n" + text.Table("  ", "llrrrl", rows)
		}
	}
	body += steppedOver(b.Broken, style)
	if b.Verdict == analyze.Regression {
		body += "\n" + explanation(style, "What grew", b.Causes, nil, nil, b.Hints)
	}
	return finding(&b.Finding, body, style)
}

func subject(r analyze.Revision, style text.Style) string {
	return style.Dim(text.Safe(text.Clip(r.Subject, 40)))
}

func steppedOver(revisions []analyze.Revision, style text.Style) (lines string) {
	for _, r := range revisions {
		if why, _, _ := strings.Cut(r.Broken, "\n"); why != "" {
			lines += "  " + style.Warn("stepped over") + " " + text.Safe(r.Name()+": "+text.Clip(why, 160)) + "\n"
		}
	}
	if lines == "" {
		return ""
	}
	return "\n" + lines
}

// Trend is the page of trend: a plot of each gate over the commits. One that never moved gets a line of its own kind.
func Trend(t *analyze.Trend, style text.Style) string {
	var body string
	var flat [][]string
	for i, g := range t.Gates {
		points := figure.Points(t, g.Metric)
		if i == 0 || slices.ContainsFunc(points, func(p *analyze.Gate) bool { return p != nil && math.Abs(p.Change) > p.Tolerance }) {
			body += "\n" + trendPlot(t, g, points, i == 0, style)
		} else if !strings.HasPrefix(g.Metric, "span(") {
			flat = append(flat, []string{text.Safe(text.Clip(g.Metric, 40)), sparks(points, g.Tolerance), units.Change(g.Change), figure.Interval(g.Low, g.High)})
		}
	}
	if len(flat) > 0 {
		body += "\n" + text.Table("  ", "llrr", append(header(style, "within its tolerance", "by commit", "at the end", "interval"), flat...))
	}
	if t.Verdict == analyze.Regression && len(t.Causes) > 0 {
		body += "\n" + explanation(style, "What grew", t.Causes, nil, nil, nil)
	}
	return finding(&t.Finding, body+steppedOver(t.Commits, style), style)
}

// trendPlot has a row for each commit. The first plot says where each comparison is kept.
func trendPlot(t *analyze.Trend, g analyze.Gate, points []*analyze.Gate, links bool, style text.Style) string {
	const width = 25
	low, high := figure.Reach(points, g.Tolerance)
	column := func(change float64) int {
		return int(math.Round(min(max((change-low)/(high-low), 0), 1) * (width - 1)))
	}
	rows := header(style, "commit", text.Safe(text.Clip(g.Metric, 40)), "interval", "against "+text.Safe(t.From.Name()), "", "")
	for i, r := range t.Commits {
		track := []rune(strings.Repeat(" ", width))
		track[column(0)] = '│'
		row := []string{text.Safe(r.Name()), "-", "", "", subject(r, style), ""}
		if p := points[i]; p != nil {
			if p.Low != nil {
				copy(track[column(*p.Low):column(*p.High)+1], []rune(strings.Repeat("─", width)))
			}
			track[column(p.Change)], row[1], row[2] = '●', units.Change(p.Change), figure.Interval(p.Low, p.High)
		}
		if step, by, found := t.Step(r.Commit); found {
			row[4] = style.Verdict(string(step.Verdict), text.Safe("step: "+by.Metric+" "+units.Change(by.Change))) + " " + row[4]
		}
		if dir, err := filepath.Rel(t.Dir, r.Dir); err == nil && links && r.Dir != "" {
			row[5] = style.Dim(text.Safe(dir))
		}
		row[3] = string(track)
		rows = append(rows, row)
	}
	return text.Table("  ", "lrrlll", rows)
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
