package judge

import (
	"math"
	"sort"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/report"
	"github.com/perfcage/perfcage/slo"
)

// ReadingsBetween runs from the reading nearest to one time to that nearest to another.
func ReadingsBetween(readings []artifacts.Reading, from, to time.Duration) []artifacts.Reading {
	if len(readings) < 2 {
		return nil
	}
	nearest := func(t time.Duration) int {
		return sort.Search(len(readings)-1, func(i int) bool { return t <= (readings[i].At+readings[i+1].At)/2 })
	}
	first := min(nearest(from), len(readings)-2)
	return readings[first : max(nearest(to), first+1)+1]
}

// Used is what a process, or the cage if the name is empty, used from the first reading to the
// last. CPU is shared among the successful operations only, so that errors never make it look cheap.
func Used(readings []artifacts.Reading, process string, succeeded int) report.Resources {
	r := report.Resources{Name: process}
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
		r.PeakMemory = max(r.PeakMemory, c.Memory)
		r.PeakCache = max(r.PeakCache, c.Cache)
	}
	first, last := counters(0), counters(len(readings)-1)
	elapsed := float64(max(readings[len(readings)-1].At-readings[0].At, 1))
	r.Measured, r.OOMKills = last != artifacts.Counters{}, last.OOMKills
	r.CPUCores = float64(last.CPU-first.CPU) / elapsed
	if succeeded > 0 {
		r.CPUPerOp = (last.CPU - first.CPU) / time.Duration(succeeded)
	}
	r.Periods = last.Periods - first.Periods
	if r.Periods > 0 {
		r.Throttled = share(float64(last.ThrottledPeriods-first.ThrottledPeriods), float64(r.Periods))
	}
	r.CPUPressure = share(float64(last.CPUPressure-first.CPUPressure), elapsed)
	r.MemoryPressure = share(float64(last.MemoryPressure-first.MemoryPressure), elapsed)
	r.IOPressure = share(float64(last.IOPressure-first.IOPressure), elapsed)
	perSecond := func(n int64) int64 { return int64(math.Round(float64(n) * float64(time.Second) / elapsed)) }
	r.Disk = artifacts.DiskUse{
		Read: perSecond(last.Disk.Read - first.Disk.Read), Written: perSecond(last.Disk.Written - first.Disk.Written),
		Reads: perSecond(last.Disk.Reads - first.Disk.Reads), Writes: perSecond(last.Disk.Writes - first.Disk.Writes),
	}
	return r
}

// share stays between 0 and 1 even if a counter was lost between two readings, or ran ahead of the clock.
func share(part, whole float64) float64 { return min(1, max(0, part/whole)) }

// judgeResource holds the cage, or each replica of a process, to a limit. CPU per operation is
// the replicas' sum, since they share the operations.
func (r *Run) judgeResource(o slo.Objective) Result {
	targets, quota := []string{""}, r.Stored.Cap.Applied.CPU
	if o.Scope == slo.Process {
		var names []string
		targets = nil
		for _, p := range r.Stored.Scenario.Processes {
			if p.Uncapped {
				continue
			}
			names = append(names, p.Name)
			if p.Name == o.Name || p.Group == o.Name {
				targets = append(targets, p.Name)
				quota = min(quota, p.Limits.CPU)
			}
		}
		if targets == nil {
			return noData(o, r.Multiplier, "no process under the cap is named %q; %s", o.Name, existing("processes", names))
		}
	}
	if o.Scope != slo.Process && o.Metric == slo.Throttled {
		// The kernel counts a stall only where the quota ran out, so the worst of all quotas is judged.
		for _, p := range r.Stored.Scenario.Processes {
			if p.Limits.CPU > 0 && !p.Uncapped && !r.Stored.Cap.Uncapped {
				targets = append(targets, p.Name)
				quota = max(quota, p.Limits.CPU)
			}
		}
	}
	if o.Metric == slo.Throttled && quota == 0 {
		return noData(o, r.Multiplier, "it has no CPU quota of its own, so nothing could throttle it")
	}
	judge := func(readings []artifacts.Reading, ops *Operations) slo.Result {
		var observed float64
		n, succeeded := 0, ops.Count(artifacts.OK)
		for _, target := range targets {
			switch used := Used(readings, target, succeeded); {
			case !used.Measured:
			case o.Metric == slo.CPUPerOp:
				observed, n = observed+float64(used.CPUPerOp), succeeded
			case o.Metric == slo.Throttled:
				if n == 0 || used.Throttled > observed {
					observed, n = used.Throttled, max(int(used.Periods), 1)
				}
			case used.PeakMemory > 0:
				observed = max(observed, float64(used.PeakMemory))
				n = len(readings)
			}
		}
		return o.Judge(observed, n, r.Multiplier)
	}
	result := judge(r.readingsApart(), r.judged)
	if o.Every > 0 {
		result = o.JudgeWindows(r.Start, r.loadEnd, r.Multiplier, func(from, to time.Duration) slo.Result {
			if r.timeApart(from, to) > 0 {
				return o.Judge(0, 0, r.Multiplier)
			}
			return judge(ReadingsBetween(r.Readings, from, to), r.All.Between(from, to))
		})
	}
	if result.Evidence == slo.NoData {
		return noData(o, r.Multiplier, "it needs processes that perfcage started and could measure, and operations that succeeded")
	}
	return newResult(o, result)
}
