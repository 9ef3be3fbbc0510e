package analyze

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/slo"
)

// metric is something that two versions can differ in.
type metric struct {
	name string
	kind slo.Metric
	ppm  int
}

func reportedMetrics() []metric {
	return []metric{
		{"p50", slo.Percentile, 500_000}, {"p99", slo.Percentile, 990_000}, {"throughput", slo.Throughput, 0}, {"errors", slo.Errors, 0},
		{"cpu_per_op", slo.CPUPerOp, 0}, {"memory", slo.Memory, 0}, {"calls_per_trace", slo.PerTrace, 0},
	}
}

// parseMetric reads the name of a metric that can gate.
func parseMetric(name string) (metric, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	if at := slices.IndexFunc(reportedMetrics(), func(m metric) bool { return m.name == name }); at >= 0 && name != "errors" {
		return reportedMetrics()[at], nil
	}
	if o, err := slo.Parse(name + " < 1s"); err == nil && o.Scope == slo.Run && o.Metric.IsLatency() {
		return metric{name, o.Metric, o.PPM}, nil
	}
	return metric{}, fmt.Errorf("%q is no metric to gate on; write a percentile such as p50 or p99, or one of mean, max, "+
		"throughput, cpu_per_op, memory and calls_per_trace (new errors always gate)", name)
}

// side is one version in one round: a run, or a stretch of one.
type side struct {
	figures map[string]float64 // by metric; absent where there is no data
	slices  []float64          // the median latency of each slice, or zero
	errors  int
	// overErrorLimit is set when the whole run missed a limit on errors, the implied zero included.
	overErrorLimit bool
	commonestError string
}

// observe measures a stretch of a run. callsPerTrace is zero without spans.
func (in *inquiry) observe(metrics []metric, from, to time.Duration, callsPerTrace float64) side {
	ops, elapsed := in.ops.between(from, to), min(to-from, in.elapsed)
	succeeded := ops.count(artifacts.OK)
	used := measure(readingsBetween(in.readings, from, to), "", succeeded)
	s := side{figures: map[string]float64{}, errors: ops.Len() - succeeded}
	if top := commonest(in.samples.errors); len(top) > 0 {
		s.commonestError = top[0].Error
	}
	s.overErrorLimit = slices.ContainsFunc(in.objectives, func(o objective) bool {
		return o.Metric == slo.Errors && o.Scope != slo.Span && in.evaluate(o.Objective, in.judged.where(in.covers(o))).Missed()
	})
	for _, m := range metrics {
		figure := map[slo.Metric]float64{
			slo.CPUPerOp: float64(used.CPUPerOp), slo.Memory: float64(used.PeakMemory), slo.PerTrace: callsPerTrace,
		}[m.kind]
		if m.kind.IsLatency() || m.kind == slo.Throughput || m.kind == slo.Errors {
			figure = slo.Objective{Scope: slo.Run, Metric: m.kind, PPM: m.ppm}.Evaluate(ops, 0, elapsed, 1).Observed
		}
		if figure > 0 || m.kind == slo.Errors && ops.Len() > 0 {
			s.figures[m.name] = figure
		}
	}
	for _, slice := range in.run.Slices {
		s.slices = append(s.slices, float64(ops.between(slice.Start, slice.End).percentiles(500_000)[0].Value))
	}
	return s
}

// pair is one round.
type pair struct{ base, head side }

// difference is the round's log ratio of head to base, or for errors the plain difference.
//
// For the median it is the median over pairs of neighbouring slices, which a burst of noise
// cannot move. That would ignore a rare stall too, so every other metric pools the whole round.
func (p pair) difference(m metric) (float64, bool) {
	base, inBase := p.base.figures[m.name]
	head, inHead := p.head.figures[m.name]
	if !inBase || !inHead {
		return 0, false
	}
	if m.kind == slo.Errors {
		return head - base, true
	}
	var ratios []float64
	for i := range min(len(p.base.slices), len(p.head.slices)) {
		if b, h := p.base.slices[i], p.head.slices[i]; b > 0 && h > 0 {
			ratios = append(ratios, math.Log(h/b))
		}
	}
	if n := len(ratios); n > 0 && m.ppm == 500_000 {
		slices.Sort(ratios)
		return (ratios[(n-1)/2] + ratios[n/2]) / 2, true
	}
	return math.Log(head / base), true
}

// differences has one value for each round with data, positive where head is worse.
func differences(rounds []pair, m metric) []float64 {
	var list []float64
	for _, p := range rounds {
		if d, ok := p.difference(m); ok && m.kind == slo.Throughput {
			list = append(list, -d)
		} else if ok {
			list = append(list, d)
		}
	}
	return list
}

// change is a metric's row in the report, or false if no round has it.
func change(rounds []pair, m metric, alpha, tolerance float64) (Change, bool) {
	list := differences(rounds, m)
	shift, scale := stats.Shift(list, alpha), math.Expm1
	direction := shift.Direction(math.Log1p(tolerance))
	switch m.kind {
	case slo.Errors:
		direction, scale = shift.Direction(0), func(x float64) float64 { return x }
	case slo.Throughput:
		shift = stats.Interval{Estimate: -shift.Estimate, Low: -shift.High, High: -shift.Low}
	}
	var base, head []float64
	for _, p := range rounds {
		if _, ok := p.difference(m); ok {
			base, head = append(base, p.base.figures[m.name]), append(head, p.head.figures[m.name])
		}
	}
	c := Change{
		Metric: m.name, Unit: m.kind.Unit(), Base: stats.Median(base), Head: stats.Median(head),
		Change: scale(shift.Estimate), Worse: direction == stats.Up, Better: direction == stats.Down,
	}
	if shift.Bounded() {
		c.Low, c.High = new(scale(shift.Low)), new(scale(shift.High))
	}
	return c, len(list) > 0
}
