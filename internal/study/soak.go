package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/engine"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/compare"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// measureGrowth follows the timed rounds, and plays soak rounds until growth is settled. After a regression it does so
// only if that may come of a leak.
func (c *comparison) measureGrowth(ctx context.Context, timed compare.Ruling) error {
	grew := slices.ContainsFunc(timed.Outcomes, func(o compare.Outcome) bool {
		return o.Metric == slo.Memory && o.Estimate > math.Log1p(o.Tolerance/2)
	})
	named := c.rounds.GrowthIsNamed()
	switch {
	case !c.rounds.WantsSoak() || timed.MostlyFailed || timed.Verdict == stats.Up && !grew && !named:
	case !c.timed[1].Resources.Measured:
		c.Unsoaked = "memory cannot be read here"
	case c.reachesOutside() && !named:
		c.Unsoaked = "more load might reach a server that the scenario does not start"
	case !named && !grew && c.tooSlowToSoak():
		c.Unsoaked = "operations are too slow to show a leak within " + units.Duration(usualReach)
	default:
		for c.rounds.WantsSoak() {
			if err := c.soakRound(ctx, named || grew, 0); err != nil {
				return err
			}
		}
	}
	return c.Save()
}

// reachesOutside reports whether the load's own rate may be there to spare something that is not the scenario's.
func (c *comparison) reachesOutside() bool { return c.outside || c.versions[1].plan.LoadsElsewhere }

func (c *comparison) tooSlowToSoak() bool {
	plan, fewest := c.versions[1].plan.ForSoak(false), 1000.0
	if plan.HasTool() {
		fewest = 2 * stats.FewestPoints // the sides share the machine
	}
	return float64(plan.Load.Concurrency)*usualReach.Seconds() < fewest*c.timed[1].Load.P50.Seconds()
}

// soakRound plays one that counts, of at least so many operations. A gate that was asked for falls back on the
// load's own rate if a higher one brings errors.
func (c *comparison) soakRound(ctx context.Context, patient bool, least int) error {
	s := c.newSoak()
	// What a cache drops may lie uncollected for a long time, so a round that is to confirm a leak goes twice as far.
	s.patient, s.least, s.confirmAt = patient, least, 2*c.firstSoak
	reports, err := c.playSoak(ctx, s, false)
	if err != nil {
		return err
	}
	if s.refused && !s.paced && c.rounds.GrowthIsNamed() && c.versions[1].plan.Load.Rate > 0 {
		c.keepsRate = true
		return cmp.Or(c.setAside(reports), c.soakRound(ctx, patient, least))
	}
	if s.endedTooSoon() && !slices.ContainsFunc(reports[:], atFault) {
		return cmp.Or(c.setAside(reports), c.soakRound(ctx, patient, 2*s.played[1][len(s.played[1])-1].Operations))
	}
	if head := s.played[1]; len(head) > 0 {
		c.firstSoak = cmp.Or(c.firstSoak, head[len(head)-1].Operations)
	}
	c.Unsoaked = s.cutShort
	if _, enough := c.rounds.Gains(s.played, false); !enough {
		c.Unsoaked = cmp.Or(s.cutShort, "too few operations ended in the soak round to show a trend")
	}
	if unfit := slices.IndexFunc(reports[:], atFault); unfit >= 0 {
		why := strings.Join(judge.Briefs(reports[unfit]), "; ")
		c.Unsoaked = fmt.Sprintf("%s did not last the soak round: %s", Sides[unfit], why)
	}
	err = errors.Join(c.add(artifacts.SoakedBase, reports[0]), c.add(artifacts.SoakedHead, reports[1]))
	if err != nil {
		return err
	}
	return c.rounds.AddSoakRound(reports[0].Run, reports[1].Run)
}

func (c *comparison) newSoak() *soak {
	budget := cmp.Or(c.budget, defaultBudget)
	s := &soak{rounds: c.rounds, paced: c.keepsRate || c.reachesOutside()}
	if s.longest = max(budget/4, min(budget, usualReach)); c.rounds.GrowthIsNamed() {
		s.longest *= 2
	}
	for i, r := range c.timed {
		s.plans[i], s.caps[i] = c.versions[i].plan.ForSoak(s.paced), r.Run.Cap.Binding.Memory
		s.usualErrors = max(s.usualErrors, 1-float64(r.Load.OK)/float64(max(1, r.Load.Planned)))
	}
	return s
}

