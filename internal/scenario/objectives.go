package scenario

import (
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/scenario/slip"
	"github.com/perfcage/perfcage/slo"
)

func (r *resolver) objective(path, text string) {
	switch o, err := slo.Parse(text); {
	case err != nil:
		r.errs.Check(path, err)
	case o.Scope == slo.Span && !r.Trace:
		r.errs.Add(path, "SLO %q needs spans; turn trace on", o.Text)
	case o.Metric == slo.Recovery && len(r.Faults) == 0:
		r.errs.Add(path, "SLO %q needs a planned fault to recover from; add one under faults", o.Text)
	default:
		l := r.Load
		r.errs.Check(path, slip.Refuse(o, slip.Of(artifacts.Load{Timeout: l.Timeout, Duration: l.Duration, Count: l.Count, Rate: l.Rate, RampTo: l.RampTo})))
	}
}

// LooseSLOs has a warning for each SLO that can hardly fail.
func (p *Plan) LooseSLOs() []string {
	var warnings []string
	run := p.Record()
	for _, s := range p.SLOs {
		o, _ := slo.Parse(s.Text) // a plan has no mistakes
		if warning := slip.Warn(o, run, run.Multiplier); warning != "" {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}
