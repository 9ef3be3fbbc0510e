package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/capture"
	"github.com/perfcage/perfcage/internal/capture/journal"
	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/target"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system"
	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/text/progress"
)

// ErrCalledOff ends a round that was fine itself.
var ErrCalledOff = errors.New("the round was called off")

// Round is one life of a system, and one run directory.
type Round struct {
	engine  *Engine
	plan    *scenario.Plan
	say     *progress.Printer
	journal *journal.Journal
	// The caller's ends at an interrupt, and alive also when the round is aborted.
	caller, alive context.Context

	out       *artifacts.Writer // nil if the directory could not be made
	unmade    error             // why not
	undoing   []func()
	connected bool // the load has been opened, and has told its secrets
}

// Begin makes the run directory, under root. If it cannot, Prepare and Finish say so.
func (e *Engine) Begin(ctx context.Context, plan *scenario.Plan, root string, say *progress.Printer) *Round {
	run := plan.Record()
	run.State, run.Epoch, run.Host = artifacts.Running, time.Now(), describeHost()
	alive, abort := context.WithCancelCause(ctx)
	secrets := plan.Secrets()
	r := &Round{engine: e, plan: plan, say: say.Redacting(secrets), journal: journal.New(run, secrets, abort), caller: ctx, alive: alive}
	r.later(func() { abort(nil) })
	out, err := artifacts.Create(root, run)
	r.out, r.unmade = out, journal.StorageError(err)
	if err == nil {
		r.later(func() { r.journal.Problem(journal.StorageError(r.close())) })
	}
	if e.counted != "" && !plan.Counting && err == nil {
		r.linkCount(e.counted)
	}
	return r
}

// close comes last, when every secret is known.
func (r *Round) close() (err error) {
	if !r.connected {
		r.plan.AddDataSecrets(r.journal.Secrets)
	}
	if digests := r.journal.Secrets.Digests(); len(digests) > 0 {
		err = os.WriteFile(r.journal.Path(artifacts.DigestsFile), digests, 0o666)
	}
	return errors.Join(err, r.out.Close())
}

// later adds to what Undo does.
func (r *Round) later(undo func()) { r.undoing = append(r.undoing, undo) }

// Undo stops and removes whatever was started, the latest first, even if the caller's cleanup
// panics on the way. A second call does nothing.
func (r *Round) Undo() {
	for _, undo := range r.undoing {
		defer undo()
	}
	r.undoing = nil
}

// Finish ends a round that cut, if not nil, cut short. The error means that the run is not
// stored; it is among the run's problems too.
func (r *Round) Finish(cut error) (run *artifacts.Run, err error) {
	if errors.Is(cut, ErrCalledOff) {
		cut = cmp.Or(context.Cause(r.alive), cut) // it may have met trouble of its own meanwhile
	}
	r.say.Status("%s: stopping", r.plan.Name)
	r.Undo()
	state := artifacts.Aborted
	switch {
	case r.caller.Err() != nil:
		state = artifacts.Interrupted
	case cut == nil:
		state = artifacts.Complete
	case !errors.Is(cut, system.ErrDied) && !errors.Is(cut, ErrCalledOff):
		r.journal.Problem(cut)
	}
	r.journal.Edit(func(edited *artifacts.Run) {
		run, edited.State, err = edited, state, r.unmade
		if err == nil {
			err = journal.StorageError(run.Save())
		}
	})
	r.journal.Problem(err)
	if r.plan.Counting && state == artifacts.Complete && err == nil {
		r.engine.counted = run.Dir
	}
	return run, err
}

// Prepared is a round that has its cage, its build and its recorders.
type Prepared struct {
	round     *Round
	setting   system.Setting
	recorders []capture.Recorder
}

// Prepare does all that comes before the first process. The cage comes first, so that without
// one not even the build runs. sliced says that the load will take turns with another.
func (r *Round) Prepare(sliced bool) (*Prepared, error) {
	if r.unmade != nil {
		return nil, r.unmade
	}
	s := system.Setting{Journal: r.journal, Plan: r.plan, Places: &scenario.Places{}, Taps: &capture.Taps{}, Say: r.say, History: &r.engine.history}
	s.LastRound = r.engine.OneRound && !r.plan.Counting
	if len(r.plan.Groups) > 0 {
		cage, err := r.openCage()
		if err != nil {
			return nil, fmt.Errorf("nothing was started: %w", err)
		}
		s.Cage, s.Places.Scratch, s.Images = cage, cage.Scratch(), r.engine.images
		s.Copies, err = r.engine.openCopies(r.alive, r.plan)
		if err != nil {
			return nil, fmt.Errorf("nothing was started: %w", err)
		}
	}
	if r.engine.expiredWaits == nil {
		r.engine.expiredWaits = capture.ExpiredWaits{}
	}
	told := capture.Round{Journal: r.journal, Plan: r.plan, Places: s.Places, Cage: s.Cage, Out: r.out, Profiling: r.engine.Profiling, ExpiredWaits: r.engine.expiredWaits}
	if !sliced {
		told.Length = r.plan.Load.Duration
	}
	side := r.engine.Side
	if side != nil {
		s.AfterSetUp = side.Keep
		r.later(side.Leave) // after the recorders, which read its programs' symbols
	}
	r.later(func() { r.plan.AddFileSecrets(r.journal.Secrets, s.Places) })
	recorders := capture.Recorders()
	for _, recorder := range recorders {
		if err := recorder.Start(told, s.Taps); err != nil {
			return nil, err
		}
		r.later(func() { r.journal.Problem(journal.StorageError(recorder.Stop())) })
	}
	if err := r.engine.runBuild(r.alive, s); err != nil {
		return nil, err
	}
	if side != nil {
		if err := side.Enter(s.Places, r.journal.Abort); err != nil {
			return nil, err
		}
	}
	return &Prepared{r, s, recorders}, s.FixImages(r.alive)
}

