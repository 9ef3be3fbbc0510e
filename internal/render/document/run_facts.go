package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/profiles"
	"github.com/perfcage/perfcage/internal/render/figure"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

// runFacts is the labelled lines under a run's SLO table.
func runFacts(r *analyze.Report, run *artifacts.Run) Facts {
	var list Facts
	add := func(label, format string, args ...any) {
		list = append(list, [2]string{label, fmt.Sprintf(format, args...)})
	}
	l := r.Load
	add("load", "%s in %s, %s/s", accounting(l), units.Duration(l.Elapsed), units.Number(l.Throughput))
	judged, when := Judged(r)
	add("latency", "%s", joined(", ", fmt.Sprintf("p50 %s  p95 %s  p99 %s  max %s",
		figure.Latency(judged, "p50"), figure.Latency(judged, "p95"), figure.Latency(judged, "p99"), figure.Latency(judged, "max")), when))
	if l.LateP99*10 > l.P99 && l.P99 > 0 {
		add("generator", "its own lateness, which latency includes, has a p99 of %s", units.Duration(l.LateP99))
	}
	for _, e := range l.Errors[:min(len(l.Errors), 3)] {
		add("error", "%s x %s", units.Count(e.Count), e.Error)
	}
	if r.Resources.Measured {
		add("cpu", "%s", cpuFact(r.Resources, run.Cap.Applied))
		add("memory", "%s", memoryFact(r.Resources, run.Cap.Applied.Memory))
	}
	for _, note := range run.Cap.Notes {
		add("cap", "%s", note)
	}
	if c := r.Coverage; c != nil {
		add("spans", "traces arrived for %s of %s operations (%s)", units.Count(c.Traced), units.Count(c.Operations), units.Percent(c.Share))
	}
	if hottest := hottestFunctions(r.Profiles); hottest != "" {
		add("profiles", "%s; overhang %s", hottest, units.Duration(run.Overhang))
	}
	return list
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

func memoryFact(used analyze.Resources, limit int64) string {
	s := "peak " + units.Size(used.PeakMemory)
	if limit > 0 {
		s += " of " + units.Size(limit)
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
