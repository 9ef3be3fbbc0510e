// Package engine runs one round of a plan into a run directory. It knows nothing of verdicts or pages.
//
// Each phase takes what the last one made: [Engine.Begin] gives a [Round], [Round.Prepare] a
// [Prepared], and [Prepared.Launch] a [Live], which warms up and is measured. Whichever was
// reached, [Round.Finish] undoes them all.
package engine

import (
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
	// Side is nil outside a comparison.
	Side Side
	// AskStart, if set, replaces the plan's StartAt.
	AskStart AskStart

	build        proc.Cage // holds ${build.dir}; nil until a round needs it
	built        bool
	shelf        proc.Cage // holds the copies; nil until a round needs it
	copies       *system.Copies
	images       *system.Images // nil until a round needs them
	history      system.History
	counted      string // the directory of its last counting round that went well
	expiredWaits capture.ExpiredWaits
	disk         diskTrial
}

// A Side is where one side of a comparison builds and runs, apart from the others.
type Side interface {
	// Build calls run with a view and a ${build.dir} in places, unless it has what run would make.
	Build(ctx context.Context, plan *scenario.Plan, places *scenario.Places, run func(context.Context) error) error
	// Enter puts back the state that each round starts from, and gives places a view of it. abort may end the round.
	Enter(places *scenario.Places, abort context.CancelCauseFunc) error
	// Keep makes the present state the one that each round starts from. It changes the view.
	Keep() error
	// Leave comes after the round's processes have ended, whether or not it was entered.
	Leave()
}

// Run takes a fresh system through its whole life, into a new directory under root. The error is
// as for [Round.Finish].
func (e *Engine) Run(ctx context.Context, plan *scenario.Plan, root string, say *progress.Printer) (*artifacts.Run, error) {
	round := e.Begin(ctx, plan, root, say)
	defer round.Undo() // for a panic, or a Goexit from the caller's code
	if err := e.countFor(round); err != nil {
		return round.Finish(err)
	}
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
	s.Cage, s.Places.BuildDir = e.build, e.build.Scratch()
	run := func(ctx context.Context) error { return s.RunSteps(ctx, nil, s.Plan.Build) }
	switch {
	case e.Side != nil:
		return e.Side.Build(ctx, s.Plan, s.Places, run)
	case e.built:
		return nil
	}
	err = run(ctx)
	e.built = err == nil
	return err
}
