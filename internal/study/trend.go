package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/compare"
	"github.com/perfcage/perfcage/internal/judge/history"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/scenario/schema"
)

const (
	defaultSample = 20
	// Each commit has leastTrendRounds, and up to mostTrendRounds while its interval is wider than the tolerance.
	leastTrendRounds, mostTrendRounds = 3, 6
)

// Trend is perf.Trend.
func Trend(ctx context.Context, s schema.Scenario, from, to string, o HistoryOptions) (*analyze.Trend, error) {
	most, tags := o.Commits, o.Tags
	if most < 0 {
		return nil, fmt.Errorf("a sample of %d commits is too few", most)
	}
	l, commits, err := newCommitStudy(ctx, s, from, to, o)
	if err != nil {
		return nil, err
	}
	defer l.all.close()
	commits = sample(commits, cmp.Or(most, defaultSample), tags)
	if tags && !slices.ContainsFunc(commits[1:], func(c artifacts.Commit) bool { return c.Tag != "" }) {
		return nil, errors.New("no commit in the range has a tag; run git fetch --tags, or measure commits")
	}
	return question[analyze.Trend]{
		record: l.record(artifacts.Trend, commits), work: l.conduct(ctx, l.trend),
		budget: l.budget,
	}.answer(ctx, l.asked.Plans[1], o.Options)
}

// sample is the first commit, and at most so many of the others, evenly spaced and ending with the last.
func sample(line []artifacts.Commit, most int, tags bool) []artifacts.Commit {
	var places []int
	for i := 1; i < len(line); i++ {
		if !tags || line[i].Tag != "" || i == len(line)-1 {
			places = append(places, i)
		}
	}
	chosen, before, n := []artifacts.Commit{line[0]}, 0, min(most, len(places))
	for k := 1; k <= n; k++ {
		at := places[k*len(places)/n-1]
		commit := line[at]
		commit.Skipped, before = at-before-1, at
		chosen = append(chosen, commit)
	}
	return chosen
}

func (l *commitStudy) trend(ctx context.Context) error {
	last := len(l.Commits) - 1
	if _, err := l.compareEnds(ctx, 1.0/3, leastTrendRounds*(last-1)); err != nil {
		return err
	}
	// Every commit has a round before any has another, so that a trend which is cut short is still even.
	for round := range mostTrendRounds {
		if round == leastTrendRounds { // the verdict matters more than narrow intervals
			if _, err := l.compareEnds(ctx, 1, last); err != nil {
				return err
			}
		}
		for commit := 1; commit <= last; commit++ {
			p, err := l.pair(ctx, history.Pair{To: commit}, "")
			switch {
			case err != nil:
				return err
			case l.Commits[commit].Broken != "" || p.found.Rounds > round || round >= leastTrendRounds && precise(p.found):
				continue
			case !l.hasTime(1):
				l.OutOfTime = true
				return nil
			}
			l.tell(fmt.Sprintf("%s, commit %d of %d, round %d", l.name(commit), commit, last, round+1), max(0, leastTrendRounds-round)*last+last-commit)
			if _, err := l.round(ctx, p); err != nil {
				return err
			}
		}
	}
	// A further round may have opened the verdict again.
	if _, err := l.compareEnds(ctx, 1, leastTrendRounds); err != nil {
		return err
	}
	return l.confirmSteps(ctx)
}

// precise reports whether the first gate is known to within its tolerance.
func precise(found compare.Ruling) bool {
	return len(found.Outcomes) == 0 || found.Outcomes[0].High-found.Outcomes[0].Low <= max(found.Outcomes[0].Tolerance, 0.01)
}

// confirmSteps sets a commit against the one before wherever the line seems to jump.
func (l *commitStudy) confirmSteps(ctx context.Context) error {
	const most = 2 * fewPairRounds
	suspects := l.suspects()
	for i, suspect := range suspects {
		p, err := l.pair(ctx, suspect, "")
		for sound := true; err == nil && sound && !p.found.Settled() && p.found.Rounds < most; {
			if p.found.Rounds >= leastTrendRounds && !jumps(compare.Ruling{}, p.found) {
				break
			}
			if !l.hasTime(1) {
				l.OutOfTime = true
				return nil
			}
			l.tell(fmt.Sprintf("confirming a step at %s, round %d", l.name(suspect.To), p.found.Rounds+1), most*(len(suspects)-i)-p.found.Rounds)
			sound, err = l.round(ctx, p)
		}
		if err == nil && p.found.Verdict == stats.Up && l.hasTime(1) {
			err = l.explain(ctx, p)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// suspects are the neighbours among the working commits between which the line seems to jump.
func (l *commitStudy) suspects() (pairs []history.Pair) {
	before, level := 0, compare.Ruling{}
	for commit := 1; commit < len(l.Commits); commit++ {
		if l.Commits[commit].Broken != "" {
			continue
		}
		now := l.pairs[history.Pair{To: commit}].found
		if jumps(level, now) {
			pairs = append(pairs, history.Pair{From: before, To: commit})
		}
		before, level = commit, now
	}
	return pairs
}

// jumps reports whether some gate differs between two commits by most of its tolerance.
func jumps(before, after compare.Ruling) bool {
	return slices.ContainsFunc(after.Outcomes, func(o compare.Outcome) bool {
		jump := o.Estimate
		if at := slices.IndexFunc(before.Outcomes, func(b compare.Outcome) bool { return b.Objective == o.Objective }); at >= 0 {
			jump -= before.Outcomes[at].Estimate
		}
		return o.Gates && math.Abs(jump) > 0.8*math.Log1p(o.Tolerance)
	})
}
