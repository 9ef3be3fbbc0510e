package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/engine"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/render"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/text/units"
)

const defaultBudget = 2 * time.Minute

// Sides are the roles in a comparison. Every array of two holds base, then head.
var Sides = [2]artifacts.Role{artifacts.Base, artifacts.Head}

// Comparison is what to compare, and how. perf.CompareOptions documents it.
type Comparison struct {
	Plans       [2]*scenario.Plan
	Rule        analyze.CompareOptions
	Budget      time.Duration
	WholeRounds bool
}

// Compare is perf.Compare.
func Compare(ctx context.Context, asked Comparison, o Options) (*analyze.Comparison, error) {
	base, head := asked.Plans[0], asked.Plans[1]
	unlike := base.Record().Unlike(head.Record())
	if !slices.EqualFunc(base.Faults, head.Faults, func(a, b scenario.PlannedFault) bool { return a.Fault == b.Fault }) {
		unlike = append(unlike, "their faults")
	}
	if len(unlike) > 0 {
		return nil, fmt.Errorf("base and head must be measured alike, but differ in %s", strings.Join(unlike, "; "))
	}
	c := &comparison{plans: asked.Plans, budget: cmp.Or(asked.Budget, defaultBudget), stretch: asked.Budget == 0}
	for i := range c.engines {
		c.engines[i] = o.engine()
		defer c.engines[i].Close()
	}
	if asked.WholeRounds {
		c.design = wholeRounds("they were asked for")
	}
	return question[analyze.Comparison]{
		record: artifacts.Study{Question: artifacts.Compare, Metric: asked.Rule.Metric, Tolerance: asked.Rule.Tolerance},
		work: func(s *study) error {
			c.study = s
			return c.play(ctx)
		},
		check: checkComparison, save: render.SaveComparison,
		finding: func(c *analyze.Comparison) *analyze.Finding { return &c.Finding },
	}.answer(ctx, head, o)
}

func checkComparison(ctx context.Context, dir string) (*analyze.Comparison, error) {
	return analyze.CheckComparison(ctx, dir, analyze.CompareOptions{})
}

// comparison is one under way.
type comparison struct {
	*study
	plans   [2]*scenario.Plan
	engines [2]*engine.Engine
	budget  time.Duration
	stretch bool      // the budget, to the least number of rounds: with fewer the gate could not fail
	started time.Time // after the builds
	design  design    // the zero value until the pilot round has chosen
	rounds  int       // that count
}

// play runs rounds until the answer is clear or there is no time for another.
func (c *comparison) play(ctx context.Context) error {
	for c.rounds < stats.MostRounds {
		began := time.Now()
		reports := c.playRound(ctx)
		took := time.Since(began)
		if began.Before(c.started) {
			took = time.Since(c.started)
		}
		next := c.design.review(reports, c.plans)
		if err := c.enter(reports, next); err != nil || ctx.Err() != nil || c.rounds > 0 && slices.ContainsFunc(reports[:], troubled) {
			return err
		}
		if settled, err := c.isClear(ctx, reports); settled || err != nil {
			return err
		}
		left := c.budget - time.Since(c.started)
		if need := time.Duration(stats.LeastRounds-c.rounds) * took; need > max(left, 0) && c.stretch {
			c.budget += need - left
			if c.rounds <= 1 {
				c.say.Line("a round takes %s, so the %d that an answer needs will take about %s; a shorter load answers sooner",
					units.Duration(took), stats.LeastRounds, units.Duration(c.budget))
			}
		} else if left < took && c.rounds > 0 {
			break
		} else if need > left && c.rounds == 1 {
			c.say.Line("a round takes %s, so the budget is too short for the %d that an answer needs", units.Duration(took), stats.LeastRounds)
		}
	}
	return nil
}

func troubled(r *analyze.Report) bool { return !judge.Clean(r.Run) }

// enter adds a round to the study. One that changes the design does not count, and nor do those
// before it: they were measured in a way that has proved unfit.
func (c *comparison) enter(reports [2]*analyze.Report, next design) error {
	roles := Sides
	if next.why != c.design.why {
		if next.sliced() != c.design.sliced() {
			for i := range c.Runs {
				c.Runs[i].Role = artifacts.Pilot
			}
			c.rounds, roles = -1, [2]artifacts.Role{artifacts.Pilot, artifacts.Pilot}
		}
		c.say.Line("%s", next.why)
	}
	c.design, c.Design = next, next.why
	c.rounds++
	return errors.Join(c.add(roles[0], reports[0]), c.add(roles[1], reports[1]))
}

// isClear judges the stored rounds, if the rule could stop here.
func (c *comparison) isClear(ctx context.Context, last [2]*analyze.Report) (bool, error) {
	if c.rounds == 0 {
		return false, nil
	}
	c.say.Status("round %d, %.0fs of %s: p50 %s against the base's %s", c.rounds, time.Since(c.started).Seconds(),
		units.Duration(c.budget), units.Duration(last[1].Load.P50), units.Duration(last[0].Load.P50))
	if stats.Alpha(c.rounds, false) == 0 && last[1].Load.OK == last[1].Load.Planned {
		return false, nil
	}
	sofar, err := checkComparison(ctx, c.Dir)
	return err == nil && sofar.Clear, err
}

// playRound runs both sides once, in random order.
func (c *comparison) playRound(ctx context.Context) (reports [2]*analyze.Report) {
	var rounds [2]*engine.Round
	var prepared [2]*engine.Prepared
	var errs [2]error
	for i, plan := range c.plans {
		rounds[i] = c.engines[i].Begin(ctx, plan, filepath.Join(c.Dir, string(Sides[i])), nil)
		defer rounds[i].Undo()
		if c.started.IsZero() {
			c.say.Status("preparing %s", Sides[i])
		}
		if errs[0] == nil {
			prepared[i], errs[i] = rounds[i].Prepare(c.design.sliced())
		}
	}
	if c.started.IsZero() {
		c.started = time.Now()
	}
	finish := func(i int, cut error) {
		run, err := rounds[i].Finish(cut)
		reports[i] = report(ctx, run, err)
	}
	switch {
	case failed(errs):
	case c.design.sliced():
		errs = c.design.alternate(prepared)
	default:
		for _, i := range rand.Perm(2) {
			finish(i, prepared[i].Play())
		}
		return reports
	}
	if failed(errs) {
		errs = [2]error{cmp.Or(errs[0], engine.ErrCalledOff), cmp.Or(errs[1], engine.ErrCalledOff)}
	}
	both(func(i int) { finish(i, errs[i]) })
	return reports
}

func failed(errs [2]error) bool { return errs[0] != nil || errs[1] != nil }

// both does something for the two sides at once.
func both(do func(side int)) {
	var sides sync.WaitGroup
	for _, i := range rand.Perm(2) {
		sides.Go(func() { do(i) })
	}
	sides.Wait()
}
