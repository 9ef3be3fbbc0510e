package analyze

import (
	"fmt"
	"sort"
	"time"

	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/spans"
)

const fullTime = "2006-01-02 15:04:05"

// moment is the time that the options ask about. There must be traces on both sides of it.
func (o *SpanOptions) moment(s *spans.Store) (time.Time, error) {
	zone := o.At.Location()
	first, last := traceStart(s, firstStarted(s, 1)), traceStart(s, s.Traces()-1)
	if last == 0 {
		return o.At, fmt.Errorf("the spans have no start times, so none is before or after %s", o.At.Format(time.TimeOnly))
	}
	from, to := time.Unix(0, first).In(zone), time.Unix(0, last).In(zone)
	candidates, asked := []time.Time{o.At}, o.At.Format(fullTime)
	if o.AtClock {
		candidates, asked = nil, o.At.Format(time.TimeOnly)
		for day := range 3 {
			candidates = append(candidates, time.Date(from.Year(), from.Month(), from.Day()+day, o.At.Hour(), o.At.Minute(), o.At.Second(), o.At.Nanosecond(), zone))
		}
	}
	if !o.AtClock && o.At.Year() == 0 {
		candidates, asked = []time.Time{o.At.AddDate(from.Year(), 0, 0), o.At.AddDate(from.Year()+1, 0, 0)}, o.At.Format(time.Stamp)
	}
	var inside []time.Time
	for _, t := range candidates {
		if t.After(from) && !t.After(to) {
			inside = append(inside, t)
		}
	}
	within := fmt.Sprintf("the traces, which start from %s to %s %s", from.Format(fullTime), to.Format(fullTime), zoneName(to))
	if _, offset := to.Zone(); offset != 0 {
		within += fmt.Sprintf(", or in UTC from %s to %s", from.UTC().Format(time.TimeOnly), to.UTC().Format(time.TimeOnly))
	}
	switch len(inside) {
	case 0:
		return o.At, fmt.Errorf("%s is outside %s", asked, within)
	case 1:
		return inside[0], nil
	}
	return o.At, fmt.Errorf("%s comes more than once in %s; add the day, as in %q", asked, within, inside[0].Format(fullTime))
}

// clockOf is the zone of the time that was asked about, or else the local one as it stood when the spans end.
func clockOf(s *spans.Store, at time.Time) Clock {
	if at.IsZero() {
		at = time.Now()
		if s.Start != nil && s.Len() > 0 {
			at = time.Unix(0, s.Start[s.Len()-1])
		}
	}
	_, offset := at.Zone()
	return Clock{Zone: zoneName(at), UTCOffsetS: offset}
}

func zoneName(t time.Time) string {
	name, offset := t.Zone()
	switch {
	case offset == 0:
		return "UTC"
	case name == "" || name[0] == '+' || name[0] == '-':
		return t.Format("UTC-07:00")
	}
	return name + t.Format(" (UTC-07:00)")
}

func traceStart(s *spans.Store, t int) int64 {
	if t < 0 || t >= s.Traces() {
		return 0
	}
	lo, hi := s.Trace(t)
	start, _ := timeRange(s, lo, hi)
	return start
}

// firstStarted is the first trace that starts at or after a time.
func firstStarted(s *spans.Store, unixNs int64) int {
	return sort.Search(s.Traces(), func(t int) bool { return traceStart(s, t) >= unixNs })
}

// divide parts the traces that start before a time from the rest.
func divide(d *judge.Spans, at time.Time) (before, after *judge.Spans) {
	t := firstStarted(d.Store, at.UnixNano())
	lo, _ := d.Store.Trace(t)
	return &judge.Spans{Store: d.Store.Select(func(n int) bool { return n < t }), Rows: d.Rows[:lo]},
		&judge.Spans{Store: d.Store.Select(func(n int) bool { return n >= t }), Rows: d.Rows[lo:]}
}
