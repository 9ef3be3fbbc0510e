package causes

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/text/units"
)

const defaultPeriod = 100 * time.Millisecond

// interval returns i such that the time falls between readings i-1 and i, or else 0 or their number.
func (in *slowRequests) interval(at time.Duration) int {
	return sort.Search(len(in.Readings), func(i int) bool { return in.Readings[i].At > at })
}

// during calls visit for each interval between readings that the operation overlaps.
func (in *slowRequests) during(s artifacts.Sample, visit func(i int, overlap time.Duration)) {
	for i := max(1, in.interval(s.Due)); i < len(in.Readings) && in.Readings[i-1].At <= s.Done; i++ {
		visit(i, min(s.Done, in.Readings[i].At)-max(s.Due, in.Readings[i-1].At))
	}
}

// counters returns reading i of a process, or of the whole cage for "".
func (in *slowRequests) counters(process string, i int) artifacts.Counters {
	if process == "" {
		return in.Readings[i].Counters
	}
	return in.Readings[i].Processes[process]
}

// processes returns the names in the readings, sorted.
func (in *slowRequests) processes() []string {
	if len(in.Readings) == 0 {
		return nil
	}
	return slices.Sorted(maps.Keys(in.Readings[len(in.Readings)-1].Processes))
}

// used is the CPU time of a process, or of the cage for "", over the measurement.
func (in *slowRequests) used(process string) float64 {
	if len(in.Readings) < 2 {
		return 0
	}
	return float64(in.counters(process, len(in.Readings)-1).CPU - in.counters(process, 0).CPU)
}

// busiest returns the process that used most CPU, and its share of the cage's.
func (in *slowRequests) busiest() (string, float64) {
	if names := in.processes(); len(names) > 0 {
		name := slices.MaxFunc(names, func(a, b string) int { return cmp.Compare(in.used(a), in.used(b)) })
		return name, fraction(in.used(name), in.used(""))
	}
	if processes := in.Run.Scenario.Processes; len(processes) == 1 {
		return processes[0].Name, 1
	}
	return "", 0
}

// throttling lines the slow operations up with the stalls of whichever quota explains them best:
// the cage's, or a process's own.
func (in *slowRequests) throttling() Cause {
	const lead = 0.01 // by which a quota must explain more than an earlier one, so that ties go to the cage's
	var top Cause
	for _, process := range append([]string{""}, in.processes()...) {
		if c := in.throttlingOf(process); c.Share > top.Share+lead {
			top = c
		}
	}
	return top
}

func (in *slowRequests) throttlingOf(process string) Cause {
	const (
		backlogPeriods   = 3   // a wait of so many periods is more than one stall
		backlogThrottled = 0.8 // the share of periods that are throttled while a backlog lasts
		backlogFactor    = 4   // the most waiting in a backlog that is credited to a unit of stall
		quickOneIn       = 20  // p5 stands for the quickest, since the minimum may be an outlier
	)
	if len(in.Readings) < 2 {
		return Cause{}
	}
	first := in.counters(process, 0)
	last := in.counters(process, len(in.Readings)-1)
	stalls := last.ThrottledPeriods - first.ThrottledPeriods
	if stalls <= 0 {
		return Cause{}
	}
	period := cmp.Or(in.limits(process).Period, defaultPeriod)
	usualStall := float64(min(period, (last.Throttled-first.Throttled)/time.Duration(stalls)))
	quickest := make([]float64, len(in.Readings)+1) // among the operations due in each interval
	for _, s := range slices.Backward(in.ops) {
		quickest[in.interval(s.Due)] = latency(s)
	}
	share, added := in.share(func(s artifacts.Sample) float64 {
		var stalled, periods, throttled float64
		in.during(s, func(i int, overlap time.Duration) {
			before := in.counters(process, i-1)
			after := in.counters(process, i)
			n := float64(after.ThrottledPeriods - before.ThrottledPeriods)
			periods += float64(after.Periods - before.Periods)
			throttled += n
			// The kernel books a stall when it ends, so it may have begun in the interval before.
			met := min(max(n, 1), math.Ceil(float64(overlap+1)/float64(period)))
			stalled += met * min(float64(period), float64(after.Throttled-before.Throttled)/max(n, 1))
		})
		switch {
		case latency(s) >= backlogPeriods*float64(period) && throttled >= backlogThrottled*max(1, periods) &&
			2*quickest[in.interval(s.Due)] > latency(s):
			// Everyone waits long and the quota runs out throughout: a backlog, which is its doing too.
			return max(stalled, latency(s)*min(1, backlogFactor*stalled/latency(s)))
		case in.typical && latency(s) < usualStall:
			// It met the end of a stall at most, and cannot have lost more than its lag behind the quickest.
			return min(stalled, latency(s)-latency(in.ops[len(in.ops)/quickOneIn]))
		}
		return stalled
	})
	c := in.quotaCause(process)
	c.Share = share
	c.AddedNs = added
	c.Text = in.sentence(share, "CPU throttling: "+c.Text)
	return c
}

