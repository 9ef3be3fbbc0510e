package analyze

import (
	"sync"

	"github.com/perfcage/perfcage/internal/causes"
	"github.com/perfcage/perfcage/internal/spans"
)

// explainSpans explains the tail of head, or with a base the change from it, and looks for a shift
// within head. Causes and markers are empty rather than nil when there are none.
func explainSpans(head, base *spans.Store) (found []Cause, markers []Marker, shift *Shift, hints []string) {
	requests := causes.Requests(head, causes.MaxRequests)
	var finding sync.WaitGroup
	finding.Go(func() { shift = publicShift(causes.FindShift(requests)) })
	var e causes.Explanation
	if base != nil {
		e = causes.Change(causes.Requests(base, causes.MaxRequests), requests)
	} else {
		e = causes.Tail(requests)
	}
	finding.Wait()
	return publicCauses(e.Causes), publicMarkers(e.Markers), shift, e.Hints
}

func publicCauses(found []causes.Cause) []Cause {
	out := make([]Cause, len(found))
	for i, c := range found {
		out[i] = Cause(c)
	}
	return out
}

func publicMarkers(found []causes.Marker) []Marker {
	out := make([]Marker, len(found))
	for i, m := range found {
		out[i] = Marker(m)
	}
	return out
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
