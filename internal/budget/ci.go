package budget

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/perfcage/perfcage/internal/render/ci"
	"github.com/perfcage/perfcage/internal/render/document"
	"github.com/perfcage/perfcage/internal/text/units"
)

func statusOf(verdict string) ci.Status {
	switch verdict {
	case Pass:
		return ci.Passed
	case Fail:
		return ci.Failed
	}
	return ci.Unjudged
}

// ForCI has a check for each limit, and one for each other problem, such as a failed test.
func (r *Report) ForCI() ci.Result {
	res := ci.Result{
		Name: "budget " + r.File, Verdict: r.Verdict, Status: statusOf(r.Verdict), Reasons: r.Reasons, File: r.File,
		Config: [][2]string{{"goos", runtime.GOOS}, {"goarch", runtime.GOARCH}},
	}
	slowest := [][]string{{"Layer", "Slowest tests", "Time"}}
	var facts []string
	for _, l := range r.Layers {
		res.Time += l.Wall
		facts = append(facts, fmt.Sprintf("%s %s (tests: %s)", l.Name, units.Duration(l.Wall), units.Count(l.Tests)))
		if l.WallLimit > 0 {
			res.Checks = append(res.Checks, limitCheck(r, l, KindWall,
				ci.Check{Measured: units.Duration(l.Wall), Limit: units.Duration(l.WallLimit), Line: l.WallLine}))
		}
		if l.PerTestLimit > 0 {
			res.Checks = append(res.Checks, limitCheck(r, l, KindPerTest,
				ci.Check{Measured: units.Duration(l.Longest()), Limit: units.Duration(l.PerTestLimit), Line: l.PerTestLine}))
		}
		for _, t := range l.Slowest {
			slowest = append(slowest, []string{l.Name, t.Test + " (" + t.Package + ")", units.Duration(t.Time)})
		}
		if l.Verdict != Invalid && l.Tests > 0 {
			res.Benchmarks = append(res.Benchmarks, ci.Benchmark{Name: []string{"Budget", "layer=" + l.Name}, N: 1, Metrics: []ci.Metric{
				{Value: float64(l.Wall), Unit: "ns/op"},
				{Value: float64(l.Sum), Unit: "summed-ns/op"},
				{Value: float64(l.Tests), Unit: "tests"},
			}})
		}
	}
	for _, p := range r.Problems {
		if p.Kind != KindWall && p.Kind != KindPerTest && p.Line == 0 {
			res.Checks = append(res.Checks, ci.Check{Name: p.Message, Status: statusOf(p.Verdict), Message: p.Message, Output: p.Output})
		}
	}
	res.Facts, res.Tables = strings.Join(facts, ", "), []*document.Table{document.Plain("", "llr", slowest)}
	return res
}

// limitCheck completes c from the layer's breaches of that limit or, with none, from what kept the
// layer from being timed.
func limitCheck(r *Report, l LayerResult, kind string, c ci.Check) ci.Check {
	c.Name, c.File = l.Name+": "+kind, r.File
	var messages []string
	for _, p := range r.Problems { // failures come first
		if p.Layer == l.Name && (p.Kind == kind || p.Verdict == Invalid && c.Status == ci.Passed) {
			c.Status, c.Output = statusOf(p.Verdict), c.Output+p.Output
			messages = append(messages, p.Message)
		}
	}
	c.Message = strings.Join(messages, "\n")
	return c
}
