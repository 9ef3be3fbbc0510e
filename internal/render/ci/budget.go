package ci

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/perfcage/perfcage/internal/budget"
	"github.com/perfcage/perfcage/internal/render/document"
	"github.com/perfcage/perfcage/internal/text/units"
)

func statusOf(verdict string) Status {
	switch verdict {
	case "pass":
		return Passed
	case "fail":
		return Failed
	case "partial":
		return Undecided
	}
	return Unjudged
}

// Budget has a check for each limit, and one for each other problem, such as a failed test.
func Budget(r *budget.Report) Result {
	res := Result{
		Name: "budget " + r.File, Verdict: r.Verdict, Status: statusOf(r.Verdict), Reasons: r.Reasons, File: r.File,
		Config: [][2]string{{"goos", runtime.GOOS}, {"goarch", runtime.GOARCH}},
	}
	slowest := [][]string{{"Layer", "Slowest tests", "Time"}}
	var facts []string
	for _, l := range r.Layers {
		res.Time += l.Wall
		facts = append(facts, fmt.Sprintf("%s %s (tests: %s)", l.Name, units.Duration(l.Wall), units.Count(l.Tests)))
		if l.WallLimit > 0 {
			res.Checks = append(res.Checks, limitCheck(r, l, budget.KindWall,
				Check{Measured: units.Duration(l.Wall), Limit: units.Duration(l.WallLimit), Line: l.WallLine}))
		}
		if l.PerTestLimit > 0 {
			res.Checks = append(res.Checks, limitCheck(r, l, budget.KindPerTest,
				Check{Measured: units.Duration(l.Longest()), Limit: units.Duration(l.PerTestLimit), Line: l.PerTestLine}))
		}
		for _, t := range l.Slowest {
			slowest = append(slowest, []string{l.Name, t.Test + " (" + t.Package + ")", units.Duration(t.Time)})
		}
		if l.Verdict != budget.Invalid && l.Tests > 0 {
			res.Benchmarks = append(res.Benchmarks, Benchmark{[]string{"Budget", "layer=" + l.Name}, 1, []Metric{
				{float64(l.Wall), "ns/op"}, {float64(l.Sum), "summed-ns/op"}, {float64(l.Tests), "tests"},
			}})
		}
	}
	for _, p := range r.Problems {
		if p.Kind != budget.KindWall && p.Kind != budget.KindPerTest && p.Line == 0 {
			res.Checks = append(res.Checks, Check{Name: p.Message, Status: statusOf(p.Verdict), Message: p.Message, Output: p.Output})
		}
	}
	res.Facts, res.Tables = strings.Join(facts, ", "), []*document.Table{document.Plain("", "llr", slowest)}
	return res
}

// limitCheck completes c from the layer's breaches of that limit or, with none, from what kept the
// layer from being timed.
func limitCheck(r *budget.Report, l budget.LayerResult, kind string, c Check) Check {
	c.Name, c.File = l.Name+": "+kind, r.File
	var messages []string
	for _, p := range r.Problems { // failures come first
		if p.Layer == l.Name && (p.Kind == kind || p.Verdict == budget.Invalid && c.Status == Passed) {
			c.Status, c.Output = statusOf(p.Verdict), c.Output+p.Output
			messages = append(messages, p.Message)
		}
	}
	c.Message = strings.Join(messages, "\n")
	return c
}
