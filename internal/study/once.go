package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/capture/journal"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/system/turn"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/progress"
)

// Once is perf.Once. Its round is stored in a scratch folder, so that it is never taken for the scenario's latest run.
func Once(ctx context.Context, s schema.Scenario, o Options, w io.Writer) (analyze.Verdict, error) {
	plan, err := scenario.Resolve(s, o.forPlan())
	if err != nil {
		return "", err
	}
	w = text.Guard(w)
	say := progress.New(o.Progress)
	o.warn(plan.Warnings)
	release, err := turn.Take(ctx, o.Lock, turn.Wait{Say: say})
	if err != nil {
		return "", err
	}
	defer release()
	e := o.engine()
	e.OneRound = true
	defer e.Close()
	scratch, err := e.Runtime.Open(ctx, scenario.Limits{})
	if err != nil {
		return analyze.Invalid, err
	}
	defer func() { _ = scratch.Close() }() // the reaper tries again when this program ends

	round := e.Begin(ctx, plan, scratch.Scratch(), say)
	defer round.Undo()
	var shown string
	var failed error
	prepared, err := round.Prepare(false)
	if err == nil {
		shown, failed, err = prepared.Once()
	}
	run, _ := round.Finish(err) // which is among its problems
	say.Clear()
	_, err = io.WriteString(w, run.Secrets.Text(shown))
	troubles := run.Problems
	for _, exit := range run.Exits {
		troubles = append(troubles, fmt.Sprint(exit.Process, " ", exit.How, journal.LogEnd(exit.Log)))
	}
	switch {
	case len(troubles) > 0:
		return analyze.Invalid, errors.New(run.Secrets.Text(strings.Join(troubles, "\n")))
	case ctx.Err() != nil || err != nil:
		return analyze.Invalid, cmp.Or(ctx.Err(), err)
	case failed != nil:
		return analyze.Fail, errors.New(run.Secrets.Text(failed.Error()))
	}
	return analyze.Pass, nil
}
