package study

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/scenario"
)

// profileLength gives a CPU profile some hundreds of samples.
const profileLength = 3 * time.Second

// explain plays one further round with the profilers and the relays on. They are off in the rounds that are timed.
// One that goes wrong is played once more, without the relays unless the scenario asks for them.
func (c *comparison) explain(ctx context.Context) error {
	plans := c.roundPlans()
	relayed := plans[1].CanRecord() && c.unrelayed == ""
	profiled := slices.ContainsFunc(plans[1].Members(), func(m *scenario.Member) bool { return !m.NoProfile })
	if c.asked.Unprofiled || !profiled && !relayed {
		return nil
	}
	if profiled && c.onlyLeaks() {
		return c.explainGrowth(ctx)
	}
	for again := true; ; again = false {
		plans = c.roundPlans()
		for _, plan := range plans {
			plan.Calls = plan.Calls || relayed && again
			if plan.Load.Count == 0 && len(plan.Faults)+len(plan.Load.Phases) == 0 {
				plan.Load.Duration = max(plan.Load.Duration, profileLength)
			}
		}
		c.say.Status("profiling both sides")
		c.observe()
		reports := c.playRound(ctx, c.design, plans, true)
		if err := ctx.Err(); err != nil {
			return err // a study that goes on profiles again
		}
		unfit := slices.IndexFunc(reports[:], atFault)
		if unfit < 0 {
			unfit = slices.IndexFunc(reports[:], troubled)
		}
		if unfit < 0 && 2*reports[0].Load.OK < reports[0].Load.Planned && relayed && again {
			unfit = 0 // the base bore the load without the relays
		}
		if unfit < 0 || !again || judge.DiedUnderLoad(reports[1].Run) && !atFault(reports[0]) {
			if unfit >= 0 {
				c.warnUnprofiled(unfit, reports[unfit])
			}
			return errors.Join(c.add(artifacts.ProfiledBase, reports[0]), c.add(artifacts.ProfiledHead, reports[1]))
		}
		if err := c.setAside(reports); err != nil {
			return err
		}
	}
}

func (c *comparison) warnUnprofiled(side int, r *analyze.Report) {
	why := strings.Join(judge.Briefs(r), "; ")
	c.warn(fmt.Sprintf("there are no profiles, since their round went wrong: %s: %s", Sides[side], why))
}
