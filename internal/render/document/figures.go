package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/profiles"
	"github.com/perfcage/perfcage/internal/render/figure"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// A Tile is one headline figure on a page.
type Tile struct {
	Label, Value, Detail string
	Class                string // its tone
}

// Figures is a run's headline figures: labelled lines for a terminal, a few words each for CI, and tiles for a page.
type Figures struct {
	Lines Facts
	Brief []string
	Tiles []Tile
}

func (f *Figures) line(label, format string, args ...any) {
	f.Lines = append(f.Lines, [2]string{label, fmt.Sprintf(format, args...)})
}

func (f *Figures) brief(words ...string) { f.Brief = append(f.Brief, Joined(" ", words...)) }

func (f *Figures) tile(label, value, detail string, tone Tone) {
	f.Tiles = append(f.Tiles, Tile{label, value, detail, string(tone)})
}

// figuresOf words each figure for the three forms, in one place.
func figuresOf(r *analyze.Report) Figures {
	var f Figures
	run, l := cmp.Or(r.Run, &artifacts.Run{}), r.Load
	if isTool(r) {
		f.addTool(r)
	} else {
		f.addOperations(r)
	}
	for _, e := range l.Errors[:min(len(l.Errors), 3)] {
		f.line("error", "%s x %s", units.Count(e.Count), e.Error)
	}

	if r.Resources.Measured {
		f.addResources(r, run.Cap.Applied)
		f.addDisk(r.Resources, run)
	}
	for _, note := range run.Cap.Notes {
		f.line("cap", "%s", note)
	}
	if c := r.Coverage; c != nil {
		f.line("spans", "traces arrived for %s of %s operations (%s)", units.Count(c.Traced), units.Count(c.Operations), units.Percent(c.Share))
	}
	if hottest := hottestFunctions(r.Profiles); hottest != "" {
		f.line("profiles", "%s; overhang %s", hottest, units.Duration(run.Overhang))
	}
	if r.Multiplier != 0 && r.Multiplier != 1 {
		f.brief("limits ×" + units.Number(r.Multiplier))
	}
	return f
}

func (f *Figures) addOperations(r *analyze.Report) {
	l := r.Load
	f.line("load", "%s in %s, %s/s", accounting(l), units.Duration(l.Elapsed), units.Number(l.Throughput))
	f.addLatency(r)
	f.brief(units.Count(l.OK), "of", units.Count(l.Planned), "ok")
	f.brief(slo.PerSecond.Format(l.Throughput))
	f.tile("Throughput", slo.PerSecond.Format(l.Throughput), "for "+units.Duration(l.Elapsed), missed(r, slo.Throughput, 0))
	f.tile("Errors", units.Count(l.Planned-l.OK), "of "+units.Count(l.Planned), missed(r, slo.Errors, 0))
}

// addLatency is about the operations that the SLOs judge.
func (f *Figures) addLatency(r *analyze.Report) {
	judged, which := r.Load, ""
	if r.OutsideFaults != nil {
		judged, which = *r.OutsideFaults, "outside the faults"
	}
	at := func(name string) string { return figure.Latency(judged, name) }
	f.line("latency", "%s", Joined(", ", fmt.Sprintf("p50 %s  p95 %s  p99 %s  max %s", at("p50"), at("p95"), at("p99"), at("max")), which))
	if judged.Planned > judged.Failed {
		f.brief("p50", at("p50"))
		f.brief("p99", at("p99"), which)
	}
	f.tile(Joined(" ", "p50", which), at("p50"), "p90 "+at("p90"), missed(r, slo.Percentile, 500_000))
	f.tile(Joined(" ", "p99", which), at("p99"), "max "+at("max"), missed(r, slo.Percentile, 990_000))
	if l := r.Load; l.LateP99*10 > l.P99 && l.P99 > 0 {
		f.line("generator", "its own lateness, which latency includes, has a p99 of %s", units.Duration(l.LateP99))
	}
}

