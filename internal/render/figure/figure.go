// Package figure prints the figures that every form of a report must word alike.
package figure

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// Latency prints a load's p50, p90, p95, p99 or max. It marks one that is only a lower bound, and
// is "-" when no operation has a latency.
func Latency(l analyze.Load, name string) string {
	if l.Planned == l.Failed {
		return "-"
	}
	value := units.Duration(map[string]time.Duration{"p50": l.P50, "p90": l.P90, "p95": l.P95, "p99": l.P99, "max": l.Max}[name])
	if slices.Contains(l.LowerBounds, name) {
		return "≥" + value
	}
	return value
}

// StepRows is a row for each step, and under a stream's, one for each of its waits.
func StepRows(steps []analyze.Step) (rows []analyze.Load) {
	for _, s := range steps {
		rows = append(rows, s.Load)
		for i, l := range []*analyze.Load{s.FirstMessage, s.Gap} {
			if l != nil {
				rows = append(rows, *l)
				rows[len(rows)-1].Name += []string{": first message", ": gap"}[i]
			}
		}
	}
	return rows
}

// Interval prints the bounds of a change, or nothing if it has none.
func Interval(low, high *float64) string {
	if low == nil || high == nil {
		return ""
	}
	return units.Interval(*low, *high)
}

// Accounting prints what became of a load's operations.
func Accounting(l analyze.Load) string {
	return fmt.Sprintf("%s planned = %s ok + %s failed + %s timed out + %s unsent",
		units.Count(l.Planned), units.Count(l.OK), units.Count(l.Failed), units.Count(l.TimedOut), units.Count(l.Unsent))
}

// Confidence prints the level of a change's interval, if it has one.
func Confidence(c analyze.Change) string {
	if c.Confidence == 0 {
		return ""
	}
	return units.Confidence(c.Confidence)
}

// Tolerance prints the change at which a metric gates, if it does.
func Tolerance(c analyze.Change) string {
	switch {
	case c.Gate == "":
		return ""
	case c.Tolerance == 0:
		return "any rise"
	case c.Unit == slo.PerSecond, strings.HasSuffix(c.Metric, string(slo.ReplySize)):
		return units.Change(-c.Tolerance)
	}
	return units.Change(c.Tolerance)
}

// Base is an operation's figures in the base, and the change in its median.
type Base struct{ P50, P99, PerTrace, Change string }

// BaseOf calls an operation that the base lacks new.
func BaseOf(o analyze.Operation) Base {
	if o.Base == nil {
		return Base{Change: "new"}
	}
	b := Base{P50: units.Duration(time.Duration(o.Base.P50Ns)), P99: units.Duration(time.Duration(o.Base.P99Ns)), PerTrace: units.Number(o.Base.PerTrace)}
	if o.Change != nil {
		b.Change = units.Change(*o.Change)
	}
	return b
}

// Gone names the operations that only the base has, if there are any.
func Gone(operations []analyze.Operation) string {
	var names []string
	for _, o := range operations {
		names = append(names, text.Clip(o.Service+" "+o.Name, 64))
	}
	if len(names) == 0 {
		return ""
	}
	return "Only in the base: " + text.List(names, 5) + "."
}

// Errors is an operation's count of them, which may be unknown, or known only to be at least so many.
func Errors(o analyze.Operation) string {
	switch {
	case o.Unknown == 0:
		return units.Count(o.Errors)
	case o.Errors == 0:
		return "?"
	}
	return "≥" + units.Count(o.Errors)
}

// Nanos prints a length of time.
func Nanos(ns int64) string { return units.Duration(time.Duration(ns)) }

// Clock prints a moment, in its zone.
func Clock(t time.Time) string { return t.Format("2006-01-02T15:04:05.000Z07:00") }