// limits returns a process's own CPU quota, or else the cage's.
func (in *slowRequests) limits(process string) artifacts.Limits {
	limits := in.Run.Cap.Applied
	for _, p := range in.Run.Scenario.Processes {
		if p.Name == process && p.Limits.CPU > 0 {
			limits.CPU, limits.Period = p.Limits.CPU, cmp.Or(p.Limits.Period, limits.Period)
		}
	}
	return limits
}

// exhausted returns the quota that ran out most often, whatever that did to latency.
func (in *slowRequests) exhausted() []Cause {
	var found []Cause
	for _, process := range append([]string{""}, in.processes()...) {
		if len(in.Readings) < 2 {
			break
		}
		if c := in.quotaCause(process); c.Share > 0 && (found == nil || c.Share > found[0].Share) {
			found = []Cause{c}
		}
	}
	return found
}

// quotaCause says how often a quota ran out, which is also its Share, and who used it.
func (in *slowRequests) quotaCause(process string) Cause {
	first := in.counters(process, 0)
	last := in.counters(process, len(in.Readings)-1)
	stalls := last.ThrottledPeriods - first.ThrottledPeriods
	periods := max(1, stalls, last.Periods-first.Periods)
	quota, user, limits := "the quota", "", in.limits(process)
	if limits.CPU > 0 && !slices.ContainsFunc(in.Run.Faults, func(f artifacts.Fault) bool { return f.CPU > 0 }) {
		quota = "the " + units.Percent(limits.CPU) + " quota"
	}
	if process != "" {
		quota += " of " + process
	} else if busiest, part := in.busiest(); busiest != "" {
		process = busiest
		user = fmt.Sprintf(", and %s used %s of the CPU", busiest, percent(part))
	}
	return Cause{
		Kind: Throttling, Service: process, Share: fraction(float64(stalls), float64(periods)),
		Text: fmt.Sprintf("%s ran out in %s of %s periods%s", quota, units.Count(stalls), units.Count(periods), user),
	}
}

func (in *slowRequests) memoryPressure() Cause {
	share, added := in.share(func(s artifacts.Sample) float64 {
		var stalled time.Duration
		in.during(s, func(i int, overlap time.Duration) {
			stalled += min(overlap, in.Readings[i].MemoryPressure-in.Readings[i-1].MemoryPressure)
		})
		return float64(stalled)
	})
	c := Cause{
		Kind:    MemoryPressure,
		Share:   share,
		AddedNs: added,
		Text:    in.sentence(share, "memory pressure: processes stalled while the kernel reclaimed memory"),
	}
	if process, bytes := in.largest(); process != "" {
		c.Service = process
		c.Text = fmt.Sprintf("%s, and %s held %s", c.Text, process, units.Size(bytes))
	}
	return c
}

// busyHostHints warns when the slow operations met a shortage of cores that the cage did not cause.
func (in *slowRequests) busyHostHints() []string {
	const (
		mostUsed    = 0.4 // a cage that uses more of the cores may be waiting for itself
		leastWaited = 0.4 // of the slowness; processes wait a little on any machine
	)
	n := len(in.Readings)
	if n < fewestToTell {
		return nil
	}
	waiting := make([]float64, n) // the share of each interval in which a task could have run, but did not
	for i := 1; i < n; i++ {
		before, after := in.Readings[i-1], in.Readings[i]
		length := float64(max(1, after.At-before.At))
		if throttled := in.Readings[min(i+1, n-1)].ThrottledPeriods > before.ThrottledPeriods; !throttled &&
			float64(after.CPU-before.CPU) < mostUsed*length*float64(in.Run.Host.Cores) {
			waiting[i] = float64(after.CPUPressure-before.CPUPressure) / length
		}
	}
	usual := medianOf(waiting) * float64(count(!in.typical))
	share, _ := in.share(func(s artifacts.Sample) (waited float64) {
		in.during(s, func(i int, overlap time.Duration) { waited += float64(overlap) * (waiting[i] - usual) })
		return waited
	})
	if share < leastWaited ||
		slices.ContainsFunc(in.processes(), func(p string) bool { return in.counters(p, n-1).ThrottledPeriods > 0 }) {
		return nil
	}
	caveat := ""
	if in.Failed {
		caveat = ", but that does not account for the miss"
	}
	return []string{fmt.Sprintf("for up to %s of %s, processes were waiting for a core that something outside the cage held: the machine is busy%s",
		percent(share), in.whole, caveat)}
}

