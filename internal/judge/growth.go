package judge

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/report"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// Until its collector has run, garbage piles up just as a leak does. So a rise is sure only once it is more than a
// heap may take beforehand: as much again as was in use, at least youngHeap, and in a JVM a part of the cap. Past
// collectedWithin that allowance shrinks, since few collectors wait so long.
const (
	youngHeap       = 32 << 20
	jvmShareOfCap   = 1.0 / 16
	collectedWithin = 5 * time.Minute
)

// What is kept may fill pages that were already held: so many bytes, or that share of all.
const leastHidden, hiddenShare = 256 << 10, 0.01

// A rise by less than so many bytes, or that share of all, is not worth a word.
const leastRise, riseShare = 1 << 20, 0.02

// growth is the trend of one target's memory, in bytes a second.
type growth struct {
	stats.Trend
	level, garbage float64 // at the start; what a heap may add to that without a leak
	length         float64 // of the readings, in seconds
	readings       int
}

// growthOf is about a process, or the cage if the name is empty. A process that is started again begins with an empty
// heap, so only the time since the last such fault counts.
func (r *Run) growthOf(process string) (g growth, measured bool) {
	var since time.Duration
	for i, o := range r.Outages {
		if f := r.Stored.Faults[i]; f.Kills() && o.From < r.End {
			since = max(since, o.To, f.At+f.For)
		}
	}
	var points []stats.Point
	for _, reading := range r.Readings {
		used := reading.Counters
		if process != "" {
			used = reading.Processes[process]
		}
		if reading.At >= since && used.Memory > 0 {
			points = append(points, stats.Point{X: reading.At.Seconds(), Y: float64(used.Memory)})
		}
	}
	floors, enough := stats.FloorsOf(points)
	if g.readings = len(points); !enough {
		return g, false
	}
	g.level, g.length = floors.First(), points[len(points)-1].X-points[0].X
	g.Trend, g.garbage = floors.Trend(max(leastHidden, hiddenShare*g.level)), Garbage(r.Stored, process, g.level)
	return g, true
}

// Garbage is how much may pile up, uncollected, in a process that holds so much; or in the cage, if the name is empty.
func Garbage(run *artifacts.Run, process string, held float64) float64 {
	for _, p := range run.Scenario.Processes {
		if p.JVM && slices.Contains(run.LongLived(process), p.Name) {
			held = max(held, jvmShareOfCap*float64(run.Cap.Asked.Memory))
		}
	}
	return max(youngHeap, held)
}

// untilSure is how many times as long the run must be, for a rise that goes on like this to be more than garbage.
func (g growth) untilSure() float64 {
	times := g.garbage / g.Rise
	return min(times, math.Sqrt(times*collectedWithin.Seconds()/g.length))
}

func (g growth) surelyOver(limit float64) bool { return g.Low > max(0, limit) && g.untilSure() <= 1 }

// needed is about how long a run would tell which side of a limit the trend is on.
func (g growth) needed(limit float64) time.Duration {
	const room = 1.25
	times := max(2, g.Blur/limit) // a rise that is not steady has to end, or to become so
	if left := limit - (g.High - g.Blur); g.Low > limit {
		times = g.untilSure()
	} else if left > limit/2 {
		times = g.Blur / left
	}
	seconds, step := min(room*times*g.length, math.MaxInt32), 5.0
	if seconds > 120 {
		step = 60
	}
	return time.Duration(math.Ceil(seconds/step)*step) * time.Second
}

// Growth is the trend of a process's memory, or of the cage's if the name is empty. It is nil for too few readings.
func (r *Run) Growth(process string) *report.Growth {
	g, measured := r.growthOf(process)
	if !measured || len(r.Stored.LongLived(process)) == 0 {
		return nil
	}
	return &report.Growth{
		PerSecond: g.Estimate, Low: g.Low, High: g.High,
		Sure: g.surelyOver(0), Rising: g.surelyOver(0) || g.Estimate*g.Span > max(leastRise, riseShare*g.level),
	}
}

// judgeGrowth holds the cage, or each replica of a process, to a limit. It is met or missed only by the
// whole interval.
func (r *Run) judgeGrowth(o slo.Objective) Result {
	targets := r.Stored.LongLived(o.Name)
	if len(targets) == 0 {
		return noData(o, r.Multiplier, "it needs a process that stays up under the cap; %s",
			existing("processes", r.Stored.LongLived("")))
	} else if o.Scope == slo.Run {
		targets = []string{""}
	}
	var results []Result
	for _, target := range targets {
		results = append(results, r.judgeGrowthOf(o, target))
	}
	if at := slices.IndexFunc(results, Result.Missed); at >= 0 {
		return results[at]
	}
	return results[max(0, slices.IndexFunc(results, func(x Result) bool { return x.Untrusted }))]
}

func (r *Run) judgeGrowthOf(o slo.Objective, target string) Result {
	g, measured := r.growthOf(target)
	if !measured {
		return noData(
			o,
			r.Multiplier,
			"%s of memory cannot show a trend; lengthen the load",
			units.Counted(g.readings, "reading"),
		)
	}
	trend := fmt.Sprintf("the trend lies between %s and %s", units.SizeRate(g.Low), units.SizeRate(g.High))
	switch {
	case r.readingsCut != "":
		return noData(o, r.Multiplier, "%s", r.readingsCut)
	case g.surelyOver(o.Limit), o.Allows(g.High, r.Multiplier):
		result := newResult(o, o.Judge(g.Estimate, g.readings, r.Multiplier))
		result.Evidence, result.Note = slo.Supported, trend
		return result
	case g.Low > o.Limit:
		trend = fmt.Sprintf("memory rose by %s, at %s, but a heap may do so before it is collected",
			units.Size(int64(g.Rise)), units.SizeRate(g.Estimate))
	}
	needed := units.Duration(g.needed(o.Limit))
	return noData(o, r.Multiplier, "the run is too short to tell: %s; it would need about %s", trend, needed)
}
