package perf

import (
	"context"
	"errors"
	"math"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/search"
	"github.com/perfcage/perfcage/internal/render"
)

const (
	ratePrecision = 0.06
	// A probe of fewer operations shows little, and a counted load at a lower rate takes too long.
	fewestOperations = 5
	deepestCut       = 32
)

// Capacity finds the highest constant rate at which the scenario's SLOs hold under its cap.
//
// It searches from the scenario's rate, or from the throughput of its closed loop. Every try is an
// ordinary run on fresh processes. Errors are as for [Run].
func Capacity(ctx context.Context, s Scenario, o Options) (*analyze.Capacity, error) {
	r, err := newRig(s, o)
	if err != nil {
		return nil, err
	}
	defer r.close()
	if len(s.SLOs) == 0 {
		return nil, errors.New("capacity is the highest rate that meets the SLOs, and the scenario has none; add one such as p99 < 100ms")
	}
	dir, lost, err := conduct(ctx, r.options, artifacts.Study{Question: artifacts.Capacity, Name: r.scenario.Name}, func(st *study) error {
		return seekCapacity(ctx, st, r)
	})
	if err != nil {
		return nil, err
	} else if lost != nil {
		return &analyze.Capacity{Finding: *lost}, nil
	}
	c, err := analyze.CheckCapacity(context.WithoutCancel(ctx), dir)
	if err == nil {
		keep(&c.Warnings, render.SaveCapacity(c))
	}
	return c, err
}

func seekCapacity(ctx context.Context, st *study, r *rig) error {
	s := r.scenario
	start := max(s.Load.Rate, s.Load.RampTo)
	if start == 0 {
		p, err := st.probe(ctx, r, artifacts.Pilot, s)
		if err != nil {
			return err
		}
		// A closed loop's few callers would cap the rate themselves.
		start, s.Load.Concurrency = max(p.Throughput, 1), max(s.Load.Concurrency, defaultOpenConcurrency)
	}
	least := start / deepestCut
	if d := s.Load.Duration; d > 0 {
		least = min(start, max(least, fewestOperations/d.Seconds()))
	}
	plan := search.Search{Start: start, Min: threeDigits(least), Max: maxRate, Precision: ratePrecision, Round: threeDigits}
	_, err := st.seek(ctx, r, artifacts.RateProbe, plan, func(rate float64) Scenario {
		s.Load.Rate, s.Load.RampTo = rate, 0
		s.Load = s.Load.resolved()
		return s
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
