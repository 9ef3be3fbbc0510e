package figures

import (
	"fmt"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/slo"
)

// Select is the figures that a selector names. A name may have * in it, and a benchmark's alone stands for its time.
// A limit must have the figures' unit, and be on the side on which they are worse.
func Select(o slo.Objective, all []artifacts.Figure) ([]artifacts.Figure, error) {
	var named []artifacts.Figure
	for _, name := range []string{o.Name, o.Name + " ns/op"} {
		if exact := slices.IndexFunc(all, func(f artifacts.Figure) bool { return f.Name == name }); exact >= 0 && named == nil {
			named = all[exact : exact+1]
		}
	}
	if like := text.Wildcards(o.Name); named == nil {
		named = slices.DeleteFunc(slices.Clone(all), func(f artifacts.Figure) bool { return !like(f.Name) })
	}
	if len(named) == 0 {
		return nil, fmt.Errorf("no figure is named %q; there are %s", o.Name, text.Choices(o.Name, all, func(f artifacts.Figure) string { return f.Name }))
	}
	for _, f := range named {
		switch unit := slo.Unit(f.Unit); {
		case o.Text == "": // it has no limit
		case o.Higher && !f.Higher:
			return nil, fmt.Errorf("lower is better for %s; give it a ceiling, or the figure better: higher", f.Name)
		case f.Higher && !o.Higher:
			return nil, fmt.Errorf("higher is better for %s, so give it a floor; write > or >=", f.Name)
		case unit == o.In, o.In == slo.Count && (unit == slo.PerSecond || o.Limit == 0):
		case unit == slo.Count:
			return nil, fmt.Errorf("%s is a plain number; write its limit as one, or give the figure a unit", f.Name)
		default:
			return nil, fmt.Errorf("the limit must have the unit of %s; write one such as %s", f.Name, unit.Format(2<<20))
		}
	}
	return named, nil
}
