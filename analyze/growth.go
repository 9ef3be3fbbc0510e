package analyze

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfcage/perfcage/internal/causes"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// addGrowth gives the cage and each process their trends, and warns of a leak that no SLO would fail.
func addGrowth(r *Report, in *judge.Run) {
	r.Resources.Growth = in.Growth("")
	for i, p := range r.Resources.Processes {
		r.Resources.Processes[i].Growth = in.Growth(p.Name)
	}
	limited := slices.ContainsFunc(in.Objectives, func(o judge.Objective) bool { return o.Metric == slo.MemoryGrowth })
	if g := r.Resources.Growth; g != nil && g.Sure && !limited {
		r.Warnings = append(r.Warnings, fmt.Sprintf("memory was still growing by %s at the end, "+
			"and no SLO limits that; add one such as memory_growth < 1M/min", units.SizeRate(g.PerSecond)))
	}
}

// explainGrowth names, for each SLO on growth that was missed, the process that grew fastest.
func explainGrowth(r *Report, in *judge.Run) (found []Cause) {
	for _, result := range r.SLOs {
		o := in.Objective(result.SLO)
		if !result.Missed() || o.Metric != slo.MemoryGrowth {
			continue
		}
		during, fastest, most := cmp.Or(in.InPhase(o.Phase), in), "", 0.0
		for _, name := range in.Stored.LongLived(o.Name) {
			if g := during.Growth(name); g != nil && g.PerSecond > most {
				fastest, most = name, g.PerSecond
			}
		}
		if fastest != "" && !slices.ContainsFunc(found, func(c Cause) bool { return c.Service == fastest }) {
			each := most * during.Elapsed.Seconds() / float64(max(1, during.All.Len()))
			found = append(found, Cause{
				Kind: causes.Memory, Service: fastest, Share: min(1, most/result.Observed),
				Text: fmt.Sprintf(
					"%s grows by %s, which is %s for each operation",
					fastest,
					units.SizeRate(most),
					units.Size(int64(each)),
				),
			})
		}
	}
	return found
}
