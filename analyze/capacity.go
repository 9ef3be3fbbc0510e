package analyze

import (
	"context"
	"fmt"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// CheckCapacity judges the runs that perf.Capacity stored in dir.
func CheckCapacity(ctx context.Context, dir string) (*Capacity, error) {
	study, finding, err := openStudy(dir, artifacts.Capacity)
	if err != nil {
		return nil, err
	}
	c := &Capacity{Finding: finding, Causes: []Cause{}}
	p, err := readProbes(ctx, study, &c.Finding)
	if err != nil {
		return nil, err
	}
	c.Probes = p.list
	if study.State == artifacts.Complete {
		concludeCapacity(ctx, c, p)
	}
	settle(&c.Finding, study)
	return c, nil
}

func concludeCapacity(ctx context.Context, c *Capacity, p *probes) {
	b := p.bracket(artifacts.RateProbe)
	c.Verdict, c.Rate, c.FailsAt = Pass, b.Holds, b.Misses
	c.Limit, c.LimitText = "generator", "no higher rate can be asked of the generator"
	var why string
	crowded := false
	if b.Misses > 0 {
		probe, report := p.last(artifacts.RateProbe, b.Misses, false)
		why, c.Causes = probe.Why, report.Causes
		// Near its limit all of a run is slow, so the easiest run that held is the better yardstick.
		if easiest := p.easiest(); easiest != nil {
			if grew, _ := explainChange(ctx, []*artifacts.Run{easiest.Run}, []*artifacts.Run{report.Run}, 0); len(grew) > 0 {
				c.Causes = grew
			}
		}
		c.Limit, c.LimitText = whatRanOut(report, c.Causes)
		crowded = hostWasBusy(report)
		c.Bounds, c.Examples = p.bounds(artifacts.RateProbe), tracesNamed(ctx, report.Run, c.Causes)
	}
	c.AtLeast = (c.Limit == "generator" || crowded) && c.Rate > 0
	switch {
	case c.Rate == 0 && crowded:
		c.Limit, c.LimitText = "", ""
		invalidate(&c.Finding, fmt.Sprintf("at %s, %s", perSecond(c.FailsAt), why))
		return
	case c.Rate == 0:
		c.Verdict, c.Limit, c.LimitText = Fail, "", ""
		c.Summary = fmt.Sprintf("the SLOs hold at no rate, down to %s", perSecond(c.FailsAt))
		c.Reasons = append(c.Reasons, fmt.Sprintf("at %s, %s", perSecond(c.FailsAt), why))
		return
	case c.AtLeast:
		c.Summary = fmt.Sprintf("the capacity is at least %s", perSecond(c.Rate))
	default:
		c.Summary = fmt.Sprintf("the SLOs hold at %s and not at %s, where %s", perSecond(c.Rate), perSecond(c.FailsAt), why)
	}
	_, held := p.last(artifacts.RateProbe, b.Holds, true)
	if at := slices.IndexFunc(held.SLOs, func(r SLOResult) bool { return r.Unit == slo.PerSecond && !r.Met }); at >= 0 && c.AtLeast {
		invalidate(&c.Finding, fmt.Sprintf("the generator or the host gave out above %s, which is too low to try %s", perSecond(c.Rate), held.SLOs[at].SLO))
	} else if at >= 0 {
		c.Summary = fmt.Sprintf("the SLOs hold at no rate: all but %s hold up to %s, which is too low for it", held.SLOs[at].SLO, perSecond(c.Rate))
		c.Verdict, c.Rate, c.Reasons = Fail, 0, append(c.Reasons, held.SLOs[at].Summary())
	}
}

// tracesNamed lays out an example of each leading cause from a run's spans.
func tracesNamed(ctx context.Context, run *artifacts.Run, found []Cause) []Waterfall {
	if !slices.ContainsFunc(found, func(c Cause) bool { return len(c.Examples) > 0 }) {
		return nil
	}
	d, err := judge.SpansOf(ctx, run)
	if d == nil || err != nil { // judging the run has reported it
		return nil
	}
	var r SpanReport
	addExamples(d, &r, found, nil)
	return append(r.Examples, r.MoreExamples...)
}

// easiest is the run at the lowest rate that held, if any did.
func (p *probes) easiest() (report *Report) {
	for i, probe := range p.list {
		if probe.Role == artifacts.RateProbe && probe.Held && (report == nil || probe.Rate < report.Run.Scenario.Load.Rate) {
			report = p.reports[i]
		}
	}
	return report
}

// whatRanOut reads a run that was just beyond capacity.
func whatRanOut(r *Report, causes []Cause) (limit, text string) {
	used, host := r.Resources, float64(r.Run.Host.Cores)
	throttled, whose := used.Throttled, "the CPU quota"
	for _, p := range used.Processes {
		if p.Throttled > throttled {
			throttled, whose = p.Throttled, p.Name+"'s own CPU quota"
		}
	}
	missed := func(unit slo.Unit) bool {
		return slices.ContainsFunc(r.SLOs, func(s SLOResult) bool { return s.Unit == unit && s.Missed() })
	}
	say := func(kind judge.Kind) string {
		brief, _ := judge.Say(r, judge.Reason{Kind: kind})
		return brief
	}
	late := slices.ContainsFunc(r.SLOs, func(s SLOResult) bool { return s.Untrusted && s.Missed() })
	span := slices.IndexFunc(causes, func(c Cause) bool { return c.Kind == "slower" || c.Kind == "more-calls" })
	switch {
	case used.OOMKills > 0 || used.MemoryPressure > 0.1 || missed(slo.Bytes):
		return "memory", fmt.Sprintf("memory ran out: the peak was %s, with %d OOM kills", units.Size(used.PeakMemory), used.OOMKills)
	case hostWasBusy(r):
		return "host-cpu", "other programs held the host's CPUs; search again on a quieter machine"
	case len(r.Run.Shortages) > 0 && r.Verdict != Fail:
		return "generator", say(judge.Shortage)
	case r.Verdict != Fail && slices.ContainsFunc(judge.ReasonsOf(r), func(x judge.Reason) bool { return x.Kind == judge.Stalls }):
		return "generator", say(judge.Stalls)
	case late && r.Verdict != Fail || 2*r.Load.LateP99 > r.Load.P99 && r.Load.Failed+len(r.Run.Exits) == 0:
		return "generator", fmt.Sprintf("the load generator gave out first: its own lateness had a p99 of %s", units.Duration(r.Load.LateP99))
	case throttled >= 0.05:
		return "cpu-quota", fmt.Sprintf("%s ran out: it was throttled in %s of periods", whose, units.Percent(throttled))
	case used.CPUCores >= 0.65*host:
		return "host-cpu", fmt.Sprintf("the host's CPUs ran out before the quota: the system used %.2f of %.0f cores, beside the generator", used.CPUCores, host)
	case span >= 0:
		return "span", causes[span].Text
	case !r.Run.Scenario.Trace:
		return "unknown", "neither the quota nor memory ran out, so something inside the system did; set trace: true to learn what"
	case r.Spans == nil || !slices.ContainsFunc(r.Spans.Operations, func(o Operation) bool { return o.Service != "perfcage" }):
		return "unknown", "neither the quota nor memory ran out, and the system sent no spans to say what did; have it export them over OTLP"
	}
	return "unknown", "neither the quota nor memory ran out, and no span stands out"
}

// hostWasBusy reports whether a busy host is why the run did not pass.
func hostWasBusy(r *Report) bool {
	return r.Verdict == Invalid && slices.ContainsFunc(r.SLOs, func(s SLOResult) bool { return s.BusyHost })
}
