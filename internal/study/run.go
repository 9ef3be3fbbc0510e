// Package study runs rounds and has them judged: one for a run, and many to answer a question,
// as compare, capacity, fit, bisect and trend do.
package study

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/engine"
	"github.com/perfcage/perfcage/internal/render"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/store"
	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/system/turn"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/progress"
)

// Options say where and how rounds are run. The zero value is ready to use.
type Options struct {
	Artifacts, Lock string
	Progress        io.Writer
	// Tests script the processes and the clock.
	Runtime     proc.Runtime
	PlainTimers bool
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
	return &engine.Engine{Runtime: cmp.Or(o.Runtime, proc.Host()), PlainTimers: o.PlainTimers}
}

// Run is perf.Run.
func Run(ctx context.Context, plan *scenario.Plan, o Options) (*analyze.Report, error) {
	say := progress.New(o.Progress)
	o.warn(slices.Concat(plan.Warnings, plan.LooseSLOs()))
	placeIn(ctx, plan)
	if cluster, asked := ctx.Value(clusterKey{}).(elsewhere); asked {
		return cluster.measure(ctx, plan, o)
	}
	if plan.Load.Shards == 0 { // shards run at once
		release, err := turn.Take(ctx, o.Lock, turn.Wait{Say: say})
		if err != nil {
			return nil, err
		}
		defer release()
	}
	defer say.Clear()
	e := o.engine()
	e.OneRound = true
	defer e.Close()
	run, err := e.Run(ctx, plan, o.root(), say)
	return report(ctx, run, err), nil
}

// report judges a finished round, unless it was not stored, and keeps the pages beside it.
func report(ctx context.Context, run *artifacts.Run, unstored error) *analyze.Report {
	return judged(ctx, run, unstored, render.SaveRun)
}

// roundReport is report for a round of a comparison, which gets a page only if it went wrong.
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
	if r.Reasons = append(r.Reasons, unstoredReport(err)); r.ExitCode() == 0 {
		r.Verdict = analyze.Invalid
	}
}

func unstoredReport(err error) string { return "the report could not be stored: " + err.Error() }
