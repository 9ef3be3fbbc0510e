package analyze

import (
	"github.com/perfcage/perfcage/internal/causes"
	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/slo"
)

// explainMissed makes the causes answer the broadest SLO that was missed, in place of the tail.
func explainMissed(r *SpanReport, d *causes.Diagnosis, store *spans.Store, objectives []slo.Objective) {
	broadest := -1
	for i, o := range objectives {
		if r.SLOs[i].Missed() && o.Metric != slo.Errors && o.Metric != slo.Throughput && (broadest < 0 || tailOf(o) > tailOf(objectives[broadest])) {
			broadest = i
		}
	}
	if broadest >= 0 && !r.Compared && !r.Summary {
		e, _ := spanLimit(objectives[broadest], r.SLOs[broadest]).Explain(store)
		d.Answer(e)
	}
}
