package history

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/report"
)

// Compare judges the comparison stored in dir: by these gates, or with none by its own.
type Compare func(ctx context.Context, dir string, gates ...string) (*report.Comparison, error)

func openCommits(dir string, question artifacts.Question) (*artifacts.Study, report.Finding, error) {
	study, finding, err := judge.OpenStudy(dir, question)
	if err == nil && len(study.Commits) < 2 {
		err = fmt.Errorf("%s lists fewer than two commits", filepath.Join(study.Dir, artifacts.StudyFile))
	}
	finding.Verdict = report.Invalid // until a comparison says otherwise
	return study, finding, err
}

func settleCommits(f *report.Finding, study *artifacts.Study) {
	judge.Settle(f, study)
	switch {
	case study.OutOfTime:
		f.Warnings = append(f.Warnings, "the budget ended; the same command goes on from here")
	case study.State == artifacts.Interrupted || study.State == artifacts.Running:
		f.Reasons = append(f.Reasons, "the same command goes on from here")
	}
}

func revision(study *artifacts.Study, from, to int) report.Revision {
	c := study.Commits[to]
	r := report.Revision{Commit: c.Hash, Subject: c.Subject, Tag: c.Tag, Against: study.Commits[from].Hash, Broken: c.Broken}
	for _, between := range study.Commits[from+1 : to+1] {
		r.Apart += 1 + between.Skipped
	}
	return r
}

// measured is a pair's newer commit with the figures of one gate, or if metric is empty of the first.
func measured(ctx context.Context, check Compare, study *artifacts.Study, p artifacts.Pair, metric string) (report.Revision, *report.Comparison, error) {
	r := revision(study, p.From, p.To)
	c, err := check(ctx, filepath.Join(study.Dir, p.Dir))
	if err != nil || c.Rounds == 0 {
		return r, c, err
	}
	r.Dir, r.Rounds, r.Verdict, r.Gates = c.Dir, c.Rounds, c.Verdict, c.Gates
	if at := slices.IndexFunc(c.Gates, func(g report.Gate) bool { return metric == "" || g.Metric == metric }); at >= 0 {
		r.Change, r.Low, r.High = c.Gates[at].Change, c.Gates[at].Low, c.Gates[at].High
	}
	return r, c, nil
}

// adopt takes the verdict of the newest commit against the oldest.
func adopt(f *report.Finding, ends *report.Comparison) {
	f.Verdict, f.Summary, f.Reasons, f.Run, f.Uncapped = ends.Verdict, ends.Summary, ends.Reasons, ends.Run, ends.Uncapped
	f.Warnings, f.Bounded, f.Accepted = append(f.Warnings, ends.Warnings...), ends.Bounded, ends.Accepted
}

func anyRegressed(gates []report.Gate) bool {
	return slices.ContainsFunc(gates, func(g report.Gate) bool { return g.Verdict == report.Regression })
}
