package judge

import (
	"fmt"

	"github.com/perfcage/perfcage/internal/judge/report"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// Strictly marks each SLO that was met on weak evidence as untrusted.
func Strictly(results []Result) {
	for i := range results {
		if r := &results[i]; r.Met && (r.Evidence == slo.Close || r.Evidence == slo.TooFew) {
			r.Untrusted, r.Note = true, "strict mode wants supported evidence"
			if r.Needed > 0 {
				r.Note += fmt.Sprintf(", which takes at least %s samples", units.Count(r.Needed))
			}
		}
	}
}

// newResult dresses an objective's outcome for a report.
func newResult(o slo.Objective, r slo.Result) Result {
	out := Result{SLO: o.Text, Result: r, Base: o.Limit, Unit: o.Unit(), Untrusted: r.Evidence == slo.NoData}
	if r.WindowsMissed > 0 {
		out.Note = fmt.Sprintf("missed in %d of %d windows, worst from %s to %s",
			r.WindowsMissed, r.Windows, units.Duration(r.WorstStart), units.Duration(r.WorstEnd))
	}
	if r.Stalled {
		out.Note += ", in which nothing finished while operations were in flight"
	}
	return out
}

// noData is the result of an objective that nothing could be held against, and why.
func noData(o slo.Objective, multiplier float64, format string, args ...any) Result {
	r := newResult(o, o.Judge(0, 0, multiplier))
	r.Note = fmt.Sprintf(format, args...)
	return r
}

// Distrust turns an outcome into no data, since it rests on too little.
func Distrust(r *Result, why string) {
	r.Met, r.Evidence, r.Untrusted, r.Note = false, slo.NoData, true, why
}

// Result is the report's.
type Result = report.SLOResult
