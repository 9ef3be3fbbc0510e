package slo

import (
	"math"
	"time"

	"github.com/perfcage/perfcage/internal/judge/stats"
)

// Sample is one operation or span.
type Sample struct {
	At      time.Duration // when it was due, from any origin
	Latency time.Duration
	// Failed counts as an error. It also keeps the sample out of latency figures, unless the
	// objective is about spans or the sample is Unfinished.
	Failed bool
	// Unfinished is an operation that timed out or was never sent: an error, and over any
	// latency limit. Its Latency is the time waited.
	Unfinished bool
}

// Series is samples in the order of At.
type Series interface {
	Len() int
	Sample(i int) Sample
}

// Samples is a Series in a slice.
type Samples []Sample

// Len implements Series.
func (s Samples) Len() int { return len(s) }

// Sample implements Series.
func (s Samples) Sample(i int) Sample { return s[i] }

// Evidence says how far a result reaches beyond the run that gave it.
type Evidence string

// The kinds of evidence.
const (
	Supported Evidence = "supported" // 95% sure of the outcome, allowing for dependence between neighbours
	Close     Evidence = "close"     // another run could well come out the other way
	TooFew    Evidence = "too-few"   // this many samples could not support a pass
	Observed  Evidence = "observed"  // not a percentile: it describes this run alone
	NoData    Evidence = "no-data"   // neither met nor missed
)

// Result is an objective's outcome. With windows, its figures are those of the worst one.
type Result struct {
	Met        bool     `json:"met"`
	Evidence   Evidence `json:"evidence"`
	Observed   float64  `json:"observed"`
	Limit      float64  `json:"limit"`                 // after the multiplier
	LowerBound bool     `json:"lower_bound,omitempty"` // the true figure is at least Observed
	N          int      `json:"n"`
	Needed     int      `json:"n_needed,omitempty"` // with TooFew

	Windows       int           `json:"windows,omitempty"`
	WindowsMissed int           `json:"windows_missed,omitempty"`
	WorstStart    time.Duration `json:"worst_start_ns,omitempty"` // from the start of the first window
	WorstEnd      time.Duration `json:"worst_end_ns,omitempty"`
	Stalled       bool          `json:"stalled,omitempty"` // nothing finished in the worst window, with operations in flight
}

// Missed is true when there was data and it broke the limit.
func (r Result) Missed() bool { return !r.Met && r.Evidence != NoData }

// Judge holds one figure, drawn from n observations, against the limit. With n of 0 there is no data.
func (o Objective) Judge(observed float64, n int, multiplier float64) Result {
	if n == 0 {
		return Result{Evidence: NoData, Limit: o.Scaled(multiplier)}
	}
	return Result{Met: o.Allows(observed, multiplier), Evidence: Observed, Observed: observed, Limit: o.Scaled(multiplier), N: n}
}

// Evaluate judges a latency, errors or throughput objective over a series that was measured from
// start to end. The caller picks the samples that are in the objective's scope.
func (o Objective) Evaluate(s Series, start, end time.Duration, multiplier float64) Result {
	if o.Every > 0 && s.Len() > 0 {
		return o.evaluateWindows(s, start, end, multiplier)
	}
	return o.evaluate(s, 0, s.Len(), end-start, multiplier)
}

func (o *Objective) evaluate(s Series, from, to int, elapsed time.Duration, multiplier float64) Result {
	if o.Metric.IsLatency() {
		return o.latency(s, from, to, multiplier)
	}
	n, bad := to-from, 0
	for i := from; i < to; i++ {
		if x := s.Sample(i); x.Failed || x.Unfinished {
			bad++
		}
	}
	switch {
	case o.Metric == Errors:
		return o.Judge(float64(bad)/float64(n), n, multiplier)
	case o.Metric == Throughput && elapsed > 0:
		return o.Judge(float64(n-bad)/elapsed.Seconds(), n, multiplier)
	}
	return o.Judge(0, 0, multiplier)
}

func (o *Objective) timed(x Sample) bool { return !x.Failed || x.Unfinished || o.Scope == Span }

func (o *Objective) latency(s Series, from, to int, multiplier float64) Result {
	limit := o.Scaled(multiplier)
	isOver := func(x Sample) bool { return x.Unfinished || o.timed(x) && !o.within(float64(x.Latency), limit) }
	var n, over, unfinished int
	var sum, longest float64
	quickest := math.Inf(1)
	for i := from; i < to; i++ {
		x := s.Sample(i)
		if !o.timed(x) {
			continue
		}
		n, sum, longest = n+1, sum+float64(x.Latency), max(longest, float64(x.Latency))
		quickest = min(quickest, float64(x.Latency))
		if isOver(x) {
			over++
		}
		if x.Unfinished {
			unfinished++
		}
	}
	observed, lowerBound := longest, unfinished > 0
	switch {
	case n == 0:
		return o.Judge(0, 0, multiplier)
	case o.Metric == Mean:
		observed = sum / float64(n)
	case o.Metric == Percentile:
		figure := stats.Latencies(to-from, func(i int) (int64, stats.Ending) {
			x := s.Sample(from + i)
			return int64(x.Latency), stats.EndingOf(o.timed(x), x.Unfinished)
		}, o.PPM)[0]
		observed, lowerBound = float64(figure.Value), figure.LowerBound
	}
	r := o.Judge(observed, n, multiplier)
	r.Met, r.LowerBound = r.Met && !lowerBound, lowerBound
	if o.Metric != Percentile {
		return r
	}
	burst := stats.Burst(to-from, func(i int) bool { return isOver(s.Sample(from + i)) })
	roomy := func() bool {
		reach := stats.Reach(to-from, func(i int) float64 {
			if x := s.Sample(from + i); o.timed(x) {
				return min(float64(x.Latency), limit) // one outlier must not drown the rest
			}
			return quickest
		})
		return quickest+(observed-quickest)*reach <= max(limit, observed)
	}
	switch needed := stats.Needed(o.PPM); {
	case stats.Supports(r.Met, n, over, o.PPM, burst) && (!r.Met || roomy()):
		r.Evidence = Supported
	case n < needed:
		r.Evidence, r.Needed = TooFew, needed
	default:
		r.Evidence = Close
	}
	return r
}