func (f *Figures) addResources(r *analyze.Report, limits artifacts.Limits) {
	used := r.Resources
	f.line("cpu", "%s", cpuFact(used, limits))
	f.brief("CPU", units.Percent(used.CPUCores))
	f.tile("CPU", units.Percent(used.CPUCores), "of one core; "+units.Duration(used.CPUPerOp)+" per op", missed(r, slo.CPUPerOp, 0))

	f.line("memory", "%s", memoryFact(used, limits.Memory, r.Load.Elapsed))
	f.brief("memory", units.Size(used.PeakMemory))
	detail, tone := cmp.Or(Only(r.Uncapped, "no cap"), "of "+units.Size(limits.Memory)), missed(r, slo.Memory, 0)
	if g := used.Growth; g != nil && g.Sure {
		detail, tone = detail+"; growing by "+units.SizeRate(g.PerSecond), cmp.Or(tone, missed(r, slo.MemoryGrowth, 0), Warn)
	}
	if used.OOMKills > 0 {
		detail, tone = fmt.Sprintf("OOM kills: %d", used.OOMKills), Bad
	}
	f.tile("Peak memory", units.Size(used.PeakMemory), detail, tone)

	if !r.Uncapped {
		f.tile("Throttled", units.Percent(used.Throttled), "of periods; cap "+units.Number(limits.CPU)+" CPU", missed(r, slo.Throttled, 0))
	}
}

// missed is the tone of a figure on which the whole run missed an SLO.
func missed(r *analyze.Report, metric slo.Metric, ppm int) Tone {
	return Only(slices.ContainsFunc(r.SLOs, func(s analyze.SLOResult) bool {
		o, err := slo.Parse(s.SLO)
		return err == nil && s.Missed() && o.Scope == slo.Run && !o.OfParts() && o.Phase == "" && o.Metric == metric && o.PPM == ppm
	}), Bad)
}

func accounting(l analyze.Load) string {
	if l.OK == l.Planned {
		return units.Count(l.OK) + " ok"
	}
	return figure.Accounting(l)
}

func cpuFact(used analyze.Resources, limit artifacts.Limits) string {
	s := fmt.Sprintf("%.2f cores", used.CPUCores)
	if limit.CPU > 0 {
		s = fmt.Sprintf("%.2f of %s cores", used.CPUCores, units.Number(limit.CPU))
	}
	if used.CPUPerOp > 0 {
		s += fmt.Sprintf(", %s per operation", units.Duration(used.CPUPerOp))
	}
	if limit.CPU > 0 {
		s += fmt.Sprintf(", throttled in %s of %s periods of %s", units.Percent(used.Throttled), units.Count(used.Periods), units.Duration(limit.Period))
	}
	for _, p := range used.Processes {
		if p.Throttled > 0 {
			s += fmt.Sprintf(", %s by its own quota in %s", p.Name, units.Percent(p.Throttled))
		}
	}
	return s
}

func memoryFact(used analyze.Resources, limit int64, elapsed time.Duration) string {
	const warmingUp = 10 * time.Second // in a shorter run nearly every heap is growing
	s := "peak " + units.Size(used.PeakMemory)
	if limit > 0 {
		s += " of " + units.Size(limit)
	}
	if g := used.Growth; g != nil && (g.Sure || g.Rising && g.Low > 0 && elapsed >= warmingUp) {
		s += fmt.Sprintf(", growing by %s (%s to %s)", units.SizeRate(g.PerSecond), units.SizeRate(g.Low), units.SizeRate(g.High))
	} else if g.Level() {
		s += ", growing by under " + units.SizeRate(max(0, g.High))
	}
	if used.PeakCache > 0 {
		s += ", and " + units.Size(used.PeakCache) + " of page cache"
	}
	if used.OOMKills > 0 {
		s += fmt.Sprintf(", OOM kills: %d", used.OOMKills)
	}
	return s
}

// hottestFunctions names the top of the CPU profile of the busiest process.
func hottestFunctions(all []analyze.Profile) string {
	cpu := slices.DeleteFunc(slices.Clone(all), func(p analyze.Profile) bool { return p.Kind != profiles.CPU })
	if len(cpu) == 0 {
		return ""
	}
	busiest := slices.MaxFunc(cpu, func(a, b analyze.Profile) int { return cmp.Compare(a.Total, b.Total) })
	var top []string
	for _, f := range busiest.Top[:min(len(busiest.Top), 2)] {
		top = append(top, fmt.Sprintf("%s %.0f%%", text.Clip(profiles.ShortName(f.Name), 40), 100*float64(f.Flat)/float64(busiest.Total)))
	}
	return "hottest in " + busiest.Process + ": " + strings.Join(top, ", ")
}
