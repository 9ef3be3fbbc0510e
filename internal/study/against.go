package study

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync/atomic"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/render"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/scenario/schema"
)

// comparedSoFar counts a test binary's comparisons, which share one budget of false alarms.
var comparedSoFar atomic.Int64

// falseAlarmShare is the k-th comparison's part. The first 25 share 0.9%, and however many follow, 0.1%.
func falseAlarmShare(k int64) float64 {
	const usual = 25
	if k <= usual {
		return 0.9 * stats.FalseAlarms / usual
	}
	return 0.1 * stats.FalseAlarms * usual / float64(k*(k-1))
}

// AgainstBase compares a scenario that has just run with the same scenario at a git revision, and enters the result in
// that run. Where there can be no comparison, an invalid one is stored and says why. unprofiled leaves out the
// round that explains a regression.
func AgainstBase(ctx context.Context, s schema.Scenario, ref string, head *analyze.Report, o Options, unprofiled bool) error {
	asked, err := CompareOptions{Options: o}.againstRevisions(s)
	if err != nil {
		return err
	}
	asked.Unprofiled = unprofiled
	head.Comparison, err = compareAfter(ctx, ref, asked, head, o)
	if err != nil {
		return err
	}
	if head.Comparison.Dir == "" {
		return errors.New(head.Comparison.Summary)
	}
	head.Run.Comparison, err = filepath.Rel(head.Dir, head.Comparison.Dir)
	if err != nil {
		return err
	}
	keep(head, render.SaveRun(head)) // its page now leads to the comparison
	return head.Run.Save()
}

func compareAfter(ctx context.Context, ref string, asked compareRequest, head *analyze.Report, o Options) (*analyze.Comparison, error) {
	plan := asked.Plans[1]
	asked.FalseAlarms = falseAlarmShare(comparedSoFar.Add(1))
	if guides(head, plan) {
		asked.Pilot = head
	}
	c, err := compareWithRevision(ctx, asked, ref, scenarioFile{})
	if err != nil {
		return refusal(ctx, plan, fmt.Errorf("PERF_BASE_REF=%s: %w", ref, err), o)
	}
	return c, nil
}

// guides reports whether a whole run shows how the comparison's rounds will behave.
func guides(run *analyze.Report, plan *scenario.Plan) bool {
	const fewest = 8
	round := plan.Compare.Round
	// A queue may not show in a much shorter run.
	return round == 0 || run.Load.OK >= fewest && (plan.Load.Rate == 0 || round <= 2*run.Load.Elapsed)
}

// refusal stores a comparison that could not begin, so that no summary takes its run for a plain pass.
func refusal(ctx context.Context, head *scenario.Plan, why error, o Options) (*analyze.Comparison, error) {
	return question[analyze.Comparison]{
		record: artifacts.Study{Question: artifacts.Compare, FalseAlarms: stats.FalseAlarms},
		work:   func(*study) error { return why },
	}.answer(ctx, head, o)
}
