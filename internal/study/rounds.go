package study

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/compare"
	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/study/side"
	"github.com/perfcage/perfcage/internal/text/units"
)

// comparison is one under way.
type comparison struct {
	*study
	asked compareRequest
	terms compare.Terms

	versions [2]*version
	group    *side.Group // nil where they have no sides
	// checked says that its premises have been, and oneAtATime why they let only one side run at once.
	checked    bool
	oneAtATime string

	// unrelayed is why the system does not run through the relay, and countInTurn says that it may if it runs alone.
	unrelayed   string
	countInTurn bool
	unscraped   []string // members
	// outside says that the system may call a server which is not the scenario's, and keepsRate that it fails at a higher rate.
	outside, keepsRate bool
	firstSoak          int // the operations of the first soak round

	schedule
	started time.Time // after the builds

	design design
	rounds *compare.Rounds // that count
	last   [2]*analyze.Report
	timed  [2]*analyze.Report // the last round that counted
	fewest int                // operations that a side has had in a round, or zero before any
	died   bool               // a process has, under the load of a run that is no round
}

// agree settles the terms. Where the sides ask for different ones, the stricter apply.
func (c *comparison) agree() (err error) {
	base, head := c.versions[0].plan, c.asked.Plans[1]
	if len(gate.Lines(c.asked.Gates...)) == 0 && !slices.Equal(base.Compare.Gates, head.Compare.Gates) {
		if c.BaseGates = base.Compare.Gates; len(c.BaseGates) == 0 {
			c.BaseGates = []string{gate.Family}
		}
	}
	c.Dropped, c.schedule = base.Dropped, agreeOnTime(c.asked.Budget, base.Compare, head)
	if own := c.versions[0].described; own != nil && own.Calls != schema.RecordNever {
		base.NoCalls, c.versions[1].plan.NoCalls = false, false
	}
	c.terms, err = compare.TermsOf(&c.Study)
	c.rounds = compare.New(c.terms)
	return err
}

// play runs rounds until the answer is clear or there is no time for another.
func (c *comparison) play(ctx context.Context) error {
	if err := c.countCalls(ctx); err != nil || c.rounds.Rule(false).Verdict == stats.Up {
		return err
	}
	if err := c.begin(ctx); err != nil {
		return err
	}
	for late := false; ; {
		reports, took, err := c.fitRound(ctx)
		if err == nil {
			err = errors.Join(c.add(artifacts.Base, reports[0]), c.add(artifacts.Head, reports[1]))
		}
		if err != nil || ctx.Err() != nil || c.died || slices.ContainsFunc(reports[:], troubled) {
			return err
		}
		found, err := c.rule(ctx, reports)
		spent := time.Since(c.started)
		switch {
		case err != nil:
			return err
		case found.Settled() || !c.goesOn(found, spent, took):
			if err := c.measureGrowth(ctx, found); err != nil || c.rounds.Rule(false).Verdict != stats.Up {
				return err
			}
			return c.explain(ctx)
		case !late && spent+took > c.budget:
			late = true
			c.say.Line("the budget of %s is spent and there is no answer yet, so it goes on; a round takes %s", units.Duration(c.budget), units.Duration(took))
		}
	}
}

// fitRound plays a round, and plays it again if it shows that it was unfit to count.
func (c *comparison) fitRound(ctx context.Context) (reports [2]*analyze.Report, took time.Duration, err error) {
	for err == nil {
		began := time.Now()
		c.observe()
		reports = c.playRound(ctx, c.design, c.roundPlans(), false)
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
		case (again || c.dropUnevenScrapes(reports)) && ctx.Err() == nil:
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
		if again && refusal == nil && ctx.Err() == nil {
			refusal, pilot = c.add(artifacts.SetAside, pilot), nil
		} else {
			refusal, c.died = errors.Join(refusal, c.add(artifacts.Pilot, pilot)), c.died || judge.DiedUnderLoad(pilot.Run)
			c.noteSize(pilot)
		}
		if refusal != nil {
			return refusal
		}
	}
	if !known {
		next = chooseDesign(plans[1], pilot)
	}
	c.use(next)
	return ctx.Err()
}

func (c *comparison) use(next design) {
	c.design, c.Design, c.rounds = next, next.String(), c.rounds.Afresh(c.terms)
	c.say.Line("%s", next)
}

// restart changes the design. The rounds so far do not count: they were measured in a way that has proved unfit.
func (c *comparison) restart(next design, last [2]*analyze.Report) error {
	for i, run := range c.Runs {
		if slices.Contains(Sides[:], run.Role) {
			c.Runs[i].Role = artifacts.SetAside
		}
	}
	c.use(next)
	return c.setAside(last)
}

func troubled(r *analyze.Report) bool { return !judge.Clean(r.Run) }

// rule judges the rounds with this one added.
func (c *comparison) rule(ctx context.Context, reports [2]*analyze.Report) (found compare.Ruling, err error) {
	var runs [2]*judge.Run
	for i, r := range reports {
		runs[i], err = judge.Open(ctx, r.Dir, 0)
		if err != nil {
			return found, err
		}
		c.noteSize(r)
	}
	if c.unrelayed != "" { // and so it runs without
		c.warn("no calls were counted, since the system does not run through the relay (calls: false saves the attempt): " + c.unrelayed)
	}
	c.timed = reports
	err = c.rounds.Add(ctx, runs[0], runs[1])
	found = c.rounds.Rule(false)
	c.say.Status("round %d, %.0fs of %s: %s", found.Rounds, time.Since(c.started).Seconds(), units.Duration(c.budget), compare.Progress(found))
	return found, err
}

func (c *comparison) noteSize(r *analyze.Report) {
	c.fewest = min(cmp.Or(c.fewest, math.MaxInt), max(1, r.Load.Planned))
}

// roundPlans is the plans with the load of a round.
func (c *comparison) roundPlans() (plans [2]*scenario.Plan) {
	for i, v := range c.versions {
		plan := *v.plan
		if c.round > 0 {
			plan.Load.Duration, plan.Load.Count = c.round, 0
		}
		plan.Rare, plan.Unscraped = plan.Load.Rare(c.fewest), c.unscraped
		plans[i] = &plan
	}
	return plans
}
