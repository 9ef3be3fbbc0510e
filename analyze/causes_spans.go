package analyze

import (
	"sync"

	"github.com/perfcage/perfcage/internal/causes"
	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/slo"
)

// explainSpans explains the tail of head, or with a base the change from it, and looks for a shift
// within all, of which head is the whole or the end. Causes and markers are empty rather than nil when there are none.
func explainSpans(all, head, base *spans.Store) (found []Cause, markers []Marker, shift *Shift, hints []string) {
	requests := causes.Requests(head, causes.MaxRequests)
	var finding sync.WaitGroup
	finding.Go(func() {
		searched := requests
		if all != head {
			searched = causes.Requests(all, causes.MaxRequests)
		}
		shift = causes.FindShift(searched)
	})
	var e causes.Explanation
	if base != nil {
		e = causes.Change(causes.Requests(base, causes.MaxRequests), requests)
	} else {
		e = causes.Tail(requests)
	}
	finding.Wait()
	return listed(e.Causes), listed(e.Markers), shift, e.Hints
}

// findTrouble names errors, retries and silence: those that come before the causes of slowness, and those after.
func findTrouble(base, head []*spans.Store, unbroken bool, clock func(int64) string) (first, last []Cause) {
	urgent, rest := causes.Traffic{Base: base, Head: head, Unbroken: unbroken, Clock: clock}.Trouble()
	return listed(urgent), listed(rest)
}

// explainMissed makes the causes answer the broadest SLO that was missed, in place of the tail.
func explainMissed(r *SpanReport, store *spans.Store, objectives []slo.Objective) {
	broadest := -1
	for i, o := range objectives {
		if r.SLOs[i].Missed() && o.Metric != slo.Errors && o.Metric != slo.Throughput && (broadest < 0 || tailOf(o) > tailOf(objectives[broadest])) {
			broadest = i
		}
	}
	if broadest >= 0 && !r.Compared && !r.Summary {
		e, _ := spanLimit(objectives[broadest], r.SLOs[broadest]).Explain(store)
		r.Causes, r.Hints = listed(e.Causes), e.Hints
		// The span's own markers cannot include those of its callers, such as the tenant.
		if len(e.Markers) > 0 {
			r.Markers = listed(e.Markers)
		}
	}
}
