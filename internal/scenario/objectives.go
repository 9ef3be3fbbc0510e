package scenario

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/scenario/slolint"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/slo"
)

func (r *resolver) objective(path, written string) {
	switch o, err := slo.Parse(written); {
	case err != nil:
		r.errs.Check(path, err)
	case r.lacks(o, "") != "":
		r.errs.Add(path, "SLO %q: %s", o.Text, r.lacks(o, ""))
	case o.Scope == slo.Span && !r.Trace && (!r.Calls || o.Metric == slo.PerTrace):
		r.errs.Add(path, "SLO %q needs spans; turn trace on", o.Text)
	case r.lacksPart(o) != "":
		r.errs.Add(path, "SLO %q: %s", o.Text, r.lacksPart(o))
	case o.Metric == slo.Recovery && len(r.Faults) == 0:
		r.errs.Add(path, "SLO %q needs a planned fault to recover from; add one under faults", o.Text)
	default:
		l := r.Load
		bounds := slolint.Of(artifacts.Load{Timeout: l.Timeout, Duration: l.Duration, Count: l.Count, Rate: l.Rate, RampTo: l.RampTo})
		r.errs.Check(path, slolint.Refuse(o, bounds))
	}
}

// lacks says why the scenario can give no such figure as an SLO or a gate is about, or nothing. each stands for any name.
func (r *resolver) lacks(o slo.Objective, each string) string {
	return cmp.Or(r.lacksPhase(o, each), r.lacksCalls(o, each), r.lacksFigure(o), r.lacksMetrics(o),
		r.lacksProbe(o, each), r.lacksLongLife(o, each))
}

// lacksPart says why the load has no such step or stream as o is about, or nothing.
func (r *resolver) lacksPart(o slo.Objective) string {
	kind, names := "step", r.stepNames
	if o.Wait != "" {
		kind, names = "stream", r.streamNames
	}
	switch {
	case !o.OfParts(), slices.Contains(names, o.Name), o.Scope == slo.Run && len(names) > 0:
		return ""
	case len(names) == 0 && o.Wait != "":
		return "the load has no stream; give a request the key stream"
	case len(names) == 0:
		return "the load has no steps; write it as a flow"
	}
	return fmt.Sprintf("no %s is named %q; there are: %s", kind, o.Name, text.List(names, 12))
}

// LooseSLOs has a warning for each SLO that can hardly fail.
func (p *Plan) LooseSLOs() []string {
	var warnings []string
	run := p.Record()
	for _, s := range p.SLOs {
		o, _ := slo.Parse(s.Text) // a plan has no mistakes
		if warning := slolint.Warn(o, run, run.Multiplier); warning != "" {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}
