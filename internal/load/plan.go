// Package load drives operations at a target and accounts for every one of them.
//
// A [Plan] says when operations are due, a [Target] says what one does, and a [Generator] runs the
// one against the other and hands out a sample for each operation. The packages beneath this one
// hold the targets: target (HTTP, gRPC, flows, mixes), h1 and h2 (the HTTP clients), fill (texts with
// per-operation values) and data (the files that those values come from).
package load

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"time"

	"github.com/perfcage/perfcage/artifacts"
)

// Plan says when the operations of one run are due.
type Plan struct {
	// Rate is operations per second. Zero makes a closed loop.
	Rate float64
	// RampTo, if not zero, is the rate at the end of the run.
	RampTo  float64
	Poisson bool
	// Phases, if any, make up Duration. Rate, or in a closed loop Concurrency, is then the highest of theirs.
	Phases []artifacts.Phase
	// Midstream makes Poisson arrivals begin with a gap. Short runs that each began with an operation would exceed the rate.
	Midstream bool
	// Concurrency is the most operations in flight.
	Concurrency int
	// Count and Duration each end the run, whichever is set and comes first.
	Count    int
	Duration time.Duration
	// Timeout bounds an operation from when it is sent, and also its wait for a free slot.
	Timeout time.Duration
	Seed    uint64
	// Shards, if not zero, leaves this generator every Shards-th operation from Shard, and its part of Concurrency.
	Shard, Shards int

	// Only, if set, names the one request of a mix that is sent.
	Only string

	// FirstSeq, if it is past the generator's own count, numbers the first operation.
	FirstSeq uint64
	// Start, if not zero, is when a fixed rate's schedule or the first phase begins, so that shards keep to one.
	Start time.Duration
	// Epoch is the instant that the times of samples count from. The default is the run's start.
	Epoch time.Time
	// TracePrefix is the part of the trace ids that all operations share. Zero sends no ids.
	TracePrefix uint64
	// Parts, if set, is given the samples of steps, messages and pauses, as the sink is given the operations'.
	Parts func([]artifacts.Sample)
	// PlainTimers paces with the runtime's timers alone, which can be a millisecond late but
	// follow the clock of testing/synctest.
	PlainTimers bool
}

// Owns reports whether the operation, the user or the caller of a number is this generator's.
func (p Plan) Owns(number uint64) bool {
	return p.Shards == 0 || number%uint64(p.Shards) == uint64(p.Shard)
}

// part is how many of the first n numbers it owns.
func (p Plan) part(n int) int {
	shards := max(p.Shards, 1)
	return (n - p.Shard + shards - 1) / shards
}

func (p Plan) check() error {
	switch {
	case !(p.Rate >= 0 && p.RampTo >= 0) || math.IsInf(p.Rate+p.RampTo, 0):
		return errors.New("load plan: the rate must be finite and not negative")
	case p.Concurrency < 1:
		return errors.New("load plan: concurrency must be at least 1")
	case p.Count < 0 || p.Duration < 0 || p.Count == 0 && p.Duration == 0:
		return errors.New("load plan: a count or a duration is needed")
	case p.Timeout <= 0:
		return errors.New("load plan: a timeout is needed")
	}
	return nil
}

// schedule yields the due times of an open loop. It never reads a clock, so nothing that happens
// during a run can move them.
type schedule struct {
	plan Plan
	// ramps are still to come, after so many operations and seconds.
	ramps           []ramp
	passed, elapsed float64
	gaps            *rand.Rand // nil for even spacing
	issued          int
	// expected is how many operations the rate, integrated over time, calls for before the next.
	expected float64
}

// newSchedule mixes firstSeq into the seed, so that short runs in turn do not repeat one pattern.
func newSchedule(p Plan, firstSeq uint64) *schedule {
	s := &schedule{plan: p}
	if p.RampTo > 0 {
		seconds := p.Duration.Seconds()
		if seconds == 0 {
			seconds = 2 * float64(p.Count) / (p.Rate + p.RampTo)
		}
		s.ramps = []ramp{{p.Rate, p.RampTo, seconds}}
	}
	for _, phase := range p.Phases {
		s.ramps = append(s.ramps, ramp{phase.Rate, phase.RampTo, phase.Duration.Seconds()})
	}
	if p.Poisson {
		s.gaps = rand.New(rand.NewPCG(p.Seed, firstSeq))
		if p.Midstream {
			s.expected = s.gaps.ExpFloat64()
		}
	}
	return s
}

// next returns the next due time, counted from the start, or false when the plan is complete.
func (s *schedule) next() (time.Duration, bool) {
	if s.plan.Count > 0 && s.issued == s.plan.Count {
		return 0, false
	}
	due := time.Duration(min(math.Round(s.secondsFor(s.expected)*1e9), math.MaxInt64/4))
	if s.plan.Duration > 0 && due >= s.plan.Duration {
		return 0, false
	}
	s.issued++
	if s.gaps != nil {
		s.expected += s.gaps.ExpFloat64()
	} else {
		s.expected++
	}
	return due, true
}

// secondsFor is the time by which n operations are due. Past the last ramp, which random gaps can reach, the final rate holds.
func (s *schedule) secondsFor(n float64) float64 {
	for ; len(s.ramps) > 0 && n >= s.passed+s.ramps[0].operations(); s.ramps = s.ramps[1:] {
		s.passed, s.elapsed = s.passed+s.ramps[0].operations(), s.elapsed+s.ramps[0].seconds
	}
	if len(s.ramps) == 0 {
		return s.elapsed + (n-s.passed)/cmp.Or(s.plan.RampTo, s.plan.Rate)
	}
	return s.elapsed + s.ramps[0].secondsFor(n-s.passed)
}
