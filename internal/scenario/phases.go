package scenario

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

const maxPhases = 200

// phases gives the load its phases, their whole length, and the highest of their rates or concurrencies.
// One that states neither goes on as the one before it ended.
func (r *resolver) phases(l *Load) {
	written := l.Phases
	if len(written) == 0 {
		return
	}
	if l.Duration != 0 || l.Count != 0 || l.RampTo != 0 {
		r.errs.Add("load.phases", "have their own durations and ramps; drop the load's duration, count and ramp_to")
	}
	if len(written) > maxPhases {
		r.errs.Add("load.phases", "%d are more than the %d that a load may have", len(written), maxPhases)
		written = written[:maxPhases]
	}
	paced := l.Rate > 0 || slices.ContainsFunc(written, func(p artifacts.Phase) bool { return p.Rate != 0 || p.RampTo != 0 })
	rate, callers := l.Rate, cmp.Or(l.Concurrency, cmp.Or(l.Users, &schema.Users{}).Count, 1)
	l.Duration, l.Count, l.Rate, l.RampTo, l.Phases = 0, 0, 0, 0, nil
	if !paced {
		l.Concurrency = 0
	}
	for i, p := range written {
		path := fmt.Sprintf("load.phases[%d]", i)
		phase := artifacts.Phase{Name: p.Name, Duration: p.Duration}
		if paced {
			phase.Rate, phase.RampTo = cmp.Or(p.Rate, rate), p.RampTo
			rate, l.Rate = cmp.Or(phase.RampTo, phase.Rate), max(l.Rate, phase.Rate, phase.RampTo)
		} else {
			callers = cmp.Or(p.Concurrency, callers)
			phase.Concurrency, l.Concurrency = callers, max(l.Concurrency, callers)
		}
		switch {
		case !processName.MatchString(p.Name):
			r.errs.Add(path+".name", "a phase needs a name for phase(NAME): up to 48 letters, digits, - and _, starting with a letter")
		case slices.ContainsFunc(written[:i], func(earlier artifacts.Phase) bool { return earlier.Name == p.Name }):
			r.errs.Add(path+".name", "%q is already the name of another phase", p.Name)
		}
		switch {
		case p.Duration < minLoadTime || p.Duration > maxLoadTime:
			r.errs.Add(path+".duration", "a phase needs a duration of up to 7 days, such as 30s")
		case paced && p.Concurrency != 0:
			r.errs.Add(path+".concurrency", "phases have rates or concurrencies, and not both; to bound what is in flight at a rate, set the load's concurrency")
		case paced && phase.Rate == 0:
			r.errs.Add(path+".rate", "other phases have a rate, so the first needs one too")
		case paced && !(phase.Rate > 0 && phase.RampTo >= 0), p.Concurrency < 0:
			r.errs.Add(path, "a rate is above 0 and at most %s a second, and a concurrency at least 1", units.Count(MaxRate))
		}
		l.Phases, l.Duration = append(l.Phases, phase), l.Duration+max(p.Duration, minLoadTime)
	}
}

// lacksPhase says why the load has no such phase as o is about, or nothing. each stands for any.
func (r *resolver) lacksPhase(o slo.Objective, each string) string {
	var names []string
	for _, p := range r.Load.Phases {
		names = append(names, p.Name)
	}
	switch {
	case o.Phase == "", slices.Contains(names, o.Phase), o.Phase == each && len(names) > 0:
		return ""
	case len(names) == 0:
		return "the load has no phases"
	}
	return fmt.Sprintf("no phase is named %q; there are: %s", o.Phase, text.List(names, 12))
}
