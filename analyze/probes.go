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

func invalidate(f *Finding, reasons ...string) {
	f.Bounded = false
	f.Verdict, f.Summary, f.Reasons = Invalid, "there is no answer, because the measurement cannot be trusted", reasons
}

// settle has the last word: a study that did not complete has no answer, whatever its runs suggest.
func settle(f *Finding, study *artifacts.Study) {
	switch {
	case study.State == artifacts.Interrupted:
		invalidate(f, "it was interrupted; the runs that it had made are kept")
		f.Interrupted = true
	case study.State == artifacts.Running:
		invalidate(f, "it did not finish: it was killed, or is still going")
	case len(study.Problems) > 0:
		invalidate(f, study.Problems...)
	}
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
			p.list, p.reports = append(p.list, judge.AsProbe(report, entry.Role)), append(p.reports, report)
		}
		if f.Run == nil {
			f.Run, f.Uncapped = report.Run, report.Uncapped
		}
	}
	return p, nil
}

// varied is what the probe's search varies: its rate, its CPU quota or its memory.
func varied(p Probe) float64 {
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
			trials = append(trials, search.Trial{Value: varied(probe), Held: probe.Held})
		}
	}
	return search.Find(trials, role != artifacts.RateProbe)
}

// last is the latest probe at a value with the given outcome, which must exist.
func (p *probes) last(role artifacts.Role, value float64, held bool) (Probe, *Report) {
	at := -1
	for i, probe := range p.list {
		if probe.Role == role && varied(probe) == value && probe.Held == held {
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
	if len(bounds) == 0 && judge.QueueGrowth(failed) > 0 {
		follow(Bound{Name: "latency added each second by a growing queue", Unit: slo.Nanoseconds}, func(r *Report) (float64, bool) {
			return judge.QueueGrowth(r) * 1e9, r.Load.Planned > 0
		})
	}
	return bounds
}

func perSecond(rate float64) string { return units.Number(rate) + "/s" }