// onlyLeaks reports whether growth has failed, and nothing but memory beside it.
func (c *comparison) onlyLeaks() bool {
	failed := compare.Failed(c.rounds.Rule(false))
	failed = slices.DeleteFunc(failed, func(o slo.Objective) bool { return o.Metric == slo.Memory })
	return len(failed) > 0 && c.timed[1] != nil && c.rounds.Leak()[1] != nil &&
		!slices.ContainsFunc(failed, func(o slo.Objective) bool { return o.Metric != slo.MemoryGrowth })
}

// explainGrowth plays the round with the profilers on as a soak round, since the load's own may keep too
// little to be seen.
func (c *comparison) explainGrowth(ctx context.Context) error {
	s, leak := c.newSoak(), c.rounds.Leak()[1]
	s.until = min(leak[len(leak)-1].Operations, cmp.Or(c.firstSoak, math.MaxInt)) / 2
	reports, err := c.playSoak(ctx, s, true)
	if err != nil {
		return err
	}
	if unfit := slices.IndexFunc(reports[:], troubled); unfit >= 0 {
		c.warnUnprofiled(unfit, reports[unfit])
		return c.setAside(reports)
	}
	return errors.Join(c.add(artifacts.ProfiledBase, reports[0]), c.add(artifacts.ProfiledHead, reports[1]))
}

// playSoak runs both sides: in step if they can be up together, and otherwise head and then the base, with
// the same stages.
func (c *comparison) playSoak(ctx context.Context, s *soak, profiled bool) (reports [2]*analyze.Report, err error) {
	c.say.Status("soaking both sides, for the growth of memory")
	c.observe()
	rounds, prepared, errs := c.prepare(ctx, design{kind: apart}, s.plans, profiled, Sides[:])
	defer rounds[0].Undo()
	defer rounds[1].Undo()
	turns := [][2]bool{{true, true}}
	if !s.plans[0].SharesHost || !s.plans[1].SharesHost || c.roomForOne() {
		turns = [][2]bool{{1: true}, {0: true}}
	}
	for _, up := range turns {
		var live [2]*engine.Soak
		calledOff := failed(errs)
		both(func(i int) {
			if up[i] && !calledOff {
				live[i], errs[i] = openSoak(prepared[i], profiled)
			}
		})
		if calledOff = failed(errs); !calledOff {
			errs = s.drive(live)
		}
		both(func(i int) {
			if live[i] != nil {
				live[i].Close()
			}
			if up[i] && calledOff {
				errs[i] = cmp.Or(errs[i], engine.ErrCalledOff)
			}
			if up[i] {
				run, err := rounds[i].Finish(errs[i])
				reports[i] = soakReport(ctx, run, err)
			}
		})
		if !calledOff {
			errs = [2]error{} // the base is to have what head got through
		}
	}
	again, refusal := c.again()
	if err := cmp.Or(refusal, ctx.Err()); err != nil || again {
		if err := errors.Join(err, c.setAside(reports)); err != nil {
			return reports, err
		}
		s.played, s.cutShort, s.refused, s.settled = compare.Soak{}, "", false, false
		return c.playSoak(ctx, s, profiled)
	}
	return reports, nil
}

// roomForOne reports whether the sides are known not to run at once.
func (c *comparison) roomForOne() bool {
	return c.asked.WholeRounds || c.oneAtATime != "" || c.countInTurn || c.design == startsAlone
}

func openSoak(p *engine.Prepared, profiled bool) (*engine.Soak, error) {
	live, err := p.Launch()
	if err != nil {
		return nil, err
	}
	return live.Soak(profiled)
}

// soakReport judges only a round that went wrong: one that did not has no samples to judge.
func soakReport(ctx context.Context, run *artifacts.Run, unstored error) *analyze.Report {
	if unstored != nil || !judge.Clean(run) {
		return roundReport(ctx, run, unstored)
	}
	return &analyze.Report{Dir: run.Dir, Run: run}
}
