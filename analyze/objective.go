package analyze

import (
	"fmt"
	"math"

	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// newResult dresses an objective's outcome for a report.
func newResult(o slo.Objective, r slo.Result) SLOResult {
	out := SLOResult{SLO: o.Text, Result: r, Base: o.Limit, Unit: o.Metric.Unit(), Untrusted: r.Evidence == slo.NoData}
	if r.WindowsMissed > 0 {
		out.Note = fmt.Sprintf("missed in %d of %d windows, worst from %s to %s",
			r.WindowsMissed, r.Windows, units.Duration(r.WorstStart), units.Duration(r.WorstEnd))
	}
	return out
}

// noData is the result of an objective that nothing could be held against, and why.
func noData(o slo.Objective, multiplier float64, format string, args ...any) SLOResult {
	r := newResult(o, o.Judge(0, 0, multiplier))
	r.Note = fmt.Sprintf(format, args...)
	return r
}

// decide gives the verdict that SLO results call for, and a reason for each that is not a pass.
// With strict, it marks a met SLO on weak evidence as untrusted.
func decide(results []SLOResult, strict bool) (Verdict, []string) {
	var failed, untrusted []string
	for i := range results {
		r := &results[i]
		if strict && r.Met && (r.Evidence == slo.Close || r.Evidence == slo.TooFew) {
			r.Untrusted, r.Note = true, "strict mode wants supported evidence"
			if r.Needed > 0 {
				r.Note += fmt.Sprintf(", which takes at least %s samples", units.Count(r.Needed))
			}
		}
		switch {
		case r.Untrusted:
			untrusted = append(untrusted, r.Summary())
		case !r.Met:
			failed = append(failed, r.Summary())
		}
	}
	switch {
	case len(failed) > 0:
		return Fail, append(failed, untrusted...)
	case len(untrusted) > 0:
		return Invalid, untrusted
	}
	return Pass, []string{}
}

// Summary is the outcome in one sentence: "p99 < 80ms was missed: 140ms against 80ms".
func (r SLOResult) Summary() string {
	observed := r.Unit.Format(r.Observed)
	if r.LowerBound {
		observed = "at least " + observed
	}
	var s string
	switch {
	case r.Evidence == slo.NoData:
		s = r.SLO + " has no data"
	case r.Met:
		s = fmt.Sprintf("%s was met (%s): %s against %s", r.SLO, r.Evidence, observed, r.Unit.Format(r.Limit))
	default:
		s = fmt.Sprintf("%s was missed: %s against %s", r.SLO, observed, r.Unit.Format(r.Limit))
		if observed == r.Unit.Format(r.Limit) && r.Observed != r.Limit {
			s += ", by " + r.Unit.Format(math.Abs(r.Observed-r.Limit))
		}
	}
	if r.Note != "" {
		s += "; " + r.Note
	}
	return s
}
