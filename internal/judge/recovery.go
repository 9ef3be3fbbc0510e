package judge

import (
	"cmp"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

const recoveryWindow = time.Second

// An Outage runs from a fault until the system had recovered, or to the end.
type Outage struct {
	From, To  time.Duration
	Recovered bool
}

// Holds reports whether an operation was due in the outage, or in flight when it began.
func (o Outage) Holds(due, done time.Duration) bool {
	return o.To > o.From && due < o.To && done >= o.From
}

// outages finds each fault's. A fault that comes before the system has recovered from the last,
// such as the restart after a kill, extends the last one's outage too.
func (r *Run) outages() []Outage {
	faults := r.Stored.Faults
	if len(faults) == 0 {
		return nil
	}
	outages := make([]Outage, len(faults))
	usual := r.usualLatency()
	wanted := r.recoveredWhen(usual)
	for i := len(faults) - 1; i >= 0; i-- {
		last := i == len(faults)-1
		horizon := r.End
		if !last {
			horizon = faults[i+1].At
		}
		o := r.outage(faults[i].At, horizon, wanted)
		// What falls due just before a freeze ends is served in time, so tight SLOs end an outage a little sooner.
		if freezeEnd := r.freezeEnd(faults[i], usual); freezeEnd-o.To > min(recoveryWindow/10, max(0, freezeEnd-o.From)/4) {
			o.To = min(freezeEnd, horizon)
			o.Recovered = o.Recovered && freezeEnd <= horizon
		}
		if end := r.heldUntil(i); end > o.To && o.Recovered {
			o.To = end
		}
		if !last && r.heldUntil(i+1) > 0 {
			o.Recovered = false
		}
		if !o.Recovered && !last && (outages[i+1].To > outages[i+1].From || !outages[i+1].Recovered) {
			o.To, o.Recovered = outages[i+1].To, outages[i+1].Recovered
		} else if !last {
			o.Recovered = true
		}
		outages[i] = o
	}
	return outages
}

// usualLatency is the p90 of the operations before the first fault, or zero without any.
func (r *Run) usualLatency() time.Duration {
	first := r.Stored.Faults[0].At
	before := r.All.Between(0, first).Where(func(o Operation) bool { return o.Outcome() == artifacts.OK && o.Done() < first })
	if before.Len() == 0 {
		return 0
	}
	return time.Duration(before.Percentiles(900_000)[0].Value)
}

func limitsLatency(o Objective) bool { return o.Metric.IsLatency() && o.OfLoad() }

// recoveredWhen is the latency and error SLOs. Requests whose latency none limits are held,
// generously, to the usual.
func (r *Run) recoveredWhen(usual time.Duration) (wanted []Objective) {
	rest := Objective{Objective: slo.Objective{
		Scope:  slo.Run,
		Metric: slo.Percentile,
		PPM:    900_000,
		Limit:  float64(max(3*usual, usual+50*time.Millisecond)),
	}}
	for _, o := range r.Objectives {
		if limitsLatency(o) || o.Metric == slo.Errors && o.Scope != slo.Span {
			wanted = append(wanted, o)
		}
		switch {
		case !limitsLatency(o):
		case o.Phase != "":
			rest.exceptIn = append(rest.exceptIn, o)
		case o.Scope == slo.Run:
			usual = 0
		default:
			rest.except = append(rest.except, o.Name)
		}
	}
	if usual > 0 {
		wanted = append(wanted, rest)
	}
	return wanted
}

// freezeEnd is the end of the last freeze that began while a fault lasted, or zero: a long stretch
// in which operations were in flight and none succeeded. However loose the SLOs, that is no recovery.
func (r *Run) freezeEnd(f artifacts.Fault, usual time.Duration) time.Duration {
	long := max(3*usual, recoveryWindow/4) // longer than a quota's throttling
	if f.Action == "pause" {
		long = min(long, max(usual, f.For*3/4))
	}
	ops := r.All.Where(func(o Operation) bool { return o.Outcome() == artifacts.OK && o.Done() >= f.At })
	done := make([]Operation, ops.Len())
	for i := range done {
		done[i] = ops.At(i)
	}
	slices.SortFunc(done, func(a, b Operation) int { return cmp.Compare(a.Done(), b.Done()) })
	waiting := r.End // since when, for the operations that are yet to end
	for i, o := range slices.Backward(done) {
		waiting = min(waiting, o.Due())
		from := max(waiting, f.At)
		if i > 0 {
			from = max(from, done[i-1].Done())
		}
		if o.Done()-from > long && from <= f.At+max(f.For, long) {
			return o.Done()
		}
	}
	return 0
}

// heldUntil is when the last operation ended that a paused process held until fault i killed it, or zero.
// They may be too few to miss an SLO, but the system has not recovered while they are out.
func (r *Run) heldUntil(i int) (end time.Duration) {
	if i == 0 {
		return 0
	}
	pause, kill := r.Stored.Faults[i-1], r.Stored.Faults[i]
	resumed := pause.For > 0 && pause.At+pause.For < kill.At
	if pause.Action != "pause" || resumed || kill.Process != pause.Process || !kill.Kills() {
		return 0
	}
	early := r.All.Between(0, (pause.At+kill.At)/2)
	for n := range early.Len() {
		if done := early.At(n).Done(); done > kill.At {
			end = max(end, done)
		}
	}
	return end
}

// exportDelay is the longest that an SDK holds a span back, by default.
const exportDelay = 5 * time.Second

// lostToAKill reports whether a planned kill may have taken the spans of an operation due then.
func (r *Run) lostToAKill(due time.Duration) bool {
	for i, f := range r.Stored.Faults {
		if f.Kills() && due >= f.At-exportDelay && due <= max(f.At+f.For, r.Outages[i].To) {
			return true
		}
	}
	return false
}

// outage looks at each second from a fault to the horizon. The system has recovered if the last is
// good, and did so just after the last offending operation of the last bad one.
func (r *Run) outage(fault, horizon time.Duration, wanted []Objective) Outage {
	found := Outage{From: fault, To: fault}
	windows := max(1, (horizon-fault+recoveryWindow/2)/recoveryWindow)
	for w := range windows {
		from := fault + w*recoveryWindow
		to := fault + (w+1)*recoveryWindow
		if w == windows-1 {
			to = horizon
		}
		ops := r.All.Between(from, to)
		if w == 0 {
			ops = r.All.Between(0, to).Where(func(o Operation) bool { return o.Done() >= fault })
		}
		if horizon < r.End {
			// What the next fault catches in flight is that fault's, unless it had been stuck for long.
			ops = ops.Where(func(o Operation) bool { return o.Done() < horizon || o.Due() < horizon-recoveryWindow })
		}
		// A window in which nothing was due shows nothing: a closed loop may be stuck.
		if ops.Len() == 0 {
			continue
		}
		violation, bad := r.lastViolation(ops, wanted)
		found.Recovered = !bad
		if bad {
			found.To = max(violation, fault) + time.Microsecond
		}
	}
	if !found.Recovered {
		found.To = horizon
	}
	return found
}

// lastViolation holds a window against the latency and error SLOs. If one is missed, it returns when
// the last operation that offends against it was due, or in a closed loop, where nothing falls
// due while it is stuck, when that ended.
func (r *Run) lastViolation(window *Operations, wanted []Objective) (at time.Duration, bad bool) {
	for _, o := range wanted {
		ops, whole := window.Where(r.covers(o)), o.Objective
		whole.Every = 0
		if !whole.Evaluate(ops, 0, 0, r.Multiplier).Missed() {
			continue
		}
		bad = true
		for i := range ops.Len() {
			op := ops.At(i)
			if op.Outcome() == artifacts.OK && (o.Metric == slo.Errors || o.Allows(float64(op.Latency()), r.Multiplier)) {
				continue
			}
			at = max(at, op.Due())
			if r.Stored.Scenario.Load.Rate == 0 {
				at = max(at, op.Done())
			}
		}
	}
	return at, bad
}

// SetApart reports whether an operation lies in an outage that SLOs leave out.
func (r *Run) SetApart(due, done time.Duration) bool {
	return slices.ContainsFunc(r.apart, func(o Outage) bool { return o.Holds(due, done) })
}

// OutsideFaults is the operations that SLOs judge, and the time without the outages. It is nil if no outage is set apart.
func (r *Run) OutsideFaults() (ops *Operations, elapsed time.Duration) {
	if len(r.apart) == 0 {
		return nil, 0
	}
	elapsed = r.Elapsed
	for _, o := range r.apart {
		elapsed -= o.To - o.From
	}
	return r.judged, elapsed
}

// timeApart is how much of a stretch lies in outages that were set apart.
func (r *Run) timeApart(from, to time.Duration) (total time.Duration) {
	for _, o := range r.apart {
		total += max(0, min(o.To, to)-max(o.From, from))
		from = max(from, o.To) // outages may overlap
	}
	return total
}

// readingsApart is the readings with the outages that were set apart cut out, and with them the
// throttling under a quota that a fault lowered for a while.
func (r *Run) readingsApart() []artifacts.Reading {
	if len(r.apart) == 0 || len(r.Readings) == 0 {
		return r.Readings
	}
	advance := func(sum, from, to artifacts.Counters) artifacts.Counters {
		return artifacts.Counters{
			CPU: sum.CPU + to.CPU - from.CPU, Memory: to.Memory,
			Periods:          sum.Periods + to.Periods - from.Periods,
			ThrottledPeriods: sum.ThrottledPeriods + to.ThrottledPeriods - from.ThrottledPeriods,
		}
	}
	kept := slices.Clone(r.Readings[:1])
	for i, to := range r.Readings[1:] {
		from, sum := r.Readings[i], kept[len(kept)-1]
		if r.timeApart(from.At, to.At) > 0 {
			continue
		}
		next := artifacts.Reading{
			At:        sum.At + to.At - from.At,
			Counters:  advance(sum.Counters, from.Counters, to.Counters),
			Processes: map[string]artifacts.Counters{},
		}
		for name, counters := range to.Processes {
			next.Processes[name] = advance(sum.Processes[name], from.Processes[name], counters)
		}
		if r.quotaChanged(from.At, to.At) {
			next.Periods, next.ThrottledPeriods = sum.Periods, sum.ThrottledPeriods
		}
		kept = append(kept, next)
	}
	return kept
}

// quotaChanged reports whether a planned quota held at any time in a stretch, or in the period before it.
func (r *Run) quotaChanged(from, to time.Duration) bool {
	return slices.ContainsFunc(r.Stored.Faults, func(f artifacts.Fault) bool {
		return f.CPU > 0 && f.For > 0 && to > f.At && from < f.At+f.For+r.Stored.Cap.Applied.Period
	})
}

func (r *Run) judgeRecovery(o slo.Objective) Result {
	if len(r.Outages) == 0 {
		return noData(o, r.Multiplier, "no planned fault happened")
	}
	worst, fault := r.Outages[0], r.Stored.Faults[0]
	for i, x := range r.Outages {
		if worst.Recovered && (!x.Recovered || x.To-x.From > worst.To-worst.From) {
			worst, fault = x, r.Stored.Faults[i]
		}
	}
	result := newResult(o, o.Judge(float64(worst.To-worst.From), len(r.Outages), r.Multiplier))
	if result.Met && worst.Recovered && r.usualLatency() == 0 && !slices.ContainsFunc(r.Objectives, limitsLatency) {
		return noData(o, r.Multiplier,
			"it needs something to recover to; add a latency SLO, or let operations succeed before the first fault")
	}
	if !worst.Recovered {
		result.Met, result.LowerBound = false, true
		result.Note = "the system never recovered from " + DescribeFault(fault)
	}
	return result
}

// DescribeFault names a planned fault: "pause api for 2s".
func DescribeFault(f artifacts.Fault) string {
	s := f.Action + " " + f.Process
	if f.CPU > 0 {
		s = f.Action + " " + units.Percent(f.CPU)
	}
	if f.By > 0 {
		s += " by " + units.Duration(f.By)
	}
	if f.For > 0 {
		s += " for " + units.Duration(f.For)
	}
	return s
}
