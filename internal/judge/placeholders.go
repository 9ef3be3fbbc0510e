package judge

import (
	"math"
	"slices"
	"time"

	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/slo"
)

// baseline is what the requests of one kind look like when they have the span.
type baseline struct {
	parentOwnTime int64   // the usual
	latencies     []int64 // sorted
	slow          int64   // a request with a span over the limit takes longer than this
	// atFaultShare is the share of slow or failed requests in which the span is to blame. It errs upwards.
	atFaultShare float64
}

func (x *lostSpanSearch) describe(full []*request) baseline {
	var p baseline
	var parentOwnTimes, rests []int64
	for _, r := range full {
		p.latencies = append(p.latencies, r.latency)
		parentOwnTimes = append(parentOwnTimes, r.parentOwnTime)
		rests = append(rests, r.latency-r.longest)
	}
	slices.Sort(p.latencies)
	p.parentOwnTime = stats.Median(parentOwnTimes)
	p.slow = stats.Median(rests) + int64(x.Scaled(x.multiplier))
	if x.Metric == slo.PerTrace {
		p.slow = 2 * stats.Median(p.latencies)
	}
	atFault := count(full, func(r *request) bool {
		return x.bad(p, r) &&
			(x.Metric == slo.Errors && r.callFailed || x.Metric.IsLatency() && !x.Allows(float64(r.longest), x.multiplier))
	})
	p.atFaultShare = float64(atFault+1) / float64(count(full, func(r *request) bool { return x.bad(p, r) })+1)
	return p
}

// bad reports whether a request looks as it would if its span broke the limit.
func (x *lostSpanSearch) bad(p baseline, r *request) bool {
	if x.Metric == slo.Errors {
		return r.failed
	}
	return r.latency > p.slow
}

// placeholder is the worst that a request's absent span can have been, and whether the request suggests it.
func (x *lostSpanSearch) placeholder(p baseline, r *request) (s slo.Sample, suspect bool) {
	s.At = time.Duration(r.at)
	broken := !r.traced || r.orphaned
	switch {
	case x.async:
		return unknown(r), false
	case x.Metric == slo.Errors:
		// A request that its service turned away makes no call.
		s.Failed = broken || r.failed && !r.serviceSeen
		return s, s.Failed && r.failed
	case x.Metric == slo.PerTrace:
		s.Unfinished = broken && x.bad(p, r)
		return s, s.Unfinished
	}
	s.Latency = time.Duration(max(0, r.parentOwnTime-p.parentOwnTime))
	if r.orphaned {
		s.Latency = time.Duration(r.parentOwnTime)
	}
	return s, x.bad(p, r) && !x.Allows(float64(s.Latency), x.multiplier)
}

// bias is the latency beyond which suspect requests lack the span more often than chance allows.
func (x *lostSpanSearch) bias(p baseline, full, lacking []*request) int64 {
	levels := []int64{-1}
	if len(full) > 0 && x.Metric != slo.Errors {
		levels = append(levels, stats.Percentile(p.latencies, 900_000), stats.Percentile(p.latencies, 990_000), p.latencies[len(full)-1])
	}
	for _, level := range levels {
		without := count(lacking, func(r *request) bool {
			_, suspect := x.placeholder(p, r)
			return suspect && r.latency > level
		})
		with := count(full, func(r *request) bool { return x.bad(p, r) && r.latency > level })
		if stats.AtLeast(without, with+without, float64(len(lacking))/float64(len(lacking)+len(full))) < unlikely {
			return level
		}
	}
	return math.MaxInt64
}
