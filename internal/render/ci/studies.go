package ci

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/document"
	"github.com/perfcage/perfcage/internal/render/figure"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// finding has one check, which follows the exit code, except that what is inconclusive never passes.
func finding(d *document.Document, f *analyze.Finding, check Check) Result {
	res := resultOf(d)
	res.Verdict, res.Status, res.Facts = string(f.Verdict), Unjudged, f.Summary
	if code := f.ExitCode(); code <= 1 {
		res.Status = []Status{Passed, Failed}[code]
	}
	if res.Status == Passed && f.Verdict == analyze.Inconclusive {
		res.Status = Undecided
	}
	if f.Uncapped {
		res.Facts = "UNCAPPED. " + res.Facts
	}
	if f.Run != nil {
		res.Config = config(f.Run)
		if slos := f.Run.Scenario.SLOs; len(slos) > 0 {
			check.File = slos[0].File
		}
	}
	check.Status, check.Message = res.Status, strings.Join(append([]string{f.Summary}, res.Reasons...), "\n")
	res.Checks = []Check{check}
	return res
}

// benchUnits names a comparison's metrics as a run's benchmark does.
var benchUnits = map[string]string{"mean": "ns/op", "throughput": "ops/s", "cpu_per_op": "cpu-ns/op", "memory": "peak-B", "errors": "errors/op"}

// Comparison has a check for each gate, a table of every metric, and a benchmark for each side.
func Comparison(c *analyze.Comparison) Result {
	check := Check{Name: cmp.Or(c.Metric, "head") + " against base", Evidence: figure.Interval(c.Low, c.High)}
	if len(c.Metrics) > 0 {
		check.Measured, check.Limit = units.Change(c.Change), units.Change(c.Tolerance)
	}
	res := finding(document.Comparison(c), &c.Finding, check)
	res.Checks = gateChecks(c, res.Checks[0])
	for line := range strings.Lines(figure.ToAccept(c)) {
		res.Notes = append(res.Notes, "if this is deliberate, end a commit's message with "+strings.TrimSpace(line))
	}
	if c.Changed != nil {
		res.Facts = strings.TrimSuffix(res.Facts, ".") + ". Changed: " + figure.Changed(c.Changed)
	}
	if c.Advisory {
		res.Facts = "Advisory. " + res.Facts
	}
	base, head := Benchmark{Name: []string{c.Scenario, "side=base"}, N: c.Rounds}, Benchmark{Name: []string{c.Scenario, "side=head"}, N: c.Rounds}
	for _, m := range c.Metrics {
		unit := benchUnits[m.Metric]
		if unit == "" && m.Unit == slo.Nanoseconds {
			unit = m.Metric + "-ns/op"
		}
		if unit != "" {
			base.Metrics, head.Metrics = append(base.Metrics, Metric{m.Base, unit}), append(head.Metrics, Metric{m.Head, unit})
		}
	}
	if res.Status != Unjudged && len(base.Metrics) > 0 {
		res.Benchmarks = []Benchmark{base, head}
	}
	return res
}

// Capacity fails when the SLOs hold at no rate.
func Capacity(c *analyze.Capacity) Result {
	res := finding(document.Capacity(c), &c.Finding, Check{Name: "capacity"})
	if res.Status == Passed {
		res.Checks[0].Measured = slo.PerSecond.Format(c.Rate)
		res.Benchmarks = []Benchmark{{[]string{c.Scenario, "capacity"}, 1, []Metric{{c.Rate, "ops/s"}}}}
	}
	return res
}

// Fit fails when the SLOs hold under no cap.
func Fit(f *analyze.Fit) Result {
	res := finding(document.Fit(f), &f.Finding, Check{Name: "fit"})
	res.Config = slices.DeleteFunc(res.Config, func(pair [2]string) bool { return pair[0] == "cap" }) // the cap is the result
	if res.Status == Passed {
		res.Checks[0].Measured = fmt.Sprintf("%s CPU, %s", units.Percent(f.CPU), units.Size(f.Memory))
		res.Benchmarks = []Benchmark{{[]string{f.Scenario, "fit"}, 1, []Metric{{f.CPU, "cores"}, {float64(f.Memory), "cap-B"}}}}
	}
	return res
}

// Bisection fails when the bad commit has regressed from the good one.
func Bisection(b *analyze.Bisection) Result {
	return finding(document.Bisection(b), &b.Finding, Check{Name: "bisect", Measured: b.Commit})
}

// Study has one check of that name, which follows the finding's exit code.
func Study(name string, d *document.Document, f *analyze.Finding) Result {
	return finding(d, f, Check{Name: name})
}
