package analyze

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/judge/history"
	"github.com/perfcage/perfcage/internal/text/units"
)

func abbreviated(hash string) string { return hash[:min(len(hash), 10)] }

func revision(study *artifacts.Study, from, to int) Revision {
	c := study.Commits[to]
	r := Revision{Commit: c.Hash, Subject: c.Subject, Tag: c.Tag, Against: study.Commits[from].Hash, Broken: c.Broken}
	for _, between := range study.Commits[from+1 : to+1] {
		r.Apart += 1 + between.Skipped
	}
	return r
}

// measured is a pair's newer commit with the figures of one gate, or if metric is empty of the first.
func measured(ctx context.Context, study *artifacts.Study, p artifacts.Pair, metric string) (Revision, *Comparison, error) {
	r := revision(study, p.From, p.To)
	c, err := CheckComparison(ctx, filepath.Join(study.Dir, p.Dir), CompareOptions{})
	if err != nil || c.Rounds == 0 {
		return r, c, err
	}
	r.Dir, r.Rounds, r.Verdict, r.Gates = c.Dir, c.Rounds, c.Verdict, c.Gates
	if at := slices.IndexFunc(c.Gates, func(g Gate) bool { return metric == "" || g.Metric == metric }); at >= 0 {
		r.Change, r.Low, r.High = c.Gates[at].Change, c.Gates[at].Low, c.Gates[at].High
	}
	return r, c, nil
}

// adopt takes the verdict of the newest commit against the oldest.
func adopt(f *Finding, ends *Comparison) {
	f.Verdict, f.Summary, f.Reasons, f.Run, f.Uncapped = ends.Verdict, ends.Summary, ends.Reasons, ends.Run, ends.Uncapped
	f.Warnings, f.Bounded, f.Accepted = append(f.Warnings, ends.Warnings...), ends.Bounded, ends.Accepted
}

const goOn = "the budget ended; the same command goes on from here"

// CheckBisection judges the comparisons that perf.Bisect stored in dir.
func CheckBisection(ctx context.Context, dir string) (*Bisection, error) {
	study, finding, err := openCommits(dir, artifacts.Bisect)
	if err != nil {
		return nil, err
	}
	b := &Bisection{Finding: finding, Gates: []Gate{}, Steps: []Revision{}, Tried: []Revision{}, Broken: []Revision{}, Causes: []Cause{}}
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
	compared := map[history.Pair]*Comparison{}
	for i, p := range study.Pairs {
		r, c, err := measured(ctx, study, p, b.Metric)
		if err != nil {
			return nil, err
		}
		compared[history.Pair{From: p.From, To: p.To}] = c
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
	case study.Sought == "" && b.Verdict == Regression && len(b.Reasons) > 0 && !anyRegressed(b.Gates):
		b.Summary = "no commit is blamed, since no gate gives a figure to search by: " + b.Summary
		b.Hints = append(b.Hints, "after a death, lighten the load or raise the cap until it lives; for a missed SLO, give its selector to --metric")
		return b, nil
	case study.Sought == "":
		b.Summary = fmt.Sprintf("no commit is blamed, since %s was not shown to be worse than %s: %s", abbreviated(b.Bad), abbreviated(b.Good), b.Summary)
		b.Reasons = []string{}
		return b, nil
	}
	b.Verdict, b.Reasons = Regression, []string{}
	return b, blame(ctx, b, study, sought, compared)
}

func anyRegressed(gates []Gate) bool {
	return slices.ContainsFunc(gates, func(g Gate) bool { return g.Verdict == Regression })
}

func openCommits(dir string, question artifacts.Question) (*artifacts.Study, Finding, error) {
	study, finding, err := openStudy(dir, question)
	if err == nil && len(study.Commits) < 2 {
		err = fmt.Errorf("%s lists fewer than two commits", filepath.Join(study.Dir, artifacts.StudyFile))
	}
	finding.Verdict = Invalid // until a comparison says otherwise
	return study, finding, err
}

func settleCommits(f *Finding, study *artifacts.Study) {
	settle(f, study)
	switch {
	case study.OutOfTime:
		f.Warnings = append(f.Warnings, goOn)
	case study.State == artifacts.Interrupted || study.State == artifacts.Running:
		f.Reasons = append(f.Reasons, "the same command goes on from here")
	}
}

// blame finds the steps again from the stored rounds.
func blame(ctx context.Context, b *Bisection, study *artifacts.Study, sought gate.Gate, compared map[history.Pair]*Comparison) error {
	evidence, err := history.Read(ctx, study, sought)
	if err != nil {
		return err
	}
	found := evidence.Search()
	first := evidence.First(found.Steps, sought)
	var blamed Revision
	for _, step := range found.Steps {
		r := revision(study, step.From, step.To)
		if at := slices.IndexFunc(b.Tried, func(t Revision) bool { return t.Commit == r.Commit && t.Against == r.Against }); at >= 0 {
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
	case blamed.Verdict != Regression:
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
		b.Causes, b.Hints = c.Causes, append(b.Hints, c.Hints...)
		return warnOfOthers(ctx, b, c)
	}
	return nil
}

func otherSide(followed, other string) string {
	return fmt.Sprintf("to search the other side of the merge, give --good $(git merge-base %s %s) --bad %[2]s", abbreviated(followed), abbreviated(other))
}

// warnOfOthers names the gates that regressed over the range, but hardly in the step that was blamed.
func warnOfOthers(ctx context.Context, b *Bisection, step *Comparison) error {
	others := slices.DeleteFunc(slices.Clone(b.Gates), func(g Gate) bool { return g.Verdict != Regression || g.Metric == b.Metric })
	if len(others) == 0 || len(b.Steps) > 1 {
		return nil
	}
	again, err := CheckComparison(ctx, step.Dir, CompareOptions{Gates: convert(others, func(g Gate) string { return g.Metric })})
	if err != nil {
		return err
	}
	for _, g := range others {
		if slices.ContainsFunc(again.Gates, func(there Gate) bool { return there.Metric == g.Metric && there.Change < g.Change/3 }) {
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
