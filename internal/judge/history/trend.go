package history

import (
	"context"
	"fmt"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/report"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

// Trend judges the comparisons that a trend stored in dir.
func Trend(ctx context.Context, dir string, check Compare) (*report.Trend, error) {
	study, finding, err := openCommits(dir, artifacts.Trend)
	if err != nil {
		return nil, err
	}
	t := &report.Trend{Finding: finding, From: revision(study, 0, 0), Gates: []report.Gate{}, Steps: []report.Revision{}, Causes: []report.Cause{}}
	defer settleCommits(&t.Finding, study)
	for i := 1; i < len(study.Commits); i++ {
		t.Commits = append(t.Commits, revision(study, 0, i))
	}
	pairs := slices.SortedStableFunc(slices.Values(study.Pairs), func(a, b artifacts.Pair) int { return a.To - b.To })
	for _, p := range pairs {
		r, c, err := measured(ctx, check, study, p, "")
		if err != nil {
			return nil, err
		}
		if p.From == 0 {
			t.Commits[p.To-1] = r
		}
		if p.From == 0 && p.To == len(t.Commits) {
			adopt(&t.Finding, c)
			t.Gates, t.Causes = c.Gates, c.Causes
			if len(c.Gates) > 0 {
				t.Metric = c.Gates[0].Metric
			}
		}
		neighbours := !slices.ContainsFunc(study.Commits[p.From+1:p.To], func(c artifacts.Commit) bool { return c.Broken == "" })
		if neighbours && (r.Verdict == report.Regression || r.Verdict == report.Improvement) {
			r.Causes = c.Causes
			t.Steps = append(t.Steps, r)
		}
	}
	summariseTrend(t, study.OutOfTime)
	return t, nil
}

func summariseTrend(t *report.Trend, cutShort bool) {
	last := t.Commits[len(t.Commits)-1]
	t.Reasons = slices.DeleteFunc(t.Reasons, func(reason string) bool { return reason == t.Summary })
	t.Summary = fmt.Sprintf("from %s to %s, over %s, %s", t.From.Name(), last.Name(), units.Counted(last.Apart, "commit"), t.Summary)
	var steps []string
	for _, r := range t.Steps {
		if _, by, _ := t.Step(r.Commit); r.Verdict == report.Regression {
			where := "at " + r.Name()
			if r.Apart > 1 {
				where = fmt.Sprintf("in the %d commits up to %s", r.Apart, r.Name())
			}
			steps = append(steps, fmt.Sprintf("%s (%s %s)", where, by.Metric, units.Change(by.Change)))
		}
	}
	switch {
	case len(steps) > 0:
		t.Summary += "; it steps up " + text.List(steps, 4)
	case t.Verdict == report.Regression && anyRegressed(t.Gates) && !cutShort:
		t.Summary += "; no single step was shown to pass a gate, so it crept in"
	}
}
