package study

import (
	"context"
	"errors"
	"math"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/search"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/scenario/schema"
)

const (
	ratePrecision = 0.06
	// A probe of fewer operations shows little, and a counted load at a lower rate takes too long.
	fewestOperations = 5
	deepestCut       = 32
)

// Capacity is perf.Capacity.
func Capacity(ctx context.Context, s schema.Scenario, o Options) (*analyze.Capacity, error) {
	plan, err := scenario.Resolve(s, o.forPlan())
	if err != nil {
		return nil, err
	}
	if plan.HasTool() {
		return nil, errors.New("capacity varies the rate, and a tool chooses its own")
	}
	if len(plan.SLOs) == 0 {
		return nil, errors.New("capacity is the highest rate that meets the SLOs, and the scenario has none; add one such as p99 < 100ms")
	}
	if plan.Load.Rate == 0 && len(plan.Load.Phases) > 0 {
		return nil, errors.New("capacity varies rates, and these phases have concurrencies; give them rates")
	}
	return question[analyze.Capacity]{
		record: artifacts.Study{Question: artifacts.Capacity},
		work:   probing(o, func(p prober) error { return p.seekCapacity(ctx, *plan) }),
	}.answer(ctx, plan, o)
}

func (p prober) seekCapacity(ctx context.Context, plan scenario.Plan) error {
	start := max(plan.Load.Rate, plan.Load.RampTo)
	if start == 0 {
		pilot, err := p.probe(ctx, artifacts.Pilot, plan)
		if err != nil {
			return err
		}
		// A closed loop's few callers would cap the rate themselves.
		start = max(pilot.Throughput, 1)
		if plan.Load.Users == nil { // or else a slot would be no use without a user
			plan.Load.Concurrency = max(plan.Load.Concurrency, scenario.OpenConcurrency)
		}
	}
	least := start / deepestCut
	if d := plan.Load.Duration; d > 0 {
		least = min(start, max(least, fewestOperations/d.Seconds()))
	}
	rates := search.Search{Start: start, Min: threeDigits(least), Max: scenario.MaxRate, Precision: ratePrecision, Round: threeDigits}
	_, err := p.seek(ctx, artifacts.RateProbe, rates, func(rate float64) scenario.Plan {
		varied := plan
		varied.Load.Plan = plan.Load.AtRate(rate)
		return varied
	})
	return err
}

// threeDigits rounds to three significant digits, so that each rate that is tried prints exactly.
func threeDigits(x float64) float64 {
	decimals := 2 - math.Floor(math.Log10(x))
	if scale := math.Pow(10, math.Abs(decimals)); decimals > 0 {
		return math.Round(x*scale) / scale
	} else if decimals < 0 {
		return math.Round(x/scale) * scale
	}
	return math.Round(x)
}
