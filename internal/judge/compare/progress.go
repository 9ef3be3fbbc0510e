package compare

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/text/units"
)

// Progress says how far each open gate's interval is from its ceiling, the furthest past its tolerance first.
// With none open, it speaks of the first gate.
func Progress(found Ruling) string {
	gates := slices.DeleteFunc(slices.SortedStableFunc(slices.Values(found.Outcomes), rank), func(o Outcome) bool {
		return !o.Gates || len(o.Rounds) == 0
	})
	var open []string
	for _, o := range gates {
		c, g := row(o)
		if o.Falls() {
			g.Ceiling = -g.Ceiling
		}
		if g.Open && c.High != nil {
			open = append(open, fmt.Sprintf("%s %s, ceiling %s", c.Metric, units.Interval(*c.Low, *c.High), units.Change(g.Ceiling)))
		} else if g.Open {
			open = append(open, fmt.Sprintf("%s %s, no bound yet", c.Metric, units.Change(c.Change)))
		}
	}
	switch {
	case len(open) > 0:
		return fmt.Sprintf("%d of %d gates open: %s", len(open), len(gates), strings.Join(open, "; "))
	case len(gates) == 0:
		return "no gate has a figure"
	}
	change, _ := row(gates[0])
	return fmt.Sprintf("no gate is open; %s %s", change.Metric, units.Change(change.Change))
}
