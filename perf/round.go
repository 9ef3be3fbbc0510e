package perf

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/capture/logfile"
	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/render"
	"github.com/perfcage/perfcage/internal/system/cgroup"
	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/text/progress"
)

// round is one life of a system, and one run directory: prepare, live, finish.
type round struct {
	rig      *rig
	scenario Scenario
	sys      *System
	say      *progress.Printer

	out       *artifacts.Writer
	cage      proc.Cage // nil without processes
	tracer    *tracer   // nil without trace
	generator *load.Generator
	meter     *progress.Meter

	// alive ends when the round cannot go on: an interrupt, a process's death, a full disk.
	alive context.Context
	abort context.CancelCauseFunc

	watchers   sync.WaitGroup
	endMeasure func() // set while the measurement runs
	tornDown   bool

	mu        sync.Mutex // guards all below
	run       *artifacts.Run
	running   map[string]*instance
	logs      map[string]*logfile.File
	underLoad bool
	oomKills  map[string]int64 // accounted for, by process
}

func (r *rig) newRound(s Scenario, say *progress.Printer) *round {
	sys := newSystem(&s)
	for _, value := range r.secrets {
		sys.secret(value)
	}
	return &round{
		rig: r, scenario: s, sys: sys, say: say,
		run:     describe(&s, sys, r.options),
		running: map[string]*instance{}, logs: map[string]*logfile.File{}, oomKills: map[string]int64{},
	}
}

// now is never zero, which in run.json means that a phase was not reached.
func (r *round) now() time.Duration { return max(time.Since(r.run.Epoch), 1) }

// update changes run.json, at once, so that a killed run keeps the change.
func (r *round) update(change func(run *artifacts.Run)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(r.run)
	r.stored(r.run.Save())
}

// stored ends the round if something could not be written.
func (r *round) stored(err error) {
	if err != nil && r.abort != nil {
		r.abort(storageError(err))
	}
}

func storageError(err error) error {
	return fmt.Errorf("the run could not be stored: %w; free some space, or set PERF_ARTIFACTS to a folder that you can write", err)
}

func (r *round) problem(err error) {
	if err != nil {
		r.note(&r.run.Problems, err.Error())
	}
}

func (r *round) warn(format string, args ...any) {
	r.note(&r.run.Warnings, fmt.Sprintf(format, args...))
}

func (r *round) note(list *[]string, message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if message = r.sys.secrets.Text(message); !slices.Contains(*list, message) {
		*list = append(*list, message)
	}
}

// live starts a prepared system and gives it all its load.
func (r *round) live(ctx context.Context) error {
	if err := r.launch(ctx); err != nil {
		return err
	}
	if err := r.warmUp(); err != nil {
		return err
	}
	return r.measure()
}

// create makes the run directory.
func (r *round) create(root string) (err error) {
	if r.out, err = artifacts.Create(root, r.run); err != nil {
		return storageError(err)
	}
	return nil
}

// prepare does all that comes before the first process. The cage comes first, so that without
// one not even the build runs.
func (r *round) prepare(ctx context.Context, root string) (err error) {
	if err := r.create(root); err != nil {
		return err
	}
	if len(r.sys.members) > 0 {
		if err := r.openCage(ctx); err != nil {
			return err
		}
	}
	if err := r.rig.runBuild(ctx, r); err != nil {
		return err
	}
	if r.scenario.Trace {
		r.tracer, err = startTracer(r.run, &r.sys.secrets)
	}
	return err
}

func (r *round) openCage(ctx context.Context) error {
	var limits cgroup.Limits
	if !r.run.Cap.Uncapped {
		limits = r.scenario.Limits.cgroup()
	}
	cage, err := r.rig.options.runtime.Open(ctx, limits)
	if err != nil {
		return fmt.Errorf("nothing was started: %w", err)
	}
	r.cage, r.sys.scratch = cage, cage.Scratch()
	info := cage.Info()
	r.run.Cap.Cgroup, r.run.Cap.Notes = info.Version, info.Notes
	r.run.Cap.Applied, r.run.Cap.Binding = recordLimits(info.Applied), recordLimits(info.Binding)
	return nil
}

