package perf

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
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/render"
	"github.com/perfcage/perfcage/internal/text/units"
)

const defaultBudget = 2 * time.Minute

// CompareOptions are the options of [Compare].
type CompareOptions struct {
	Options
	Metric    string  // what gates, as in [analyze.CompareOptions]; the default is p50
	Tolerance float64 // the change that gates; the default, 0.05, is 5%
	// Budget ends a comparison that has no clear answer yet. It starts after the builds. The
	// default is 2 minutes, or as long as it takes to have enough rounds for any answer.
	Budget time.Duration
	// WholeRounds runs the two systems one at a time, as is chosen anyway where slices would mislead.
	WholeRounds bool
}

// Compare runs two versions of a system against each other until it is clear whether head is
// worse than base, or the budget ends. They must have the same cap, load and capture settings.
//
// Each round starts both afresh and gives each the scenario's load, in short slices that take
// turns, so that what the machine does meanwhile falls on both alike. Errors are as for [Run].
func Compare(ctx context.Context, base, head Scenario, o CompareOptions) (*analyze.Comparison, error) {
	if err := (analyze.CompareOptions{Metric: o.Metric, Tolerance: o.Tolerance}).Validate(); err != nil {
		return nil, err
	}
	c := &contest{budget: cmp.Or(o.Budget, defaultBudget), stretch: o.Budget == 0}
	var records [2]*artifacts.Run
	for i, s := range []Scenario{base, head} {
		r, err := newRig(s, o.Options)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", sides[i], err)
		}
		defer r.close()
		c.rigs[i], records[i] = r, r.newRound(r.scenario, nil).run
	}
	unlike := records[0].Unlike(records[1])
	if !slices.Equal(base.Faults, head.Faults) {
		unlike = append(unlike, "their faults")
	}
	if len(unlike) > 0 {
		return nil, fmt.Errorf("base and head must be measured alike, but differ in %s", strings.Join(unlike, "; "))
	}
	if o.WholeRounds {
		c.design = wholeRounds("they were asked for")
	}
	record := artifacts.Study{Question: artifacts.Compare, Name: c.rigs[1].scenario.Name, Metric: o.Metric, Tolerance: o.Tolerance}
	dir, lost, err := conduct(ctx, c.rigs[1].options, record, func(st *study) error {
		c.study = st
		return c.play(ctx)
	})
	if err != nil {
		return nil, err
	} else if lost != nil {
		return &analyze.Comparison{Finding: *lost}, nil
	}
	result, err := analyze.CheckComparison(context.WithoutCancel(ctx), dir, analyze.CompareOptions{})
	if err == nil {
		keep(&result.Warnings, render.SaveComparison(result))
	}
	return result, err
}

var sides = [2]artifacts.Role{artifacts.Base, artifacts.Head}

// contest is a comparison under way. Arrays of two hold base, then head.
type contest struct {
	*study
	rigs    [2]*rig
	budget  time.Duration
	stretch bool      // the budget, to the least number of rounds: with fewer the gate could not fail
	started time.Time // after the builds
	design  design    // the zero value until the pilot round has chosen
	rounds  int       // that count
}

// play runs rounds until the answer is clear or there is no time for another.
func (c *contest) play(ctx context.Context) error {
	for c.rounds < stats.MostRounds {
		began := time.Now()
		reports, ports := c.playRound(ctx)
		took := time.Since(began)
		if began.Before(c.started) {
			took = time.Since(c.started)
		}
		next := c.design.review(reports, ports, c.rigs[1].scenario)
		if err := c.enter(reports, next); err != nil || ctx.Err() != nil || c.rounds > 0 && slices.ContainsFunc(reports[:], spoilt) {
			return err
		}
		if settled, err := c.isClear(ctx, reports); settled || err != nil {
			return err
		}
		left := c.budget - time.Since(c.started)
		if need := time.Duration(stats.LeastRounds-c.rounds) * took; need > max(left, 0) && c.stretch {
			if c.budget += need - left; c.rounds <= 1 {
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

func spoilt(r *analyze.Report) bool {
	return r.Run.State != artifacts.Complete || len(r.Run.Problems)+len(r.Run.Exits) > 0
}

// enter adds a round to the study. One that changes the design does not count, and nor do those
// before it: they were measured in a way that has proved unfit.
func (c *contest) enter(reports [2]*analyze.Report, next design) error {
	roles := sides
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
func (c *contest) isClear(ctx context.Context, last [2]*analyze.Report) (bool, error) {
	if c.rounds == 0 {
		return false, nil
	}
	c.say.Status("round %d, %.0fs of %s: p50 %s against the base's %s", c.rounds, time.Since(c.started).Seconds(),
		units.Duration(c.budget), units.Duration(last[1].Load.P50), units.Duration(last[0].Load.P50))
	if stats.Alpha(c.rounds, false) == 0 && last[1].Load.OK == last[1].Load.Planned {
		return false, nil
	}
	sofar, err := analyze.CheckComparison(ctx, c.Dir, analyze.CompareOptions{})
	return err == nil && sofar.Clear, err
}

// playRound runs both sides once, in random order. ports says whether both took theirs from us.
func (c *contest) playRound(ctx context.Context) (reports [2]*analyze.Report, ports bool) {
	var rounds [2]*round
	var errs [2]error
	for i, r := range c.rigs {
		rounds[i] = r.newRound(r.scenario, nil)
		defer rounds[i].teardown(ctx)
		if c.started.IsZero() {
			c.say.Status("preparing %s", sides[i])
		}
		if errs[0] == nil {
			errs[i] = rounds[i].prepare(ctx, filepath.Join(c.Dir, string(sides[i])))
		} else {
			errs[i] = errors.Join(errOtherSide, rounds[i].create(filepath.Join(c.Dir, string(sides[i]))))
		}
	}
	if c.started.IsZero() {
		c.started = time.Now()
	}
	order := rand.Perm(2)
	switch {
	case errors.Join(errs[:]...) != nil:
		errs = [2]error{cmp.Or(errs[0], errOtherSide), cmp.Or(errs[1], errOtherSide)}
	case c.design.sliced():
		errs = c.design.alternate(ctx, rounds, order)
	default:
		for _, i := range order {
			reports[i] = rounds[i].finish(ctx, rounds[i].live(ctx))
		}
	}
	var both sync.WaitGroup
	for i, r := range rounds {
		if reports[i] == nil {
			both.Go(func() { reports[i] = r.finish(ctx, errs[i]) })
		}
	}
	both.Wait()
	return reports, rounds[0].canShareHost() && rounds[1].canShareHost()
}
