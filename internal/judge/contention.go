package judge

import (
	"cmp"
	"fmt"
	"sort"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

const (
	// busyShare is how much of the host other programs must hold for it to count as busy.
	busyShare = 0.25
	// backlogged is the share of an interval in which a system that has a backlog runs, or waits to.
	backlogged = 0.8
	// longestRunQueueWait is about the longest that the scheduler keeps a task waiting at once.
	longestRunQueueWait = 20 * time.Millisecond
)

// contention is what the system lost by waiting for cores that other programs held. Each slice has
// an entry for each reading, about the interval that ends there.
type contention struct {
	at        []time.Duration
	lost      []time.Duration // so far, by an operation that was in flight throughout
	backlog   []int           // the reading since which the system has had no rest
	worstWait []time.Duration // the most that a single wait of the system's, and one of the harness's, took
	tail      bool            // the operations in question met the worst waits
	waited    time.Duration   // by the cage
	others    float64         // the cores that they held, on average
}

// hostContention is nil unless the host was busy and the system waited.
func (r *Run) hostContention() *contention {
	n := len(r.Readings)
	if n < 2 || r.Readings[0].HostIdle == 0 || r.Stored.Host.Cores == 0 {
		return nil
	}
	c := &contention{
		at:        make([]time.Duration, n),
		lost:      make([]time.Duration, n),
		backlog:   make([]int, n),
		worstWait: make([]time.Duration, n),
	}
	for i, reading := range r.Readings {
		c.at[i] = reading.At
	}
	cores := float64(r.Stored.Host.Cores)
	inFlight := c.inFlight(r.All)
	late := c.lateness(r.All)
	for i := 1; i < n; i++ {
		before, after := r.Readings[i-1], r.Readings[i]
		c.lost[i], c.backlog[i] = c.lost[i-1], i
		// Waiting for the quota is pressure too, and is booked when it ends.
		if throttled(before, r.Readings[min(i+1, n-1)]) {
			continue
		}
		length := float64(after.At - before.At)
		used := float64(after.CPU - before.CPU)
		pressure := float64(after.CPUPressure - before.CPUPressure)
		if used+pressure >= backlogged*length {
			c.backlog[i] = c.backlog[i-1]
		}
		// Idle time is counted in coarse ticks, so it is read over several intervals.
		others, ours := r.coresHeld(r.Readings[max(i-2, 0)], r.Readings[min(i+1, n-1)])
		if others < busyShare*cores || inFlight[i] == 0 {
			continue
		}
		// A harness that is late to send is as late to read an answer.
		c.worstWait[i] = min(late[i], longestRunQueueWait)
		if pressure <= 0 {
			continue
		}
		// The rest of the wait was for the system's own threads, and no operation loses the time in which it computed.
		theirs := others / (others + ours)
		share := min(pressure*theirs/float64(inFlight[i]), theirs, pressure/(pressure+max(0, used)/cores))
		c.lost[i] += time.Duration(share * length)
		c.worstWait[i] += min(time.Duration(pressure*theirs), longestRunQueueWait)
		c.waited += time.Duration(pressure * theirs)
	}
	if c.waited == 0 {
		return nil
	}
	c.others, _ = r.coresHeld(r.Readings[0], r.Readings[n-1])
	return c
}

func throttled(from, to artifacts.Reading) bool {
	for name, counters := range to.Processes {
		if counters.ThrottledPeriods > from.Processes[name].ThrottledPeriods {
			return true
		}
	}
	return to.ThrottledPeriods > from.ThrottledPeriods
}

// coresHeld is the cores that other programs used between two readings, and that the system and the harness did.
func (r *Run) coresHeld(from, to artifacts.Reading) (others, ours float64) {
	if from.HostIdle == 0 || to.HostIdle == 0 {
		return 0, 0
	}
	used := to.CPU - from.CPU + to.HarnessCPU - from.HarnessCPU
	length := float64(max(1, to.At-from.At))
	for _, p := range r.Stored.Scenario.Processes {
		if p.Uncapped {
			used += to.Processes[p.Name].CPU - from.Processes[p.Name].CPU
		}
	}
	ours = max(0, float64(used)/length)
	return max(0, float64(r.Stored.Host.Cores)-float64(to.HostIdle-from.HostIdle)/length-ours), ours
}

// next is the first reading after a time, or their number.
func (c *contention) next(t time.Duration) int {
	return sort.Search(len(c.at), func(i int) bool { return c.at[i] > t })
}

// inFlight is for how long in each interval any operation was.
func (c *contention) inFlight(ops *Operations) []time.Duration {
	busy := make([]time.Duration, len(c.at))
	var covered time.Duration
	for n := range ops.Len() {
		from, to := max(covered, ops.At(n).Due()), ops.At(n).Done()
		for i := max(1, c.next(from)); from < to && i < len(c.at) && c.at[i-1] < to; i++ {
			busy[i] += min(to, c.at[i]) - max(from, c.at[i-1])
		}
		covered = max(covered, to)
	}
	return busy
}

// lateness is the pacer's worst around each interval.
func (c *contention) lateness(ops *Operations) []time.Duration {
	late := make([]time.Duration, len(c.at))
	for n := range ops.Len() {
		at := c.next(ops.At(n).Due())
		for i := max(at-1, 0); i <= at+1 && i < len(late); i++ {
			late[i] = max(late[i], ops.At(n).Late())
		}
	}
	return late
}

// lostBy is the loss up to a time.
func (c *contention) lostBy(t time.Duration) time.Duration {
	i := c.next(t)
	if i == 0 || i == len(c.at) {
		return c.lost[max(i-1, 0)]
	}
	return c.lost[i-1] + time.Duration(float64(c.lost[i]-c.lost[i-1])*float64(t-c.at[i-1])/float64(c.at[i]-c.at[i-1]))
}

// delay is the most that an operation lost. At a fixed rate it inherits what the backlog before it did.
func (c *contention) delay(o Operation, fixed bool) time.Duration {
	if c == nil {
		return 0
	}
	from, last := o.Due(), len(c.at)-1
	due := c.next(from)
	if fixed && due > 0 && c.backlog[due-1] < due-1 {
		from = c.at[c.backlog[due-1]]
	}
	delay := c.lostBy(o.Done()) - c.lostBy(from)
	if c.tail {
		delay = max(delay, c.worstWait[min(due, last)], c.worstWait[min(c.next(o.Done()), last)])
	}
	return delay
}

func (c *contention) describe() string {
	return fmt.Sprintf("the host was busy: other programs held %.1f cores, the system waited %s for them, and without that the SLO is met; "+
		"run it again on a quieter machine, or gate with compare, which shares the noise between its sides",
		c.others, units.Duration(c.waited))
}

// metOnQuietHost reports whether a missed SLO might have been met on a host that was not busy.
func (r *Run) metOnQuietHost(o Objective, missed Result, c *contention) bool {
	timed := o.Metric.IsLatency() ||
		o.Scope != slo.Span && (o.Metric == slo.Throughput || o.Metric == slo.Errors || o.Metric == slo.Recovery)
	if !timed {
		return false
	}
	f := r.newCorrection(true)
	f.contention = c
	adjusted := r.corrected(f, true)
	if o.Metric.IsLatency() && o.Metric != slo.Mean && (o.Metric != slo.Percentile || o.PPM >= 900_000) {
		// Waits fall on a few operations, which make the tail. That is no excuse if the typical one misses too.
		median := o
		median.Metric, median.PPM, median.Every = slo.Percentile, 500_000, 0
		if o.Scope == slo.Span || adjusted.judgeLoad(median).Met {
			c.tail = true
			adjusted = r.corrected(f, true)
		}
	}
	switch {
	case o.Metric == slo.Recovery:
		return adjusted.judgeRecovery(o.Objective).Met
	case o.Scope == slo.Span:
		// A span is taken to shrink as the operations do, at the same percentile.
		whole := Objective{Objective: slo.Objective{Scope: slo.Run, Metric: o.Metric, PPM: o.PPM, Limit: o.Limit}}
		was := r.judgeLoad(whole).Observed
		return was > 0 && o.Allows(missed.Observed*adjusted.judgeLoad(whole).Observed/was, r.Multiplier)
	case o.Metric == slo.Throughput && (!f.fixed || o.Every == 0):
		from, to := r.Start, r.End
		if o.Every > 0 {
			from = r.Start + missed.WorstStart
			to = r.Start + missed.WorstEnd
		}
		possible := missed.Observed * float64(to-from) / float64(max(1, to-from-(c.lostBy(to)-c.lostBy(from))))
		offered := max(r.Stored.Scenario.Load.Rate, r.Stored.Scenario.Load.RampTo)
		return o.Allows(min(possible, cmp.Or(offered, possible)), r.Multiplier)
	}
	return adjusted.judgeLoad(o).Met
}
