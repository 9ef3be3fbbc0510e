package scenario

import (
	"cmp"
	"slices"

	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/slo"
)

// soakCallers keep a system busy without a queue to speak of. Each waits for its answer, so none can overload it.
const soakCallers = 16

// ForSoak is the plan of a soak round: a steady load with no faults, of which a study chooses the amount.
// A closed loop keeps its callers. A rate gives way to a closed loop unless it is to be paced, and is then
// the lowest that the load states.
func (p *Plan) ForSoak(paced bool) *Plan {
	plan, asked := *p, p.Load.Plan
	plan.Calls, plan.Faults, plan.SLOs, plan.Rare, plan.Load.Warmup = false, nil, nil, nil, 0
	steady := load.Plan{Concurrency: asked.Concurrency, Timeout: asked.Timeout, Seed: asked.Seed}
	if paced {
		steady.Rate = min(asked.Rate, cmp.Or(asked.RampTo, asked.Rate))
		for _, phase := range asked.Phases {
			steady.Rate = min(steady.Rate, cmp.Or(phase.Rate, steady.Rate))
		}
	} else if asked.Rate > 0 {
		steady.Concurrency = min(asked.Concurrency, soakCallers)
	}
	plan.Load.Plan = steady
	return &plan
}

// lacksLongLife says why no memory that o is about can have a trend, or nothing. each stands for any process.
func (r *resolver) lacksLongLife(o slo.Objective, each string) string {
	if o.Metric != slo.MemoryGrowth || slices.ContainsFunc(r.Members(), func(m *Member) bool {
		return m != r.Job && !m.Uncapped && slices.Contains([]string{"", each, m.Name, m.Group}, o.Name)
	}) {
		return ""
	}
	return "it is about no process that stays up under the cap; name one of processes, or for a job limit memory"
}
