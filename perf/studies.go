package perf

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/scenario/slip"
	"github.com/perfcage/perfcage/internal/study"
)

// CompareOptions are the options of [Compare].
type CompareOptions struct {
	Options
	// Metric, Gates and Tolerance say what gates, as in [analyze.CompareOptions]. They replace the gates of both scenarios.
	Metric, Gates string
	Tolerance     float64
	// Budget ends a comparison that has no clear answer yet, or if a gate is still open, three times that does. It starts
	// after the builds. The default is 2 minutes, or as long as it takes to have enough rounds for any answer.
	Budget time.Duration
	// WholeRounds runs the two systems one at a time, as is chosen anyway where slices would mislead.
	WholeRounds bool
	// HeadsLoad gives base the load of head in place of its own. Its files are read from head's Dir.
	HeadsLoad bool
}

// Compare runs two versions of a system against each other until it is clear whether head is
// worse than base, or the budget ends. They must have the same cap, load and capture settings.
//
// Each round starts both afresh and gives each the scenario's load, in short slices that take
// turns, so that what the machine does meanwhile falls on both alike. Errors are as for [Run].
func Compare(ctx context.Context, base, head Scenario, o CompareOptions) (*analyze.Comparison, error) {
	c := o.comparison()
	if err := cmp.Or(c.Rule.Validate(), slip.Gates(o.Metric+"\n"+o.Gates)); err != nil {
		return nil, err
	}
	specs := []scenario.Spec{base.spec(), head.spec()}
	if o.HeadsLoad {
		specs[0] = specs[0].WithLoadOf(specs[1])
	}
	for i, s := range specs {
		plan, err := scenario.Resolve(s, o.spec())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", study.Sides[i], err)
		}
		c.Plans[i] = plan
	}
	return study.Compare(ctx, c, o.study())
}

// BaseOptions are the options of [CompareWithBase].
type BaseOptions struct {
	CompareOptions
	// Read, if set, reads each revision's own copy of the scenario's Source.File, which then gives that side its build and processes.
	Read func(file string) (Scenario, error)
}

// CompareWithBase is [Compare] for one scenario, as a git revision has it and as the work tree does. Each side is built
// from its own checkout, which it sees at the workspace's path.
func CompareWithBase(ctx context.Context, s Scenario, ref string, o BaseOptions) (*analyze.Comparison, error) {
	c := o.comparison()
	plan, err := s.resolve(o.Options)
	if err := cmp.Or(c.Rule.Validate(), slip.Gates(o.Metric+"\n"+o.Gates), err); err != nil {
		return nil, err
	}
	c.Plans[1] = plan
	return study.CompareWithBase(ctx, c, ref, s.description(o.Read), o.study())
}

// Capacity finds the highest constant rate at which the scenario's SLOs hold under its cap.
//
// It searches from the scenario's rate, or from the throughput of its closed loop. Every try is an
// ordinary run on fresh processes. Errors are as for [Run].
func Capacity(ctx context.Context, s Scenario, o Options) (*analyze.Capacity, error) {
	plan, err := s.resolve(o)
	if err != nil {
		return nil, err
	}
	return study.Capacity(ctx, plan, o.study())
}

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
	plan, err := s.resolve(o.Options)
	if err != nil {
		return nil, err
	}
	return study.Fit(ctx, plan, *cmp.Or(o.Headroom, new(0.3)), o.study())
}
