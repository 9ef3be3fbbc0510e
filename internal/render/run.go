// Package render writes reports for a terminal. Its subpackages write them for a browser and for CI.
package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/units"
	"github.com/perfcage/perfcage/slo"
)

// Run is the page of one run: the verdict, the SLOs, what was used, and why an SLO was missed.
func Run(r *analyze.Report, style text.Style) string {
	var b strings.Builder
	b.WriteString(heading(r.Verdict, r.Scenario, style))
	if r.Uncapped {
		b.WriteString("  " + style.Warn("UNCAPPED"))
	}
	b.WriteString("\n")
	if r.Load.Planned > 0 {
		b.WriteString("\n" + sloTable(r.SLOs, r.Multiplier, style) + "\n")
		b.WriteString(operationTable(r.Operations, style))
		b.WriteString(facts(style, runFacts(r)...))
	}
	b.WriteString(remarks(r.Verdict, r.Reasons, r.Warnings, style))
	if r.Verdict == analyze.Fail {
		b.WriteString("\n" + explanation(style, "Why", r.Causes, r.Markers, r.Shift, r.Hints))
	}
	var last [][2]string
	if r.Dir != "" {
		last = append(last, [2]string{"artifacts", r.Dir})
	}
	if r.Verdict != analyze.Pass && r.Run != nil && r.Run.Repeat != "" {
		last = append(last, [2]string{"repeat", r.Run.Repeat})
	}
	if len(last) > 0 {
		b.WriteString("\n" + facts(style, last...))
	}
	return b.String()
}

func paint(v analyze.Verdict, s string, style text.Style) string {
	switch v {
	case analyze.Pass:
		return style.Good(s)
	case analyze.Fail:
		return style.Bad(s)
	default:
		return style.Warn(s)
	}
}

func heading(v analyze.Verdict, title string, style text.Style) string {
	return paint(v, strings.ToUpper(string(v)), style) + "  " + style.Bold(text.Safe(title))
}

// facts lines labelled sentences up.
func facts(style text.Style, pairs ...[2]string) string {
	var b strings.Builder
	for _, pair := range pairs {
		fmt.Fprintf(&b, "  %s %s\n", style.Dim(fmt.Sprintf("%-10s", pair[0])), text.Safe(pair[1]))
	}
	return b.String()
}

// remarks lists reasons and warnings. Lines after the first of one are the end of a log.
func remarks(v analyze.Verdict, reasons, warnings []string, style text.Style) string {
	var b strings.Builder
	for _, reason := range reasons {
		fmt.Fprintf(&b, "  %s %s\n", paint(v, "!", style), text.SafeLines(reason, "    | "))
	}
	for _, warning := range warnings {
		fmt.Fprintf(&b, "  %s %s\n", style.Warn("warning:"), text.SafeLines(warning, "    | "))
	}
	if b.Len() == 0 {
		return ""
	}
	return "\n" + b.String()
}

func sloTable(results []analyze.SLOResult, multiplier float64, style text.Style) string {
	rows := [][]string{{"", "objective", "observed", "limit", "n", "evidence"}}
	for i, cell := range rows[0] {
		rows[0][i] = style.Dim(cell)
	}
	for _, r := range results {
		mark := style.Good("met")
		switch {
		case r.Untrusted:
			mark = style.Warn("invalid")
		case !r.Met:
			mark = style.Bad("MISSED")
		}
		observed, limit, evidence := atLeast(r.Unit.Format(r.Observed), r.LowerBound), r.Unit.Format(r.Limit), string(r.Evidence)
		if r.N == 0 && r.Evidence == slo.NoData {
			observed = "-"
		}
		if r.Limit != r.Base {
			operator := map[bool]string{true: "/", false: "x"}[r.Unit == slo.PerSecond]
			limit += fmt.Sprintf(" (%s %s %s)", r.Unit.Format(r.Base), operator, units.Number(multiplier))
		}
		if r.Needed > 0 {
			evidence += fmt.Sprintf(" (needs %s)", units.Count(r.Needed))
		}
		rows = append(rows, []string{mark, text.Safe(r.SLO), observed, limit, units.Count(r.N), evidence})
	}
	return text.Table("  ", "llrrrl", rows)
}

func atLeast(figure string, lowerBound bool) string {
	if lowerBound {
		return ">=" + figure
	}
	return figure
}

func latency(l analyze.Load, name string, d time.Duration) string {
	if l.Planned == l.Failed {
		return "-"
	}
	return atLeast(units.Duration(d), slices.Contains(l.LowerBounds, name))
}

func operationTable(operations []analyze.Load, style text.Style) string {
	if len(operations) < 2 {
		return ""
	}
	rows := [][]string{{style.Dim("request"), style.Dim("n"), style.Dim("errors"), style.Dim("p50"), style.Dim("p99"), style.Dim("max")}}
	for _, l := range operations {
		rows = append(rows, []string{
			text.Safe(l.Name), units.Count(l.Planned), units.Count(l.Planned - l.OK),
			latency(l, "p50", l.P50), latency(l, "p99", l.P99), latency(l, "max", l.Max),
		})
	}
	return text.Table("  ", "lrrrrr", rows) + "\n"
}
