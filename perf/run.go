package perf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"sync/atomic"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/system/cgroup"
	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/system/turn"
	"github.com/perfcage/perfcage/internal/text/progress"
)

// Run measures a scenario, stores the run and judges it. It waits for any other scenario on the
// machine to finish first.
//
// An error means that nothing was started: the scenario or the options are wrong, or ctx ended
// during that wait. Whatever goes wrong later, an interrupt included, is in the report.
func Run(ctx context.Context, s Scenario, o Options) (*analyze.Report, error) {
	r, err := newRig(s, o)
	if err != nil {
		return nil, err
	}
	release, err := takeTurn(ctx, o)
	if err != nil {
		return nil, err
	}
	defer release()
	defer r.close()
	return r.runRound(ctx, r.scenario, r.options.Artifacts, progress.New(o.Progress)), nil
}

func takeTurn(ctx context.Context, o Options) (release func(), err error) {
	return turn.Take(ctx, o.Lock, func() {
		progress.New(o.Progress).Line("waiting for another scenario on this machine to finish")
	})
}

// rig is what the rounds of one scenario share: its settings, its build, and what the first
// round learnt about the system.
type rig struct {
	scenario Scenario // with the options and the defaults applied
	options  Options
	// secrets are known from the start: a process inherits them, and may log one before its use.
	secrets []string

	build proc.Cage // holds ${build.dir}; nil until the first round needs it
	built bool

	started bool        // a round has got as far as load
	flapped atomic.Bool // a process was ready, then was not
	// spansPrompt is set once waiting long for late spans has brought none.
	spansPrompt bool
}

func newRig(s Scenario, o Options) (*rig, error) {
	if o.Multiplier < 0 || math.IsNaN(o.Multiplier) || math.IsInf(o.Multiplier, 0) {
		return nil, fmt.Errorf("the SLO multiplier is %v; it must be above zero", o.Multiplier)
	}
	o.Multiplier = cmp.Or(o.Multiplier, 1)
	o.Artifacts = cmp.Or(o.Artifacts, "_artifacts")
	if o.runtime == nil {
		o.runtime = proc.Host()
	}
	s.Name = cmp.Or(s.Name, "scenario")
	s.Limits = Limits{
		CPU:    cmp.Or(o.CPU, s.Limits.CPU, defaultCPU),
		Memory: cmp.Or(o.Memory, s.Limits.Memory, defaultMemory),
		Period: cmp.Or(s.Limits.Period, defaultPeriod),
	}
	dir, err := filepath.Abs(s.Dir)
	if s.Dir = dir; err != nil {
		return nil, err
	}
	checked := newSystem(&s)
	if err := s.validate(checked); err != nil {
		return nil, err
	}
	s.Load = s.Load.resolved()
	r := &rig{scenario: s, options: o}
	for _, value := range checked.variables.Range {
		r.secrets = append(r.secrets, value.(string))
	}
	return r, nil
}

func (r *rig) close() {
	if r.build != nil {
		_ = r.build.Close() // the reaper tries again when this program ends
	}
}

// runRound takes one fresh system through its whole life. s is the rig's scenario, or a variation.
func (r *rig) runRound(ctx context.Context, s Scenario, root string, say *progress.Printer) *analyze.Report {
	round := r.newRound(s, say)
	defer round.teardown(ctx) // for a panic, or a Goexit from the caller's code
	err := round.prepare(ctx, root)
	if err == nil {
		err = round.live(ctx)
	}
	return round.finish(ctx, err)
}

// runBuild runs the build steps, once.
func (r *rig) runBuild(ctx context.Context, round *round) (err error) {
	if len(r.scenario.Build) == 0 {
		round.sys.buildDir = round.sys.scratch
		return nil
	}
	if r.build == nil {
		if r.build, err = r.options.runtime.Open(ctx, cgroup.Limits{}); err != nil {
			return err
		}
	}
	round.sys.buildDir = r.build.Scratch()
	if !r.built {
		err = round.runSteps(ctx, r.build, nil, r.scenario.Build)
		r.built = err == nil
	}
	return err
}

// errDied ends a round whose process has exited; the run's Exits tell the story.
var errDied = errors.New("a process ended")
