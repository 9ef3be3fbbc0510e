package judge

import (
	"fmt"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// Stalled is how long the harness did not run, in all.
func Stalled(run *artifacts.Run) time.Duration { return newStalls(run.Stalls).totals[len(run.Stalls)] }

// mostlyStalled reports whether so much of the load was not made as asked that even a pass says little.
func mostlyStalled(run *artifacts.Run) bool {
	lost := Stalled(run)
	return lost >= time.Second && 3*lost >= run.Measure.End-run.Measure.Start
}

// refusedBurst is the shortest stall whose burst may explain errors, such as a rate limit's.
const refusedBurst = 250 * time.Millisecond

// A correction takes the delays that were not the system's off a run's operations.
type correction struct {
	stalls     stalls
	catchUps   []catchUp
	fixed      bool        // the rate
	lateness   bool        // the pacer's is taken off too
	contention *contention // and, unless this is nil, the wait for cores that other programs held
}

// of is an operation at the best that it might have been. touched says that the trouble hid what it was.
func (f *correction) of(o Operation) (s artifacts.Sample, touched bool) {
	var late time.Duration
	if f.lateness {
		late = o.Late()
	}
	delay := late + f.stalls.between(o.Due()+late, o.Done())
	outcome := o.Outcome()
	touched = o.lacked() || delay > late
	at, _ := slices.BinarySearchFunc(f.catchUps, o.Due(), func(w catchUp, due time.Duration) int {
		if w.End > due {
			return 1
		}
		return -1
	})
	refused := false
	if at < len(f.catchUps) && f.catchUps[at].Start <= o.Due() {
		w := f.catchUps[at]
		delay = max(delay, w.delay+f.stalls.between(w.End, max(w.End, o.Done())))
		touched, refused = true, w.burst && w.delay >= refusedBurst
	}
	if waited := f.contention.delay(o, f.fixed); waited > 0 {
		delay += waited
		touched = touched || 2*waited > o.Latency()
	}
	switch {
	case o.lacked(), outcome == artifacts.Failed && refused, outcome == artifacts.Unsent && 2*delay > o.Latency():
		outcome, delay = artifacts.OK, o.Latency()
	case outcome == artifacts.TimedOut && (touched && 2*(delay-late) > o.Latency()-late || f.stalls.hid(o)):
		outcome = artifacts.OK
	}
	due := f.time(o.Due())
	return artifacts.Sample{Due: due, Done: due + max(0, o.Latency()-delay), Outcome: outcome}, touched
}

// time cuts the stalls out of a closed loop's clock, since nothing falls due in them.
func (f *correction) time(t time.Duration) time.Duration {
	if f.fixed {
		return t
	}
	return t - f.stalls.before(t)
}

func (r *Run) newCorrection(lateness bool) *correction {
	f := &correction{stalls: newStalls(r.Stored.Stalls), fixed: r.Stored.Scenario.Load.Rate > 0, lateness: lateness}
	if f.fixed {
		f.catchUps = f.stalls.catchUps(r.All)
	}
	return f
}

// WithoutStalls is the run at the best that it might have been, had the harness never stalled.
func (r *Run) WithoutStalls() *Run {
	adjusted := r.corrected(r.newCorrection(false), true)
	adjusted.Parts = map[artifacts.Part]Samples{}
	for part := range r.Parts {
		adjusted.Parts[part] = r.ofPart(part).WithoutStalls().Samples
	}
	return adjusted
}

// corrected is a copy of the run with the trouble taken off. The operations that it touched are kept or left out.
func (r *Run) corrected(f *correction, keepTouched bool) *Run {
	c, stored := *r, *r.Stored
	all := make([]Operation, 0, r.All.Len())
	judged := []uint32{}
	for i := range r.All.Len() {
		o := r.All.At(i)
		s, touched := f.of(o)
		if touched && !keepTouched {
			continue
		}
		if len(r.apart) > 0 && !r.SetApart(o.Due(), o.Done()) {
			judged = append(judged, uint32(len(all)))
		}
		all = append(all, pack(&s, o.name()))
	}
	c.Stored, c.Samples = &stored, r.with(all)
	c.judged = c.All
	if len(r.apart) > 0 {
		c.judged = &Operations{all, judged}
	}
	if f.fixed {
		// The schedule stood, so only a stall that outlasted it made the run longer.
		due := r.loadEnd
		if n := r.All.Len(); n > 0 && stored.Scenario.Load.Duration == 0 {
			due = min(r.End, r.All.At(n-1).Due())
		}
		c.Elapsed -= f.stalls.between(due, r.End)
	} else {
		c.shorten(f)
	}
	c.Outages = c.outages()
	if r.whole != nil {
		c.whole = r.whole.corrected(f, keepTouched)
	}
	return &c
}

// shorten moves a copy's times onto the corrected clock.
func (r *Run) shorten(f *correction) {
	r.Elapsed -= f.stalls.between(r.Start, r.End)
	r.Start = f.time(r.Start)
	r.End = f.time(r.End)
	r.loadEnd = f.time(r.loadEnd)
	r.scrapes.clock = f.time
	r.apart = slices.Clone(r.apart)
	r.Readings = slices.Clone(r.Readings)
	r.Stored.Faults = slices.Clone(r.Stored.Faults)
	r.Stored.Slices = slices.Clone(r.Stored.Slices)
	r.phases = slices.Clone(r.phases)
	for i, w := range r.phases {
		r.phases[i] = artifacts.Window{Start: f.time(w.Start), End: f.time(w.End)}
	}
	for i, o := range r.apart {
		r.apart[i].From = f.time(o.From)
		r.apart[i].To = f.time(o.To)
	}
	for i, reading := range r.Readings {
		r.Readings[i].At = f.time(reading.At)
	}
	for i, fault := range r.Stored.Faults {
		r.Stored.Faults[i].At = f.time(fault.At)
	}
	for i, w := range r.Stored.Slices {
		r.Stored.Slices[i] = artifacts.Window{Start: f.time(w.Start), End: f.time(w.End)}
	}
}

// distrustIfNotTheSystems marks a miss as untrusted if the harness, another program on its ports or a busy host explains it.
func (r *Run) distrustIfNotTheSystems(o Objective, result Result) Result {
	switch {
	case !result.Missed() || result.Untrusted:
	case r.Stored.Stray != nil:
		result.Untrusted, result.Note = true, "the load did not reach the system"
	case r.generatorExplains(o, result):
		result.Untrusted, result.Note = true, r.describeGeneratorDelay(o)
	default:
		if c := r.hostContention(); c != nil && r.metOnQuietHost(o, result, c) {
			result.Untrusted = true
			result.BusyHost = true
			result.Note = c.describe()
		}
	}
	return result
}

// generatorExplains reports whether an SLO might have been met but for the harness's trouble.
func (r *Run) generatorExplains(o Objective, missed Result) bool {
	troubled := len(r.Stored.Stalls)+len(r.Stored.Shortages) > 0
	if o.Scope == slo.Span || !troubled && r.Stored.Scenario.Load.Rate == 0 {
		return false
	}
	f := r.newCorrection(true)
	switch o.Metric {
	case slo.CPUPerOp, slo.Memory, slo.Throttled:
		if missed.Stalled {
			adjusted := r.corrected(f, true)
			return !adjusted.stalledWindows(o.Every, adjusted.judged).Stalled
		}
		return len(f.catchUps) > 0 && r.outsideCatchUps(f).judgeResource(o.Objective).Met
	case slo.MemoryGrowth: // a burst does not make memory rise throughout
		return false
	case slo.Recovery:
		return r.corrected(f, true).judgeRecovery(o.Objective).Met
	}
	if !r.corrected(f, true).judgeLoad(o).Met {
		return false
	}
	if !troubled || o.Metric != slo.Percentile || o.Every > 0 {
		return true
	}
	// However many operations the trouble hid, the others may be enough to show a miss.
	rest := r.corrected(f, false).judgeLoad(o)
	return !rest.Missed() || rest.Evidence != slo.Supported
}

// outsideCatchUps sets apart the time in which the system was working off a burst.
func (r *Run) outsideCatchUps(f *correction) *Run {
	c := *r
	c.apart = slices.Clone(r.apart)
	for _, w := range f.catchUps {
		if w.burst && w.delay >= refusedBurst {
			c.apart = append(c.apart, Outage{From: w.Start, To: w.End + w.delay/2})
		}
	}
	if len(c.apart) == len(r.apart) {
		return r
	}
	slices.SortFunc(c.apart, func(a, b Outage) int { return int(a.From - b.From) })
	c.judged = r.All.Where(func(o Operation) bool { return !c.SetApart(o.Due(), o.Done()) })
	return &c
}

func (r *Run) describeGeneratorDelay(o Objective) string {
	covered := r.covers(o)
	var latest time.Duration
	for i := range r.All.Len() {
		op := r.All.At(i)
		if o.Scope == slo.Op && !covered(op) {
			continue
		}
		if op.lacked() {
			return "operations failed in the load generator, not in the system: without them the SLO is met"
		}
		latest = max(latest, op.Late())
	}
	if lost := Stalled(r.Stored); lost > 0 && lost >= latest/2 {
		return fmt.Sprintf("the load generator was late, not the system: it was stopped or starved of CPU for %s, and without that the SLO is met; "+
			"keep perfcage running, and leave it more CPU", units.Duration(lost))
	}
	return fmt.Sprintf("the load generator was late, by up to %s, not the system: without that delay the SLO is met; "+
		"leave the generator more CPU, or lower the rate", units.Duration(latest))
}
