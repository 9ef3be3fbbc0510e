// Package history finds where in a line of commits a figure changed, from paired rounds between any two of them.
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
	"github.com/perfcage/perfcage/internal/judge/stats"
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
		for _, dirs := range Rounds(stored) {
			if _, err := e.Add(ctx, Pair{p.From, p.To}, g, dirs[0], dirs[1]); err != nil {
				return nil, err
			}
		}
	}
	return e, nil
}

// Rounds is the directories of base and head in each round of a comparison that counts.
func Rounds(c *artifacts.Study) (rounds [][2]string) {
	for i, run := range c.Runs {
		if i > 0 && run.Role == artifacts.Head && c.Runs[i-1].Role == artifacts.Base {
			rounds = append(rounds, [2]string{filepath.Join(c.Dir, c.Runs[i-1].Dir), filepath.Join(c.Dir, run.Dir)})
		}
	}
	return rounds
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
	round := compare.New([]gate.Gate{g}, stats.FalseAlarms)
	if err := round.Add(ctx, runs[0], runs[1]); err != nil {
		return false, err
	}
	for _, o := range round.Rule(false).Outcomes {
		if o.Gates && len(o.Rounds) > 0 {
			e.Rounds[p] = append(e.Rounds[p], o.Rounds[0])
			return true, nil
		}
	}
	return false, nil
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
