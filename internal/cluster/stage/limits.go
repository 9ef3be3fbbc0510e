package stage

import (
	"fmt"
	"time"
)

// The rule from a measurement to its limits; the package comment gives the reasons.
const (
	headroom = 3 // on medians and CPU: over a noisy machine's drift, under a fivefold slowdown

	p95Factor, p95Stall = 8, 50 * time.Millisecond
	p99Factor, p99Stall = 12, 250 * time.Millisecond

	// background is CPU that a run may spend whatever its length, on a garbage
	// collection or on starting the profilers.
	background = 100 * time.Millisecond
)

// Baseline is what one scenario measured on a quiet machine.
type Baseline struct {
	P50, CPUPerOp time.Duration
	// Span selects the span that holds the stage's own cost, as in an SLO, and
	// SpanP50 is its median. Both are empty where there is no trace.
	Span    string
	SpanP50 time.Duration
}

// Scale fits a baseline that was measured with Defaults to other settings.
// It only ever grows: a lighter load is held to the figures of the default one.
func (s Settings) Scale(b Baseline, reads bool) Baseline {
	base := Defaults()
	work := 1.0
	if reads {
		work = max(1, float64(s.Reads)/float64(base.Reads))
	}
	// In a closed loop on busy cores, latency grows with the number of callers.
	// With fewer executors in all than one default worker has, calls queue longer too.
	waiting := max(1, float64(s.Concurrency)/float64(base.Concurrency)) * max(1, float64(base.Executors)/float64(s.Executors*s.Workers))
	b.P50 = times(b.P50, work*waiting)
	b.CPUPerOp = times(b.CPUPerOp, work)
	b.SpanP50 = times(b.SpanP50, waiting)
	return b
}

// SLOs returns the limits for a run of that many tasks.
func (b Baseline) SLOs(tasks int) []string {
	slos := append(b.LatencySLOs(),
		below("p99", p99Factor*b.P50+p99Stall),
		below("cpu_per_op", times(b.CPUPerOp, headroom)+background/time.Duration(tasks)),
	)
	if b.Span != "" {
		slos = append(slos, below("span("+b.Span+").p50", times(b.SpanP50, headroom)))
	}
	return slos
}

// LatencySLOs returns the limits that also make sense over one second of load.
func (b Baseline) LatencySLOs() []string {
	return []string{below("p50", times(b.P50, headroom)), below("p95", p95Factor*b.P50+p95Stall)}
}

func times(d time.Duration, factor float64) time.Duration { return time.Duration(float64(d) * factor) }

// below rounds the limit to three digits.
func below(metric string, limit time.Duration) string {
	unit := time.Nanosecond
	for limit/unit >= 1000 {
		unit *= 10
	}
	return fmt.Sprintf("%s < %v", metric, limit.Round(unit))
}
