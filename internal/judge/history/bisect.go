package history

import (
	"context"
	"fmt"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/judge/report"
	"github.com/perfcage/perfcage/internal/text/units"
)

func abbreviated(hash string) string { return hash[:min(len(hash), 10)] }

// Bisection judges the comparisons that a bisection stored in dir.
func Bisection(ctx context.Context, dir string, check Compare) (*report.Bisection, error) {
	study, finding, err := openCommits(dir, artifacts.Bisect)
	if err != nil {
		return nil, err
	}
	b := &report.Bisection{Finding: finding, Gates: []report.Gate{}, Steps: []report.Revision{}, Tried: []report.Revision{}, Broken: []report.Revision{}, Causes: []report.Cause{}}
	b.Good, b.Bad = study.Commits[0].Hash, study.Commits[len(study.Commits)-1].Hash
	defer settleCommits(&b.Finding, study)
	var sought gate.Gate
	if study.Sought != "" {
		sought, err = gate.Parse(study.Sought, 0)
		if err != nil {
			return nil, err
		}
		b.Metric = sought.String()
	}
	compared := map[Pair]*report.Comparison{}
	for i, p := range study.Pairs {
		r, c, err := measured(ctx, check, study, p, b.Metric)
		if err != nil {
			return nil, err
		}
		compared[Pair{From: p.From, To: p.To}] = c
		if r.Rounds > 0 {
			b.Tried = append(b.Tried, r)
		}
		if i == 0 {
			adopt(&b.Finding, c)
			b.Gates, b.Change, b.Low, b.High = c.Gates, r.Change, r.Low, r.High
		}
	}
	for i, c := range study.Commits {
		if c.Broken != "" && i > 0 {
			b.Broken = append(b.Broken, revision(study, i-1, i))
		}
	}
	switch {
	case study.Sought == "" && b.Verdict == report.Regression && len(b.Reasons) > 0 && !anyRegressed(b.Gates):
		b.Summary = "no commit is blamed, since no gate gives a figure to search by: " + b.Summary
		b.Hints = append(b.Hints, "after a death, lighten the load or raise the cap until it lives; for a missed SLO, give its selector to --metric")
		return b, nil
	case study.Sought == "":
		b.Summary = fmt.Sprintf("no commit is blamed, since %s was not shown to be worse than %s: %s", abbreviated(b.Bad), abbreviated(b.Good), b.Summary)
		b.Reasons = []string{}
		return b, nil
	}
	b.Verdict, b.Reasons = report.Regression, []string{}
	return b, blame(ctx, check, b, study, sought, compared)
}

// blame finds the steps again from the stored rounds.
func blame(ctx context.Context, check Compare, b *report.Bisection, study *artifacts.Study, sought gate.Gate, compared map[Pair]*report.Comparison) error {
	evidence, err := Read(ctx, study, sought)
	if err != nil {
		return err
	}
	found := evidence.Search()
	first := evidence.First(found.Steps, sought)
	var blamed report.Revision
	for _, step := range found.Steps {
		r := revision(study, step.From, step.To)
		if at := slices.IndexFunc(b.Tried, func(t report.Revision) bool { return t.Commit == r.Commit && t.Against == r.Against }); at >= 0 {
			r = b.Tried[at]
		}
		b.Steps = append(b.Steps, r)
		if step == first {
			blamed = r
		}
	}
	whole := b.Metric + " " + describeSize(b.Change, b.Low, b.High)
	where := fmt.Sprintf("the %d commits after %s, up to %s", blamed.Apart, abbreviated(blamed.Against), abbreviated(blamed.Commit))
	parents := study.Commits[first.To].Parents
	switch {
	case !found.Done:
		b.Summary = fmt.Sprintf("%s, and the search had not finished; it lies in %s", whole, where)
		return nil
	case blamed.Apart > 1 && !slices.Contains(evidence.Broken[first.From+1:first.To], false):
		b.Summary = fmt.Sprintf("the first bad commit is one of %s; those between cannot be measured. Over them %s %s",
			where, b.Metric, describeSize(blamed.Change, blamed.Low, blamed.High))
	case blamed.Apart > 1:
		b.Summary = fmt.Sprintf("%s, and no single commit stands out among %s", whole, where)
	case blamed.Verdict != report.Regression:
		b.Summary = fmt.Sprintf("%s; it most likely came with %s, but %d rounds against its parent did not confirm that", whole, abbreviated(blamed.Commit), blamed.Rounds)
	case len(parents) > 0 && parents[0] != blamed.Against:
		b.Summary = fmt.Sprintf("%s; it is not on the branch that was followed, and came in from the other side of the merge %s", whole, abbreviated(blamed.Commit))
		b.Hints = append(b.Hints, otherSide(blamed.Against, parents[0]))
	default:
		b.Commit, b.Subject, b.Change, b.Low, b.High = blamed.Commit, blamed.Subject, blamed.Change, blamed.Low, blamed.High
		b.Summary = fmt.Sprintf("the first bad commit is %s, %q: against its parent %s %s", abbreviated(b.Commit), b.Subject, b.Metric, describeSize(b.Change, b.Low, b.High))
		if len(parents) > 0 {
			b.Hints = append(b.Hints, otherSide(blamed.Against, parents[1]))
		}
	}
	if len(b.Steps) > 1 {
		b.Summary = fmt.Sprintf("the change is spread over %d steps, and in all %s; %s", len(b.Steps), whole, b.Summary)
	}
	if c := compared[first]; c != nil {
		b.Causes, b.Moved, b.Hints = c.Causes, c.Moved, append(b.Hints, c.Hints...)
		return warnOfOthers(ctx, check, b, c)
	}
	return nil
}

func otherSide(followed, other string) string {
	return fmt.Sprintf("to search the other side of the merge, give --good $(git merge-base %s %s) --bad %[2]s", abbreviated(followed), abbreviated(other))
}

// warnOfOthers names the gates that regressed over the range, but hardly in the step that was blamed.
func warnOfOthers(ctx context.Context, check Compare, b *report.Bisection, step *report.Comparison) error {
	others := slices.DeleteFunc(slices.Clone(b.Gates), func(g report.Gate) bool { return g.Verdict != report.Regression || g.Metric == b.Metric })
	if len(others) == 0 || len(b.Steps) > 1 {
		return nil
	}
	var metrics []string
	for _, g := range others {
		metrics = append(metrics, g.Metric)
	}
	again, err := check(ctx, step.Dir, metrics...)
	if err != nil {
		return err
	}
	for _, g := range others {
		if slices.ContainsFunc(again.Gates, func(there report.Gate) bool { return there.Metric == g.Metric && there.Change < g.Change/3 }) {
			b.Warnings = append(b.Warnings, fmt.Sprintf("%s regressed too (%s), but elsewhere; --metric %q finds where", g.Metric, units.Change(g.Change), g.Metric))
		}
	}
	return nil
}

func describeChange(change float64) string {
	if change < 0 {
		return fmt.Sprintf("is %.1f%% better", -change*100)
	}
	return fmt.Sprintf("is %.1f%% worse", change*100)
}

func describeSize(change float64, low, high *float64) string {
	if low == nil || high == nil {
		return describeChange(change)
	}
	return fmt.Sprintf("%s (%s)", describeChange(change), units.Interval(*low, *high))
}
