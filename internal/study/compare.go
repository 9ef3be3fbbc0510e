package study

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/engine"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/compare"
	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/render"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/text/units"
)

const defaultBudget = 2 * time.Minute

// Sides are the roles in a comparison. Every array of two holds base, then head.
var Sides = [2]artifacts.Role{artifacts.Base, artifacts.Head}

// Comparison is what to compare, and how. perf.CompareOptions documents it. Its zero values leave the
// choice to head's plan.
type Comparison struct {
	Plans       [2]*scenario.Plan
	Rule        analyze.CompareOptions
	Budget      time.Duration
	WholeRounds bool
	// HeadsLoad gives base the load of head, with head's files, as a base from another revision needs.
	HeadsLoad bool

	// FalseAlarms is the chance allowed of calling identical versions a regression; the default is 1%.
	FalseAlarms float64
	// Pilot is a whole run of head, if there has been one.
	Pilot *analyze.Report
}

// Compare is perf.Compare.
func Compare(ctx context.Context, asked Comparison, o Options) (*analyze.Comparison, error) {
	plans, err := asked.alikePlans()
	if err != nil {
		return nil, err
	}
	asked.Plans = plans
	head := plans[1]
	record := asked.record()
	gates, err := gatesOf(&record)
	if err != nil {
		return nil, err
	}
	placeIn(ctx, plans[:]...)
	c := &comparison{asked: asked, gates: gates, share: 1, budget: cmp.Or(asked.Budget, head.Compare.Budget, defaultBudget)}
	if asked.Budget == 0 {
		c.patience = head.Compare.Patience
	}
	for i := range c.engines {
		c.engines[i] = o.engine()
		defer c.engines[i].Close()
	}
	record.Warnings = watchBuilds(ctx, asked.Plans, c.engines)
	return question[analyze.Comparison]{
		record: record,
		work: func(s *study) error {
			c.study = s
			return c.play(ctx)
		},
		check: checkComparison, save: render.SaveComparison,
		finding: func(c *analyze.Comparison) *analyze.Finding { return &c.Finding },
	}.answer(ctx, head, o)
}

// record says what gates the comparison.
func (c Comparison) record() artifacts.Study {
	record := artifacts.Study{Question: artifacts.Compare, Tolerance: c.Rule.Tolerance, FalseAlarms: cmp.Or(c.FalseAlarms, stats.FalseAlarms)}
	record.Gates = gate.Lines(c.Rule.Metric, c.Rule.Gates)
	if len(record.Gates) == 0 {
		record.Gates = c.Plans[1].Compare.Gates
	}
	if len(record.Gates) == 1 {
		record.Metric, record.Gates = record.Gates[0], nil
	}
	return record
}

func gatesOf(record *artifacts.Study) ([]gate.Gate, error) {
	return gate.ParseAll(append(gate.Lines(record.Metric), record.Gates...), record.Tolerance)
}

func checkComparison(ctx context.Context, dir string) (*analyze.Comparison, error) {
	return analyze.CheckComparison(ctx, dir, analyze.CompareOptions{})
}

// comparison is one under way.
type comparison struct {
	*study
	asked   Comparison
	gates   []gate.Gate
	engines [2]*engine.Engine
	built   [2]bool

	budget, patience time.Duration
	started          time.Time // after the builds

	design design
	share  float64         // of a full round's load, that the next round has
	rounds *compare.Rounds // that count
}

// play runs rounds until the answer is clear or there is no time for another.
func (c *comparison) play(ctx context.Context) error {
	if err := c.begin(ctx); err != nil {
		return err
	}
	for {
		reports, took, err := c.fitRound(ctx)
		if err == nil {
			err = errors.Join(c.add(artifacts.Base, reports[0]), c.add(artifacts.Head, reports[1]))
		}
		if err != nil || ctx.Err() != nil || slices.ContainsFunc(reports[:], troubled) {
			return err
		}
		found, err := c.count(ctx, reports)
		switch {
		case err != nil:
			return err
		case found.Verdict == stats.Up:
			return c.profile(ctx)
		case found.Settled() || !c.hasTime(found, took):
			return nil
		}
		c.resize(found, reports, took)
	}
}

// fitRound plays a round, and plays it again in another design if it shows that this one is unfit.
func (c *comparison) fitRound(ctx context.Context) (reports [2]*analyze.Report, took time.Duration, err error) {
	for err == nil {
		began := time.Now()
		reports = c.playRound(ctx, c.roundPlans(), false)
		next := c.design.review(reports, c.roundPlans()[1])
		if next.kind == c.design.kind {
			return reports, min(time.Since(began), time.Since(c.started)), nil
		}
		err = c.restart(next, reports)
	}
	return reports, 0, err
}