// launch starts the processes and connects the load to them.
func (r *round) launch(ctx context.Context) (err error) {
	if err := r.startProcesses(ctx); err != nil {
		return err
	}
	if r.generator, err = r.scenario.Load.open(r.alive, r.sys); err != nil {
		return fmt.Errorf("preparing the load: %w", err)
	}
	r.rig.started = true
	r.update(func(*artifacts.Run) { r.underLoad = true })
	return context.Cause(r.alive)
}

// log is the log of that name, which is made on first use.
func (r *round) log(name string) (*logfile.File, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.logs[name] == nil {
		dir := filepath.Join(r.run.Dir, artifacts.LogsDir)
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return nil, storageError(err)
		}
		log, err := logfile.Create(filepath.Join(dir, name+".log"), &r.sys.secrets)
		if err != nil {
			return nil, storageError(err)
		}
		r.logs[name] = log
	}
	return r.logs[name], nil
}

// teardown stops and removes whatever was started. Only its first call does anything.
func (r *round) teardown(ctx context.Context) {
	if r.tornDown {
		return
	}
	r.tornDown = true
	r.stopMeasuring()
	if r.cage != nil && r.underLoad {
		r.recordOOMKills()
		if err := r.cage.Verify(); err != nil {
			r.problem(fmt.Errorf("the cap did not hold: %w", err))
		}
	}
	r.mu.Lock()
	r.underLoad = false
	r.mu.Unlock()
	if r.generator != nil {
		r.generator.Close()
	}
	if r.tracer != nil && r.cage != nil && r.run.Planned > 0 {
		r.rig.spansPrompt = r.tracer.await(r.alive, r.rig.spansPrompt)
	}
	r.stopProcesses(ctx)
	if r.abort != nil {
		r.abort(nil)
	}
	if r.cage != nil {
		if err := r.cage.Close(); err != nil {
			r.warn("cleaning up: %v", err)
		}
	}
	r.closeFiles()
}

func (r *round) closeFiles() {
	if r.sys.secrets.Full() {
		r.warn("too many tokens were captured to remember them all; any later one that the system echoed is in its logs and spans")
	}
	var errs []error
	if r.tracer != nil {
		warning, err := r.tracer.close()
		if errs = append(errs, err); warning != "" {
			r.warn("%s", warning)
		}
	}
	for _, log := range r.logs {
		errs = append(errs, log.Close())
	}
	if r.out != nil {
		errs = append(errs, r.out.Close())
	}
	if err := errors.Join(errs...); err != nil {
		r.problem(storageError(err))
	}
}

// finish ends a round that err, if not nil, cut short, and judges what it stored.
func (r *round) finish(ctx context.Context, err error) *analyze.Report {
	if err != nil && r.alive != nil && r.alive.Err() != nil {
		err = context.Cause(r.alive)
	}
	r.say.Status("%s: stopping", r.scenario.Name)
	defer r.say.Clear()
	r.teardown(ctx)
	switch {
	case ctx.Err() != nil:
		r.run.State = artifacts.Interrupted
	case err == nil:
		r.run.State = artifacts.Complete
	case errors.Is(err, errDied), errors.Is(err, errOtherSide):
		r.run.State = artifacts.Aborted
	default:
		r.run.State = artifacts.Aborted
		r.problem(err)
	}
	if r.out == nil {
		return unjudged(r.run)
	}
	if err := r.run.Save(); err != nil {
		r.problem(storageError(err))
		return unjudged(r.run)
	}
	report, err := analyze.Check(context.WithoutCancel(ctx), r.run.Dir, analyze.CheckOptions{})
	if err != nil {
		r.problem(err)
		return unjudged(r.run)
	}
	keep(&report.Warnings, render.SaveRun(report))
	return report
}

// keep makes a warning of a failure to store derived files: the result stands without them.
func keep(warnings *[]string, err error) {
	if err != nil {
		*warnings = append(*warnings, "the report could not be stored: "+err.Error())
	}
}

// unjudged is the report of a run that could not be stored or read back.
func unjudged(run *artifacts.Run) *analyze.Report {
	return &analyze.Report{
		Scenario: run.Scenario.Name, Verdict: analyze.Invalid, Reasons: run.Problems, Dir: run.Dir,
		Uncapped: run.Cap.Uncapped, Multiplier: run.Multiplier, Run: run,
		Warnings: []string{}, SLOs: []analyze.SLOResult{}, Causes: []analyze.Cause{},
	}
}
