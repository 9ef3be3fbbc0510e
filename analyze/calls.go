package analyze

import (
	"github.com/perfcage/perfcage/internal/causes/regression"
	"github.com/perfcage/perfcage/internal/judge"
)

// addCalls lists what each request makes, and says which calls are unknown.
func addCalls(r *Report, in *judge.Run) {
	counts, lacking := in.Counts()
	if counts == nil {
		r.Warnings = append(r.Warnings, "no calls were counted: "+lacking)
		return
	}
	for _, callee := range counts.Callees() {
		if why := counts.Unknown(callee); why != "" {
			r.Warnings = append(r.Warnings, "the calls to "+callee+" are unknown: "+why)
		}
	}
	for _, request := range counts.Requests {
		for _, s := range request.Statements {
			if counts.Unknown(s.Callee) == "" {
				r.Calls = append(r.Calls, Calls{Request: request.Name, Caller: s.Caller, Service: s.Callee, Name: s.Name, PerOp: s.PerOp, Time: s.Time})
			}
		}
	}
}

// explainCounts names, for each SLO on calls that was missed, what most of them are.
func explainCounts(r *Report, in *judge.Run) (found []Cause) {
	for _, result := range r.SLOs {
		if o := in.Objective(result.SLO); result.Missed() && o.Metric.IsCounted() {
			counts, _ := in.Counts()
			figure, _ := counts.Of(o)
			found = append(found, regression.CountCause(o, nil, figure))
		}
	}
	return found
}
