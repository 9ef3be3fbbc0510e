package analyze

import (
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

const recoveryWindow = time.Second

// outage runs from a fault until the system had recovered, or to the end.
type outage struct {
	from, to  time.Duration
	recovered bool
}

// holds reports whether an operation was due in the outage, or in flight when it began.
func (o outage) holds(due, done time.Duration) bool {
	return o.to > o.from && due < o.to && done >= o.from
}

// outages finds each fault's. A fault that comes before the system has recovered from the last,
// such as the restart after a kill, extends the last one's outage too.
func (in *inquiry) outages() []outage {
	faults := in.run.Faults
	outages := make([]outage, len(faults))
	for i := len(faults) - 1; i >= 0; i-- {
		last := i == len(faults)-1
		horizon := in.end
		if !last {
			horizon = faults[i+1].At
		}
		o := in.outage(faults[i].At, horizon)
		if !o.recovered && !last && (outages[i+1].to > outages[i+1].from || !outages[i+1].recovered) {
			o.to, o.recovered = outages[i+1].to, outages[i+1].recovered
		} else if !last {
			o.recovered = true
		}
		outages[i] = o
	}
	return outages
}

// outage looks at each second from a fault to the horizon. The system has recovered if the last is
// good, and did so just after the last offending operation of the last bad one.
func (in *inquiry) outage(fault, horizon time.Duration) outage {
	found := outage{from: fault, to: fault}
	windows := max(1, (horizon-fault+recoveryWindow/2)/recoveryWindow)
	for w := range windows {
		from, to := fault+w*recoveryWindow, fault+(w+1)*recoveryWindow
		if w == windows-1 {
			to = horizon
		}
		ops := in.ops.between(from, to)
		if w == 0 {
			ops = in.ops.between(0, to).where(func(o operation) bool { return o.done() >= fault })
		}
		if horizon < in.end {
			// What the next fault catches in flight is that fault's, unless it had been stuck for long.
			ops = ops.where(func(o operation) bool { return o.done() < horizon || o.due() < horizon-recoveryWindow })
		}
		// A window in which nothing was due shows nothing: a closed loop may be stuck.
		if ops.Len() == 0 {
			continue
		}
		offence, bad := in.lastOffence(ops)
		if found.recovered = !bad; bad {
			found.to = max(offence, fault) + time.Microsecond
		}
	}
	if !found.recovered {
		found.to = horizon
	}
	return found
}

// lastOffence holds a window against the latency and error SLOs. If one is missed, it returns when
// the last operation that offends against it was due, or in a closed loop, where nothing falls
// due while it is stuck, when that ended.
func (in *inquiry) lastOffence(window *operations) (at time.Duration, bad bool) {
	for _, o := range in.objectives {
		if o.Scope != slo.Run && o.Scope != slo.Op || !o.Metric.IsLatency() && o.Metric != slo.Errors {
			continue
		}
		ops, whole := window.where(in.covers(o)), o.Objective
		if whole.Every = 0; !whole.Evaluate(ops, 0, 0, in.multiplier).Missed() {
			continue
		}
		bad = true
		for i := range ops.Len() {
			op := ops.at(i)
			if op.outcome() == artifacts.OK && (o.Metric == slo.Errors || o.Allows(float64(op.latency()), in.multiplier)) {
				continue
			}
			if at = max(at, op.due()); in.run.Scenario.Load.Rate == 0 {
				at = max(at, op.done())
			}
		}
	}
	return at, bad
}

// recover reports each fault and, if an SLO bounds recovery, sets the outages' operations apart.
// Without such an SLO nothing would limit what an outage may hide, so everything is judged.
func (in *inquiry) recover() []Recovery {
	outages := in.outages()
	var recoveries []Recovery
	for i, o := range outages {
		ops := in.ops.where(func(op operation) bool { return o.holds(op.due(), op.done()) })
		recoveries = append(recoveries, Recovery{
			Fault: describeFault(in.run.Faults[i]), At: o.from - in.start, Took: o.to - o.from, Recovered: o.recovered,
			Load: summarise(ops, o.to-o.from),
		})
	}
	if slices.ContainsFunc(in.objectives, func(o objective) bool { return o.Metric == slo.Recovery }) {
		in.apart = outages
		in.judged = in.ops.where(func(op operation) bool { return !in.setApart(op.due(), op.done()) })
	}
	return recoveries
}

func (in *inquiry) setApart(due, done time.Duration) bool {
	return slices.ContainsFunc(in.apart, func(o outage) bool { return o.holds(due, done) })
}

// timeApart is how much of a stretch lies in outages that were set apart.
func (in *inquiry) timeApart(from, to time.Duration) (total time.Duration) {
	for _, o := range in.apart {
		total += max(0, min(o.to, to)-max(o.from, from))
		from = max(from, o.to) // outages may overlap
	}
	return total
}

// readingsApart is the readings with the outages that were set apart cut out, and with them the
// throttling under a quota that a fault lowered for a while.
func (in *inquiry) readingsApart() []artifacts.Reading {
	if len(in.apart) == 0 || len(in.readings) == 0 {
		return in.readings
	}
	advance := func(sum, from, to artifacts.Counters) artifacts.Counters {
		return artifacts.Counters{
			CPU: sum.CPU + to.CPU - from.CPU, Memory: to.Memory,
			Periods: sum.Periods + to.Periods - from.Periods, ThrottledPeriods: sum.ThrottledPeriods + to.ThrottledPeriods - from.ThrottledPeriods,
		}
	}
	kept := slices.Clone(in.readings[:1])
	for i, to := range in.readings[1:] {
		from, sum := in.readings[i], kept[len(kept)-1]
		if in.timeApart(from.At, to.At) > 0 {
			continue
		}
		next := artifacts.Reading{At: sum.At + to.At - from.At, Counters: advance(sum.Counters, from.Counters, to.Counters), Processes: map[string]artifacts.Counters{}}
		for name, counters := range to.Processes {
			next.Processes[name] = advance(sum.Processes[name], from.Processes[name], counters)
		}
		if in.quotaChanged(from.At, to.At) {
			next.Periods, next.ThrottledPeriods = sum.Periods, sum.ThrottledPeriods
		}
		kept = append(kept, next)
	}
	return kept
}

// quotaChanged reports whether a planned quota held at any time in a stretch, or in the period before it.
func (in *inquiry) quotaChanged(from, to time.Duration) bool {
	return slices.ContainsFunc(in.run.Faults, func(f artifacts.Fault) bool {
		return f.CPU > 0 && f.For > 0 && to > f.At && from < f.At+f.For+in.run.Cap.Applied.Period
	})
}

func (in *inquiry) judgeRecovery(o slo.Objective, recoveries []Recovery) SLOResult {
	if len(recoveries) == 0 {
		return noData(o, in.multiplier, "no planned fault happened")
	}
	worst := recoveries[0]
	for _, r := range recoveries {
		if worst.Recovered && (!r.Recovered || r.Took > worst.Took) {
			worst = r
		}
	}
	result := newResult(o, o.Judge(float64(worst.Took), len(recoveries), in.multiplier))
	if !worst.Recovered {
		result.Met, result.LowerBound = false, true
		result.Note = "the system never recovered from " + worst.Fault
	}
	if !result.Met && in.run.Scenario.Load.Rate > 0 {
		punctual := *in
		punctual.ops = withoutLateness{in.ops}.operationsCopy()
		if !slices.ContainsFunc(punctual.outages(), func(x outage) bool { return !x.recovered || !o.Allows(float64(x.to-x.from), in.multiplier) }) {
			result.Untrusted, result.Note = true, blameGenerator(in.ops)
		}
	}
	return result
}

func describeFault(f artifacts.Fault) string {
	s := f.Action + " " + f.Process
	if f.CPU > 0 {
		s = f.Action + " " + units.Percent(f.CPU)
	}
	if f.For > 0 {
		s += " for " + units.Duration(f.For)
	}
	return s
}