// largest returns the process that reached the most memory, and how much.
func (in *slowRequests) largest() (process string, bytes int64) {
	for _, name := range in.processes() {
		for _, r := range in.Readings {
			if r.Processes[name].Memory > bytes {
				process, bytes = name, r.Processes[name].Memory
			}
		}
	}
	return process, bytes
}

// oomKills names each process that the kernel killed, or in which it killed a child.
func (in *slowRequests) oomKills() []Cause {
	var found []Cause
	add := func(process, what string, at time.Duration) {
		if slices.ContainsFunc(found, func(c Cause) bool { return c.Service == process }) {
			return
		}
		limit := in.Run.Cap.Applied.Memory
		for _, p := range in.Run.Scenario.Processes {
			if p.Name == process && p.Limits.Memory > 0 && (limit == 0 || p.Limits.Memory < limit) {
				limit = p.Limits.Memory
			}
		}
		what += " was OOM-killed"
		if limit > 0 {
			what += " under a memory cap of " + units.Size(limit)
		}
		if start := in.Run.Measure.Start; start > 0 && at >= start {
			what += ", " + units.Duration(at-start) + " into the measurement"
		}
		found = append(found, Cause{Kind: OOM, Service: process, Text: what})
	}
	for _, exit := range in.Run.Exits {
		if exit.OOM {
			add(exit.Process, exit.Process, exit.At)
		}
	}
	for _, process := range append(in.processes(), "") {
		for i := 1; i < len(in.Readings) && (process != "" || len(found) == 0); i++ {
			if in.counters(process, i).OOMKills > in.counters(process, i-1).OOMKills {
				add(process, "a process in "+cmp.Or(process, "the cage"), in.Readings[i].At)
			}
		}
	}
	for i := range found {
		found[i].Share = 1 / float64(len(found))
	}
	return found
}

// cpuBound estimates the share of the slow operations' excess that is spent computing, or waiting
// for a core. A profile covers the whole window, so it explains slowness only as far as this goes.
func (in *slowRequests) cpuBound() float64 {
	const (
		saturated = 0.7  // the use of the available cores from which requests queue for them
		oneCore   = 0.85 // a process near one core may be at its limit too, if it has one thread
		fitted    = 3    // degrees of freedom lost: one to differencing, and two to the coefficients
	)
	if len(in.Readings) < 2 {
		return 0
	}
	cores := in.used("") / float64(max(1, in.Readings[len(in.Readings)-1].At-in.Readings[0].At))
	busiest, _ := in.busiest()
	if available := cmp.Or(in.Run.Cap.Binding.CPU, float64(in.Run.Host.Cores)); in.typical && available > 0 {
		if cores >= saturated*available || in.used(busiest)/max(1, in.used(""))*cores >= oneCore {
			return 1
		}
	}
	if in.typical {
		return fraction(in.used(""), max(1, in.excess))
	}
	// Fit each interval's CPU to the operations that ended in it and the excess time spent in it.
	ended := make([]float64, len(in.Readings)+1)
	excess := make([]float64, len(in.Readings))
	for _, s := range in.ops {
		ended[in.interval(s.Done)]++
		if in.isSlow(s) {
			in.during(s, func(i int, overlap time.Duration) { excess[i] += float64(overlap) * (1 - in.baseline/latency(s)) })
		}
	}
	var nn, nx, xx, ny, xy, yy float64
	for i := 1; i < len(in.Readings); i++ {
		// Operations that are slow together share the interval's CPU.
		n, y := ended[i], float64(in.Readings[i].CPU-in.Readings[i-1].CPU)
		x := min(excess[i], float64(in.Readings[i].At-in.Readings[i-1].At))
		nn += n * n
		nx += n * x
		xx += x * x
		ny += n * y
		xy += x * y
		yy += y * y
	}
	determinant := nn*xx - nx*nx
	freedom := float64(len(in.Readings) - fitted)
	if determinant <= 0 || freedom < fewestToTell {
		return 0
	}
	perOp := (xx*ny - nx*xy) / determinant
	slope := (nn*xy - nx*ny) / determinant
	standardError := math.Sqrt(max(0, yy-perOp*ny-slope*xy) / freedom * nn / determinant)
	if slope < knownGrowth*standardError {
		return 0
	}
	return fraction(slope, 1)
}
