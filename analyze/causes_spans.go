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
		shift = publicShift(causes.FindShift(searched))
	})
	var e causes.Explanation
	if base != nil {
		e = causes.Change(causes.Requests(base, causes.MaxRequests), requests)
	} else {
		e = causes.Tail(requests)
	}
	finding.Wait()
	return publicCauses(e.Causes), publicMarkers(e.Markers), shift, e.Hints
}

// findTrouble names errors, retries and silence: those that come before the causes of slowness, and those after.
func findTrouble(base, head []*spans.Store, unbroken bool, clock func(int64) string) (first, last []Cause) {
	urgent, rest := causes.Traffic{Base: base, Head: head, Unbroken: unbroken, Clock: clock}.Trouble()
	return publicCauses(urgent), publicCauses(rest)
}

func publicCauses(found []causes.Cause) []Cause {
	return convert(found, func(c causes.Cause) Cause { return Cause(c) })
}

func publicMarkers(found []causes.Marker) []Marker {
	return convert(found, func(m causes.Marker) Marker { return Marker(m) })
}

func publicShift(s *causes.Shift) *Shift {
	if s == nil {
		return nil
	}
	return &Shift{
		AtUnixNs: s.At, Metric: s.Metric, BeforeNs: s.Before, AfterNs: s.After, Text: s.Text,
		Causes: publicCauses(s.Causes), Markers: publicMarkers(s.Markers),
	}
}

// explainMissed makes the causes answer the broadest SLO that was missed, in place of the tail.
func (r *SpanReport) explainMissed(store *spans.Store, objectives []slo.Objective) {
	broadest := -1
	for i, o := range objectives {
		if r.SLOs[i].Missed() && o.Metric != slo.Errors && o.Metric != slo.Throughput && (broadest < 0 || tailOf(o) > tailOf(objectives[broadest])) {
			broadest = i
		}
	}
	if broadest >= 0 && !r.Compared && !r.Summary {
		e, _ := spanLimit(objectives[broadest], r.SLOs[broadest]).Explain(store)
		r.Causes, r.Hints = publicCauses(e.Causes), e.Hints
		// The span's own markers cannot include those of its callers, such as the tenant.
		if len(e.Markers) > 0 {
			r.Markers = publicMarkers(e.Markers)
		}
	}
}
