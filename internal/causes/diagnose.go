package causes

import (
	"slices"
	"sync"

	"github.com/perfcage/perfcage/internal/spans"
)

var onsetWords = phrasing{"the added time", "requests then", "the others"}

// Input is span files to diagnose.
type Input struct {
	Head *spans.Store
	Base *spans.Store // may be nil
	// All is Head, or Base and Head together if they are the two parts of one input.
	All *spans.Store
	// Clock words a moment.
	Clock func(unixNs int64) string
}

// Diagnosis is what went wrong in an Input.
type Diagnosis struct {
	Explanation
	Shift *Shift
	// ShownBy is the spans in which the first cause can be measured. Its name may have * for ids.
	ShownBy spans.Operation
	// From and To are when the first cause began and ended, if there is no base and it did so within the input.
	From, To int64

	trouble []*Finding
}

// Diagnose ranks all that is wrong in Head: against the base or, with none, against its own better part.
func Diagnose(in Input) Diagnosis {
	var d Diagnosis
	var shifted Explanation
	var wg sync.WaitGroup
	wg.Go(func() {
		d.Shift, shifted = findShift(Requests(in.All, MaxRequests))
		d.trouble = Traffic{
			Base: []*spans.Store{in.Base}, Head: []*spans.Store{in.Head}, Unbroken: in.All != in.Head, Clock: in.Clock,
		}.findings()
	})
	requests, least := Requests(in.Head, MaxRequests), 0.0
	var stretch, links Explanation
	if in.Base != nil {
		d.Explanation, least = change(Requests(in.Base, MaxRequests), requests), leastWeight
	} else {
		d.Explanation = Tail(requests)
		if len(requests) >= 2*minEntry {
			m := measureAll(requests)
			stretch, links = m.slowStretch(requests, in.Clock), m.slowLinks()
		}
	}
	wg.Wait()
	if s := d.Shift; s != nil && len(requests) > 0 && s.AfterNs < s.BeforeNs && failsFrom(d.trouble, s.AtUnixNs, s.AtUnixNs-requests[0].Start) {
		// Requests got quicker by failing, so the time that they took before was their work, and no fault.
		s.Causes, s.Markers, shifted = []Cause{}, nil, Explanation{}
		if in.Base == nil {
			d.Explanation, stretch = Explanation{}, Explanation{}
		}
	}
	if in.Base == nil {
		preferNew(d.found, d.trouble, shifted.found, stretch.found, links.found)
		for _, e := range []Explanation{shifted, stretch, links} {
			if e.weight() > d.weight() {
				d.Explanation = e
			}
		}
	}
	d.conclude(least)
	return d
}

// failsFrom reports whether errors begin at a moment, to within a tenth of the time that led up to it.
func failsFrom(trouble []*Finding, at, leadUp int64) bool {
	const slackOneIn = 10 // both moments are estimates
	return slices.ContainsFunc(trouble, func(f *Finding) bool {
		return f.Kind == Errors && f.SinceUnixNs != 0 && slackOneIn*max(f.SinceUnixNs-at, at-f.SinceUnixNs) <= max(leadUp, 0)
	})
}

// Answer puts the explanation of a missed SLO in place of the slowness that was found.
func (d *Diagnosis) Answer(e Explanation) {
	d.found, d.Hints = answering(e.found), e.Hints
	// The span's own markers cannot include those of its callers, such as the tenant.
	if len(e.Markers) > 0 {
		d.Markers = e.Markers
	}
	d.conclude(0)
}

// conclude ranks the slowness with the trouble.
func (d *Diagnosis) conclude(least float64) {
	found := Rank(slices.Concat(d.found, d.trouble), least)
	first := append(found, &Finding{})[0]
	d.Causes, d.ShownBy, d.From, d.To = Told(found), first.shownBy, first.from, first.to
	if len(found) == 0 && least > 0 {
		d.Markers = nil
	}
}

// slowStretch explains the stretch of the requests in which some operation is slower, if there is one.
func (m *meter) slowStretch(requests []*Request, clock func(int64) string) Explanation {
	if requests[0].Start == 0 {
		return Explanation{}
	}
	outside, inside := m.findOnset(requests)
	if len(inside) == 0 || len(outside) == 0 {
		return Explanation{}
	}
	words, from, to := onsetWords, inside[0].Start, int64(0)
	last := inside[len(inside)-1]
	switch {
	case last == requests[len(requests)-1]:
		words.whole = "the time added since " + clock(from)
	case inside[0] == requests[0]:
		to = last.Start + 1
		words.whole = "the extra time until " + clock(to)
	default:
		to = last.Start + 1
		words.whole = "the time added from " + clock(from) + " to " + clock(to)
	}
	return growth(outside, inside, words, false).ranked(leastWeight).during(from, to)
}

// during dates an explanation. What has ended by itself is often a burst of load, or a process warming up.
func (e Explanation) during(from, to int64) Explanation {
	for i := range e.found {
		f := e.found[i]
		if f.from, f.to = from, to; to != 0 {
			f.sure *= alwaysThere
		} else {
			f.SinceUnixNs = from
		}
	}
	return e
}

// ranked puts the findings in order, and makes them the causes. Markers go with a cause.
func (e Explanation) ranked(least float64) Explanation {
	e.found = Rank(e.found, least)
	if e.Causes = Told(e.found); len(e.found) == 0 {
		e.Markers = nil
	}
	return e
}

// weight is that of all the findings.
func (e Explanation) weight() (sum float64) {
	for _, f := range e.found {
		sum += f.weight()
	}
	return sum
}
