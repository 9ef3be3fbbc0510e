package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/compare"
	"github.com/perfcage/perfcage/internal/judge/history"
)

const (
	fewPairRounds, mostPairRounds = 7, 40
	// mostFailures in a row make a commit broken. One may be chance.
	mostFailures = 2
)

// A pair is the comparison of two commits, which gets its rounds one at a time.
type pair struct {
	*comparison
	history.Pair
	found compare.Ruling
	// onlyCounts says that a count is sought in it, so that its rounds are counting rounds.
	onlyCounts bool
	// onlyGrowth is the same for memory growth and soak rounds, but they need a timed round before them.
	onlyGrowth bool
}

// pair opens the comparison of two commits, with the rounds that it has had. A new one is gated
// by metric, or if that is empty as the study is.
func (l *commitStudy) pair(ctx context.Context, which history.Pair, metric string) (*pair, error) {
	if p := l.pairs[which]; p != nil {
		return p, nil
	}
	entry := artifacts.Pair{From: which.From, To: which.To, Dir: filepath.Join("comparisons", l.name(which.From)+"-"+l.name(which.To))}
	if !slices.Contains(l.Pairs, entry) {
		if err := l.addPair(entry, metric); err != nil {
			return nil, err
		}
	}
	stored, err := artifacts.OpenStudy(filepath.Join(l.Dir, entry.Dir))
	if err != nil {
		return nil, err
	}
	c := &comparison{study: &study{Study: *stored}, asked: l.asked, group: l.all.Group}
	c.round = c.asked.Plans[1].Compare.Round
	if c.terms, err = compare.TermsOf(stored); err != nil {
		return nil, err
	}
	replayed, err := compare.Replay(ctx, stored, c.terms)
	if err != nil {
		return nil, err
	}
	c.rounds = replayed.Rounds
	l.pairs[which] = &pair{comparison: c, Pair: which, found: c.rounds.Rule(false)}
	return l.pairs[which], nil
}

// addPair stores a comparison that is complete from the start, since it is sound after any round.
func (l *commitStudy) addPair(entry artifacts.Pair, metric string) error {
	s := l.asked.record()
	s.Dir = filepath.Join(l.Dir, entry.Dir)
	s.Format = artifacts.FormatVersion
	s.State = artifacts.Complete
	s.Started = time.Now()
	s.Runs = []artifacts.StudyRun{}
	s.Name = fmt.Sprintf("%s, %s against %s", l.Name, l.name(entry.To), l.name(entry.From))
	s.Origin = artifacts.Origin{Commit: l.Commits[entry.To].Hash, Labels: l.Origin.Labels}
	if metric != "" {
		s.Metric, s.Gates = metric, nil
	}
	if err := errors.Join(os.MkdirAll(s.Dir, 0o777), s.Save()); err != nil {
		return err
	}
	l.Pairs = append(l.Pairs, entry)
	return l.Save()
}

// ready gives a pair its systems and its design. It reports false if either commit is broken.
func (l *commitStudy) ready(ctx context.Context, p *pair) (bool, error) {
	for side, commit := range []int{p.From, p.To} {
		v, err := l.version(ctx, commit)
		if v == nil || l.Commits[commit].Broken != "" {
			return false, err
		}
		if !v.prepared && len(v.plan.Build) > 0 {
			l.say.Status("building %s", l.name(commit))
		}
		p.versions[side] = v
	}
	if p.onlyCounts || p.design != (design{}) {
		return true, nil
	}
	stored := p.rounds
	obvious, _ := obviousDesign(p.roundPlans(), p.asked.WholeRounds)
	switch {
	case obvious.kind == whole:
		p.use(obvious)
	case l.design != nil:
		p.use(*l.design)
	default:
		if err := p.begin(ctx); err != nil {
			return false, err
		}
	}
	p.rounds = stored
	return true, nil
}

