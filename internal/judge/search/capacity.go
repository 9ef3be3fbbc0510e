package search

import (
	"fmt"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/report"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// PastCapacity is the run just beyond capacity, and the run at the lowest rate that held. Each is nil if there is none.
func (p *Probes) PastCapacity() (missed, easiest *report.Report) {
	if b := p.bracket(artifacts.RateProbe); b.Misses > 0 {
		_, missed = p.last(artifacts.RateProbe, b.Misses, false)
	}
	for i, probe := range p.list {
		if probe.Role == artifacts.RateProbe && probe.Held && (easiest == nil || probe.Rate < easiest.Run.Scenario.Load.Rate) {
			easiest = p.reports[i]
		}
	}
	return missed, easiest
}

// ConcludeCapacity gives the answer of a complete search over rates. It reads c.Causes to say what ran out.
func (p *Probes) ConcludeCapacity(c *report.Capacity) {
	b := p.bracket(artifacts.RateProbe)
	c.Verdict, c.Rate, c.FailsAt = report.Pass, b.Holds, b.Misses
	c.Limit, c.LimitText = "generator", "no higher rate can be asked of the generator"
	var why string
	busyHost := false
	if b.Misses > 0 {
		probe, missed := p.last(artifacts.RateProbe, b.Misses, false)
		why, busyHost = probe.Why, hostWasBusy(missed)
		c.Limit, c.LimitText = WhatRanOut(missed, c.Causes)
		c.Bounds = p.bounds(artifacts.RateProbe)
	}
	c.AtLeast = (c.Limit == "generator" || busyHost) && c.Rate > 0
	switch {
	case c.Rate == 0 && busyHost:
		c.Limit, c.LimitText = "", ""
		judge.Invalidate(&c.Finding, fmt.Sprintf("at %s, %s", perSecond(c.FailsAt), why))
		return
	case c.Rate == 0:
		c.Verdict, c.Limit, c.LimitText = report.Fail, "", ""
		c.Summary = fmt.Sprintf("the SLOs hold at no rate, down to %s", perSecond(c.FailsAt))
		c.Reasons = append(c.Reasons, fmt.Sprintf("at %s, %s", perSecond(c.FailsAt), why))
		return
	case c.AtLeast:
		c.Summary = fmt.Sprintf("the capacity is at least %s", perSecond(c.Rate))
	default:
		c.Summary = fmt.Sprintf("the SLOs hold at %s and not at %s, where %s", perSecond(c.Rate), perSecond(c.FailsAt), why)
	}
	_, held := p.last(artifacts.RateProbe, b.Holds, true)
	if at := slices.IndexFunc(held.SLOs, func(r report.SLOResult) bool { return r.Unit == slo.PerSecond && !r.Met }); at >= 0 && c.AtLeast {
		judge.Invalidate(&c.Finding, fmt.Sprintf("the generator or the host gave out above %s, which is too low to try %s", perSecond(c.Rate), held.SLOs[at].SLO))
	} else if at >= 0 {
		c.Summary = fmt.Sprintf("the SLOs hold at no rate: all but %s hold up to %s, which is too low for it", held.SLOs[at].SLO, perSecond(c.Rate))
		c.Verdict, c.Rate, c.Reasons = report.Fail, 0, append(c.Reasons, held.SLOs[at].Summary())
	}
}

// WhatRanOut reads a run that was just beyond capacity.
func WhatRanOut(r *report.Report, causes []report.Cause) (limit, text string) {
	used, host := r.Resources, float64(r.Run.Host.Cores)
	throttled, whose := used.Throttled, "the CPU quota"
	for _, p := range used.Processes {
		if p.Throttled > throttled {
			throttled, whose = p.Throttled, p.Name+"'s own CPU quota"
		}
	}
	missed := func(unit slo.Unit) bool {
		return slices.ContainsFunc(r.SLOs, func(s report.SLOResult) bool { return s.Unit == unit && s.Missed() })
	}
	say := func(kind judge.Kind) string {
		brief, _ := judge.Say(r, judge.Reason{Kind: kind})
		return brief
	}
	late := slices.ContainsFunc(r.SLOs, func(s report.SLOResult) bool { return s.Untrusted && s.Missed() })
	span := slices.IndexFunc(causes, func(c report.Cause) bool { return c.Kind == "slower" || c.Kind == "more-calls" })
	switch {
	case used.OOMKills > 0 || used.MemoryPressure > 0.1 || missed(slo.Bytes):
		return "memory", fmt.Sprintf("memory ran out: the peak was %s, with %d OOM kills", units.Size(used.PeakMemory), used.OOMKills)
	case hostWasBusy(r):
		return "host-cpu", "other programs held the host's CPUs; search again on a quieter machine"
	case len(r.Run.Shortages) > 0 && r.Verdict != report.Fail:
		return "generator", say(judge.Shortage)
	case r.Verdict != report.Fail && slices.ContainsFunc(judge.ReasonsOf(r), func(x judge.Reason) bool { return x.Kind == judge.Stalls }):
		return "generator", say(judge.Stalls)
	case late && r.Verdict != report.Fail || 2*r.Load.LateP99 > r.Load.P99 && r.Load.Failed+len(r.Run.Exits) == 0:
		return "generator", fmt.Sprintf("the load generator gave out first: its own lateness had a p99 of %s", units.Duration(r.Load.LateP99))
	case throttled >= 0.05:
		return "cpu-quota", fmt.Sprintf("%s ran out: it was throttled in %s of periods", whose, units.Percent(throttled))
	case used.CPUCores >= 0.65*host:
		return "host-cpu", fmt.Sprintf("the host's CPUs ran out before the quota: the system used %.2f of %.0f cores, beside the generator", used.CPUCores, host)
	case span >= 0:
		return "span", causes[span].Text
	case !r.Run.Scenario.Trace:
		return "unknown", "neither the quota nor memory ran out, so something inside the system did; set trace: true to learn what"
	case r.Spans == nil || !slices.ContainsFunc(r.Spans.Operations, func(o report.Operation) bool { return o.Service != "perfcage" }):
		return "unknown", "neither the quota nor memory ran out, and the system sent no spans to say what did; have it export them over OTLP"
	}
	return "unknown", "neither the quota nor memory ran out, and no span stands out"
}

// hostWasBusy reports whether a busy host is why the run did not pass.
func hostWasBusy(r *report.Report) bool {
	return r.Verdict == report.Invalid && slices.ContainsFunc(r.SLOs, func(s report.SLOResult) bool { return s.BusyHost })
}
