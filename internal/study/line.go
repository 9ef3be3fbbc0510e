package study

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/history"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/render"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/study/cache"
	"github.com/perfcage/perfcage/internal/study/checkout"
	"github.com/perfcage/perfcage/internal/text/units"
)

const defaultLineBudget = 30 * time.Minute

// History is a stretch of commits, and how any two of them are compared. perf.HistoryOptions documents it.
type History struct {
	// Comparison's second plan is the work tree's, whose load, cap and gates hold for every commit.
	Comparison
	From, To string
	Merged   bool
	// Resolve gives a fresh plan of the work tree's scenario, or of the one that a checkout has in dir. It is
	// given a dir only if Described is set.
	Resolve   func(dir string) (plan *scenario.Plan, warnings []string, err error)
	Described bool
}

// line is a study of commits under way. Each pair that it measures is a comparison in a directory of its own.
type line struct {
	*study
	asked   History
	options Options
	start   *checkout.Revision

	builds   builds
	versions map[int]*version
	pairs    map[history.Pair]*pair
	// design and share are those of the last round that went well, and the next pair begins with them.
	design *design
	share  float64

	began  time.Time
	budget time.Duration
	played int // rounds, in this process
}

// newLine finds the commits. Its errors are the user's to mend.
func newLine(ctx context.Context, asked History, o Options) (*line, []artifacts.Commit, error) {
	head := asked.Plans[1]
	record := asked.record()
	if _, err := gatesOf(&record); err != nil {
		return nil, nil, err
	}
	if err := head.OneOfAKind(); err != nil {
		return nil, nil, err
	}
	start, err := findRevision(ctx, head, asked.From)
	if err != nil {
		return nil, nil, err
	}
	end, err := checkout.Find(ctx, start.Root, asked.To)
	if err != nil {
		return nil, nil, err
	}
	commits, err := start.LineTo(ctx, end, asked.Merged)
	l := &line{asked: asked, options: o, start: start, versions: map[int]*version{}, pairs: map[history.Pair]*pair{}, share: 1}
	l.budget = cmp.Or(asked.Budget, defaultLineBudget)
	return l, commits, err
}

// record has a key that changes with whatever would make earlier rounds unfit to go on from.
func (l *line) record(question artifacts.Question, commits []artifacts.Commit) artifacts.Study {
	record, head := l.asked.record(), l.asked.Plans[1]
	record.Question, record.Commits = question, commits
	like := head.Record()
	described, _ := json.Marshal([]any{record, like.Scenario, like.Cap, head.Compare, l.asked.WholeRounds})
	var passing []string // each process builds into a folder of its own
	for _, p := range programsOf(head) {
		passing = append(passing, filepath.Dir(p.Path), "")
	}
	record.Key = cache.Key(swapPaths(passing)(string(described)), recipe(head))
	return record
}

// conduct does a study's work, and then leaves nothing but its directories.
func (l *line) conduct(ctx context.Context, work func(context.Context) error) func(*study) error {
	return func(s *study) error {
		l.study, l.began = s, time.Now()
		defer func() {
			for _, v := range l.versions {
				v.engine.Close()
				if v.tree != nil {
					v.tree.Close()
				}
			}
		}()
		err := work(ctx)
		if errors.Is(err, errNewestDied) {
			err = nil
		}
		for _, p := range l.Pairs {
			if ctx.Err() != nil {
				break
			}
			if c, err := checkComparison(ctx, filepath.Join(l.Dir, p.Dir)); err == nil {
				keep(&l.Warnings, render.SaveComparison(c))
			}
		}
		return err
	}
}

func (l *line) name(commit int) string { return l.Commits[commit].Hash[:10] }

// version checks a commit out, once. It is nil for one that is broken.
func (l *line) version(ctx context.Context, commit int) (*version, error) {
	if v := l.versions[commit]; v != nil || l.Commits[commit].Broken != "" {
		return v, nil
	}
	l.say.Status("checking out %s", l.name(commit))
	head := l.asked.Plans[1]
	plan, tree, warnings, err := l.checkOut(ctx, l.start.At(l.Commits[commit].Hash))
	if err == nil {
		var plans [2]*scenario.Plan
		plans, err = Comparison{Plans: [2]*scenario.Plan{plan, head}, HeadsLoad: true}.alikePlans()
		plan = plans[0]
	}
	if err != nil {
		if tree != nil {
			tree.Close()
		}
		return nil, cmp.Or(ctx.Err(), l.giveUp(ctx, commit, err.Error()))
	}
	plan.Compare, plan.SLOs, plan.Origin = head.Compare, head.SLOs, artifacts.Origin{Commit: l.Commits[commit].Hash, Labels: head.Origin.Labels}
	v := &version{name: l.name(commit), plan: plan, tree: tree, engine: l.options.engine()}
	l.versions[commit] = v
	for _, warning := range append(warnings, l.builds.watch(ctx, v, head)...) {
		l.warn(warning)
	}
	return v, nil
}

