package study

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/capture/journal"
	"github.com/perfcage/perfcage/internal/judge/compare"
	"github.com/perfcage/perfcage/internal/judge/history"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/render"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/study/cache"
	"github.com/perfcage/perfcage/internal/study/gobuild"
	"github.com/perfcage/perfcage/internal/study/source"
	"github.com/perfcage/perfcage/internal/text/units"
)

const defaultLineBudget = 30 * time.Minute

// commitStudy is a study of commits under way. Each pair that it measures is a comparison in a directory of its own.
type commitStudy struct {
	*study
	// The second plan is the work tree's, whose load, cap and gates hold for every commit.
	asked compareRequest
	all   *versions
	start source.Revision

	versions map[int]*version
	pairs    map[history.Pair]*pair
	design   *design // of the last round that went well, with which the next pair begins

	began  time.Time
	budget time.Duration
	played int // rounds, in this process
}

// newCommitStudy finds the commits. Its errors are the user's to mend. The caller closes all of one that it is given.
func newCommitStudy(ctx context.Context, s schema.Scenario, from, to string, o HistoryOptions) (l *commitStudy, commits []artifacts.Commit, err error) {
	each := CompareOptions{Options: o.Options, Gates: o.Gates, Tolerance: o.Tolerance, Budget: o.Budget, WholeRounds: o.WholeRounds}
	asked, err := each.againstRevisions(s)
	if err != nil {
		return nil, nil, err
	}
	record := asked.record()
	if _, err := compare.TermsOf(&record); err != nil {
		return nil, nil, err
	}
	if slices.ContainsFunc(gobuild.Programs(asked.Plans[1]), func(p gobuild.Program) bool { return p.Prebuilt }) {
		return nil, nil, errors.New("the scenario's programs were built beforehand; make them with perf.Build or with build steps")
	}
	l = &commitStudy{asked: asked, versions: map[int]*version{}, pairs: map[history.Pair]*pair{}, budget: cmp.Or(asked.Budget, defaultLineBudget)}
	if l.all, err = openVersions(ctx, asked.Plans[1], scenarioFile{s.Source.File, o.Read}, o.Options); err != nil {
		return nil, nil, err
	}
	var end source.Revision
	if l.start, err = l.all.Source.At(ctx, from); err == nil {
		end, err = l.all.Source.At(ctx, to)
	}
	if err == nil {
		commits, err = l.start.LineTo(ctx, end, o.Merged)
	}
	if err != nil {
		l.all.close()
		return nil, nil, err
	}
	return l, commits, nil
}

// record has a key that changes with whatever would make earlier rounds unfit to go on from.
func (l *commitStudy) record(question artifacts.Question, commits []artifacts.Commit) artifacts.Study {
	record, head := l.asked.record(), l.asked.Plans[1]
	record.Question, record.Commits = question, commits
	like := head.Record()
	described, _ := json.Marshal([]any{record, like.Scenario, like.Cap, head.Compare, l.asked.WholeRounds})
	for _, p := range l.all.programs { // each process builds into a folder of its own
		described = bytes.ReplaceAll(described, []byte(filepath.Dir(p.Path)), nil)
	}
	record.Key = cache.Key(string(described), head.Digest())
	return record
}

// conduct does a study's work, and then writes the page of each of its comparisons.
func (l *commitStudy) conduct(ctx context.Context, work func(context.Context) error) func(*study) error {
	return func(s *study) error {
		l.study, l.began = s, time.Now()
		err := work(ctx)
		if errors.Is(err, errNewestDied) {
			err = nil
		}
		var unstored error
		for _, p := range l.Pairs {
			if ctx.Err() != nil {
				break
			}
			if c, err := analyze.CheckComparison(ctx, filepath.Join(l.Dir, p.Dir), analyze.CompareOptions{}); err == nil {
				unstored = cmp.Or(unstored, render.Studies[artifacts.Compare].Save(c))
			}
		}
		return cmp.Or(err, journal.StorageError(unstored))
	}
}

func (l *commitStudy) name(commit int) string { return l.Commits[commit].Hash[:10] }

// version checks a commit out, once. It is nil for one that is broken.
func (l *commitStudy) version(ctx context.Context, commit int) (*version, error) {
	if v := l.versions[commit]; v != nil || l.Commits[commit].Broken != "" {
		return v, nil
	}
	l.say.Status("checking out %s", l.name(commit))
	revision := l.start.At(l.Commits[commit].Hash)
	v, err := l.all.at(ctx, l.name(commit), &revision, false)
	if err == nil {
		_, err = compareRequest{Plans: [2]*scenario.Plan{v.plan, l.asked.Plans[1]}}.alikePlans()
	}
	if err != nil {
		return nil, l.giveUp(ctx, commit, err.Error())
	}
	l.versions[commit] = v
	for _, warning := range v.warnings {
		l.warn(warning)
	}
	return v, nil
}

// giveUp marks a commit as one that cannot be measured. Without either end there is no study.
func (l *commitStudy) giveUp(ctx context.Context, commit int, why string) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case commit == 0 || commit == len(l.Commits)-1:
		return fmt.Errorf("%s cannot be measured, so choose another end for the range: %s", l.name(commit), why)
	}
	l.Commits[commit].Broken = why
	brief, _, _ := strings.Cut(why, "\n")
	l.say.Line("stepping over %s: %s", l.name(commit), brief)
	return l.Save()
}

// pace is the mean time of a round so far, with the builds.
func (l *commitStudy) pace() time.Duration {
	return time.Since(l.began) / time.Duration(max(1, l.played))
}

// hasTime reports whether another round would end within a share of the budget.
func (l *commitStudy) hasTime(share float64) bool {
	return time.Since(l.began)+l.pace() <= time.Duration(share*float64(l.budget))
}

// tell shows what is being done, and how long so many more rounds would take.
func (l *commitStudy) tell(what string, rounds int) {
	left := ""
	if l.played > 0 {
		left = ", about " + units.Duration(max(time.Second, min(time.Duration(rounds)*l.pace(), l.budget-time.Since(l.began)).Round(time.Second))) + " left"
	}
	l.say.Status("%s; %.0fs of %s%s", what, time.Since(l.began).Seconds(), units.Duration(l.budget), left)
}

// compareEnds sets the newest commit against the oldest, as compare would, until a share of the budget is spent.
// after is about how many rounds are to follow.
func (l *commitStudy) compareEnds(ctx context.Context, share float64, after int) (*pair, error) {
	p, err := l.pair(ctx, history.Pair{To: len(l.Commits) - 1}, "")
	if err != nil {
		return nil, err
	}
	l.OutOfTime = false
	for !p.found.Settled() && (p.found.Rounds < mostPairRounds || p.found.Suspect(stats.MostRounds-p.found.Rounds) || !p.found.Bounded() && p.found.Rounds < stats.MostRounds) {
		// The verdict rests on the ends, so they may have more than their share until it is bounded.
		if l.played > 0 && !l.hasTime(share) && (p.found.Rounds >= fewPairRounds && p.found.Bounded() || !l.hasTime(1)) {
			l.OutOfTime = true
			break
		}
		l.tell(fmt.Sprintf("%s against %s, round %d", l.name(p.To), l.name(p.From), p.found.Rounds+1), after+3)
		if _, err := l.round(ctx, p); err != nil {
			return nil, err
		}
	}
	return p, nil
}
