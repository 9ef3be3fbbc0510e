package judge

import (
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/slo"
)

// InPhase is one phase as a run of its own, which has the operations that fell due in it. It is nil if there is no such phase.
func (r *Run) InPhase(name string) *Run {
	at := r.phaseIndex(name)
	if at < 0 {
		return nil
	}
	w, phase, stored := r.phases[at], r.Stored.Scenario.Load.Phases[at], *r.Stored
	c := r.Between(w.Start, w.End)
	c.judged, c.phases, c.Stored = r.judged.Between(w.Start, w.End), nil, &stored
	load := &stored.Scenario.Load
	load.Phases, load.Duration, load.Rate, load.RampTo = nil, phase.Duration, phase.Rate, phase.RampTo
	if phase.Concurrency > 0 {
		load.Concurrency = phase.Concurrency
	}
	c.whole = r
	return c
}

func (r *Run) phaseIndex(name string) int {
	return slices.IndexFunc(r.Stored.Scenario.Load.Phases, func(p artifacts.Phase) bool { return p.Name == name })
}

// inPhase gives the result of an objective on a phase, as of gives it for a whole run.
func (r *Run) inPhase(o Objective, of func(*Run, Objective) Result) Result {
	phase := r.InPhase(o.Phase)
	if phase == nil {
		var names []string
		for _, p := range r.Stored.Scenario.Load.Phases {
			names = append(names, p.Name)
		}
		return noData(o.Objective, r.Multiplier, "no phase is named %q; %s", o.Phase, existing("phases", names))
	}
	o.Phase = ""
	return of(phase, o)
}

// during tells whether a time lies in the phase that an objective is about, as any does if it is about none.
func (r *Run) during(o slo.Objective) func(time.Duration) bool {
	at := r.phaseIndex(o.Phase)
	return func(t time.Duration) bool {
		return o.Phase == "" || at >= 0 && t >= r.phases[at].Start && t < r.phases[at].End
	}
}

// served is the operations that count in a throughput. At a fixed rate as many fall due in a phase whether or not the
// system keeps up, so there they are those that ended in it.
func (r *Run) served(o Objective, due *Operations) *Operations {
	if r.whole == nil || r.Stored.Scenario.Load.Rate == 0 {
		return due
	}
	covered := r.whole.covers(o)
	return r.whole.judged.Where(func(op Operation) bool { return covered(op) && op.Done() >= r.Start && op.Done() < r.End })
}
