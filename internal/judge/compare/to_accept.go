package compare

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/perfcage/perfcage/internal/judge/report"
	"github.com/perfcage/perfcage/slo"
)

// toAccept is the lines that would let a comparison pass, with room for the next one's noise. They cover the gates that
// look worse and were not yet decided when another was.
func toAccept(gates []Outcome, misses []Miss) (lines []string) {
	const room = 1.2
	var selectors []string
	needs := map[string]float64{} // infinite where only a waiver will do
	need := func(selector string, tolerance float64) {
		if needs[selector] == 0 {
			selectors = append(selectors, selector)
		}
		needs[selector] = max(needs[selector], tolerance)
	}
	for _, o := range gates {
		_, g := row(o)
		switch tolerance := room*g.Change + g.Tolerance; {
		case o.Gap == Dropped:
			need(strings.TrimSuffix(g.Metric, ".p50"), math.Inf(1))
		case o.Gap != 0:
			need(g.Metric, math.Inf(1))
		case g.Verdict != report.Regression && !o.Suspect:
		case tolerance >= 1 && (o.Falls() || o.Metric == slo.Errors):
			need(g.Metric, math.Inf(1))
		default:
			need(g.Metric, tolerance)
		}
	}
	for _, miss := range misses {
		need(miss.Selector, cmp.Or(room*miss.Over, math.Inf(1)))
	}
	for _, selector := range selectors {
		if tolerance := needs[selector]; !math.IsInf(tolerance, 0) {
			selector += fmt.Sprintf(" +%.0f%%", math.Ceil(100*tolerance))
		}
		lines = append(lines, selector)
	}
	return lines
}
