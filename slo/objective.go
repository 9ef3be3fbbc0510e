// Package slo is the grammar of objectives, such as "p99 < 80ms", and their evaluation.
//
// [Parse] reads an objective. One about operations or spans is judged over a [Series] by
// [Objective.Evaluate]; one about a single figure, by [Objective.Judge]. The package does no I/O.
package slo

import (
	"time"

	"github.com/perfcage/perfcage/internal/text/units"
)

// Scope is what an objective is about.
type Scope string

// The scopes. All but Run come with a name.
const (
	Run     Scope = "run"
	Op      Scope = "op"
	Span    Scope = "span"
	Process Scope = "process"
	Step    Scope = "step"
)

// Wait is a time within a stream, which a latency objective may be about in place of the whole.
type Wait string

// The waits.
const (
	FirstMessage Wait = "first_message"
	Gap          Wait = "gap" // between one message and the next
)

// Metric is the figure that an objective limits.
type Metric string

// The metrics.
const (
	Percentile Metric = "percentile"
	Mean       Metric = "mean"
	Max        Metric = "max"
	Errors     Metric = "errors"
	Throughput Metric = "throughput"
	CPUPerOp   Metric = "cpu_per_op"
	Memory     Metric = "memory"
	Throttled  Metric = "throttled"
	PerTrace   Metric = "per_trace"
	Recovery   Metric = "recovery"
	// Calls and Connections are those that one operation makes to the process that Service names.
	Calls       Metric = "calls"
	Connections Metric = "connections"
	// Startup and ReplySize are for the gates of a comparison.
	Startup   Metric = "startup"
	ReplySize Metric = "reply_size"
)

// IsLatency reports whether m is a percentile, the mean or the maximum.
func (m Metric) IsLatency() bool { return m == Percentile || m == Mean || m == Max }

// IsCounted reports whether m comes from a counting round, which is untimed and has one operation in flight.
func (m Metric) IsCounted() bool { return m == Calls || m == Connections }

// Unit is what a metric's figures are counted in.
type Unit string

// The units.
const (
	Nanoseconds Unit = "ns"
	Share       Unit = "share" // 0 to 1
	PerSecond   Unit = "per_second"
	Bytes       Unit = "bytes"
	Count       Unit = "count"
)

// Unit is the unit of m.
func (m Metric) Unit() Unit {
	switch m {
	case Errors, Throttled:
		return Share
	case Throughput:
		return PerSecond
	case Memory, ReplySize:
		return Bytes
	case PerTrace, Calls, Connections:
		return Count
	default:
		return Nanoseconds
	}
}

// Format prints a figure as an objective would state it.
func (u Unit) Format(x float64) string {
	switch u {
	case Nanoseconds:
		return units.Duration(time.Duration(x))
	case Share:
		return units.Percent(x)
	case PerSecond:
		return units.Number(x) + "/s"
	case Bytes:
		return units.Size(int64(x))
	default:
		return units.Number(x)
	}
}

// Objective is one parsed SLO. Throughput has a floor; every other metric has a ceiling.
type Objective struct {
	Text      string // as written
	Scope     Scope
	Name      string // of the request, step, span or process
	Service   string // narrows a span, or is empty for any; of calls, the callee
	Metric    Metric
	PPM       int           // the percentile in parts per million: 990,000 for p99
	Limit     float64       // in the metric's unit, before the multiplier
	Inclusive bool          // the limit itself is allowed
	Every     time.Duration // if not zero, it must hold in each window of this length
	Wait      Wait          // empty for the whole
}

// OfParts reports whether o is about steps or messages, and not whole operations.
func (o Objective) OfParts() bool { return o.Scope == Step || o.Wait != "" }

// Scaled is the limit under a multiplier, which stretches times, lowers throughput, and leaves
// counts and sizes alone.
func (o Objective) Scaled(multiplier float64) float64 {
	switch o.Metric.Unit() {
	case Nanoseconds:
		return o.Limit * multiplier
	case PerSecond:
		return o.Limit / multiplier
	default:
		return o.Limit
	}
}

// Allows reports whether a figure is within the scaled limit.
func (o Objective) Allows(x, multiplier float64) bool {
	return o.within(x, o.Scaled(multiplier))
}

func (o *Objective) within(x, limit float64) bool {
	if x == limit {
		return o.Inclusive
	}
	return (x < limit) != (o.Metric == Throughput)
}
