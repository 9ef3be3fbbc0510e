package analyze

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/stats"
)

// summarise accounts for operations that took elapsed in all. reasons are their errors.
func summarise(ops *operations, elapsed time.Duration, reasons ...map[string]int) Load {
	l := Load{Planned: ops.Len(), Elapsed: elapsed}
	counts := [...]*int{artifacts.OK: &l.OK, artifacts.Failed: &l.Failed, artifacts.TimedOut: &l.TimedOut, artifacts.Unsent: &l.Unsent}
	var sum float64
	var latest time.Duration
	for i := range ops.Len() {
		o := ops.at(i)
		*counts[o.outcome()]++
		if latest = max(latest, o.late()); o.outcome() != artifacts.Failed {
			sum += float64(o.latency())
		}
	}
	if timed := l.Planned - l.Failed; timed > 0 {
		l.Mean = time.Duration(sum / float64(timed))
	}
	if elapsed > 0 {
		l.Throughput = float64(l.OK) / elapsed.Seconds()
	}
	into, names := []*time.Duration{&l.P50, &l.P90, &l.P95, &l.P99, &l.Max}, []string{"p50", "p90", "p95", "p99", "max"}
	for i, figure := range ops.percentiles(500_000, 900_000, 950_000, 990_000, stats.Million) {
		if *into[i] = time.Duration(figure.Value); figure.LowerBound {
			l.LowerBounds = append(l.LowerBounds, names[i])
		}
	}
	if l.TimedOut+l.Unsent > 0 {
		l.LowerBounds = append(l.LowerBounds, "mean")
	}
	if latest > 0 {
		l.LateP99 = time.Duration(stats.Select(ops.Len(), func(i int) int64 { return int64(ops.at(i).late()) }, stats.Rank(ops.Len(), 990_000))[0])
	}
	l.Errors = commonest(reasons)
	return l
}

func commonest(reasons []map[string]int) []ErrorCount {
	total := map[string]int{}
	for _, counts := range reasons {
		for reason, n := range counts {
			total[reason] += n
		}
	}
	var list []ErrorCount
	for reason, n := range total {
		list = append(list, ErrorCount{reason, n})
	}
	slices.SortFunc(list, func(a, b ErrorCount) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Error, b.Error)) })
	return list[:min(len(list), 10)]
}

// curve is latency by percentile, in steps that are even on an axis of nines, as far as the sample reaches.
func curve(ops *operations) []CurvePoint {
	n := ops.Len() - ops.count(artifacts.Failed)
	if n == 0 {
		return nil
	}
	ppms := []int{1, 100_000, 250_000, 500_000, 950_000, stats.Million}
	for tenths := 4.0; tenths <= 50 && math.Pow(10, tenths/10) <= float64(n); tenths++ {
		ppms = append(ppms, stats.Million-int(math.Round(math.Pow(10, 6-tenths/10))))
	}
	slices.Sort(ppms)
	points := make([]CurvePoint, len(ppms))
	for i, figure := range ops.percentiles(ppms...) {
		points[i] = CurvePoint{Percentile: float64(ppms[i]) / 1e4, Latency: time.Duration(figure.Value)}
	}
	points[0].Percentile = 0
	return points
}

// timeline cuts the measurement into at most 150 steps of a round length, long enough to hold a
// few operations each.
func (in *inquiry) timeline() []Tick {
	length := in.end - in.start
	if length <= 0 || in.ops.Len() == 0 {
		return nil
	}
	step := 10 * time.Millisecond
	if len(in.readings) > 0 {
		step *= 10 // a shorter one would fall between readings
	}
	for i := 0; length/step > time.Duration(min(150, max(10, in.ops.Len()/5))); i++ {
		step = step * []time.Duration{4, 5, 4}[i%3] / 2
	}
	ticks := make([]Tick, max(1, (length+step/2)/step))
	for i := range in.ops.Len() {
		if o := in.ops.at(i); o.outcome() == artifacts.OK {
			ticks[min(int(max(0, o.done()-in.start)/step), len(ticks)-1)].Throughput++
		}
	}
	for i := range ticks {
		t := &ticks[i]
		if t.At, t.Length = time.Duration(i)*step, step; i == len(ticks)-1 {
			t.Length = length - t.At
		}
		from, to := in.start+t.At, in.start+t.At+t.Length
		ops := in.ops.between(from, to)
		figures := ops.percentiles(500_000, 990_000)
		t.Due, t.Errors, t.Throughput = ops.Len(), ops.Len()-ops.count(artifacts.OK), t.Throughput/t.Length.Seconds()
		t.P50, t.P99 = time.Duration(figures[0].Value), time.Duration(figures[1].Value)
		used := measure(readingsBetween(in.readings, from, to), "", 0)
		t.CPUCores, t.Throttled, t.Memory = used.CPUCores, used.Throttled, used.PeakMemory
	}
	return ticks
}
