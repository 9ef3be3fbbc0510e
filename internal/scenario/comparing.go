package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/scenario/slolint"
	"github.com/perfcage/perfcage/slo"
)

func (r *resolver) comparing(c schema.Comparing) {
	r.Compare = c
	for i, text := range c.Gates {
		path := fmt.Sprintf("compare.gates[%d]", i)
		switch g, err := gate.Parse(text, 0); {
		case err != nil:
			r.errs.Check(path, err)
		case g.NeedsSpans() && !r.Trace:
			r.errs.Add(path, "gate %q needs spans; turn trace on", text)
		case r.lacks(g.Objective, gate.Each) != "":
			r.errs.Add(path, "gate %q: %s", text, r.lacks(g.Objective, gate.Each))
		case g.Metric == slo.MemoryGrowth && g.Phase != "":
			r.errs.Add(path, "gate %q: growth is compared in rounds of its own, which have no phases; drop the phase", text)
		case g.Name != gate.Each && r.lacksPart(g.Objective) != "":
			r.errs.Add(path, "gate %q: %s", text, r.lacksPart(g.Objective))
		case g.Scope == slo.Op && g.Name != gate.Each && !slices.Contains(r.Load.Names(), g.Name):
			r.errs.Add(path, "gate %q: no request is named %q", text, g.Name)
		default:
			r.errs.Check(path, slolint.Gates(text))
		}
	}
	r.duration("compare.budget", c.Budget, 0)
	r.duration("compare.patience", c.Patience, 0)
	if r.duration("compare.round", c.Round, 0) > 0 && (len(r.Faults) > 0 || r.Load.FollowsClock()) {
		r.errs.Add("compare.round", "faults, ramps and phases follow the load's own length; leave round out")
	} else if c.Round > 0 && r.HasTool() {
		r.errs.Add("compare.round", "a tool decides how long it runs; leave round out")
	}
}

// Rare is the requests of which a round may have too few. seen is how many operations one has had, or zero.
func (l Load) Rare(seen int) (names []string) {
	var operations float64 // while nothing tells, any may be rare
	for _, limit := range []float64{float64(seen), float64(l.Count), l.Due()} {
		if limit > 0 {
			operations = min(cmp.Or(operations, limit), limit)
		}
	}
	shares := l.Shares()
	for _, name := range slices.Sorted(maps.Keys(shares)) {
		if shares[name]*operations < artifacts.EnoughSamples+2 { // a round has its share to within a few
			names = append(names, name)
		}
	}
	return names
}
