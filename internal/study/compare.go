package study

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/compare"
	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/render"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/study/side"
	"github.com/perfcage/perfcage/internal/study/source"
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
	// HeadsLoad gives base the load of head, with head's files.
	HeadsLoad bool

	// FalseAlarms is the chance allowed of calling identical versions a regression; the default is 1%.
	FalseAlarms float64
	// Pilot is a whole run of head, if there has been one.
	Pilot *analyze.Report
}

// Compare is perf.Compare. Its sides are the user's own folders.
func Compare(ctx context.Context, asked Comparison, o Options) (*analyze.Comparison, error) {
	plans, err := asked.alikePlans()
	if err != nil {
		return nil, err
	}
	asked.Plans = plans
	placeIn(ctx, plans[:]...)
	var group *side.Group
	if o.Runtime == nil && len(plans[0].Groups)+len(plans[1].Groups) > 0 {
		if group, err = side.Open(ctx, needsOf(plans[:]...)); err != nil {
			return nil, err
		}
		defer group.Close()
	}
	var both [2]*version
	for i, plan := range plans {
		v := &version{plan: plan, engine: o.engine()}
		defer v.engine.Close()
		if both[i] = v; group == nil {
			continue
		}
		if v.side, err = group.Add(ctx, string(Sides[i]), nil); err != nil {
			return nil, err
		}
		v.engine.Side, plan.Made = v.side, v.side.Made
	}
	return asked.answer(ctx, o, group, func(*study) ([2]*version, error) { return both, nil })
}

// CompareWithBase is perf.CompareWithBase. Only the second of the plans is given.
func CompareWithBase(ctx context.Context, asked Comparison, ref string, described Description, o Options) (*analyze.Comparison, error) {
	placeIn(ctx, asked.Plans[1])
	all, err := openVersions(ctx, asked.Plans[1], described, o)
	if err != nil {
		return nil, err
	}
	defer all.close()
	var revisions [2]*source.Revision
	if all.Source != nil {
		base, err := all.Source.At(ctx, ref)
		if err != nil {
			return nil, err
		}
		revisions[0] = &base
	}
	return asked.answer(ctx, o, all.Group, func(s *study) (both [2]*version, err error) {
		revisions[1], err = all.theWorkTree(ctx)
		for i := 0; i < len(both) && err == nil; i++ {
			s.say.Status("checking out %s", Sides[i])
			both[i], err = all.at(ctx, string(Sides[i]), revisions[i], Sides[i] == artifacts.Head)
		}
		if err == nil {
			s.Warnings = append(s.Warnings, both[0].warnings...)
			_, err = Comparison{Plans: [2]*scenario.Plan{both[0].plan, both[1].plan}}.alikePlans()
		}
		return both, err
	})
}

// answer compares the versions that get gives, once it is the study's turn.
func (c Comparison) answer(ctx context.Context, o Options, group *side.Group, get func(*study) ([2]*version, error)) (*analyze.Comparison, error) {
	head, record := c.Plans[1], c.record()
	gates, err := gatesOf(&record)
	if err != nil {
		return nil, err
	}
	return question[analyze.Comparison]{
		record: record,
		work: func(s *study) (err error) {
			playing := &comparison{study: s, asked: c, group: group, gates: gates, share: 1, budget: cmp.Or(c.Budget, head.Compare.Budget, defaultBudget)}
			if c.Budget == 0 {
				playing.patience = head.Compare.Patience
			}
			if playing.versions, err = get(s); err != nil {
				return err
			}
			return playing.play(ctx)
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
	asked Comparison
	gates []gate.Gate

	versions [2]*version
	group    *side.Group // nil where they have no sides
	// checked says that its premises have been, and oneAtATime why they let only one side run at once.
	checked    bool
	oneAtATime string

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

// fitRound plays a round, and plays it again if it shows that it was unfit to count.
func (c *comparison) fitRound(ctx context.Context) (reports [2]*analyze.Report, took time.Duration, err error) {
	for err == nil {
		began := time.Now()
		c.observe()
		reports = c.playRound(ctx, c.roundPlans(), false)
		again, refusal := c.again()
		if !again && refusal == nil && ctx.Err() == nil {
			refusal = c.checkPremises(ctx, reports)
		}
		next := c.design.review(reports, c.roundPlans()[1])
		if c.oneAtATime != "" {
			next = wholeRounds(c.oneAtATime)
		}
		switch {
		case refusal != nil:
			return reports, 0, errors.Join(refusal, c.setAside(reports))
		case again && ctx.Err() == nil:
			err = c.setAside(reports)
		case next.kind != c.design.kind:
			err = c.restart(next, reports)
		case slices.ContainsFunc(reports[:], slowedByObserving) && !slices.ContainsFunc(reports[:], troubled):
			err = c.setAside(reports)
			c.started = c.started.Add(min(time.Since(began), time.Since(c.started))) // the budget is not for that
		default:
			return reports, min(time.Since(began), time.Since(c.started)), nil
		}
	}
	return reports, 0, err
}

// begin chooses the design, from a run of head where the plans do not settle it.
func (c *comparison) begin(ctx context.Context) error {
	plans, pilot := c.roundPlans(), c.asked.Pilot
	next, known := obviousDesign(plans, c.asked.WholeRounds)
	for !known && pilot == nil {
		c.observe()
		pilot = c.playPilot(ctx, plans)
		again, refusal := c.again()
		if err := errors.Join(refusal, c.add(artifacts.Pilot, pilot)); err != nil {
			return err
		} else if again && ctx.Err() == nil {
			pilot = nil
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
	return c.setAside(last)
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
	for i, v := range c.versions {
		plan := *v.plan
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
	c.observe()
	reports := c.playRound(ctx, plans, true)
	if err := ctx.Err(); err != nil {
		return err // a study that goes on profiles again
	}
	return errors.Join(c.add(artifacts.ProfiledBase, reports[0]), c.add(artifacts.ProfiledHead, reports[1]))
}
