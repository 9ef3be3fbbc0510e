// Package render writes reports for a terminal. Its subpackages write them for a browser and for CI.
package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/render/figure"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// Run is the page of one run: the verdict, the SLOs, what was used, and why an SLO was missed.
func Run(r *analyze.Report, style text.Style) string {
	var b strings.Builder
	b.WriteString(heading(r.Verdict, r.Scenario, r.Uncapped, style))
	if r.Load.Planned > 0 {
		b.WriteString("\n")
		if len(r.SLOs) > 0 {
			b.WriteString(sloTable(r.SLOs, r.Multiplier, style) + "\n")
		}
		b.WriteString(shardTable(r.Run, style))
		if len(r.Operations) > 1 {
			b.WriteString(loadTable("request", r.Operations, style))
		}
		b.WriteString(loadTable("step", figure.StepRows(r.Steps), style))
		b.WriteString(facts(style, runFacts(r)...))
	}
	b.WriteString(remarks(r.Verdict, r.Reasons, r.Warnings, style))
	// A crash or an error is its own explanation, and stands among the reasons.
	slow := slices.ContainsFunc(r.SLOs, func(s analyze.SLOResult) bool { return s.Missed() && s.Unit != slo.Share })
	if r.Verdict == analyze.Fail && (len(r.Causes)+len(r.Hints) > 0 || slow && len(r.Run.Exits) == 0) {
		b.WriteString("\n" + explanation(style, "Why", r.Causes, r.Markers, r.Shift, r.Hints))
	}
	var repeat string
	if r.Verdict != analyze.Pass && r.Verdict != analyze.Partial && r.Run != nil {
		repeat = r.Run.Repeat
	}
	return b.String() + footer(r.Dir, repeat, style)
}

// shardTable shows the first shards, and every one that had trouble.
func shardTable(run *artifacts.Run, style text.Style) string {
	const shown = 16
	if run == nil || len(run.Shards) == 0 {
		return ""
	}
	rows := header(style, figure.ShardHead()...)
	for i, shard := range run.Shards {
		if i < shown || shard.Trouble != "" && len(rows) < 3*shown {
			row := figure.Shard(shard)
			row[1], row[len(row)-1] = text.Safe(row[1]), style.Bad(text.Safe(row[len(row)-1]))
			rows = append(rows, row)
		}
	}
	if left := len(run.Shards) + 1 - len(rows); left > 0 {
		return text.Table("  ", "llrrrrrl", rows) + "  " + style.Dim(units.Counted(left, "more shard")+" in run.json") + "\n\n"
	}
	return text.Table("  ", "llrrrrrl", rows) + "\n"
}

func footer(dir, repeat string, style text.Style) string {
	lines := slices.DeleteFunc([][2]string{{"artifacts", dir}, {"repeat", repeat}}, func(line [2]string) bool { return line[1] == "" })
	if len(lines) == 0 {
		return ""
	}
	return "\n" + facts(style, lines...)
}

func header(style text.Style, cells ...string) [][]string {
	for i, cell := range cells {
		cells[i] = style.Dim(cell)
	}
	return [][]string{cells}
}

func heading(v analyze.Verdict, title string, uncapped bool, style text.Style) string {
	s := style.Verdict(string(v), strings.ToUpper(string(v))) + "  " + style.Bold(text.Safe(title))
	if uncapped {
		s += "  " + style.Warn("UNCAPPED")
	}
	return s + "\n"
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
		fmt.Fprintf(&b, "  %s %s\n", style.Verdict(string(v), "!"), text.SafeLines(reason, "    | "))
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
	rows := header(style, "", "objective", "observed", "limit", "n", "evidence")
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

func atLeast(value string, lowerBound bool) string {
	if lowerBound {
		return "≥" + value
	}
	return value
}

func loadTable(kind string, loads []analyze.Load, style text.Style) string {
	if len(loads) == 0 {
		return ""
	}
	rows := header(style, kind, "n", "errors", "p50", "p99", "max")
	for _, l := range loads {
		rows = append(rows, []string{
			text.Safe(l.Name), units.Count(l.Planned), units.Count(l.Planned - l.OK),
			figure.Latency(l, "p50"), figure.Latency(l, "p99"), figure.Latency(l, "max"),
		})
	}
	return text.Table("  ", "lrrrrr", rows) + "\n"
}
