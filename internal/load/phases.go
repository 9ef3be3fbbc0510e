package load

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// FollowsClock reports whether the load changes as it goes on, so that it can be neither cut up nor lengthened.
func (p Plan) FollowsClock() bool { return p.RampTo > 0 || len(p.Phases) > 0 }

// Opening is a steady load like the plan's beginning, that lasts so long.
func (p Plan) Opening(length time.Duration) Plan {
	if len(p.Phases) > 0 {
		p.Rate, p.Concurrency = p.Phases[0].Rate, cmp.Or(p.Phases[0].Concurrency, p.Concurrency)
	}
	p.Duration, p.Count, p.RampTo, p.Phases = length, 0, 0, nil
	return p
}

// AtRate is the plan at a steady rate, or if it has phases, with all their rates moved so that the highest is that.
func (p Plan) AtRate(rate float64) Plan {
	p.Phases = slices.Clone(p.Phases)
	for i := range p.Phases {
		p.Phases[i].Rate *= rate / p.Rate
		p.Phases[i].RampTo *= rate / p.Rate
	}
	p.Rate, p.RampTo = rate, 0
	return p
}

// Due is how many operations the rate calls for in the duration. It is zero without either.
func (p Plan) Due() (operations float64) {
	for _, phase := range p.Phases {
		operations += ramp{phase.Rate, phase.RampTo, phase.Duration.Seconds()}.operations()
	}
	return cmp.Or(operations, ramp{p.Rate, p.RampTo, p.Duration.Seconds()}.operations())
}

// rest is how long a caller of a closed loop has to wait, so long into the plan, for a phase that has a place for it.
func (p Plan) rest(caller int, at time.Duration) time.Duration {
	var start time.Duration
	for _, phase := range p.Phases {
		if start+phase.Duration > at && caller < p.part(phase.Concurrency) {
			break
		}
		start += phase.Duration
	}
	return max(0, start-at)
}

// A ramp is a rate that moves in a straight line. With no rate to move to, it holds.
type ramp struct{ from, to, seconds float64 }

func (r ramp) operations() float64 { return (r.from + cmp.Or(r.to, r.from)) / 2 * r.seconds }

// secondsFor solves from*t + slope*t*t/2 = n for t.
func (r ramp) secondsFor(n float64) float64 {
	if r.to == 0 {
		return n / r.from
	}
	slope := (r.to - r.from) / r.seconds
	return 2 * n / (r.from + math.Sqrt(max(0, r.from*r.from+2*slope*n)))
}
