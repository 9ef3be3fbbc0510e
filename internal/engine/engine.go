// Package engine runs one round of a plan into a run directory. It knows nothing of verdicts or pages.
//
// Each phase takes what the last one made: [Engine.Begin] gives a [Round], [Round.Prepare] a
// [Prepared], and [Prepared.Launch] a [Live], which warms up and is measured. Whichever was
// reached, [Round.Finish] undoes them all.
package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/capture"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system"
	"github.com/perfcage/perfcage/internal/system/container"
	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/text/progress"
)

// Engine runs the rounds of one scenario, one at a time, and holds what they share: the build,
// the copies of its set-up, and what the first has shown of the system.
type Engine struct {
	Runtime proc.Runtime
	// PlainTimers stands for a scripted clock.
	PlainTimers bool
	Profiling   capture.Profiling
	// OneRound says that no later round could use a copy.
	OneRound bool
	// BuildDir, if set, is ${build.dir}, and outlasts the engine.
	BuildDir string
	// AroundBuild, if set, is given the build steps to run, and their ${build.dir}.
	AroundBuild func(dir string, run func() error) error

	build   proc.Cage // holds ${build.dir}; nil until a round needs it
	built   bool
	shelf   proc.Cage // holds the copies; nil until a round needs it
	copies  *system.Copies
	images  *system.Images // nil until a round needs them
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

// Close removes the build, the copies and the images' names.
func (e *Engine) Close() {
	if e.images != nil {
		_ = e.images.Cage.Close()
	}
	for _, cage := range []proc.Cage{e.build, e.shelf} {
		if cage != nil {
			_ = cage.Close() // the reaper tries again when this program ends
		}
	}
}

// openCage makes one that the plan's containers can share, if it has any.
func (e *Engine) openCage(ctx context.Context, plan *scenario.Plan, limits scenario.Limits) (proc.Cage, error) {
	if len(plan.Containers()) == 0 {
		return e.Runtime.Open(ctx, limits)
	}
	host, shares := e.Runtime.(proc.Sharer)
	if !shares {
		return nil, container.ErrNoEngine
	}
	if e.images == nil {
		found, err := container.Find(ctx)
		if err != nil {
			return nil, err
		}
		forImages := found.Engine
		forImages.Images = true
		names, err := host.OpenShared(ctx, scenario.Limits{}, forImages)
		if err != nil {
			return nil, err
		}
		e.images = &system.Images{Engine: found, Cage: names}
	}
	engine := e.images.Engine.Engine
	if limits.None() || !slices.ContainsFunc(plan.Containers(), func(m *scenario.Member) bool { return !m.Uncapped }) {
		engine.Driver = ""
	} else if err := e.images.Engine.Uncappable(); err != nil {
		return nil, err
	}
	return host.OpenShared(ctx, limits, engine)
}

// openCopies is nil for a plan with nothing to copy.
func (e *Engine) openCopies(ctx context.Context, plan *scenario.Plan) (_ *system.Copies, err error) {
	initdb := slices.ContainsFunc(plan.Members(), func(m *scenario.Member) bool { return len(m.Before) > 0 && m.Before[0].Initdb })
	if e.copies == nil && (len(plan.SetUp()) > 0 || initdb && !e.OneRound) {
		e.shelf, err = e.Runtime.Open(ctx, scenario.Limits{})
		if err != nil {
			return nil, err
		}
		e.copies = &system.Copies{Dir: e.shelf.Scratch()}
	}
	return e.copies, nil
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
	s.Cage, s.Places.BuildDir = e.build, cmp.Or(e.BuildDir, e.build.Scratch())
	if !e.built {
		run := func() error { return s.RunSteps(ctx, nil, s.Plan.Build) }
		if e.AroundBuild != nil {
			err = e.AroundBuild(s.Places.BuildDir, run)
		} else {
			err = run()
		}
		e.built = err == nil
	}
	return err
}
