package html

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// latencySLOs calls use for each SLO on the latency of all operations.
func latencySLOs(results []analyze.SLOResult, use func(o slo.Objective, s analyze.SLOResult, line limit)) {
	for _, s := range first(results, tableRows) {
		o, err := slo.Parse(s.SLO)
		if err != nil || o.Scope != slo.Run || o.OfParts() || o.Phase != "" || !o.Metric.IsLatency() {
			continue
		}
		line := limit{s.Limit, s.SLO + only(s.Limit != s.Base, ", scaled to "+duration(s.Limit)), good}
		if s.Missed() {
			line.label, line.class = "missed "+line.label, bad
		}
		use(o, s, line)
	}
}

func percentileChart(r *analyze.Report) block {
	c := chart{title: "By percentile", class: "tall", series: []series{{Name: "latency", Class: "c0", filled: true}}}
	highest := 0.0
	for _, p := range r.Curve {
		if p.Percentile < 100 {
			highest = max(highest, nines(p.Percentile))
		}
	}
	c.x = percentileAxis(highest + 0.1) // the maximum stands just past the last percentile
	place := func(percentile float64) float64 { return min(nines(percentile), c.x.high) }
	for _, p := range r.Curve {
		c.xs = append(c.xs, place(p.Percentile))
		c.series[0].values = append(c.series[0].values, float64(p.Latency))
	}
	c.label = func(i int) string { return "p" + strconv.FormatFloat(r.Curve[i].Percentile, 'g', 6, 64) }
	held := r.SLOs
	if r.OutsideFaults != nil { // the SLOs are about other operations than the curve
		c.title, held = "By percentile, with the time of the faults", nil
	}
	latencySLOs(held, func(o slo.Objective, s analyze.SLOResult, line limit) {
		if o.Metric == slo.Mean || o.Every > 0 { // these have no place along the curve
			if s.Missed() {
				c.limits = append(c.limits, line)
			}
			return
		}
		at := c.x.high
		if o.Metric == slo.Percentile {
			at = place(float64(o.PPM) / 1e4)
		}
		c.limits = append(c.limits, line)
		c.dots = append(c.dots, dot{x: at, y: line.value, class: line.class})
	})
	least, high := c.extent()
	c.y = latencies(max(least, float64(r.Load.P50)/2), high)
	return c.block()
}

// timeline draws the run's series on one time axis, with what happened to it marked on each.
func timeline(r *analyze.Report, run *artifacts.Run) []block {
	ticks := r.Timeline
	if len(ticks) < 2 {
		return nil
	}
	last := ticks[len(ticks)-1]
	base := chart{
		class: "time short", x: linear(float64(last.At+last.Length), 8, duration[float64]), marks: events(r, run, last.At+last.Length),
		label: func(i int) string { return duration(ticks[i].At) + " to " + duration(ticks[i].At+ticks[i].Length) },
	}
	for _, t := range ticks {
		base.xs = append(base.xs, float64(t.At+t.Length/2))
	}
	line := func(name, class string, value func(analyze.Tick) float64) series {
		s := series{Name: name, Class: class, filled: true}
		for _, t := range ticks {
			s.values = append(s.values, value(t))
		}
		return s
	}
	orGap := func(d time.Duration) float64 {
		if d == 0 {
			return math.NaN()
		}
		return float64(d)
	}

	lat := base
	lat.title, lat.class = "Latency", "time"
	lat.series = []series{
		line("p50", "c0", func(t analyze.Tick) float64 { return orGap(t.P50) }),
		line("p99", "c1", func(t analyze.Tick) float64 { return orGap(t.P99) }),
	}
	latencySLOs(r.SLOs, func(o slo.Objective, s analyze.SLOResult, l limit) {
		if o.PPM == 500_000 || o.PPM == 990_000 || o.Every > 0 || s.Missed() {
			lat.limits = append(lat.limits, l)
		}
	})
	lat.y = latencies(lat.extent())

	base.marks = unlabelled(base.marks)
	work := base
	work.title = "Throughput and errors"
	work.series = []series{
		line("ok", "c3", func(t analyze.Tick) float64 { return t.Throughput }),
		line("errors", bad, func(t analyze.Tick) float64 { return float64(t.Errors) / max(t.Length.Seconds(), 1e-9) }),
	}
	work.y = linear(work.peak()*1.15, 3, rate)
	if !r.Resources.Measured {
		return []block{lat.block(), work.block()}
	}

	cpu, throttled, memory := base, base, base
	cpu.title, cpu.series = "CPU, as a share of one core", []series{line("CPU", "c2", func(t analyze.Tick) float64 { return t.CPUCores })}
	throttled.title = "Throttled, as a share of quota periods"
	throttled.series = []series{line("throttled", "c4", func(t analyze.Tick) float64 { return t.Throttled })}
	memory.title, memory.series = "Memory", []series{line("memory", "c6", func(t analyze.Tick) float64 { return float64(t.Memory) })}
	if !r.Uncapped {
		cpu.drawCap(run.Cap.Applied.CPU, units.Percent(run.Cap.Applied.CPU))
		memory.drawCap(float64(run.Cap.Applied.Memory), units.Size(run.Cap.Applied.Memory))
	}
	cpu.y, throttled.y, memory.y = linear(cpu.peak()*1.15, 3, units.Percent), linear(1, 2, units.Percent), sizes(memory.peak()*1.15)
	return []block{lat.block(), work.block(), cpu.block(), when(throttled.peak() > 0, throttled.block()), memory.block()}
}

// drawCap draws the cap, or only states it where it is so far off that it would flatten the series.
func (c *chart) drawCap(value float64, label string) {
	if value > 20*c.peak() {
		c.title += ", far below the cap of " + label
	} else if value > 0 {
		c.limits = []limit{{value: value, label: "cap " + label}}
	}
}

// phaseMark is the class of a phase's beginning, whose label stays on its right, in the phase.
const phaseMark = "c3 begins"

// events is the phases, the planned faults, the deaths and the shift that fall within the measurement.
func events(r *analyze.Report, run *artifacts.Run, length time.Duration) []mark {
	var marks []mark
	add := func(at, lasted time.Duration, label, class string) {
		at -= run.Measure.Start
		if at >= 0 && at <= length {
			marks = append(marks, mark{float64(at), float64(at + lasted), label, class})
		}
	}
	for i, w := range run.PhaseWindows() {
		add(w.Start, 0, run.Scenario.Load.Phases[i].Name, phaseMark)
	}
	for i, f := range run.Faults {
		label, lasted := joined(" ", f.Action, f.Process, only(f.CPU > 0, units.Percent(f.CPU))), f.For
		if len(r.Recoveries) == len(run.Faults) {
			lasted = max(lasted, r.Recoveries[i].Took)
		}
		add(f.At, lasted, label, warn)
	}
	for _, e := range run.Exits {
		add(e.At, 0, fmt.Sprintf("%s %s", e.Process, e.How), bad)
	}
	if r.Shift != nil {
		add(time.Unix(0, r.Shift.AtUnixNs).Sub(run.Epoch), 0, "shift", "c2")
	}
	return marks
}
