package html

import (
	"cmp"
	"io"
	"math"
	"slices"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/render/document"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

const dotsNote = "A green dot is a probe that held, and a red one a probe that did not."

// Capacity writes the report of a search for the highest rate.
func Capacity(w io.Writer, c *analyze.Capacity) error {
	p := study("capacity", document.Capacity(c), &c.Finding)
	var figures []tile
	var marks []mark
	if c.Rate > 0 {
		figures = append(figures, tile{"Holds at", only(c.AtLeast, "≥") + rate(c.Rate), "", good})
		marks = append(marks, mark{c.Rate, max(c.FailsAt, c.Rate), "holds at " + rate(c.Rate), warn})
	}
	if c.FailsAt > 0 {
		figures = append(figures, tile{"Fails at", rate(c.FailsAt), "", bad})
	}
	if c.Limit != "" {
		figures = append(figures, tile{"What ran out", c.Limit, "", ""})
	}
	traces := newGallery(nil, c.Examples, c.Causes, time.UTC)
	p.open(traces.links, "plain", []block{when(c.LimitText != "", list("plain", []string{c.LimitText}))}, tiles(figures...))
	base, probes := against(c.Probes, func(p analyze.Probe) float64 { return p.Rate }, rate, marks)
	cpu := base
	cpu.title, cpu.class = "CPU against rate, as a share of one core", "time short"
	cpu.series = []series{along(probes, "CPU", "c2", func(p analyze.Probe) float64 { return p.CPUUsed })}
	used := cpu.peak() > 0
	if len(probes) > 0 && !c.Uncapped {
		cpu.drawCap(probes[0].CPU, units.Percent(probes[0].CPU))
	}
	cpu.y = linear(cpu.peak()*1.15, 3, units.Percent)
	p.add("curve", "Curve", slices.Concat([]block{note(dotsNote)}, boundCharts(c.Bounds, artifacts.RateProbe, base, "rate", probes),
		[]block{probeLatency(base, "Latency against rate", probes, &c.Finding), when(used, cpu.block())})...)
	p.addTraces(traces)
	p.add("probes", "Probes")
	return p.endStudy(w, &c.Finding, "Load")
}

// Fit writes the report of a search for the smallest cap.
func Fit(w io.Writer, f *analyze.Fit) error {
	p := study("fit", document.Fit(f), &f.Finding)
	p.open(nil, "plain", nil, when(f.CPU > 0, tiles(
		tile{"CPU", units.Percent(f.CPU), "of one core; holds at " + units.Percent(f.Boundary.CPU) + only(f.FailsAt.CPU > 0, ", fails at "+units.Percent(f.FailsAt.CPU)), good},
		tile{"Memory", units.Size(f.Memory), "holds at " + units.Size(f.Boundary.Memory) + only(f.FailsAt.Memory > 0, ", fails at "+units.Size(f.FailsAt.Memory)), good},
		tile{"Headroom", units.Percent(f.Headroom), "of what holds; included", ""},
	)))
	p.add("recommendation", "Recommendation")
	// The quota is searched with memory to spare, so those probes show its effect alone. Ones far
	// above the answer would squeeze the rest into a corner.
	var most int64
	for _, probe := range f.Probes {
		most = max(most, probe.Memory)
	}
	roomy := slices.DeleteFunc(slices.Clone(f.Probes), func(p analyze.Probe) bool { return p.Memory != most || f.CPU > 0 && p.CPU > 4*f.CPU })
	var marks []mark
	if f.CPU > 0 {
		marks = []mark{{f.CPU, f.CPU, "recommended " + units.Percent(f.CPU), good}}
	}
	base, probes := against(roomy, func(p analyze.Probe) float64 { return p.CPU }, units.Percent, marks)
	base.class = "falling"
	p.add("curve", "Curve", slices.Concat([]block{note(dotsNote + " A quota is a share of one core.")}, boundCharts(f.Bounds, artifacts.CPUProbe, base, "CPU quota", probes),
		[]block{probeLatency(base, "Latency against CPU quota", probes, &f.Finding)})...)

	tight := slices.DeleteFunc(slices.Clone(f.Probes), func(p analyze.Probe) bool { return p.Role != artifacts.MemoryProbe })
	base, probes = against(tight, func(p analyze.Probe) float64 { return float64(p.Memory) }, slo.Bytes.Format, nil)
	base.class, base.x = "falling", sizes(base.x.high)
	p.add("memory", "Memory", boundCharts(f.Bounds, artifacts.MemoryProbe, base, "memory cap", probes)...)
	p.add("probes", "Probes")
	return p.endStudy(w, &f.Finding, "Cap", "Cap asked for", "Tightest limit")
}

// against sorts the probes by x, and begins a chart over them.
func against(probes []analyze.Probe, x func(analyze.Probe) float64, format func(float64) string, marks []mark) (chart, []analyze.Probe) {
	probes = slices.Clone(first(probes, tableRows))
	slices.SortStableFunc(probes, func(a, b analyze.Probe) int { return cmp.Compare(x(a), x(b)) })
	c := chart{marks: marks, label: func(i int) string { return format(x(probes[i])) + only(!probes[i].Held, ", failed") }}
	high := 0.0
	for _, p := range probes {
		c.xs, high = append(c.xs, x(p)), x(p)
	}
	for _, m := range marks {
		high = max(high, m.to)
	}
	c.x = linear(high*1.04, 6, format)
	return c, probes
}

func along(probes []analyze.Probe, name, class string, value func(analyze.Probe) float64) series {
	s := series{Name: name, Class: class}
	for _, p := range probes {
		s.values = append(s.values, cmp.Or(value(p), math.NaN())) // zero: the probe measured nothing
	}
	return s
}

// probeLatency draws p50 and p99, with a green dot where the SLOs held and a red one where they did not.
func probeLatency(c chart, title string, probes []analyze.Probe, f *analyze.Finding) block {
	c.title, c.class = title, c.class+" time tall"
	c.series = []series{
		along(probes, "p50", "c0", func(p analyze.Probe) float64 { return float64(p.P50) }),
		along(probes, "p99", "c1", func(p analyze.Probe) float64 { return float64(p.P99) }),
	}
	for i, p := range probes {
		if p.P99 > 0 {
			c.dots = append(c.dots, dot{x: c.xs[i], y: float64(p.P99), class: cmp.Or(only(p.Held, good), bad)})
		}
	}
	if f.Run != nil {
		for _, s := range first(f.Run.Scenario.SLOs, listItems) {
			if o, err := slo.Parse(s.Text); err == nil && o.Scope == slo.Run && !o.OfParts() && o.Metric.IsLatency() {
				c.limits = append(c.limits, limit{value: o.Scaled(cmp.Or(f.Run.Multiplier, 1)), label: s.Text})
			}
		}
	}
	c.y = latencies(c.extent())
	return when(len(c.dots) > 1, c.block())
}

// boundCharts draws each figure that ended one of the searches, over that search's probes.
func boundCharts(bounds []analyze.Bound, role artifacts.Role, base chart, varied string, probes []analyze.Probe) (blocks []block) {
	for _, b := range first(bounds, listItems) {
		if b.Role != role {
			continue
		}
		c, line := base, series{Name: "measured", Class: "c4"}
		for i, p := range probes {
			value, measured := b.Observed[p.Dir]
			if measured {
				c.dots = append(c.dots, dot{x: c.xs[i], y: value, class: cmp.Or(only(p.Held, good), bad)})
			} else {
				value = math.NaN()
			}
			line.values = append(line.values, value)
		}
		c.title = "What ended the search: " + joined(", as a share ", b.Name, document.ShareIn(b.Name)) + ", against " + varied
		c.class, c.series, c.limits = c.class+" time tall", []series{line}, []limit{{b.Limit, "limit " + b.Unit.Format(b.Limit), bad}}
		for i, p := range probes {
			if p.OOMKilled && b.Unit == slo.Bytes && !slices.ContainsFunc(c.marks, func(m mark) bool { return m.from == c.xs[i] }) {
				c.marks = append(slices.Clip(c.marks), mark{c.xs[i], c.xs[i], "OOM-killed", bad})
			}
		}
		switch {
		case b.Unit == slo.Nanoseconds && b.Limit > 0:
			c.y = latencies(c.extent())
		case b.Unit == slo.Bytes:
			c.y = sizes(c.peak() * 1.15)
		default:
			c.y = linear(c.peak()*1.15, 5, b.Unit.Format)
		}
		blocks = append(blocks, when(len(c.dots) > 0, c.block()))
	}
	return blocks
}
