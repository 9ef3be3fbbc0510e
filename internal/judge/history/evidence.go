// Package history finds where in a line of commits a figure changed, from paired rounds between any two of them.
// [Bisection] and [Trend] give the verdict of a stored study of commits.
//
// The search keeps no state: its answer, and the rounds that it wants next, follow from the evidence alone.
// So it can be resumed, and a stored search is judged again by the same code.
package history

import (
	"context"
	"math"
	"path/filepath"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/compare"
	"github.com/perfcage/perfcage/internal/judge/gate"
)

// Pair is two commits by their places in the line, the older first.
type Pair struct{ From, To int }

// Evidence is all that is known of a line, whose first commit is the good one and whose last is the bad.
type Evidence struct {
	Broken []bool // for each commit: it cannot be measured
	// Rounds is how much worse To was than From in each round, as a log ratio, or for a share a difference.
	Rounds map[Pair][]float64
}

// Read gathers the evidence that a study has stored on one gate.
func Read(ctx context.Context, study *artifacts.Study, g gate.Gate) (*Evidence, error) {
	e := &Evidence{Rounds: map[Pair][]float64{}}
	for _, c := range study.Commits {
		e.Broken = append(e.Broken, c.Broken != "")
	}
	for _, p := range study.Pairs {
		stored, err := artifacts.OpenStudy(filepath.Join(study.Dir, p.Dir))
		if err != nil {
			return nil, err
		}
		replayed, err := compare.Replay(ctx, stored, compare.Only(g))
		if err != nil {
			return nil, err
		}
		if rounds := differences(replayed.Rounds); len(rounds) > 0 {
			e.Rounds[Pair{p.From, p.To}] = rounds
		}
	}
	return e, nil
}

// differences is those of a comparison's one gate.
func differences(r *compare.Rounds) []float64 {
	for _, o := range r.Rule(true).Outcomes {
		if o.Gates {
			return o.Rounds
		}
	}
	return nil
}

// First is the step with which the change passes the gate's tolerance.
func (e *Evidence) First(steps []Pair, g gate.Gate) Pair {
	var sum float64
	for _, step := range steps {
		sum += e.Size(step)
		if sum > math.Log1p(g.Tolerance) {
			return step
		}
	}
	return steps[len(steps)-1]
}

// Add takes in one round, from the directories of its two runs, and reports whether they gave the gate a figure.
func (e *Evidence) Add(ctx context.Context, p Pair, g gate.Gate, baseDir, headDir string) (measured bool, err error) {
	var runs [2]*judge.Run
	for i, dir := range []string{baseDir, headDir} {
		runs[i], err = judge.Open(ctx, dir, 0)
		if err != nil || !judge.Clean(runs[i].Stored) {
			return false, err
		}
	}
	round := compare.New(compare.Only(g))
	err = round.Add(ctx, runs[0], runs[1])
	added := differences(round)
	if len(added) > 0 {
		e.Rounds[p] = append(e.Rounds[p], added...)
	}
	return len(added) > 0, err
}

// SetUntimed takes a pair's counting or soak rounds for all its evidence, and reports whether they gave the gate a figure.
func (e *Evidence) SetUntimed(p Pair, g gate.Gate, rounds *compare.Rounds) (measured bool) {
	counts := differences(rounds.Afresh(compare.Only(g)))
	if len(counts) > 0 {
		e.Rounds[p] = counts
	}
	return len(counts) > 0
}

// Whole is the good commit and the bad one.
func (e *Evidence) Whole() Pair { return Pair{0, len(e.Broken) - 1} }

// Size is how much worse a pair's newer commit is. One wild round in three does not move it.
func (e *Evidence) Size(p Pair) float64 {
	rounds := slices.Sorted(slices.Values(e.Rounds[p]))
	cut := (len(rounds) + 1) / 4
	var sum float64
	for _, d := range rounds[cut : len(rounds)-cut] {
		sum += d
	}
	return sum / float64(max(1, len(rounds)-2*cut))
}

// noise is the deviation of one round, pooled over all pairs. It has a floor, since a few rounds may happen to agree.
func (e *Evidence) noise() float64 {
	var gaps []float64
	for _, rounds := range e.Rounds {
		for i := 1; i < len(rounds); i++ {
			gaps = append(gaps, math.Abs(rounds[i]-rounds[i-1]))
		}
	}
	slices.Sort(gaps)
	var sum float64
	for _, gap := range gaps {
		sum += min(gap, 3*gaps[len(gaps)/2])
	}
	const meanGap = 1.13 // between two normal draws, in deviations
	return max(sum/float64(max(1, len(gaps)))/meanGap, math.Abs(e.Size(e.Whole()))/25)
}

// between is the commits that can be measured, inside a pair.
func (e *Evidence) between(p Pair) (commits []int) {
	for i := p.From + 1; i < p.To; i++ {
		if !e.Broken[i] {
			commits = append(commits, i)
		}
	}
	return commits
}
