package html

import (
	"fmt"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/render/figure"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

func subtitle(run *artifacts.Run) string {
	return joined(" · ", pace(run.Scenario.Load), only(!run.Cap.Uncapped, limits(run.Cap.Applied)), date(run.Epoch))
}

func date(t time.Time) string { return only(!t.IsZero(), t.UTC().Format("2006-01-02 15:04 UTC")) }

func pace(l artifacts.Load) string {
	switch {
	case l.Kind == artifacts.ToolLoad:
		return "a tool, run once"
	case len(l.Phases) > 0 && l.Rate > 0:
		return units.Counted(len(l.Phases), "phase") + " of up to " + rate(l.Rate) + ", open loop" + only(l.Poisson, ", Poisson arrivals")
	case len(l.Phases) > 0:
		return units.Counted(len(l.Phases), "phase") + ", closed loop, up to " + units.Count(l.Concurrency) + " in flight"
	case l.Rate == 0:
		return only(l.Concurrency > 0, fmt.Sprintf("closed loop, %s in flight", units.Count(l.Concurrency)))
	}
	return rate(l.Rate) + only(l.RampTo > 0, " to "+rate(l.RampTo)) + ", open loop" + only(l.Poisson, ", Poisson arrivals")
}

func limits(l artifacts.Limits) string {
	return joined(", ", only(l.CPU > 0, units.Percent(l.CPU)+" CPU"), only(l.Memory > 0, units.Size(l.Memory)+" memory"),
		only(l.Disk != artifacts.Disk{}, "disk "+l.Disk.String()))
}

func host(h artifacts.Host) string {
	return joined(", ", h.CPUModel, only(h.Cores > 0, fmt.Sprintf("%d cores", h.Cores)), only(h.OS != "", h.OS+"/"+h.Arch), h.Kernel, h.Engine)
}

// accounts is what a reader needs to trust a run's figures.
func accounts(r *analyze.Report) [][2]string {
	l, res := r.Load, r.Resources
	pairs := [][2]string{
		{"Run", joined(", ", r.Run.ID, string(r.Run.State), only(r.Run.Strict, "strict"))},
		{"Operations", figure.Accounting(l)},
		{"Generator lateness", only(r.Run.Scenario.Load.Rate > 0 && l.Planned > 0, "p99 "+duration(l.LateP99))},
		{"Pressure", only(res.CPUPressure+res.MemoryPressure+res.IOPressure > 0, fmt.Sprintf("CPU %s, memory %s, I/O %s",
			units.Percent(res.CPUPressure), units.Percent(res.MemoryPressure), units.Percent(res.IOPressure)))},
	}
	if r.Coverage != nil {
		pairs = append(pairs, [2]string{"Traces", "arrived for " + units.Percent(r.Coverage.Share) + " of operations"})
	}
	return pairs
}

func settings(run *artifacts.Run) [][2]string {
	l, c := run.Scenario.Load, run.Cap
	applied := joined(", ", limits(c.Applied), only(c.Applied.Period > 0, "period "+duration(c.Applied.Period)), only(c.Cgroup != "", "cgroup "+c.Cgroup))
	if c.Uncapped {
		applied = "UNCAPPED"
	}
	pairs := [][2]string{
		{"Target", l.Target},
		{"Load", joined(", ", pace(l), only(l.Rate > 0, "at most "+units.Count(l.Concurrency)+" in flight"),
			only(l.Warmup > 0, "warm-up "+duration(l.Warmup)), only(l.Duration > 0, "for "+duration(l.Duration)),
			only(l.Count > 0, units.Count(l.Count)+" operations"), only(l.Timeout > 0, "timeout "+duration(l.Timeout)))},
		{"Cap", applied},
		{"Cap asked for", only(limits(c.Asked) != limits(c.Applied), limits(c.Asked))},
		{"Tightest limit", only(limits(c.Binding) != limits(c.Applied), limits(c.Binding))},
	}
	for _, note := range first(c.Notes, listItems) {
		pairs = append(pairs, [2]string{"Note", note})
	}
	pairs = append(pairs, [2]string{"Host", host(run.Host)}, [2]string{"perfcage", run.Host.Perfcage}, [2]string{"Origin", figure.Origin(run.Origin)})
	for _, p := range run.Scenario.Processes {
		extra := joined(", ", p.Digest, limits(p.Limits), only(p.Uncapped, "outside the cap"), only(p.GOMAXPROCS != "", "GOMAXPROCS="+p.GOMAXPROCS))
		pairs = append(pairs, [2]string{"Process " + p.Name, joined(" ", p.Image, text.Shell(p.Command...)) + only(extra != "", " ("+extra+")")})
	}
	return pairs
}
