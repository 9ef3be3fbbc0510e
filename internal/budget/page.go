package budget

import (
	"fmt"
	"strings"
	"time"

	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

// Page is the report for a terminal, with the verdict last.
func (r *Report) Page(style text.Style) string {
	var b strings.Builder
	rows := [][]string{{"layer", "verdict", "wall", "budget", "summed", "slowest", "per_test", "tests", "skipped"}}
	for _, l := range r.Layers {
		rows = append(rows, []string{
			text.Safe(l.Name), style.Verdict(l.Verdict, l.Verdict), units.Duration(l.Wall), limit(l.WallLimit), units.Duration(l.Sum),
			units.Duration(l.Longest()), limit(l.PerTestLimit), units.Count(l.Tests), units.Count(l.Skipped),
		})
	}
	b.WriteString(text.Table("", "llrrrrrrr", rows))
	if r.Multiplier != 1 {
		fmt.Fprintf(&b, "Budgets are multiplied by %s.\n", units.Number(r.Multiplier))
	}
	for _, l := range r.Layers {
		l.printDetail(&b, style)
	}
	for i, shard := range r.Shards {
		fmt.Fprintf(&b, "\n%s %s summed, tests: %d\n", style.Bold(fmt.Sprintf("Shard %d of %d:", i+1, len(r.Shards))),
			units.Duration(shard.Time), len(shard.Tests))
		for _, command := range shard.Commands {
			fmt.Fprintf(&b, "  %s\n", text.Safe(command))
		}
	}
	fmt.Fprintf(&b, "\n%s\n", style.Verdict(r.Verdict, strings.ToUpper(r.Verdict)))
	for _, p := range r.Problems {
		fmt.Fprintf(&b, "  %s\n", text.Safe(p.Message))
		if p.Output != "" {
			fmt.Fprintf(&b, "      %s\n", text.SafeLines(p.Output, "      "))
		}
	}
	return b.String()
}

// Longest is the time of the layer's slowest test.
func (l LayerResult) Longest() time.Duration {
	if len(l.Slowest) == 0 {
		return 0
	}
	return l.Slowest[0].Time
}

func limit(d time.Duration) string {
	if d == 0 {
		return "-"
	}
	return units.Duration(d)
}

func (l LayerResult) printDetail(b *strings.Builder, style text.Style) {
	if l.Sum == 0 {
		return
	}
	var tests, packages [][]string
	for _, t := range l.Slowest {
		if t.Time > 0 {
			tests = append(tests, []string{units.Duration(t.Time), text.Safe(t.Test), style.Dim(text.Safe(t.Package))})
		}
	}
	for _, p := range l.Packages {
		packages = append(packages, []string{units.Duration(p.Time), units.Percent(float64(p.Time) / float64(l.Sum)), text.Safe(p.Package)})
	}
	name := text.Safe(l.Name)
	fmt.Fprintf(b, "\n%s\n%s", style.Bold(name+": slowest tests"), text.Table("  ", "r", tests))
	fmt.Fprintf(b, "%s\n%s", style.Bold(name+": time by package"), text.Table("  ", "rr", packages))
}
