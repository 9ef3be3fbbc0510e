package perf

import (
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
	"github.com/perfcage/perfcage/internal/render"
)

const (
	defaultHeadroom = 0.3
	capPrecision    = 0.1
	mebibyte        = 1 << 20
	leastFitMemory  = 4 * mebibyte
	// The search starts this far above what the system used when it had all it wanted.
	aboveDemand = 1.5
)

// FitOptions are the options of [Fit].
type FitOptions struct {
	Options
	// Headroom is the share that the recommendation adds to the boundary; nil is 0.3.
	Headroom *float64
}

// Fit finds the smallest CPU quota and memory under which the scenario's SLOs hold at its load,
// and recommends them plus headroom.
//
// It runs the scenario with the whole machine, searches for the quota, then for the memory, and
// last tries the recommendation itself. Errors are as for [Run].
func Fit(ctx context.Context, s Scenario, o FitOptions) (*analyze.Fit, error) {
	r, err := newRig(s, o.Options)
	if err != nil {
		return nil, err
	}
	defer r.close()
	headroom := defaultHeadroom
	if o.Headroom != nil {
		headroom = *o.Headroom
	}
	switch {
	case !(headroom >= 0 && headroom <= 10):
		return nil, fmt.Errorf("the headroom is %v; it must be from 0%% to 1000%%", headroom)
	case o.Uncapped || !slices.ContainsFunc(s.Processes, func(p Process) bool { return !p.Uncapped }):
		return nil, errors.New("fit tries caps, so it needs a process under one, and cannot run uncapped")
	case len(s.SLOs) == 0:
		return nil, errors.New("fit finds the smallest cap that meets the SLOs, and the scenario has none; add one such as p99 < 100ms")
	}
	dir, lost, err := conduct(ctx, r.options, artifacts.Study{Question: artifacts.Fit, Name: r.scenario.Name, Headroom: headroom}, func(st *study) error {
		return seekFit(ctx, st, r)
	})
	if err != nil {
		return nil, err
	} else if lost != nil {
		return &analyze.Fit{Finding: *lost}, nil
	}
	f, err := analyze.CheckFit(context.WithoutCancel(ctx), dir)
	if err == nil {
		keep(&f.Warnings, render.SaveFit(f))
	}
	return f, err
}

func seekFit(ctx context.Context, st *study, r *rig) error {
	capped := func(cores, memory float64) Scenario {
		s := r.scenario
		s.Limits.CPU, s.Limits.Memory = cores, int64(memory)
		return s
	}
	// Rounding up forgives the error of a product such as 0.1 x 1.3.
	wholePercent := func(cores float64) float64 { return math.Ceil(cores*100-1e-6) / 100 }
	wholeMebibytes := func(bytes float64) float64 { return math.Ceil(bytes/mebibyte-1e-6) * mebibyte }
	allCores, allMemory := float64(runtime.NumCPU()), wholeMebibytes(float64(max(r.scenario.Limits.Memory, defaultMemory)))

	demand, err := st.twoOfThree(ctx, r, artifacts.Pilot, capped(allCores, allMemory))
	if err != nil || !demand.Held {
		return err
	}
	cpu, err := st.seek(ctx, r, artifacts.CPUProbe, search.Search{
		Start: demand.CPUUsed * aboveDemand, Min: wholePercent(float64(time.Millisecond) / float64(r.scenario.Limits.Period)), Max: allCores,
		MoreIsEasier: true, Precision: capPrecision, Round: wholePercent,
	}, func(cores float64) Scenario { return capped(cores, allMemory) })
	if err != nil || cpu.Holds == 0 {
		return err
	}
	// The recommended quota, and not the boundary, so that a miss is the memory's.
	cores := wholePercent(cpu.Holds * (1 + st.Headroom))
	memory, err := st.seek(ctx, r, artifacts.MemoryProbe, search.Search{
		Start: float64(demand.PeakMemory) * aboveDemand, Min: leastFitMemory, Max: allMemory,
		MoreIsEasier: true, Precision: capPrecision, Round: wholeMebibytes,
	}, func(memory float64) Scenario { return capped(cores, memory) })
	if err != nil || memory.Holds == 0 {
		return err
	}
	_, err = st.twoOfThree(ctx, r, artifacts.Recommendation, capped(cores, wholeMebibytes(memory.Holds*(1+st.Headroom))))
	return err
}

// twoOfThree runs a scenario until two runs agree, and returns the second of them.
func (s *study) twoOfThree(ctx context.Context, r *rig, role artifacts.Role, scenario Scenario) (analyze.Probe, error) {
	seen := map[bool]bool{}
	for {
		p, err := s.probe(ctx, r, role, scenario)
		if err != nil || seen[p.Held] {
			return p, err
		}
		seen[p.Held] = true
	}
}
