package judge

import (
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/figures"
	"github.com/perfcage/perfcage/slo"
)

// measureFigure holds each of a tool's figures that an objective names to its limit, and gives the worst.
func (r *Run) measureFigure(o slo.Objective) (worst Result) {
	switch {
	case r.Stored.Scenario.Load.Kind != artifacts.ToolLoad:
		return noData(o, r.Multiplier, "figures are a tool's, and the load had none")
	case len(r.Stored.Figures) == 0:
		return noData(o, r.Multiplier, "the tool gave no figures")
	}
	named, err := figures.Select(o, r.Stored.Figures)
	if err != nil {
		return noData(o, r.Multiplier, "%v", err)
	}
	for i, f := range named {
		o.In, o.Higher = slo.Unit(f.Unit), f.Higher
		result := newResult(o, o.Judge(f.Value, 1, r.Multiplier))
		if len(named) > 1 {
			result.Note = "of " + f.Name
		}
		if i == 0 || (f.Value < worst.Observed) == f.Higher {
			worst = result
		}
	}
	return worst
}
