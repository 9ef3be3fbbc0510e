package search

import (
	"fmt"
	"math"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/report"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// ConcludeFit gives the answer of a complete search over caps, which made at least one probe.
func (p *Probes) ConcludeFit(f *report.Fit) {
	cpu, memory := p.bracket(artifacts.CPUProbe), p.bracket(artifacts.MemoryProbe)
	last := p.list[len(p.list)-1]
	f.Bounds = append(p.bounds(artifacts.CPUProbe), p.bounds(artifacts.MemoryProbe)...)
	if memory.Holds == 0 { // which is sought last
		f.Verdict = report.Fail
		f.Summary = fmt.Sprintf("no cap is enough: the SLOs are missed even at %s CPU and %s", units.Percent(last.CPU), units.Size(last.Memory))
		f.Reasons = append(f.Reasons, last.Why)
		return
	}
	f.Boundary = artifacts.Limits{CPU: cpu.Holds, Memory: int64(memory.Holds)}
	f.FailsAt = artifacts.Limits{CPU: cpu.Misses, Memory: int64(memory.Misses)}
	if last.Role != artifacts.Recommendation || !last.Held {
		judge.Invalidate(&f.Finding, fmt.Sprintf("the SLOs held with less, but not with %s CPU and %s, so something other than the cap decides them: %s",
			units.Percent(last.CPU), units.Size(last.Memory), last.Why))
		return
	}
	f.Verdict, f.CPU, f.Memory = report.Pass, last.CPU, last.Memory
	f.Summary = fmt.Sprintf("use %s CPU and %s: the SLOs hold down to %s and %s, and that adds %s of headroom",
		units.Percent(f.CPU), units.Size(f.Memory), units.Percent(f.Boundary.CPU), units.Size(f.Boundary.Memory), units.Percent(f.Headroom))
	if cpu.Holds == 0 {
		f.Summary = fmt.Sprintf("use %s: the job finishes in as little as %s, and that adds %s of headroom; with no SLO on its time, the CPU stays at %s",
			units.Size(f.Memory), units.Size(f.Boundary.Memory), units.Percent(f.Headroom), units.Percent(f.CPU))
	}
	milli, mebi := int(math.Round(f.CPU*1000)), f.Memory>>20
	f.Kubernetes = fmt.Sprintf("resources:\n  requests: {cpu: %dm, memory: %dMi}\n  limits: {cpu: %[1]dm, memory: %[2]dMi}", milli, mebi)
	f.Docker = fmt.Sprintf("--cpus %g --memory %dm --memory-swap %[2]dm", float64(milli)/1000, mebi)
	f.Systemd = fmt.Sprintf("CPUQuota=%g%%\nMemoryMax=%dM\nMemorySwapMax=0", float64(milli)/10, mebi)

	r := p.reports[len(p.reports)-1]
	if load := r.Run.Scenario.Load; load.Rate == 0 && load.Kind == "" && !slices.ContainsFunc(r.SLOs, func(s report.SLOResult) bool { return s.Unit == slo.PerSecond }) {
		f.Warnings = append(f.Warnings, "the load is a closed loop, which slows down with the system, and no SLO bounds throughput; set a rate to size for real demand")
	}
}
