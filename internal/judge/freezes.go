package judge

import (
	"fmt"
	"time"

	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// stalledWindows judges each window by one thing alone: whether nothing finished in it, with operations in flight.
func (r *Run) stalledWindows(every time.Duration, ops *Operations) slo.Result {
	return slo.Objective{Scope: slo.Run, Metric: slo.Errors, Limit: 1, Inclusive: true, Every: every}.Evaluate(ops, r.Start, r.loadEnd, 1)
}

// countFreezes corrects a met SLO that a freeze has flattered by leaving little or nothing to count.
func (r *Run) countFreezes(o Objective, result *Result) {
	switch {
	case !result.Met || !o.OfLoad():
	case o.Metric == slo.CPUPerOp && o.Every > 0:
		if stalls := r.stalledWindows(o.Every, r.judged); stalls.Stalled {
			stalls.Observed, stalls.Limit, stalls.LowerBound = result.Limit, result.Limit, true
			*result = newResult(o.Objective, stalls)
		}
	case o.Metric == slo.Percentile && o.Every == 0 && r.Stored.Scenario.Load.Rate == 0:
		// A closed loop asks nothing of a frozen system, so a freeze of any length costs one sample a caller.
		// It is counted by its share of the time instead, as if requests had kept coming.
		every := max(time.Second/2, time.Duration(result.Limit))
		frozen := time.Duration(r.stalledWindows(every, r.judged).WindowsMissed)*every - r.timeInSlowRequests(every/2)
		if frozen.Seconds() > r.Elapsed.Seconds()*(1-float64(o.PPM)/stats.Million) {
			result.Met = false
			result.Evidence = slo.Observed
			result.Observed = float64(every)
			result.LowerBound = true
			result.Note = fmt.Sprintf("nothing finished for at least %s of %s, and whatever came meanwhile would have waited",
				units.Duration(frozen), units.Duration(r.Elapsed))
		}
	}
}

// timeInSlowRequests is the time that each caller spent on the requests of a mix whose median is at least that.
func (r *Run) timeInSlowRequests(least time.Duration) (each time.Duration) {
	for _, ops := range r.Named {
		if len(r.Named) > 1 && ops.Len() > 0 {
			if median := time.Duration(ops.Percentiles(stats.Million / 2)[0].Value); median >= least {
				each += median * time.Duration(ops.Len()) / time.Duration(max(1, r.Stored.Scenario.Load.Concurrency))
			}
		}
	}
	return each
}
