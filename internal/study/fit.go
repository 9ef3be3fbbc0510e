package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/search"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/slo"
)

const (
	capPrecision   = 0.1
	mebibyte       = 1 << 20
	leastFitMemory = 4 * mebibyte
	// The search starts this far above what the system used when it had all it wanted.
	aboveDemand = 1.5
	// jobPatience is how many times its usual time a job with no SLO on that has to finish.
	jobPatience = 10
)

const defaultHeadroom = 0.3

// Fit is perf.Fit.
func Fit(ctx context.Context, s schema.Scenario, asked FitOptions) (*analyze.Fit, error) {
	o, headroom := asked.Options, *cmp.Or(asked.Headroom, new(defaultHeadroom))
	plan, err := scenario.Resolve(s, o.forPlan())
	if err != nil {
		return nil, err
	}
	switch {
	case !(headroom >= 0 && headroom <= 10):
		return nil, fmt.Errorf("the headroom is %v; it must be from 0%% to 1000%%", headroom)
	case plan.Uncapped:
		return nil, errors.New("fit tries caps, so it needs a process under one, and cannot run uncapped")
	case len(plan.SLOs) == 0 && !isJob(plan):
		return nil, errors.New("fit finds the smallest cap that meets the SLOs, and the scenario has none; add one such as p99 < 100ms")
	}
	return question[analyze.Fit]{
		record: artifacts.Study{Question: artifacts.Fit, Headroom: headroom},
		work:   probing(o, func(p prober) error { return p.seekFit(ctx, *plan) }),
	}.answer(ctx, plan, o)
}

// isJob reports whether the load is a program under the cap, for which to finish is an objective in itself.
func isJob(plan *scenario.Plan) bool { return plan.Job != nil && !plan.Job.Uncapped }

func limitsSpeed(slos []artifacts.SLO) bool {
	return slices.ContainsFunc(slos, func(written artifacts.SLO) bool {
		o, _ := slo.Parse(written.Text) // a plan has no mistakes
		return o.Metric.IsLatency() || o.Metric == slo.Throughput || o.Metric == slo.Throttled || o.Metric == slo.Startup || !o.OfLoad()
	})
}

func (p prober) seekFit(ctx context.Context, plan scenario.Plan) error {
	capped := func(cores, memory float64) scenario.Plan {
		s := plan
		s.Limits.CPU, s.Limits.Memory = cores, int64(memory)
		return s
	}
	// Rounding up forgives the error of a product such as 0.1 x 1.3.
	wholePercent := func(cores float64) float64 { return math.Ceil(cores*100-1e-6) / 100 }
	wholeMebibytes := func(bytes float64) float64 { return math.Ceil(bytes/mebibyte-1e-6) * mebibyte }
	allCores, allMemory := float64(runtime.NumCPU()), wholeMebibytes(float64(max(plan.Limits.Memory, scenario.DefaultMemory)))

	demand, err := p.twoOfThree(ctx, artifacts.Pilot, capped(allCores, allMemory))
	if err != nil || !demand.Held {
		return err
	}
	cores := min(plan.Limits.CPU, allCores)
	if isJob(&plan) && !limitsSpeed(plan.SLOs) {
		// It would finish under any quota. With too little memory it may crawl, for want of page cache.
		slowed := max(1, demand.CPUUsed/cores) * float64(demand.P99)
		plan.Load.Timeout = min(plan.Load.Timeout, time.Second+time.Duration(jobPatience*slowed))
	} else {
		cpu, err := p.seek(ctx, artifacts.CPUProbe, search.Search{
			Start: demand.CPUUsed * aboveDemand, Min: wholePercent(float64(time.Millisecond) / float64(plan.Limits.Period)), Max: allCores,
			MoreIsEasier: true, Precision: capPrecision, Round: wholePercent,
		}, func(cores float64) scenario.Plan { return capped(cores, allMemory) })
		if err != nil || cpu.Holds == 0 {
			return err
		}
		// The recommended quota, and not the boundary, so that a miss is the memory's.
		cores = wholePercent(cpu.Holds * (1 + p.Headroom))
	}
	memory, err := p.seek(ctx, artifacts.MemoryProbe, search.Search{
		Start: float64(demand.PeakMemory) * aboveDemand, Min: leastFitMemory, Max: allMemory,
		MoreIsEasier: true, Precision: capPrecision, Round: wholeMebibytes,
	}, func(memory float64) scenario.Plan { return capped(cores, memory) })
	if err != nil || memory.Holds == 0 {
		return err
	}
	_, err = p.twoOfThree(ctx, artifacts.Recommendation, capped(cores, wholeMebibytes(memory.Holds*(1+p.Headroom))))
	return err
}
