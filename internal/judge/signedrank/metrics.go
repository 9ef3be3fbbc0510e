// Package signedrank judges one metric by the signed ranks of paired rounds. It is the rule of the
// comparisons that the first release stored, and of the stretches of two stored runs.
package signedrank

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/slo"
)

// Metric is something that two versions can differ in.
type Metric struct {
	Name string
	Kind slo.Metric
	ppm  int
}

func reportedMetrics() []Metric {
	return []Metric{
		{"p50", slo.Percentile, 500_000}, {"p99", slo.Percentile, 990_000}, {"throughput", slo.Throughput, 0}, {"errors", slo.Errors, 0},
		{"cpu_per_op", slo.CPUPerOp, 0}, {"memory", slo.Memory, 0}, {"calls_per_trace", slo.PerTrace, 0},
	}
}

// ParseMetric reads the name of a metric that can gate.
func ParseMetric(name string) (Metric, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	if at := slices.IndexFunc(reportedMetrics(), func(m Metric) bool { return m.Name == name }); at >= 0 && name != "errors" {
		return reportedMetrics()[at], nil
	}
	if o, err := slo.Parse(name + " < 1s"); err == nil && o.Scope == slo.Run && !o.OfParts() && o.Metric.IsLatency() {
		return Metric{name, o.Metric, o.PPM}, nil
	}
	return Metric{}, fmt.Errorf("%q is no metric to gate on; write a percentile such as p50 or p99, or one of mean, max, "+
		"throughput, cpu_per_op, memory and calls_per_trace (new errors always gate)", name)
}

// Side is one version in one round: a run, or a stretch of one.
type Side struct {
	Figures map[string]float64 // by metric; absent where there is no data
	slices  []float64          // the median latency of each slice, or zero
	Errors  int
	// overErrorLimit is set when the whole run missed a limit on errors, the implied zero included.
	overErrorLimit bool
	CommonestError string
}

// observe measures a stretch of a run. callsPerTrace is zero without spans.
func observe(in *judge.Run, metrics []Metric, from, to time.Duration, callsPerTrace float64) Side {
	ops, elapsed := in.All.Between(from, to), min(to-from, in.Elapsed)
	succeeded := ops.Count(artifacts.OK)
	used := judge.Used(judge.ReadingsBetween(in.Readings, from, to), "", succeeded)
	s := Side{Figures: map[string]float64{}, Errors: ops.Len() - succeeded}
	if top := judge.Commonest(in.Errors...); len(top) > 0 {
		s.CommonestError = top[0].Error
	}
	s.overErrorLimit = in.OverErrorLimit()
	for _, m := range metrics {
		figure := map[slo.Metric]float64{
			slo.CPUPerOp: float64(used.CPUPerOp), slo.Memory: float64(used.PeakMemory), slo.PerTrace: callsPerTrace,
		}[m.Kind]
		if m.Kind.IsLatency() || m.Kind == slo.Throughput || m.Kind == slo.Errors {
			figure = slo.Objective{Scope: slo.Run, Metric: m.Kind, PPM: m.ppm}.Evaluate(ops, 0, elapsed, 1).Observed
		}
		if figure > 0 || m.Kind == slo.Errors && ops.Len() > 0 {
			s.Figures[m.Name] = figure
		}
	}
	for _, slice := range in.Stored.Slices {
		s.slices = append(s.slices, float64(ops.Between(slice.Start, slice.End).Percentiles(500_000)[0].Value))
	}
	return s
}

// Pair is one round.
type Pair struct{ Base, Head Side }

// Difference is the round's log ratio of head to base, or for errors the plain difference.
//
// For the median it is the median over pairs of neighbouring slices, which a burst of noise
// cannot move. That would ignore a rare stall too, so every other metric pools the whole round.
func (p Pair) Difference(m Metric) (float64, bool) {
	base, inBase := p.Base.Figures[m.Name]
	head, inHead := p.Head.Figures[m.Name]
	if !inBase || !inHead {
		return 0, false
	}
	if m.Kind == slo.Errors {
		return head - base, true
	}
	var ratios []float64
	for i := range min(len(p.Base.slices), len(p.Head.slices)) {
		if b, h := p.Base.slices[i], p.Head.slices[i]; b > 0 && h > 0 {
			ratios = append(ratios, math.Log(h/b))
		}
	}
	if n := len(ratios); n > 0 && m.ppm == 500_000 {
		slices.Sort(ratios)
		return (ratios[(n-1)/2] + ratios[n/2]) / 2, true
	}
	return math.Log(head / base), true
}

// Differences has one value for each round with data, positive where head is worse.
func Differences(rounds []Pair, m Metric) []float64 {
	var list []float64
	for _, p := range rounds {
		if d, ok := p.Difference(m); ok && m.Kind == slo.Throughput {
			list = append(list, -d)
		} else if ok {
			list = append(list, d)
		}
	}
	return list
}

// Observe cuts a run into parts of equal length and measures each.
func Observe(ctx context.Context, in *judge.Run, metrics []Metric, parts int, withSpans bool) ([]Side, error) {
	var calls float64
	if withSpans {
		if err := in.ReadSpans(ctx); err != nil {
			return nil, err
		}
		if len(in.CutOff()) == 0 {
			calls = in.Spans.CallsPerTrace()
		}
	}
	sides, step := make([]Side, parts), (in.End-in.Start)/time.Duration(parts)
	for i := range sides {
		from := in.Start + time.Duration(i)*step
		sides[i] = observe(in, metrics, from, from+step+time.Microsecond*time.Duration((i+1)/parts), calls)
	}
	return sides, nil
}

// PairUp makes rounds of the two versions' sides.
func PairUp(base, head []Side) []Pair {
	rounds := make([]Pair, min(len(base), len(head)))
	for i := range rounds {
		rounds[i] = Pair{base[i], head[i]}
	}
	return rounds
}
