package judge

import (
	"fmt"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/report"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/slo"
)

// AsProbe reads the report as one try of a search, in which it has the given role.
//
// A try holds if it passes and, at a fixed rate, its queue was not growing: a short run can meet
// its SLOs at a rate that a long one would not. A search over rates passes over throughput
// SLOs, which a low rate misses however well the system does.
func AsProbe(r *report.Report, role artifacts.Role) report.Probe {
	p := report.Probe{
		Role: role, Dir: r.Dir, Rate: r.Run.Scenario.Load.Rate, CPU: r.Run.Cap.Asked.CPU, Memory: r.Run.Cap.Asked.Memory,
		P50: r.Load.P50, P99: r.Load.P99, Throughput: r.Load.Throughput, Errors: 1 - float64(r.Load.OK)/float64(max(r.Load.Planned, 1)),
		CPUUsed: r.Resources.CPUCores, Throttled: r.Resources.Throttled, PeakMemory: r.Resources.PeakMemory, OOMKilled: r.Resources.OOMKills > 0,
	}
	for _, reason := range ReasonsOf(r) {
		if reason.Kind < Missed || role != artifacts.RateProbe || !needsRate(r.SLOs[reason.Index]) {
			p.Why, _ = Say(r, reason)
			return p
		}
	}
	if growth := QueueGrowth(r); growth > 0 {
		p.Why = fmt.Sprintf("its queue was growing: each second added %s to the latency", slo.Nanoseconds.Format(growth*1e9))
	}
	p.Held = p.Why == ""
	return p
}

// needsRate reports whether a result is of a floor on a rate.
func needsRate(r Result) bool {
	o, _ := slo.Parse(r.SLO) // it has been judged
	return o.IsFloor() && (r.Unit == slo.PerSecond || o.Metric == slo.Rate)
}

// Growth is the seconds of latency that a second adds, which is also the share by which the rate is above what is served.
const (
	plainGrowth  = 0.03  // a queue, however ragged the climb
	steadyGrowth = 0.002 // a queue, if the climb is steady
	steadyPairs  = 0.85  // of all pairs of ticks, the share in which the later is slower
	steadyTicks  = 6     // fewer climb steadily by chance
	fewestQueued = 2     // operations that the climb must amount to
)

// QueueGrowth is the growth of a queue that was still growing when a constant rate ended, or zero.
func QueueGrowth(r *report.Report) float64 {
	ticks := slices.DeleteFunc(slices.Clone(r.Timeline), func(t report.Tick) bool { return t.P50 == 0 })
	if load := r.Run.Scenario.Load; load.Rate == 0 || load.RampTo > 0 || len(load.Phases) > 0 || len(ticks) < 3 || len(r.Recoveries) > 0 {
		return 0
	}
	median, tail := func(t report.Tick) time.Duration { return t.P50 }, func(t report.Tick) time.Duration { return t.P99 }
	if growth, _ := climb(ticks, median); growth > plainGrowth {
		return growth
	}
	// A queue may begin late, and one for a rare request moves only the tail.
	for _, part := range [][]report.Tick{ticks, ticks[len(ticks)/2:]} {
		for _, figure := range []func(report.Tick) time.Duration{median, tail} {
			if !climbsSteadily(part, figure) {
				continue
			}
			growth, factor := climb(part, figure)
			queued := growth * (part[len(part)-1].At - part[0].At).Seconds() * r.Run.Scenario.Load.Rate
			if growth > steadyGrowth && factor >= 1.25 && queued >= fewestQueued {
				return growth
			}
		}
	}
	return 0
}

// climb is the lesser growth of a figure from one third of the ticks to the next, and the factor from the first to the last.
func climb(ticks []report.Tick, figure func(report.Tick) time.Duration) (growth, factor float64) {
	var at, latency [3]float64
	for third := range at {
		var times, figures []float64
		for _, t := range ticks[third*len(ticks)/3 : (third+1)*len(ticks)/3] {
			times, figures = append(times, float64(t.At)), append(figures, float64(figure(t)))
		}
		at[third], latency[third] = stats.Median(times), stats.Median(figures)
	}
	return min((latency[1]-latency[0])/(at[1]-at[0]), (latency[2]-latency[1])/(at[2]-at[1])), latency[2] / latency[0]
}

func climbsSteadily(ticks []report.Tick, figure func(report.Tick) time.Duration) bool {
	rising, pairs := 0, 0
	for i, earlier := range ticks {
		for _, later := range ticks[i+1:] {
			pairs++
			if figure(later) > figure(earlier) {
				rising++
			}
		}
	}
	return len(ticks) >= steadyTicks && float64(rising) >= steadyPairs*float64(pairs)
}
