package search

import (
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/report"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// Probes is a study's runs, judged, in the order run.
type Probes struct {
	list    []report.Probe
	reports []*report.Report
}

// Add enters a run, unless it was interrupted.
func (p *Probes) Add(r *report.Report, role artifacts.Role) {
	if r.Run.State != artifacts.Interrupted {
		p.list, p.reports = append(p.list, judge.AsProbe(r, role)), append(p.reports, r)
	}
}

// List is never nil, which JSON would show as null.
func (p *Probes) List() []report.Probe { return append([]report.Probe{}, p.list...) }

// varied is what the probe's search varies: its rate, its CPU quota or its memory.
func varied(p report.Probe) float64 {
	switch p.Role {
	case artifacts.CPUProbe:
		return p.CPU
	case artifacts.MemoryProbe:
		return float64(p.Memory)
	default:
		return p.Rate
	}
}

func (p *Probes) bracket(role artifacts.Role) Bracket {
	var trials []Trial
	for _, probe := range p.list {
		if probe.Role == role {
			trials = append(trials, Trial{Value: varied(probe), Held: probe.Held})
		}
	}
	return Find(trials, role != artifacts.RateProbe)
}

// last is the latest probe at a value with the given outcome, which must exist.
func (p *Probes) last(role artifacts.Role, value float64, held bool) (report.Probe, *report.Report) {
	at := -1
	for i, probe := range p.list {
		if probe.Role == role && varied(probe) == value && probe.Held == held {
			at = i
		}
	}
	return p.list[at], p.reports[at]
}

// bounds is what the probe just past a search's answer missed, followed through every probe.
func (p *Probes) bounds(role artifacts.Role) (bounds []report.Bound) {
	misses := p.bracket(role).Misses
	if misses == 0 {
		return nil
	}
	_, failed := p.last(role, misses, false)
	follow := func(b report.Bound, figure func(*report.Report) (value float64, measured bool)) {
		b.Role, b.Observed = role, map[string]float64{}
		for _, r := range p.reports {
			if value, measured := figure(r); measured {
				b.Observed[r.Dir] = value
			}
		}
		bounds = append(bounds, b)
	}
	for _, missed := range failed.SLOs {
		if !missed.Missed() || role == artifacts.RateProbe && missed.Unit == slo.PerSecond {
			continue
		}
		follow(report.Bound{Name: missed.SLO, Unit: missed.Unit, Limit: missed.Limit}, func(r *report.Report) (float64, bool) {
			for _, s := range r.SLOs {
				if s.SLO == missed.SLO {
					return s.Observed, s.Evidence != slo.NoData
				}
			}
			return 0, false
		})
	}
	if failed.Resources.OOMKills > 0 {
		follow(report.Bound{Name: "memory, up to an OOM kill", Unit: slo.Bytes, Limit: float64(failed.Run.Cap.Applied.Memory)}, func(r *report.Report) (float64, bool) {
			if r.Resources.OOMKills > 0 { // it reached its cap, though no reading may show that
				return float64(r.Run.Cap.Applied.Memory), true
			}
			return float64(r.Resources.PeakMemory), r.Resources.Measured
		})
	}
	if len(bounds) == 0 && judge.QueueGrowth(failed) > 0 {
		follow(report.Bound{Name: "latency added each second by a growing queue", Unit: slo.Nanoseconds}, func(r *report.Report) (float64, bool) {
			return judge.QueueGrowth(r) * 1e9, r.Load.Planned > 0
		})
	}
	return bounds
}

func perSecond(rate float64) string { return units.Number(rate) + "/s" }