func (l *line) warn(warning string) {
	if !slices.Contains(l.Warnings, warning) {
		l.Warnings = append(l.Warnings, warning)
	}
}

func (l *line) checkOut(ctx context.Context, rev *checkout.Revision) (plan *scenario.Plan, tree *checkout.Tree, warnings []string, err error) {
	head := l.asked.Plans[1]
	if !l.asked.Described {
		plan, _, err = l.asked.Resolve("")
		if err == nil {
			tree, err = moveToBase(ctx, plan, rev.Commit, l.Dir) // the machine's turn is already ours
		}
		if err == nil && tree == nil {
			err = errors.New("its programs were built beforehand; make them with perf.Build or with build steps")
		}
		return plan, tree, nil, err
	}
	tree, err = rev.Open(ctx, recipe(head), changesUser(head))
	if err != nil {
		return nil, nil, nil, err
	}
	err = os.MkdirAll(tree.Counterpart(head.Dir), 0o755)
	if err == nil {
		plan, warnings, err = l.asked.Resolve(tree.Counterpart(head.Dir))
	}
	return plan, tree, warnings, err
}

// giveUp marks a commit as one that cannot be measured. Without either end there is no study.
func (l *line) giveUp(ctx context.Context, commit int, why string) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case l.builds.overwritten != nil:
		return l.builds.overwritten
	case commit == 0 || commit == len(l.Commits)-1:
		return fmt.Errorf("%s cannot be measured, so choose another end for the range: %s", l.name(commit), why)
	}
	l.Commits[commit].Broken = why
	brief, _, _ := strings.Cut(why, "\n")
	l.say.Line("stepping over %s: %s", l.name(commit), brief)
	return l.Save()
}

// pace is the mean time of a round so far, with the builds.
func (l *line) pace() time.Duration { return time.Since(l.began) / time.Duration(max(1, l.played)) }

// hasTime reports whether another round would end within a share of the budget.
func (l *line) hasTime(share float64) bool {
	return time.Since(l.began)+l.pace() <= time.Duration(share*float64(l.budget))
}

// tell shows what is being done, and how long so many more rounds would take.
func (l *line) tell(what string, rounds int) {
	left := ""
	if l.played > 0 {
		left = ", about " + units.Duration(max(time.Second, min(time.Duration(rounds)*l.pace(), l.budget-time.Since(l.began)).Round(time.Second))) + " left"
	}
	l.say.Status("%s; %.0fs of %s%s", what, time.Since(l.began).Seconds(), units.Duration(l.budget), left)
}

// compareEnds sets the newest commit against the oldest, as compare would, until a share of the budget is spent.
// after is about how many rounds are to follow.
func (l *line) compareEnds(ctx context.Context, share float64, after int) (*pair, error) {
	p, err := l.pair(ctx, history.Pair{To: len(l.Commits) - 1}, "")
	if err != nil {
		return nil, err
	}
	l.OutOfTime = false
	for !p.found.Settled() && (p.found.Rounds < mostPairRounds || p.found.Suspect(stats.MostRounds-p.found.Rounds)) {
		// With too few rounds the ends could not be shown to differ, so they may have more than their share.
		if l.played > 0 && !l.hasTime(share) && (p.found.Rounds >= fewPairRounds || !l.hasTime(1)) {
			l.OutOfTime = true
			break
		}
		l.tell(fmt.Sprintf("%s against %s, round %d", l.name(p.To), l.name(p.From), p.found.Rounds+1), after+3)
		if _, err := l.round(ctx, p); err != nil {
			return nil, err
		}
		if p.found.Rounds > 0 && p.took > 0 {
			p.resize(p.found, p.last, p.took)
			l.share = p.share
		}
	}
	return p, nil
}
