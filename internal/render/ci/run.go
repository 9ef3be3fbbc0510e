package ci

import (
	"cmp"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/render/document"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// Run has a check for each SLO. A run that is invalid gives no benchmarks.
func Run(r *analyze.Report) Result {
	alone := *r
	alone.Comparison = nil // which is a result of its own
	d := document.Run(&alone)
	res := resultOf(d)
	res.Verdict, res.Status = string(d.Verdict), statusOf(string(d.Verdict))
	res.Lead, res.Facts = d.Lead, strings.Join(slices.Concat(d.Flags, d.Figures.Brief), ", ")
	res.Time, res.Checks = r.Load.Elapsed, sloChecks(r.SLOs)
	if r.Run != nil {
		res.Config = config(r.Run)
		res.coverUnjudged(r.Run.Scenario.SLOs, r.Load.Planned == 0)
	}
	if res.Status != Unjudged && r.Load.OK > 0 {
		res.Benchmarks = runBenchmarks(r)
	}
	return res
}

// coverUnjudged keeps one check for each SLO of the scenario when the run gave nothing to judge,
// and has each say why.
func (r *Result) coverUnjudged(written []artifacts.SLO, nothingMeasured bool) {
	if len(r.Checks) == 0 {
		for _, s := range written {
			r.Checks = append(r.Checks, Check{Name: s.Text, Status: Unjudged, File: s.File, Line: s.Line})
		}
	}
	for i := range r.Checks {
		if c := &r.Checks[i]; c.Status == Unjudged && (nothingMeasured || c.Message == "") {
			c.Message = strings.Join(r.Reasons, "\n")
		}
	}
	if len(written) > 0 {
		r.File = written[0].File
	}
}

func sloChecks(results []analyze.SLOResult) []Check {
	var checks []Check
	for _, s := range results {
		if s.Implied && !s.Missed() { // nobody wrote it, so it is a case only when it is the news
			continue
		}
		c := Check{Name: s.SLO, Limit: s.Unit.Format(s.Limit), Evidence: string(s.Evidence), File: s.File, Line: s.Line}
		if s.LowerBound {
			c.Measured = "at least "
		}
		if s.Evidence != slo.NoData {
			c.Measured += s.Unit.Format(s.Observed)
		}
		switch {
		case s.Untrusted || s.Evidence == slo.NoData:
			c.Status, c.Message = Unjudged, s.Summary()
		case !s.Met:
			c.Status, c.Message = Failed, s.Summary()
		}
		checks = append(checks, c)
	}
	return checks
}

// config makes benchstat keep runs apart whose machine or cap differs.
func config(run *artifacts.Run) [][2]string {
	limit := "UNCAPPED"
	if !run.Cap.Uncapped {
		limit = units.Percent(run.Cap.Applied.CPU) + " " + units.Size(run.Cap.Applied.Memory)
	}
	if disk := run.Cap.Applied.Disk; disk != (artifacts.Disk{}) {
		limit += " disk " + disk.String()
	}
	return [][2]string{{"goos", run.Host.OS}, {"goarch", run.Host.Arch}, {"cpu", run.Host.CPUModel}, {"cap", limit}}
}

func runBenchmarks(r *analyze.Report) []Benchmark {
	of := func(l analyze.Load, name ...string) Benchmark {
		return Benchmark{name, l.Planned, []Metric{
			{float64(l.Mean), "ns/op"}, {float64(l.P50), "p50-ns/op"}, {float64(l.P99), "p99-ns/op"},
			{l.Throughput, "ops/s"}, {float64(l.Planned - l.OK), "errors"},
		}}
	}
	all := []Benchmark{of(r.Load, r.Scenario)}
	if res := r.Resources; res.Measured {
		all[0].Metrics = append(all[0].Metrics, Metric{float64(res.CPUPerOp), "cpu-ns/op"}, Metric{float64(res.PeakMemory), "peak-B"})
	}
	for _, l := range r.Phases {
		all = append(all, of(l, r.Scenario, "phase="+l.Name))
	}
	for _, f := range r.Figures {
		unit := cmp.Or(map[slo.Unit]string{slo.Nanoseconds: "ns", slo.Bytes: "B", slo.PerSecond: "ops/s", slo.BytesPerSecond: "B/s"}[slo.Unit(f.Unit)], "count")
		all = append(all, Benchmark{[]string{r.Scenario, "figure=" + f.Name}, 1, []Metric{{f.Value, unit}}})
	}
	for _, l := range r.Operations {
		if len(r.Operations) > 1 && l.OK > 0 {
			all = append(all, of(l, r.Scenario, "op="+l.Name))
		}
	}
	return all
}
