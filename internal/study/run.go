package study

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/engine"
	"github.com/perfcage/perfcage/internal/render"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/store"
	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/system/turn"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/progress"
)

// Scripted is o for a test, with the processes of runtime and with timers that follow testing/synctest.
func Scripted(o Options, runtime proc.Runtime) Options {
	o.runtime, o.plainTimers = runtime, true
	return o
}

func (o Options) forPlan() scenario.Options {
	return scenario.Options{
		CPU: o.CPU, Memory: o.Memory, Uncapped: o.Uncapped, Multiplier: o.Multiplier, Strict: o.Strict,
		Repeat: o.Repeat, Labels: o.Labels, Shard: o.Shard, Shards: o.Shards, StartAt: o.StartAt,
	}
}

func (o Options) root() string { return cmp.Or(o.Artifacts, "_artifacts") }

// warn tells now what the report will repeat, so that nobody waits for a run that checks nothing.
func (o Options) warn(warnings []string) {
	if o.Progress == nil {
		return
	}
	for _, warning := range warnings {
		fmt.Fprintln(o.Progress, "perfcage: warning:", text.Guarded(text.Safe(warning)))
	}
}

func (o Options) engine() *engine.Engine {
	return &engine.Engine{Runtime: cmp.Or(o.runtime, proc.Host()), PlainTimers: o.plainTimers}
}

// Run is perf.Run.
func Run(ctx context.Context, s schema.Scenario, o Options) (*analyze.Report, error) {
	return RunShard(ctx, s, o, nil)
}

// RunShard is [Run] for a shard that asks when to start, once it is connected and its users have logged in.
func RunShard(ctx context.Context, s schema.Scenario, o Options, ask engine.AskStart) (*analyze.Report, error) {
	plan, err := planRun(ctx, s, o)
	if err != nil {
		return nil, err
	}
	return runPlan(ctx, plan, o, ask)
}

func planRun(ctx context.Context, s schema.Scenario, o Options) (*scenario.Plan, error) {
	plan, err := scenario.Resolve(s, o.forPlan())
	if err != nil {
		return nil, err
	}
	o.warn(slices.Concat(plan.Warnings, plan.LooseSLOs()))
	noteCommit(ctx, plan)
	return plan, nil
}

func runPlan(ctx context.Context, plan *scenario.Plan, o Options, ask engine.AskStart) (*analyze.Report, error) {
	say := progress.New(o.Progress)
	if plan.Load.Shards == 0 { // shards run at once
		release, err := turn.Take(ctx, o.Lock, turn.Wait{Say: say})
		if err != nil {
			return nil, err
		}
		defer release()
	}
	defer say.Clear()
	e := o.engine()
	e.OneRound, e.AskStart = true, ask
	defer e.Close()
	run, err := e.Run(ctx, plan, o.root(), say)
	return runReport(ctx, run, err), nil
}

// runReport judges a finished round, unless it was not stored, and keeps the pages beside it.
func runReport(ctx context.Context, run *artifacts.Run, unstored error) *analyze.Report {
	return judged(ctx, run, unstored, render.SaveRun)
}

// roundReport is runReport for a round of a comparison, which gets a page only if it went wrong.
func roundReport(ctx context.Context, run *artifacts.Run, unstored error) *analyze.Report {
	return judged(ctx, run, unstored, func(r *analyze.Report) error {
		if troubled(r) {
			return render.SaveRun(r)
		}
		return store.WriteJSON(filepath.Join(r.Dir, render.JSONFile), r)
	})
}

func judged(ctx context.Context, run *artifacts.Run, unstored error, save func(*analyze.Report) error) *analyze.Report {
	if unstored == nil {
		r, err := analyze.Check(context.WithoutCancel(ctx), run.Dir, analyze.CheckOptions{})
		if err == nil {
			keep(r, save(r))
			return r
		}
		run.Problems = append(run.Problems, err.Error())
	}
	store.Redact(run, run.Secrets) // it has not passed through its directory
	return &analyze.Report{
		Scenario: run.Scenario.Name, Verdict: analyze.Invalid, Reasons: run.Problems, Dir: run.Dir,
		Uncapped: run.Cap.Uncapped, Multiplier: run.Multiplier, Run: run,
		Warnings: []string{}, SLOs: []analyze.SLOResult{}, Causes: []analyze.Cause{},
	}
}

// keep takes the pass from a run whose derived files could not be stored.
func keep(r *analyze.Report, err error) {
	if err == nil {
		return
	}
	r.Reasons = append(r.Reasons, unstoredReport(err))
	if r.ExitCode() == 0 {
		r.Verdict = analyze.Invalid
	}
}

func unstoredReport(err error) string { return "the report could not be stored: " + err.Error() }
