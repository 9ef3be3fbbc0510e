// Package engine runs one round of a plan into a run directory. It knows nothing of verdicts or pages.
//
// Each phase takes what the last one made: [Engine.Begin] gives a [Round], [Round.Prepare] a
// [Prepared], and [Prepared.Launch] a [Live], which warms up and is measured. Whichever was
// reached, [Round.Finish] undoes them all.
package engine

import (
	"context"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/capture"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system"
	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/text/progress"
)

// Engine runs the rounds of one scenario, one at a time, and holds what they share: the build,
// and what the first has shown of the system.
type Engine struct {
	Runtime proc.Runtime
	// PlainTimers stands for a scripted clock.
	PlainTimers bool
	// Unprofiled leaves the profilers off, whatever the plan says.
	Unprofiled bool

	build   proc.Cage // holds ${build.dir}; nil until a round needs it
	built   bool
	history system.History
	futile  capture.Futile
}

// Run takes a fresh system through its whole life, into a new directory under root. The error is
// as for [Round.Finish].
func (e *Engine) Run(ctx context.Context, plan *scenario.Plan, root string, say *progress.Printer) (*artifacts.Run, error) {
	round := e.Begin(ctx, plan, root, say)
	defer round.Undo() // for a panic, or a Goexit from the caller's code
	prepared, err := round.Prepare(false)
	if err == nil {
		err = prepared.Play()
	}
	return round.Finish(err)
}

// Close removes the build.
func (e *Engine) Close() {
	if e.build != nil {
		_ = e.build.Close() // the reaper tries again when this program ends
	}
}

// runBuild runs the build steps, once, and sets ${build.dir}.
func (e *Engine) runBuild(ctx context.Context, s system.Setting) (err error) {
	if len(s.Plan.Build) == 0 {
		s.Places.BuildDir = s.Places.Scratch
		return nil
	}
	if e.build == nil {
		e.build, err = e.Runtime.Open(ctx, scenario.Limits{})
		if err != nil {
			return err
		}
	}
	s.Cage, s.Places.BuildDir = e.build, e.build.Scratch()
	if !e.built {
		err = s.RunSteps(ctx, nil, s.Plan.Build)
		e.built = err == nil
	}
	return err
}
