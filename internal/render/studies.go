package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/render/figure"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

// finding puts a study's answer above its body, and its doubts below.
func finding(f *analyze.Finding, body string, style text.Style) string {
	reasons := slices.DeleteFunc(slices.Clone(f.Reasons), func(reason string) bool { return reason == f.Summary })
	var repeat string
	if f.ExitCode() != 0 {
		repeat = f.Repeat
	}
	return heading(f.Verdict, f.Scenario, f.Uncapped, style) + "\n  " + style.Bold(text.Safe(f.Summary)) + "\n" +
		body + remarks(f.Verdict, reasons, f.Warnings, style) + footer(f.Dir, repeat, style)
}

// Comparison is the page of compare.
func Comparison(c *analyze.Comparison, style text.Style) string {
	if len(c.Metrics) == 0 {
		return finding(&c.Finding, "", style)
	}
	rows := header(style, "metric", "base", "head", "change", "interval", "sure", "gates at", "")
	for _, m := range c.Metrics {
		var mark string
		switch {
		case m.Worse:
			mark = style.Bad("worse")
		case m.Better:
			mark = style.Good("better")
		}
		if m.Open {
			mark = style.Warn("open")
		} else if m.Gate == analyze.Inconclusive {
			mark = style.Warn("undecided")
		}
		rows = append(rows, []string{
			text.Safe(text.Clip(m.Metric, 48)), m.Unit.Format(m.Base), m.Unit.Format(m.Head), units.Change(m.Change), figure.Interval(m.Low, m.High),
			figure.Confidence(m), figure.Tolerance(m), mark,
		})
	}
	body := "\n" + text.Table("  ", "lrrrrrrl", rows) + "\n" + facts(style, [2]string{"rounds", fmt.Sprintf("%d, %s", c.Rounds, c.Design)})
	if c.Changed != nil {
		body += facts(style, [2]string{"changed", figure.Changed(c.Changed)})
	}
	if c.Verdict == analyze.Regression {
		body += "\n" + explanation(style, "What grew", c.Causes, nil, nil, c.Hints)
	}
	if lines := figure.ToAccept(c); lines != "" {
		body += "\n" + style.Bold(figure.HowToAccept) + "\n  " + text.SafeLines(lines, "  ") + "\n"
	}
	return finding(&c.Finding, body, style)
}

// Capacity is the page of capacity: latency against rate, and what ran out.
func Capacity(c *analyze.Capacity, style text.Style) string {
	probes := slices.DeleteFunc(slices.Clone(c.Probes), func(p analyze.Probe) bool { return p.Role == artifacts.Pilot })
	slices.SortStableFunc(probes, func(a, b analyze.Probe) int { return cmp.Compare(a.Rate, b.Rate) })
	body := probeTable(probes, style, []string{"rate"}, func(p analyze.Probe) []string { return []string{units.Number(p.Rate) + "/s"} })
	if c.LimitText != "" {
		body += "\n" + facts(style, [2]string{"limit", c.LimitText})
	}
	return finding(&c.Finding, body, style)
}

// Fit is the page of fit: each cap tried, and the recommendation as each tool spells it.
func Fit(f *analyze.Fit, style text.Style) string {
	body := probeTable(f.Probes, style, []string{"CPU cap", "memory cap"}, func(p analyze.Probe) []string {
		return []string{units.Percent(p.CPU), units.Size(p.Memory)}
	})
	if f.Verdict == analyze.Pass {
		for _, setting := range [][2]string{{"Kubernetes", f.Kubernetes}, {"docker run", f.Docker}, {"systemd", f.Systemd}} {
			body += "\n  " + style.Dim(setting[0]) + "\n    " + text.SafeLines(setting[1], "    ") + "\n"
		}
	}
	return finding(&f.Finding, body, style)
}

// probeTable has a row for each probe, which starts with what was varied.
func probeTable(probes []analyze.Probe, style text.Style, varied []string, values func(analyze.Probe) []string) string {
	if len(probes) == 0 {
		return ""
	}
	rows := header(style, append(varied, "p50", "p99", "served", "errors", "cores", "throttled", "memory", "")...)
	for _, p := range probes {
		figures := []string{
			units.Duration(p.P50), units.Duration(p.P99), units.Number(p.Throughput) + "/s", units.Percent(p.Errors),
			fmt.Sprintf("%.2f", p.CPUUsed), units.Percent(p.Throttled), units.Size(p.PeakMemory),
		}
		if p.PeakMemory == 0 && p.P50 == 0 {
			figures = slices.Repeat([]string{"-"}, len(figures))
		}
		outcome := style.Good("held")
		if !p.Held {
			outcome = style.Bad("failed:") + " " + style.Dim(text.Safe(text.Clip(p.Why, 48)))
		}
		rows = append(rows, slices.Concat(values(p), figures, []string{outcome}))
	}
	return "\n" + text.Table("  ", strings.Repeat("r", len(rows[0])-1), rows)
}
