package analyze

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/search"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

func openStudy(dir string, question artifacts.Question) (*artifacts.Study, Finding, error) {
	study, err := artifacts.OpenStudy(dir)
	if err != nil {
		return nil, Finding{}, err
	}
	if study.Question != question {
		return nil, Finding{}, fmt.Errorf("%s holds the runs of %s, not of %s", dir, study.Question, question)
	}
	return study, Finding{
		Scenario: study.Name, Dir: study.Dir, Repeat: study.Repeat, Strict: study.Strict,
		Reasons: []string{}, Warnings: append([]string{}, study.Warnings...),
	}, nil
}

func (f *Finding) invalidate(reasons ...string) {
	f.Bounded = false
	f.Verdict, f.Summary, f.Reasons = Invalid, "there is no answer, because the measurement cannot be trusted", reasons
}

// settle has the last word: a study that did not complete has no answer, whatever its runs suggest.
func (f *Finding) settle(study *artifacts.Study) {
	switch {
	case study.State == artifacts.Interrupted:
		f.invalidate("it was interrupted; the runs that it had made are kept")
		f.Interrupted = true
	case study.State == artifacts.Running:
		f.invalidate("it did not finish: it was killed, or is still going")
	case len(study.Problems) > 0:
		f.invalidate(study.Problems...)
	}
}

// Probe reads the report as one try of a search, in which it has the given role.
//
// A try holds if it passes and, at a fixed rate, its queue was not growing: a short run can meet
// its SLOs at a rate that a long one would not. A search over rates passes over throughput
// SLOs, which a low rate misses however well the system does.
func (r *Report) Probe(role artifacts.Role) Probe {
	p := Probe{
		Role: role, Dir: r.Dir, Rate: r.Run.Scenario.Load.Rate, CPU: r.Run.Cap.Asked.CPU, Memory: r.Run.Cap.Asked.Memory,
		P50: r.Load.P50, P99: r.Load.P99, Throughput: r.Load.Throughput, Errors: 1 - float64(r.Load.OK)/float64(max(r.Load.Planned, 1)),
		CPUUsed: r.Resources.CPUCores, Throttled: r.Resources.Throttled, PeakMemory: r.Resources.PeakMemory, OOMKilled: r.Resources.OOMKills > 0,
	}
	for _, reason := range r.against() {
		if reason.Kind < judge.Missed || role != artifacts.RateProbe || r.SLOs[reason.Index].Unit != slo.PerSecond {
			p.Why, _ = r.say(reason)
			return p
		}
	}
	if growth := r.queueGrowth(); growth > 0 {
		p.Why = fmt.Sprintf("its queue was growing: each second added %s to the latency", slo.Nanoseconds.Format(growth*1e9))
	}
	p.Held = p.Why == ""
	return p
}

// probes is a study's runs, judged.
type probes struct {
	list    []Probe
	reports []*Report
}

func readProbes(ctx context.Context, study *artifacts.Study, f *Finding) (*probes, error) {
	p := &probes{list: []Probe{}}
	for _, entry := range study.Runs {
		report, err := Check(ctx, filepath.Join(study.Dir, entry.Dir), CheckOptions{})
		if err != nil {
			return nil, err
		}
		if report.Run.State != artifacts.Interrupted {
			p.list, p.reports = append(p.list, report.Probe(entry.Role)), append(p.reports, report)
		}
		if f.Run == nil {
			f.Run, f.Uncapped = report.Run, report.Uncapped
		}
	}
	return p, nil
}

// value is what the probe's search varies: its rate, its CPU quota or its memory.
func (p Probe) value() float64 {
	switch p.Role {
	case artifacts.CPUProbe:
		return p.CPU
	case artifacts.MemoryProbe:
		return float64(p.Memory)
	default:
		return p.Rate
	}
}

func (p *probes) bracket(role artifacts.Role) search.Bracket {
	var trials []search.Trial
	for _, probe := range p.list {
		if probe.Role == role {
			trials = append(trials, search.Trial{Value: probe.value(), Held: probe.Held})
		}
	}
	return search.Find(trials, role != artifacts.RateProbe)
}

// last is the latest probe at a value with the given outcome, which must exist.
func (p *probes) last(role artifacts.Role, value float64, held bool) (Probe, *Report) {
	at := -1
	for i, probe := range p.list {
		if probe.Role == role && probe.value() == value && probe.Held == held {
			at = i
		}
	}
	return p.list[at], p.reports[at]
}

// bounds is what the probe just past a search's answer missed, followed through every probe.
func (p *probes) bounds(role artifacts.Role) (bounds []Bound) {
	misses := p.bracket(role).Misses
	if misses == 0 {
		return nil
	}
	_, failed := p.last(role, misses, false)
	follow := func(b Bound, figure func(*Report) (value float64, measured bool)) {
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
		follow(Bound{Name: missed.SLO, Unit: missed.Unit, Limit: missed.Limit}, func(r *Report) (float64, bool) {
			for _, s := range r.SLOs {
				if s.SLO == missed.SLO {
					return s.Observed, s.Evidence != slo.NoData
				}
			}
			return 0, false
		})
	}
	if failed.Resources.OOMKills > 0 {
		follow(Bound{Name: "memory, up to an OOM kill", Unit: slo.Bytes, Limit: float64(failed.Run.Cap.Applied.Memory)}, func(r *Report) (float64, bool) {
			if r.Resources.OOMKills > 0 { // it reached its cap, though no reading may show that
				return float64(r.Run.Cap.Applied.Memory), true
			}
			return float64(r.Resources.PeakMemory), r.Resources.Measured
		})
	}
	if len(bounds) == 0 && failed.queueGrowth() > 0 {
		follow(Bound{Name: "latency added each second by a growing queue", Unit: slo.Nanoseconds}, func(r *Report) (float64, bool) {
			return r.queueGrowth() * 1e9, r.Load.Planned > 0
		})
	}
	return bounds
}

func perSecond(rate float64) string { return units.Number(rate) + "/s" }
