package analyze

import (
	"sort"
	"time"

	"github.com/perfcage/perfcage/artifacts"
)

// readingsBetween runs from the reading nearest to one time to that nearest to another.
func readingsBetween(readings []artifacts.Reading, from, to time.Duration) []artifacts.Reading {
	if len(readings) < 2 {
		return nil
	}
	nearest := func(t time.Duration) int {
		return sort.Search(len(readings)-1, func(i int) bool { return t <= (readings[i].At+readings[i+1].At)/2 })
	}
	first := min(nearest(from), len(readings)-2)
	return readings[first : max(nearest(to), first+1)+1]
}

// measure is what a process, or the cage if the name is empty, used from the first reading to the
// last. CPU is shared among the successful operations only, so that errors never make it look cheap.
func measure(readings []artifacts.Reading, process string, succeeded int) Resources {
	r := Resources{Name: process}
	if len(readings) < 2 {
		return r
	}
	counters := func(i int) artifacts.Counters {
		if process == "" {
			return readings[i].Counters
		}
		return readings[i].Processes[process]
	}
	for i := range readings {
		c := counters(i)
		r.PeakMemory, r.PeakCache = max(r.PeakMemory, c.Memory), max(r.PeakCache, c.Cache)
	}
	first, last := counters(0), counters(len(readings)-1)
	elapsed := float64(max(readings[len(readings)-1].At-readings[0].At, 1))
	r.Measured, r.OOMKills = last != artifacts.Counters{}, last.OOMKills
	r.CPUCores = float64(last.CPU-first.CPU) / elapsed
	if succeeded > 0 {
		r.CPUPerOp = (last.CPU - first.CPU) / time.Duration(succeeded)
	}
	if r.Periods = last.Periods - first.Periods; r.Periods > 0 {
		r.Throttled = min(1, float64(last.ThrottledPeriods-first.ThrottledPeriods)/float64(r.Periods))
	}
	r.CPUPressure = min(1, float64(last.CPUPressure-first.CPUPressure)/elapsed)
	r.MemoryPressure = min(1, float64(last.MemoryPressure-first.MemoryPressure)/elapsed)
	r.IOPressure = min(1, float64(last.IOPressure-first.IOPressure)/elapsed)
	return r
}

// resources is the cage and each capped process over the whole measurement.
func (in *inquiry) resources(succeeded int) Resources {
	// A system that took turns with another used its CPU in its own slices.
	busy := max(1, float64(in.end-in.start)/float64(max(in.elapsed, 1)))
	of := func(process string) Resources {
		r := measure(in.readings, process, succeeded)
		r.CPUCores *= busy
		// One killed before the measurement, or too late for the last reading, still counts.
		var kills int64
		for _, exit := range in.run.Exits {
			if exit.OOM && (process == "" || process == exit.Process) {
				kills++
			}
		}
		r.OOMKills = max(r.OOMKills, kills)
		return r
	}
	all := of("")
	for _, p := range in.run.Scenario.Processes {
		if !p.Uncapped {
			all.Processes = append(all.Processes, of(p.Name))
		}
	}
	return all
}