func (r *Round) openCage() (proc.Cage, error) {
	var limits scenario.Limits
	if !r.plan.Uncapped {
		limits = r.plan.Limits
	}
	if err := r.engine.tryDisk(r.alive, r.plan); err != nil {
		return nil, err
	}
	cage, err := r.engine.openCage(r.alive, r.plan, limits)
	if err != nil {
		return nil, err
	}
	r.later(func() {
		if err := cage.Close(); err != nil {
			r.journal.Warn("cleaning up: %v", err)
		}
	})
	if images := r.engine.images; images != nil && images.Engine.Elsewhere != "" {
		r.journal.Warn("the container engine runs %s, so there are no figures for CPU or memory, and its loopback ports must be this machine's too", images.Engine.Elsewhere)
	}
	info := cage.Info()
	r.journal.Edit(func(run *artifacts.Run) {
		run.Cap.Cgroup, run.Cap.Notes = info.Version, info.Notes
		run.Cap.Applied, run.Cap.Binding = artifacts.Limits(info.Applied), artifacts.Limits(info.Binding)
		r.engine.disk.record(run)
	})
	return cage, nil
}

// Play starts the system and gives it all its load.
func (p *Prepared) Play() error {
	live, err := p.Launch()
	if err == nil && p.round.plan.Counting {
		return live.count()
	}
	var measureAt time.Time
	if err == nil {
		measureAt, err = live.awaitStart()
	}
	if err == nil {
		err = live.WarmUp()
	}
	if err == nil {
		err = live.sleepUntil(measureAt)
	}
	if err != nil {
		return err
	}
	if err := live.measure(); err != nil {
		return err
	}
	return live.SendRare()
}

// Once starts the system and sends each request once. failed is the requests' error, and err the system's.
// They and shown have their secrets still in them.
func (p *Prepared) Once() (shown string, failed, err error) {
	r := p.round
	sys, err := system.Start(r.alive, p.setting)
	r.later(func() { sys.Stop(r.caller) })
	if err != nil {
		return "", nil, err
	}
	shown, failed = r.plan.SendOnce(sys.Alive(), target.System{
		Lookup: sys.Lookup, Secret: r.journal.Secrets.Add, Warn: func(string) {}, Job: sys.Job(),
	})
	sys.AfterLoad()
	return shown, failed, context.Cause(sys.Alive())
}

// keepFigures redacts their names itself, since the store spares names, which elsewhere are the scenario's own.
func (r *Round) keepFigures(found []artifacts.Figure) {
	for i := range found {
		found[i].Name = r.journal.Secrets.Text(found[i].Name)
	}
	r.journal.Edit(func(run *artifacts.Run) { run.Figures = found })
}

// Launch starts the processes and connects the load to them.
func (p *Prepared) Launch() (*Live, error) {
	r := p.round
	sys, err := system.Start(r.alive, p.setting)
	r.later(func() { sys.Stop(r.caller) })
	if err != nil {
		return nil, err
	}
	opened, err := r.plan.Connect(sys.Alive(), target.System{
		Lookup: sys.Lookup, Secret: r.journal.Secrets.Add, Job: sys.Job(),
		Figures: r.keepFigures,
		Warn:    func(warning string) { r.journal.Warn("%s", warning) },
		Relogin: func() { r.journal.Edit(func(run *artifacts.Run) { run.Relogins++ }) },
	})
	r.connected = err == nil
	if err != nil {
		return nil, cmp.Or(context.Cause(sys.Alive()), fmt.Errorf("preparing the load: %w", err))
	}
	live := &Live{
		system: sys, generator: load.New(opened), recorders: p.recorders, out: r.out,
		plainTimers: r.engine.PlainTimers, askStart: r.engine.AskStart,
	}
	r.later(func() {
		if live.measured {
			sys.AfterLoad()
		}
	})
	r.later(func() { live.mark(capture.Drain) })
	r.later(live.generator.Close)
	r.later(sys.Load())
	return live, context.Cause(sys.Alive())
}
