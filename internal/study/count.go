package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/scenario"
)

// countCalls plays counting rounds until the counts are settled. A system that does not run through the relay goes without.
func (c *comparison) countCalls(ctx context.Context) (err error) {
	if c.versions[0].plan.CanRecord() && !c.versions[1].plan.CanRecord() && c.terms.Counts() {
		c.warn("no calls are counted or gated, because in head no process is given the address of another")
	}
	for err == nil && ctx.Err() == nil && c.canCount() && c.rounds.WantsCount() {
		err = c.countingRound(ctx)
	}
	return cmp.Or(err, ctx.Err())
}

func (c *comparison) canCount() bool {
	base, head := c.versions[0].plan, c.versions[1].plan
	return c.unrelayed == "" && !c.died && base.CanRecord() && head.CanRecord() && (c.terms.Counts() || base.NeedsCount() || head.NeedsCount())
}

// countingRound plays one, or finds that it cannot. Nothing is timed in it, so the sides run at once where they can.
func (c *comparison) countingRound(ctx context.Context) error {
	plans := [2]*scenario.Plan{c.versions[0].plan.ForCounting(), c.versions[1].plan.ForCounting()}
	if earlier := c.rounds.Counts(); len(earlier) > 0 {
		plans[0].CountSizes = bothSent(earlier[0][0].Run.Counting, earlier[0][1].Run.Counting)
		plans[1].CountSizes = plans[0].CountSizes
	}
	d := design{kind: apart}
	if !plans[0].SharesHost || !plans[1].SharesHost || c.asked.WholeRounds || c.oneAtATime != "" || c.countInTurn {
		d.kind = whole
	}
	c.say.Status("counting calls")
	began := time.Now()
	c.observe()
	reports := c.playRound(ctx, d, plans, false)
	c.started = c.started.Add(min(time.Since(began), time.Since(c.started))) // the budget is for timed rounds
	again, refusal := c.again()
	c.last = reports
	c.died = judge.DiedUnderLoad(reports[1].Run) && !troubled(reports[0])
	switch unfit := slices.IndexFunc(reports[:], troubled); {
	case refusal != nil || again || ctx.Err() != nil:
		c.died = false
		return errors.Join(refusal, c.setAside(reports))
	case unfit < 0 || c.died:
	case d.kind == apart:
		c.countInTurn = true
		return errors.Join(c.setAside(reports), c.countingRound(ctx))
	default:
		c.unrelayed = fmt.Sprintf("%s: %s", Sides[unfit], strings.Join(judge.Briefs(reports[unfit]), "; "))
		return c.setAside(reports)
	}
	if err := errors.Join(c.add(artifacts.CountedBase, reports[0]), c.add(artifacts.CountedHead, reports[1])); err != nil {
		return err
	}
	if err := c.rounds.AddCountingRound(reports[0].Run, reports[1].Run); err != nil || !c.rounds.WantsCount() {
		return err
	}
	return c.checkPremises(ctx, reports) // the verdict may come with no timed round to show them
}

// bothSent is the sizes of a round that is to confirm a rise. With the same operations, a faster side has written no more data.
func bothSent(base, head *artifacts.Counting) (sizes []int) {
	const fewest = 9 // with which three rounds can be beyond chance
	for i := range min(len(base.Operations), len(head.Operations)) {
		sizes = append(sizes, max(fewest, min(base.Operations[i], head.Operations[i])))
	}
	return sizes
}
