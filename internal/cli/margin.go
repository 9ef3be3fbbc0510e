package cli

import (
	"math"
	"time"

	"github.com/perfcage/perfcage/analyze"
)

// What differs between two starts of one program, whatever the size of the figure, at the default headroom.
const (
	wakeNoise     = float64(500 * time.Microsecond) // waking an idle core
	sliceNoise    = float64(10 * time.Millisecond)  // a few of the scheduler's time slices
	pauseNoise    = float64(50 * time.Millisecond)  // one pause of the whole system
	cpuNoise      = float64(100 * time.Microsecond) // cold caches, for each operation
	backgroundCPU = float64(100 * time.Millisecond) // a collection or a compilation, for each run
	memoryNoise   = 8 << 20                         // where in its cycle a heap is

	defaultHeadroom = 0.5
	deviations      = 3  // of sampling error
	fewestBeyond    = 10 // operations above a tail; with fewer, it is the luck of the run
)

// A margin is a headroom. It turns one run's figures into limits that the next runs meet.
type margin float64

// over adds the headroom and the noise. The noise at most doubles a figure, so that a severalfold change shows.
func (m margin) over(figure, noise float64) float64 {
	return figure*(1+float64(m)) + min(figure, noise)*float64(m)/defaultHeadroom
}

func (m margin) typical(latency float64) float64 { return m.over(latency, wakeNoise) }

func (m margin) median(l analyze.Load) float64 {
	p50 := float64(l.P50)
	return min(m.typical(max(p50, upperBound(l, 0.5))), p50*(1+4*float64(m)))
}

// tail is the highest that the operations say enough about, if there is one.
func (m margin) tail(l analyze.Load) (name string, observed, limit float64) {
	for _, t := range []struct {
		name    string
		percent int // of operations that are beyond it
		value   time.Duration
	}{{"p99", 1, l.P99}, {"p95", 5, l.P95}, {"p90", 10, l.P90}} {
		if l.OK*t.percent >= 100*fewestBeyond {
			beyond := float64(t.percent) / 100
			// A pause reaches the percentile by as much as it outlasts that share of the run.
			noise := sliceNoise + max(0, pauseNoise-beyond*float64(l.Elapsed))
			return t.name, float64(t.value), max(float64(t.value), upperBound(l, 1-beyond))*(1+2*float64(m)) + noise*float64(m)/defaultHeadroom
		}
	}
	return "", 0, 0
}

// upperBound is how high a quantile may truly be, given that its rank is binomial. It is read between the
// percentiles that are known, and not beyond the p99, since the maximum may be any accident.
func upperBound(l analyze.Load, q float64) float64 {
	q += deviations * math.Sqrt(q*(1-q)/float64(max(l.OK, 1)))
	at, known := []float64{0.5, 0.9, 0.95, 0.99}, []time.Duration{l.P50, l.P90, l.P95, l.P99}
	for i := 1; i < len(at); i++ {
		if q < at[i] {
			low, high := float64(max(known[i-1], 1)), float64(max(known[i], 1))
			return low * math.Pow(high/low, (q-at[i-1])/(at[i]-at[i-1]))
		}
	}
	return float64(l.P99)
}

// errors allows for a small count being a Poisson one.
func (m margin) errors(l analyze.Load) float64 {
	failed := float64(l.Failed)
	return (failed*(1+2*float64(m)) + deviations*(math.Sqrt(failed)+1)) / float64(l.Planned)
}

// throughput falls, in a closed loop, as latency rises.
func (m margin) throughput(l analyze.Load) float64 {
	return l.Throughput / max(1+float64(m), m.median(l)/float64(max(l.P50, 1)))
}

func (m margin) cpu(perOp time.Duration, operations int) float64 {
	return m.over(float64(perOp), cpuNoise+backgroundCPU/float64(operations))
}

func (m margin) memory(peak int64) float64 { return m.over(float64(peak), memoryNoise) }

// calls is exact for a count that never varied. Of one that did, the next run may draw a higher maximum.
func (m margin) calls(o analyze.Operation) int {
	if o.PerTrace == float64(o.MaxPerTrace) {
		return o.MaxPerTrace
	}
	return int(math.Ceil(float64(o.MaxPerTrace) * (1 + float64(m))))
}
