package study

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/load"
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

// quietShare is how much of the host two systems may use and still bear their loads at once. Past it,
// one waits for the other's CPU, and a slower head would slow the base too.
const quietShare = 2.0 / 3

// A kind is one way for the sides of a comparison to take turns.
type kind int

const (
	whole    kind = iota // one system at a time
	sliced               // both are up, and the load goes to each in turn
	together             // both bear the load at once
	apart                // each goes at its own pace, beside the other, in a round that is not timed
)

// design is how the sides take turns, and why.
type design struct {
	kind    kind
	because string        // of whole rounds
	count   int           // of slices in a full round
	length  time.Duration // of each
}

func (d design) String() string {
	switch d.kind {
	case sliced:
		return fmt.Sprintf("side by side, in %d slices of %s a round", d.count, units.Duration(d.length))
	case together:
		return "side by side, with the load sent to both at once"
	default:
		return "whole rounds in turn, because " + d.because
	}
}

func wholeRounds(because string) design { return design{because: because} }

var startsAlone = wholeRounds("the two systems could not start side by side")

// slices is into how many a round's load is cut.
func (d design) slices(plan load.Plan) int {
	switch {
	case d.kind != sliced:
		return 1
	case plan.Duration > 0:
		return max(2, int(plan.Duration/d.length))
	}
	return d.count
}

// obviousDesign is the one that needs no run to choose it, if there is one. A fixed rate is tried on both
// sides at once: that halves the time, and neither rests.
func obviousDesign(plans [2]*scenario.Plan, wholeAsked bool) (design, bool) {
	switch head := plans[1]; {
	case wholeAsked:
		return wholeRounds("they were asked for"), true
	case !plans[0].SharesHost || !head.SharesHost:
		return wholeRounds("the system has fixed ports, so it cannot run twice at once"), true
	case head.HasTool():
		return wholeRounds("a tool's run cannot be cut up"), true
	case len(head.Faults) > 0 || head.Load.FollowsClock():
		return wholeRounds("faults, ramps and phases follow the clock"), true
	default:
		return design{kind: together}, head.Load.Rate > 0 && len(head.Groups) > 0 && len(plans[0].Groups) > 0
	}
}

// review is the design for the next round, given the last.
func (d design) review(last [2]*analyze.Report, head *scenario.Plan) design {
	either := func(is func(*analyze.Report) bool) bool { return slices.ContainsFunc(last[:], is) }
	switch {
	case d.kind == whole:
	case either(neverStarted):
		return startsAlone
	case either(troubled):
	case d.kind == sliced && either(overQuota):
		return wholeRounds("resting between slices let a system use more than its CPU quota")
	case d.kind == together && last[0].Resources.CPUCores+last[1].Resources.CPUCores > quietShare*float64(last[1].Run.Host.Cores):
		return chooseDesign(head, last[:]...)
	}
	return d
}

// chooseDesign goes by runs in which nothing rested. Slices cancel a machine's drift, but a system that
// rests half the time drains its queues and saves up its quota, so they must show that neither matters.
func chooseDesign(s *scenario.Plan, runs ...*analyze.Report) design {
	switch {
	case slices.ContainsFunc(runs, troubled):
		return wholeRounds("a first run did not end well")
	case s.Load.Rate > 0 && slices.ContainsFunc(runs, queueing):
		return wholeRounds("a queue builds up at this rate, and resting would drain it")
	}
	length, because := shortestSlice, "operations are too slow"
	round, callers, turns := s.Load.Duration, 1, closedTurns
	if s.Job != nil && s.Load.Concurrency == 1 { // each run is a fresh process, and a slice of one has no ragged end
		turns = 1
	}
	for _, r := range runs {
		length = max(length, time.Duration(turns)*r.Load.P50)
		if s.Load.Rate > 0 {
			length = max(length, openTurns*r.Load.P90, time.Duration(closedTurns/s.Load.Rate*float64(time.Second)))
		}
		round, callers = cmp.Or(round, r.Load.Elapsed), max(callers, int(math.Ceil(r.Load.Throughput*r.Load.Mean.Seconds())))
	}
	if quota := slicePeriods * s.Limits.Period; slices.ContainsFunc(runs, throttled) && quota > length {
		length, because = quota, "the CPU quota binds, and a round is too short"
	}
	n := int(round / length)
	if s.Load.Count > 0 {
		n = min(n, s.Load.Count/(turns*min(s.Load.Concurrency, callers)))
	}
	if n < 2 {
		return wholeRounds(fmt.Sprintf("%s for slices, which would have to last %s", because, units.Duration(length)))
	}
	return design{kind: sliced, count: n, length: round / time.Duration(n)}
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
