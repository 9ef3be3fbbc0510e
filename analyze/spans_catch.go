package analyze

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/perfcage/perfcage/internal/causes"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// sumUp writes the headline, and finds the SLO that would have caught the leading cause.
func sumUp(r *SpanReport, d *judge.Spans, zone *time.Location) {
	found, operations := r.Causes, r.Operations
	var lead string
	var since int64
	switch isTrouble := len(found) > 0 && (found[0].Kind == causes.Errors || found[0].Kind == causes.Silent || found[0].Kind == causes.Retries); {
	case r.AtUnixNs != 0:
		lead = "after " + clockIn(zone)(r.AtUnixNs) + ", "
	case r.Compared:
		lead = "against the base, "
	case isTrouble:
		since = found[0].SinceUnixNs
	case r.Shift != nil && r.Shift.AfterNs > r.Shift.BeforeNs:
		found, since = r.Shift.Causes, r.Shift.AtUnixNs
		lead = fmt.Sprintf("at %s %s rose from %s to %s; ", clockIn(zone)(since), r.Shift.Metric, units.Duration(time.Duration(r.Shift.BeforeNs)), units.Duration(time.Duration(r.Shift.AfterNs)))
	}
	if len(found) == 0 {
		if lead != "" {
			r.Headline = lead + "no span stands out"
		}
		return
	}
	r.Headline = lead + found[0].Text
	if since != 0 {
		operations = beforeAndAfter(d, since)
	}
	if found[0].Kind != causes.Mix { // no span got worse
		r.Catch = catch(found[0], operations)
	}
}

func clockIn(zone *time.Location) func(int64) string {
	return func(unixNs int64) string { return time.Unix(0, unixNs).In(zone).Format("15:04:05 MST") }
}

// beforeAndAfter is the table of the traces from a time on, with those before it as its base.
func beforeAndAfter(d *judge.Spans, unixNs int64) []Operation {
	s, n := d.Store, len(d.Store.Ops)
	lo, _ := s.Trace(min(firstStarted(s, unixNs), s.Traces()-1))
	rows := make([]uint32, len(d.Rows))
	for i, row := range d.Rows {
		rows[i] = row
		if row != judge.LeftOut && int32(i) < lo {
			rows[i] += uint32(n)
		}
	}
	table := tabulate(s, rows, 2*n, false)
	for op := range n {
		table[op].Service, table[op].Name = s.Ops[op].Service, s.Ops[op].Name
		if table[n+op].Count > 0 {
			table[op].Base = &table[n+op]
		}
	}
	return table[:n]
}

// catch chooses among the limits that the base meets with room to spare and head misses: first those on the span
// that the cause names, then those in its service, and of these the one missed by most.
func catch(c Cause, operations []Operation) (objective string) {
	best := 0.0
	for _, o := range operations {
		nearness := 1.0
		if o.Service == c.Service {
			nearness *= 1e2
		}
		if strings.Contains(c.Name, o.Name) {
			nearness *= 1e4
		}
		if o.Count == 0 || o.Base == nil && nearness < 1e4 {
			continue
		}
		selector, limit, ratio := limitFor(c.Kind, o)
		if score := nearness * min(math.Log(ratio), 20); limit != "" && score > best {
			selector.Scope, selector.Name, selector.Service = slo.Span, o.Name, o.Service
			best, objective = score, gate.Gate{Objective: selector}.String()+" "+limit
		}
	}
	return objective
}

// limitFor is a limit between an operation's figure in the base and now. Without a base its own median stands in.
func limitFor(kind string, o Operation) (selector slo.Objective, limit string, ratio float64) {
	base := o.Base
	if base == nil {
		base = &Operation{Count: 1, P50Ns: o.P50Ns, P95Ns: o.P50Ns, P99Ns: o.P50Ns, MaxPerTrace: max(1, int(o.PerTrace/2))}
	}
	switch kind {
	case causes.Errors, causes.Silent:
		before, now := 100*float64(base.Errors)/float64(base.Count), 100*float64(o.Errors)/float64(o.Count)
		if percent := between(max(before, min(0.5, now/4)), now); percent > 0 {
			return slo.Objective{Metric: slo.Errors}, fmt.Sprintf("< %g%%", percent), now / percent
		}
		return selector, "", 1
	case causes.MoreCalls, causes.Retries:
		if o.MaxPerTrace > base.MaxPerTrace {
			return slo.Objective{Metric: slo.PerTrace}, fmt.Sprint("<= ", base.MaxPerTrace), float64(o.MaxPerTrace) / float64(base.MaxPerTrace)
		}
	}
	// The lowest percentile that shows it is the steadiest in CI.
	for _, p := range [][3]int64{{500_000, base.P50Ns, o.P50Ns}, {950_000, base.P95Ns, o.P95Ns}, {990_000, base.P99Ns, o.P99Ns}} {
		if ns := between(float64(p[1]), float64(p[2])); ns > 0 && float64(p[2])/float64(p[1]) > ratio*ratio {
			selector, limit, ratio = slo.Objective{Metric: slo.Percentile, PPM: int(p[0])}, "< "+time.Duration(ns).String(), float64(p[2])/float64(p[1])
		}
	}
	return selector, limit, max(ratio, 1)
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