// begin chooses the design, from a run of head where the plans do not settle it.
func (c *comparison) begin(ctx context.Context) error {
	plans, pilot := c.roundPlans(), c.asked.Pilot
	next, known := obviousDesign(plans, c.asked.WholeRounds)
	if !known && pilot == nil {
		rounds, prepared, errs := c.prepare(ctx, plans, false, Sides[1:])
		defer rounds[1].Undo()
		if errs[1] == nil {
			errs[1] = prepared[1].Play()
		}
		run, err := rounds[1].Finish(errs[1])
		pilot = roundReport(ctx, run, err)
		if err := c.add(artifacts.Pilot, pilot); err != nil {
			return err
		}
	}
	if !known {
		next = chooseDesign(plans[1], pilot)
	}
	c.use(next)
	return ctx.Err()
}

func (c *comparison) use(next design) {
	c.design, c.Design, c.share, c.rounds = next, next.String(), 1, compare.New(c.gates, c.FalseAlarms)
	c.say.Line("%s", next)
}

// restart changes the design. The rounds so far do not count: they were measured in a way that has proved unfit.
func (c *comparison) restart(next design, last [2]*analyze.Report) error {
	for i := range c.Runs {
		c.Runs[i].Role = artifacts.Pilot
	}
	c.use(next)
	return errors.Join(c.add(artifacts.Pilot, last[0]), c.add(artifacts.Pilot, last[1]))
}

func troubled(r *analyze.Report) bool { return !judge.Clean(r.Run) }

// count judges the rounds with this one added.
func (c *comparison) count(ctx context.Context, reports [2]*analyze.Report) (found compare.Ruling, err error) {
	var runs [2]*judge.Run
	for i, r := range reports {
		runs[i], err = judge.Open(ctx, r.Dir, 0)
		if err != nil {
			return found, err
		}
	}
	err = c.rounds.Add(ctx, runs[0], runs[1])
	found = c.rounds.Rule(false)
	c.say.Status("round %d, %.0fs of %s: p50 %s against the base's %s", found.Rounds, time.Since(c.started).Seconds(),
		units.Duration(c.budget), units.Duration(reports[1].Load.P50), units.Duration(reports[0].Load.P50))
	return found, err
}

// hasTime reports whether another round may start.
func (c *comparison) hasTime(found compare.Ruling, round time.Duration) bool {
	end := time.Since(c.started) + round
	switch {
	case found.Rounds >= stats.MostRounds:
		return false
	case end <= c.budget:
		return true
	case c.patience > 0:
		return found.Rounds < 2 || found.Suspect(int((c.patience-end+round)/max(round, 1)))
	case c.asked.Budget > 0 || c.asked.Plans[1].Compare.Budget > 0 || found.Rounds >= stats.LeastRounds:
		return false
	}
	// With too few rounds the gate could not fail, so the default budget stretches.
	c.budget = time.Since(c.started) + time.Duration(stats.LeastRounds-found.Rounds)*round
	c.say.Line("a round takes %s, so an answer may take %s; a shorter load answers sooner", units.Duration(round), units.Duration(c.budget))
	return true
}

// shortestRound keeps a shortened round's load above the ragged ends of starting and stopping it.
const shortestRound = time.Second

// resize shortens the rounds, if more starts would tell more than more load. The first two stay whole, to show that.
func (c *comparison) resize(found compare.Ruling, last [2]*analyze.Report, took time.Duration) {
	if found.Rounds < 2 || c.design.kind == whole {
		return
	}
	loaded := last[0].Load.Elapsed + last[1].Load.Elapsed
	if c.design.kind == together {
		loaded /= 2
	}
	full := float64(loaded) / c.share
	c.share = found.RoundShare(float64(max(0, took-loaded))/full, c.share)
}

// roundPlans is the plans with the load of the next round.
func (c *comparison) roundPlans() (plans [2]*scenario.Plan) {
	for i, asked := range c.asked.Plans {
		plan := *asked
		load := &plan.Load
		if length := c.asked.Plans[1].Compare.Round; length > 0 {
			load.Duration, load.Count = length, 0
		}
		load.Duration = max(min(load.Duration, shortestRound), time.Duration(c.share*float64(load.Duration)))
		plans[i] = &plan
	}
	return plans
}

// profileLength gives a CPU profile some hundreds of samples.
const profileLength = 3 * time.Second

// profile runs one further round with the profilers on. They are off in the rounds that decide.
func (c *comparison) profile(ctx context.Context) error {
	c.share = 1
	plans := c.roundPlans()
	if !slices.ContainsFunc(plans[1].Members(), func(m *scenario.Member) bool { return !m.NoProfile }) {
		return nil
	}
	for _, plan := range plans {
		if plan.Load.Count == 0 && len(plan.Faults) == 0 {
			plan.Load.Duration = max(plan.Load.Duration, profileLength)
		}
	}
	c.say.Status("profiling both sides")
	reports := c.playRound(ctx, plans, true)
	if err := ctx.Err(); err != nil {
		return err // a study that goes on profiles again
	}
	return errors.Join(c.add(artifacts.ProfiledBase, reports[0]), c.add(artifacts.ProfiledHead, reports[1]))
}