// round gives a pair one more round. It reports false if a commit has proved broken instead.
func (l *commitStudy) round(ctx context.Context, p *pair) (bool, error) {
	if ready, err := l.ready(ctx, p); !ready {
		return false, err
	}
	if p.onlyGrowth && p.timed[1] != nil {
		l.played++
		return l.soak(ctx, p)
	}
	if counted, err := l.countCalls(ctx, p); counted || err != nil {
		return err == nil, err
	}
	for failures := 1; ; failures++ {
		var err error
		p.last, _, err = p.fitRound(ctx)
		l.played++
		for _, warning := range p.Warnings {
			l.warn(warning)
		}
		if err != nil {
			return false, err
		}
		roles, sound := Sides, !slices.ContainsFunc(p.last[:], troubled)
		ends := p.From == 0 && p.To == len(l.Commits)-1
		fatal := ends && (p.died || judge.DiedUnderLoad(p.last[1].Run)) && !atFault(p.last[0])
		if !sound && !fatal && (!ends || !atFault(p.last[1])) { // what goes wrong in the newest commit counts, as in any comparison
			roles = [2]artifacts.Role{artifacts.SetAside, artifacts.SetAside}
		}
		if err := cmp.Or(p.add(roles[0], p.last[0]), p.add(roles[1], p.last[1]), ctx.Err()); err != nil {
			return false, err
		}
		if fatal {
			return false, errNewestDied
		}
		for side, commit := range []int{p.From, p.To} {
			if judge.DiedUnderLoad(p.last[side].Run) {
				l.warn(l.name(commit) + " died under load in a round, which does not count")
			}
		}
		if sound {
			l.design = &p.design
			p.found, err = p.rule(ctx, p.last)
			if err == nil && (p.onlyGrowth || p.found.Settled() || p.found.Rounds >= leastTrendRounds) {
				return l.soak(ctx, p)
			}
			return err == nil, err
		}
		p.found = p.rounds.Rule(false)
		if failures < mostFailures {
			continue
		}
		side := slices.IndexFunc(p.last[:], atFault)
		if side < 0 {
			return false, fmt.Errorf("%s and %s could not be measured: %s", l.name(p.From), l.name(p.To), strings.Join(p.last[1].Reasons, "; "))
		}
		commit := []int{p.From, p.To}[side]
		return false, l.giveUp(ctx, commit, strings.Join(p.last[side].Reasons, "\n"))
	}
}

// countCalls comes before a pair's timed round, and reports whether it takes that round's place: when a count is
// sought, or when one has just failed between the ends.
func (l *commitStudy) countCalls(ctx context.Context, p *pair) (instead bool, err error) {
	before := len(p.rounds.Counts())
	if p.onlyCounts && p.canCount() {
		err = p.countingRound(ctx)
	} else {
		err = p.countCalls(ctx)
	}
	if len(p.rounds.Counts()) == before {
		return p.onlyCounts, err
	}
	l.played++
	p.found = p.rounds.Rule(false)
	ends := p.From == 0 && p.To == len(l.Commits)-1
	return p.onlyCounts || ends && l.Sought == "" && clearest(p.found).Gates, err
}

// soak settles a pair's growth, or where that is sought gives it one more soak round.
func (l *commitStudy) soak(ctx context.Context, p *pair) (sound bool, err error) {
	if p.onlyGrowth {
		err = p.soakRound(ctx, true, 0)
	} else {
		err = p.measureGrowth(ctx, p.found)
	}
	p.found = p.rounds.Rule(false)
	return err == nil, err
}

// settled reports whether a pair has no use for further rounds.
func (p *pair) settled() bool {
	if p.onlyGrowth {
		return !p.rounds.WantsSoak()
	}
	return p.found.Settled() || p.onlyCounts && !p.rounds.WantsCount()
}

// errNewestDied ends a study with its verdict: as in any comparison, such a death is a regression.
var errNewestDied = errors.New("the newest commit died under a load that the oldest bore")

// atFault is false for a side that was only called off.
func atFault(r *analyze.Report) bool {
	return r.Run != nil && len(r.Run.Problems)+len(r.Run.Exits) > 0
}

// explain gives a pair its profiled round, unless it has had one.
func (l *commitStudy) explain(ctx context.Context, p *pair) error {
	// A count that has failed is its own explanation.
	if p.found.Rounds == 0 || slices.ContainsFunc(p.Runs, func(r artifacts.StudyRun) bool { return r.Role == artifacts.ProfiledHead }) {
		return nil
	}
	if ready, err := l.ready(ctx, p); !ready {
		return err
	}
	l.tell("profiling "+l.name(p.To)+" and "+l.name(p.From), 2)
	return p.explain(ctx)
}
