package ci

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/figure"
	"github.com/perfcage/perfcage/internal/text/units"
)

// gateChecks has a check for each gate. whole is the check of the comparison itself, which is
// added if no gate shows its status, as when head died.
func gateChecks(c *analyze.Comparison, whole Check) (checks []Check) {
	for _, g := range c.Gates {
		row := rowOf(c, g)
		check := Check{
			Name: g.Metric + " against base", File: whole.File,
			Measured: units.Change(row.Change), Limit: figure.Tolerance(row), Evidence: figure.Interval(row.Low, row.High),
		}
		switch {
		case c.Verdict == analyze.Invalid || c.Interrupted, g.Verdict == analyze.Inconclusive && c.Verdict == analyze.Inconclusive && (g.Open || c.Bounded):
			check.Status, check.Message = whole.Status, whole.Message
		case g.Verdict == analyze.Regression:
			check.Status, check.Message = Failed, fmt.Sprintf("%s regressed: %s\n%s", g.Metric, check.Measured, whole.Message)
		case g.Verdict == analyze.Inconclusive:
			check.Status, check.Message = Undecided, "some gates were still undecided when others settled the comparison"
		}
		checks = append(checks, check)
	}
	if slices.ContainsFunc(checks, func(check Check) bool { return check.Status == whole.Status }) {
		return checks
	}
	if len(checks) > 0 {
		whole = Check{Name: "verdict", Status: whole.Status, Measured: string(c.Verdict), Message: whole.Message, File: whole.File}
	}
	return append(checks, whole)
}

// rowOf is a gate's row in the table, so that both give one figure. A span that held has none there.
func rowOf(c *analyze.Comparison, g analyze.Gate) analyze.Change {
	row := analyze.Change{Change: g.Change, Low: g.Low, High: g.High}
	if at := slices.IndexFunc(c.Metrics, func(m analyze.Change) bool { return m.Metric == g.Metric }); at >= 0 {
		row = c.Metrics[at]
	}
	row.Gate, row.Tolerance = cmp.Or(row.Gate, g.Verdict), g.Tolerance
	return row
}
