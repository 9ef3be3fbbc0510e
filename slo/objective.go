// Package slo is the grammar of objectives, such as "p99 < 80ms", and their evaluation.
//
// [Parse] reads an objective. One about operations or spans is judged over a [Series] by
// [Objective.Evaluate]; one about a single figure, by [Objective.Judge]. The package does no I/O.
package slo

import (
	"cmp"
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
	Figure  Scope = "figure" // one that a load tool has given
	Scraped Scope = "metric" // the series of the system's own metrics that Name selects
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
	// Startup runs from a process's start until it is first ready.
	Startup Metric = "startup"
	// MemoryGrowth is the trend of Memory.
	MemoryGrowth Metric = "memory_growth"
	// Value is a Figure's, and PerOp and Rate are the rise of a Scraped counter.
	Value Metric = "value"
	PerOp Metric = "per_op"
	Rate  Metric = "rate"
	// ReplySize is for the gates of a comparison.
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
	Nanoseconds    Unit = "ns"
	Share          Unit = "share" // 0 to 1
	PerSecond      Unit = "per_second"
	Bytes          Unit = "bytes"
	Count          Unit = "count"
	BytesPerSecond Unit = "bytes_per_second"
	BytesPerOp     Unit = "bytes_per_op" // as a comparison has memory growth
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
	case MemoryGrowth:
		return BytesPerSecond
	case PerTrace, Calls, Connections, Value, PerOp, Rate:
		return Count
	default:
		return Nanoseconds
	}
}

// Format prints a figure as an objective would state it.
func (u Unit) Format(x float64) string {
	switch u {
	case Nanoseconds:
		if x > 0 && x < 100 { // as of a benchmark, whose fractions count
			return units.Number(x) + "ns"
		}
		return units.Duration(time.Duration(x))
	case Share:
		return units.Percent(x)
	case PerSecond:
		return units.Number(x) + "/s"
	case Bytes:
		return units.Size(int64(x))
	case BytesPerSecond:
		return units.SizeRate(x)
	case BytesPerOp:
		return units.Size(int64(x)) + "/op"
	default:
		return units.Number(x)
	}
}

// Objective is one parsed SLO. It has a ceiling, unless [Objective.IsFloor].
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
	Phase     string        // of the load; empty for all of it
	// In and Higher are for a Figure or a Scraped series, which may be anything: its unit, and whether more is better.
	In     Unit
	Higher bool
}

// isGiven reports whether the figure is another program's, so that its name says nothing of its unit or direction.
func (o Objective) isGiven() bool { return o.Scope == Figure || o.Scope == Scraped }

// Unit is that of the limit, and of the figures.
func (o Objective) Unit() Unit {
	if o.Scope == Scraped && o.In == "" {
		return o.ownUnit()
	}
	if o.isGiven() {
		return cmp.Or(o.In, Count)
	}
	return o.Metric.Unit()
}

// IsFloor reports whether more of the figure is better.
func (o Objective) IsFloor() bool { return o.Metric == Throughput || o.Higher }

// OfLoad reports whether o is about the load's own samples, or the cage that bears them.
func (o Objective) OfLoad() bool { return o.Scope != Span && !o.isGiven() }

// OfParts reports whether o is about steps or messages, and not whole operations.
func (o Objective) OfParts() bool { return o.Scope == Step || o.Wait != "" }

// Scaled is the limit under a multiplier, which stretches times, lowers throughput, and leaves
// counts and sizes alone.
func (o Objective) Scaled(multiplier float64) float64 {
	switch unit := o.Unit(); {
	case unit == Nanoseconds && !o.IsFloor():
		return o.Limit * multiplier
	case (unit == PerSecond || unit == BytesPerSecond) && o.IsFloor():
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
	return (x < limit) != (o.Metric == Throughput || o.Higher)
}
