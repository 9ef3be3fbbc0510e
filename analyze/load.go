package analyze

import (
	"math"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/stats"
)

// summarise accounts for operations that took elapsed in all. reasons are their errors.
func summarise(ops *judge.Operations, elapsed time.Duration, reasons ...map[string]int) Load {
	l := Load{Planned: ops.Len(), Elapsed: elapsed}
	counts := [...]*int{artifacts.OK: &l.OK, artifacts.Failed: &l.Failed, artifacts.TimedOut: &l.TimedOut, artifacts.Unsent: &l.Unsent}
	var sum float64
	var latest time.Duration
	for i := range ops.Len() {
		o := ops.At(i)
		*counts[o.Outcome()]++
		latest = max(latest, o.Late())
		if o.Outcome() != artifacts.Failed {
			sum += float64(o.Latency())
		}
	}
	if timed := l.Planned - l.Failed; timed > 0 {
		l.Mean = time.Duration(sum / float64(timed))
	}
	if elapsed > 0 {
		l.Throughput = float64(l.OK) / elapsed.Seconds()
	}
	into, names := []*time.Duration{&l.P50, &l.P90, &l.P95, &l.P99, &l.Max}, []string{"p50", "p90", "p95", "p99", "max"}
	for i, figure := range ops.Percentiles(500_000, 900_000, 950_000, 990_000, stats.Million) {
		*into[i] = time.Duration(figure.Value)
		if figure.LowerBound {
			l.LowerBounds = append(l.LowerBounds, names[i])
		}
	}
	if l.TimedOut+l.Unsent > 0 {
		l.LowerBounds = append(l.LowerBounds, "mean")
	}
	if latest > 0 {
		l.LateP99 = time.Duration(stats.Select(ops.Len(), func(i int) int64 { return int64(ops.At(i).Late()) }, stats.Rank(ops.Len(), 990_000))[0])
	}
	l.Errors = judge.Commonest(reasons...)
	return l
}

// curve is latency by percentile, in steps that are even on an axis of nines, as far as the sample reaches.
func curve(ops *judge.Operations) []CurvePoint {
	n := ops.Len() - ops.Count(artifacts.Failed)
	if n == 0 {
		return nil
	}
	ppms := []int{1, 100_000, 250_000, 500_000, 950_000, stats.Million}
	for tenths := 4.0; tenths <= 50 && math.Pow(10, tenths/10) <= float64(n); tenths++ {
		ppms = append(ppms, stats.Million-int(math.Round(math.Pow(10, 6-tenths/10))))
	}
	slices.Sort(ppms)
	points := make([]CurvePoint, len(ppms))
	for i, figure := range ops.Percentiles(ppms...) {
		points[i] = CurvePoint{Percentile: float64(ppms[i]) / 1e4, Latency: time.Duration(figure.Value)}
	}
	points[0].Percentile = 0
	return points
}

// timeline cuts the measurement into at most 150 steps of a round length, long enough to hold a
// few operations each.
func timeline(in *judge.Run) []Tick {
	length := in.End - in.Start
	if length <= 0 || in.All.Len() == 0 {
		return nil
	}
	step := 10 * time.Millisecond
	if len(in.Readings) > 0 {
		step *= 10 // a shorter one would fall between readings
	}
	for i := 0; length/step > time.Duration(min(150, max(10, in.All.Len()/5))); i++ {
		step = step * []time.Duration{4, 5, 4}[i%3] / 2
	}
	ticks := make([]Tick, max(1, (length+step/2)/step))
	for i := range in.All.Len() {
		if o := in.All.At(i); o.Outcome() == artifacts.OK {
			ticks[min(int(max(0, o.Done()-in.Start)/step), len(ticks)-1)].Throughput++
		}
	}
	for i := range ticks {
		t := &ticks[i]
		t.At, t.Length = time.Duration(i)*step, step
		if i == len(ticks)-1 {
			t.Length = length - t.At
		}
		from, to := in.Start+t.At, in.Start+t.At+t.Length
		ops := in.All.Between(from, to)
		figures := ops.Percentiles(500_000, 990_000)
		t.Due, t.Errors, t.Throughput = ops.Len(), ops.Len()-ops.Count(artifacts.OK), t.Throughput/t.Length.Seconds()
		t.P50, t.P99 = time.Duration(figures[0].Value), time.Duration(figures[1].Value)
		used := judge.Used(judge.ReadingsBetween(in.Readings, from, to), "", 0)
		t.CPUCores, t.Throttled, t.Memory = used.CPUCores, used.Throttled, used.PeakMemory
	}
	return ticks
}

// resources is the cage and each capped process over the whole measurement.
func resources(in *judge.Run, succeeded int) Resources {
	// A system that took turns with another used its CPU in its own slices.
	busy := max(1, float64(in.End-in.Start)/float64(max(in.Elapsed, 1)))
	of := func(process string) Resources {
		r := judge.Used(in.Readings, process, succeeded)
		r.CPUCores *= busy
		// One killed before the measurement, or too late for the last reading, still counts.
		var kills int64
		for _, exit := range in.Stored.Exits {
			if exit.OOM && (process == "" || process == exit.Process) {
				kills++
			}
		}
		r.OOMKills = max(r.OOMKills, kills)
		return r
	}
	all := of("")
	for _, p := range in.Stored.Scenario.Processes {
		if !p.Uncapped {
			all.Processes = append(all.Processes, of(p.Name))
		}
	}
	return all
}
