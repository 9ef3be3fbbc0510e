package analyze

import (
	"fmt"
	"math"
	"time"

	"github.com/perfcage/perfcage/internal/causes"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// sumUp writes the headline, and finds the SLO that would have caught the leading cause.
func sumUp(r *SpanReport, d causes.Diagnosis, head, base *judge.Spans, zone *time.Location) {
	var lead string
	switch s := r.Shift; {
	case r.AtUnixNs != 0:
		lead = "after " + clockIn(zone)(r.AtUnixNs) + ", "
	case r.Compared:
		lead = "against the base, "
	case s != nil && s.AfterNs > s.BeforeNs && (len(r.Causes) == 0 || d.From == s.AtUnixNs && r.Causes[0].Kind != causes.Errors):
		lead = fmt.Sprintf("at %s %s rose from %s to %s; ", clockIn(zone)(s.AtUnixNs), s.Metric,
			units.Duration(time.Duration(s.BeforeNs)), units.Duration(time.Duration(s.AfterNs)))
	}
	if len(r.Causes) == 0 {
		if lead != "" {
			r.Headline = lead + "no span stands out"
		}
		return
	}
	r.Headline = lead + r.Causes[0].Text
	if r.Causes[0].Kind != causes.Mix && d.ShownBy.Name != "" { // with a mix, no span got worse
		r.Catch = catch(r.Causes[0].Kind, d, head, base)
	}
}

func clockIn(zone *time.Location) func(int64) string {
	return func(unixNs int64) string { return time.Unix(0, unixNs).In(zone).Format("15:04:05 MST") }
}

// catch is a limit on the spans that show the first cause, which the base meets with room to spare and head misses.
// With no base, the traces outside the time of the cause stand in for it.
func catch(kind string, d causes.Diagnosis, head, base *judge.Spans) string {
	from, to := 0, head.Store.Traces()
	if base.Store == nil && d.From != 0 {
		from = firstStarted(head.Store, d.From)
	}
	if base.Store == nil && d.To != 0 {
		to = firstStarted(head.Store, d.To)
	}
	o, before := watched(head, d.ShownBy, from, to)
	if base.Store != nil {
		before, _ = watched(base, d.ShownBy, 0, base.Store.Traces())
	}
	if o.Count == 0 {
		return ""
	}
	if before.Count > 0 {
		o.Base = &before
	}
	selector, limit := limitFor(kind, o)
	if limit == "" {
		return ""
	}
	selector.Scope, selector.Name, selector.Service = slo.Span, d.ShownBy.Name, d.ShownBy.Service
	return gate.Gate{Objective: selector}.String() + " " + limit
}

// watched has the figures of the spans that an SLO on op would be about: in the traces from to to-1, and in the others.
func watched(d *judge.Spans, op spans.Operation, from, to int) (inside, outside Operation) {
	s := d.Store
	named, rows := s.Named(op.Service, op.Name), make([]uint32, len(d.Rows))
	for t := range s.Traces() {
		lo, hi := s.Trace(t)
		for i := lo; i < hi; i++ {
			switch {
			case d.Rows[i] == judge.LeftOut || !named[s.Op[i]]:
				rows[i] = judge.LeftOut
			case t < from || t >= to:
				rows[i] = 1
			}
		}
	}
	table := tabulate(s, rows, 2, false)
	return table[0], table[1]
}

// limitFor is a limit between an operation's figure in the base and now. Without a base its own median stands in.
func limitFor(kind string, o Operation) (selector slo.Objective, limit string) {
	base := o.Base
	if base == nil {
		base = &Operation{Count: 1, P50Ns: o.P50Ns, P95Ns: o.P50Ns, P99Ns: o.P50Ns, MaxPerTrace: max(1, int(o.PerTrace/2))}
	}
	switch kind {
	case causes.Errors, causes.Silent:
		before, now := 100*float64(base.Errors)/float64(base.Count), 100*float64(o.Errors)/float64(o.Count)
		if percent := between(max(before, min(0.5, now/4)), now); percent > 0 {
			return slo.Objective{Metric: slo.Errors}, fmt.Sprintf("< %g%%", percent)
		}
		return selector, ""
	case causes.MoreCalls, causes.Retries:
		if o.MaxPerTrace > base.MaxPerTrace {
			return slo.Objective{Metric: slo.PerTrace}, fmt.Sprint("<= ", base.MaxPerTrace)
		}
	}
	ratio := 0.0
	// The lowest percentile that shows it is the steadiest in CI.
	for _, p := range [][3]int64{{500_000, base.P50Ns, o.P50Ns}, {950_000, base.P95Ns, o.P95Ns}, {990_000, base.P99Ns, o.P99Ns}} {
		if ns := between(float64(p[1]), float64(p[2])); ns > 0 && float64(p[2])/float64(p[1]) > ratio*ratio {
			selector, limit, ratio = slo.Objective{Metric: slo.Percentile, PPM: int(p[0])}, "< "+time.Duration(ns).String(), float64(p[2])/float64(p[1])
		}
	}
	return selector, limit
}

// between is a figure of two digits, well above low and well below high, or zero if they are too close.
func between(low, high float64) float64 {
	if low <= 0 || high < 1.2*low {
		return 0
	}
	x := min(2*low, math.Sqrt(low*high))
	exponent := math.Floor(math.Log10(x)) - 1
	if exponent < 0 {
		return math.Round(x*math.Pow(10, -exponent)) / math.Pow(10, -exponent)
	}
	return math.Round(x/math.Pow(10, exponent)) * math.Pow(10, exponent)
}
