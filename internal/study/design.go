package study

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/engine"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/text/units"
)

const (
	shortestSlice = 20 * time.Millisecond
	// A slice holds this many operations of each caller, so that its ragged end is a small part of it.
	closedTurns = 8
	// At a rate it lasts this many times the slow operations' latency, so that queues build as they would.
	openTurns = 20
	// Under a binding quota it spans this many periods, since a rested system starts with a full one.
	slicePeriods = 10
)

// design is how the sides of a comparison take turns.
type design struct {
	slices int    // into which each side's load is cut; below 2, the sides run one at a time
	why    string // empty until a design is chosen
}

func (d design) sliced() bool { return d.slices > 1 }

func wholeRounds(why string) design { return design{why: "whole rounds in turn, because " + why} }

// review is the design for the next round, given the last. Slices cancel a machine's drift, but a
// system that rests half the time drains its queues and saves up its quota. So the first round is
// run whole, to see whether either matters, and later ones are watched.
func (d design) review(last [2]*analyze.Report, plans [2]*scenario.Plan) design {
	s := plans[1]
	either := func(is func(*analyze.Report) bool) bool { return slices.ContainsFunc(last[:], is) }
	switch {
	case d.sliced() && either(neverStarted):
		return wholeRounds("the two systems could not start side by side")
	case either(troubled), d.why != "" && !d.sliced():
		return d
	case d.sliced() && either(overQuota):
		return wholeRounds("resting between slices let a system use more than its CPU quota")
	case d.sliced():
		return d
	case !plans[0].SharesHost || !plans[1].SharesHost:
		return wholeRounds("the system has fixed ports, so it cannot run twice at once")
	case len(s.Faults) > 0 || s.Load.RampTo > 0:
		return wholeRounds("faults and ramps follow the clock")
	case s.Load.Rate > 0 && either(queueing):
		return wholeRounds("a queue builds up at this rate, and resting would drain it")
	}
	base, head := last[0].Load, last[1].Load
	length, because := max(shortestSlice, closedTurns*max(base.P50, head.P50)), "operations are too slow"
	if s.Load.Rate > 0 {
		length = max(shortestSlice, openTurns*max(base.P90, head.P90), time.Duration(closedTurns/s.Load.Rate*float64(time.Second)))
	}
	if quota := slicePeriods * s.Limits.Period; either(throttled) && quota > length {
		length, because = quota, "the CPU quota binds, and a round is too short"
	}
	round := cmp.Or(s.Load.Duration, min(base.Elapsed, head.Elapsed))
	n := int(round / length)
	if s.Load.Count > 0 {
		n = min(n, s.Load.Count/(closedTurns*min(s.Load.Concurrency, max(1, int(math.Ceil(head.Throughput*head.Mean.Seconds()))))))
	}
	if n < 2 {
		return wholeRounds(fmt.Sprintf("%s for slices, which would have to last %s", because, units.Duration(length)))
	}
	return design{n, fmt.Sprintf("side by side, in %d slices of %s a round", n, units.Duration(round/time.Duration(n)))}
}

func neverStarted(r *analyze.Report) bool {
	return r.Run.State == artifacts.Aborted && r.Run.Measure.Start == 0 && r.Run.Warmup.Start == 0 && len(r.Run.Problems)+len(r.Run.Exits) > 0
}

// throttled passes over the odd period that a system which is just within its quota loses.
func throttled(r *analyze.Report) bool {
	return slices.ContainsFunc(append(r.Resources.Processes, r.Resources), func(u analyze.Resources) bool {
		return u.Throttled >= 0.05 && u.Throttled*float64(u.Periods) >= 1.5
	})
}

// overQuota allows for the harness's work and the system's own while it rests.
func overQuota(r *analyze.Report) bool {
	quota := r.Run.Cap.Applied.CPU
	return quota > 0 && r.Resources.CPUCores > 1.25*quota
}

// queueing reports whether latency rose through the run.
func queueing(r *analyze.Report) bool {
	var medians []time.Duration
	for _, t := range r.Timeline {
		if t.P50 > 0 {
			medians = append(medians, t.P50)
		}
	}
	third := len(medians) / 3
	return third > 0 && 2*stats.Median(medians[len(medians)-third:]) > 3*stats.Median(medians[:third])
}

// alternate runs two prepared rounds side by side, and says what cut each short.
func (d design) alternate(prepared [2]*engine.Prepared) (errs [2]error) {
	var live [2]*engine.Live
	both(func(i int) { live[i], errs[i] = prepared[i].Launch() })
	for _, i := range rand.Perm(2) {
		if !failed(errs) {
			errs[i] = live[i].WarmUp()
		}
	}
	if failed(errs) {
		return errs
	}
	var end [2]func()
	both(func(i int) { end[i] = live[i].Open() })
	defer both(func(i int) { end[i]() })
	for slice := range d.slices {
		for _, i := range rand.Perm(2) {
			errs[i] = live[i].Slice(slice, d.slices)
			if failed(errs) {
				return errs
			}
		}
	}
	return errs
}
