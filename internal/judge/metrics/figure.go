package metrics

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/perfcage/perfcage/internal/text/promql"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// A Figure is in the objective's unit. The true one lies from Low to High.
type Figure struct {
	// Value is the one to show: Low, or within a bucket the estimate that histogram_quantile gives.
	Value, Low, High float64
	// N is the operations, scrapes or observations behind it. With none, and no Doubt, there is no figure.
	N int
	// Doubt says what was lost, or is empty if only the metric's own buckets or quantiles widen the range.
	Doubt string
	// Step is the least that it could have been but zero, if the series counts in whole numbers.
	Step float64
	Note string
}

func exactly(x float64, n int) Figure { return Figure{Value: x, Low: x, High: x, N: n} }

func unknown(doubt string) Figure {
	return Figure{Low: math.Inf(-1), High: math.Inf(1), N: 1, Doubt: doubt}
}

// atLeast is the figure after a loss, if doubt names one.
func (f Figure) atLeast(doubt string) Figure {
	if doubt != "" {
		f.High, f.Doubt = math.Inf(1), doubt
	}
	return f
}

func (f Figure) times(factor float64) Figure {
	f.Value, f.Low, f.High, f.Step = f.Value*factor, f.Low*factor, f.High*factor, f.Step*factor
	return f
}

// A span is the lines after first, up to last.
type span struct {
	lines       []line
	first, last int
}

const (
	// A stretch takes the rises between the scrapes nearest to its ends, and the readings within jitter of it.
	nearest, jitter = 500 * time.Millisecond, 50 * time.Millisecond
	// Those scrapes must be within this of its ends, or within a tenth of its length.
	furthest = 2 * time.Second
)

// Over is the figure of a stretch of the run, or with a to of math.MaxInt64, of all the rest. clock puts the times
// of the scrapes on the scale of from and to.
func (q *Query) Over(from, to time.Duration, clock func(time.Duration) time.Duration) Figure {
	lines := q.series[0].in.lines
	end, slack := len(lines)-1, nearest
	if q.sampled {
		slack = jitter
	}
	until := func(t time.Duration) int {
		return sort.Search(end, func(i int) bool { return clock(lines[i+1].at)-slack > t })
	}
	s := span{lines, min(until(from), end-1), until(to)}
	s.last = max(s.last, s.first+1)
	to = min(to, clock(lines[end].at))
	off := max((clock(lines[s.first].at) - from).Abs(), (clock(lines[s.last].at) - to).Abs())
	if off > max(furthest, (to-from)/10) {
		return unknown(fmt.Sprintf("the nearest stored scrape is %s from the window's edge; lengthen the window, "+
			"or put the SLO in the scenario, whose series are kept in more detail", units.Duration(off)))
	}
	return q.figure(q, s).times(q.scale())
}

// scale turns the series' unit into the objective's.
func (q *Query) scale() float64 {
	switch name, unit := q.selector.Name, q.objective.Unit(); {
	case unit == slo.Nanoseconds:
		return float64(promql.TimeUnit(name))
	case unit == slo.Share && promql.InPercent(name):
		return 0.01
	}
	return 1
}

// rose is how much some counters surely did in a span, and why they may have risen more.
func (q *Query) rose(counters []*series, s span) (rise float64, doubt string) {
	// What rose until the first scrape that succeeds may have risen before the span.
	start := map[string]int{}
	for _, process := range q.processes {
		for start[process] = s.first; start[process] < s.last && s.lines[start[process]].lapseOf(process).Unread; {
			start[process]++
		}
		doubt = cmp.Or(doubt, q.interrupted(process, s))
	}
	for _, c := range counters {
		// One that keeps falling is read from several workers in turn, or is no counter, and its steps up mean nothing.
		if len(c.fell) < 2 {
			rise += c.at(s.last).value - c.at(start[c.Process]).value
		}
		at, _ := slices.BinarySearch(c.fell, s.first+1)
		if len(c.fell) >= 2 || at < len(c.fell) && c.fell[at] <= s.last {
			doubt = cmp.Or(doubt, fmt.Sprintf("%s of %s went down %s, as when it is reset or each worker has its own",
				c.Name, c.Process, q.when(s.lines[c.fell[min(at, len(c.fell)-1)]])))
		}
	}
	return rise, cmp.Or(doubt, vanished(counters, s.first, s.last))
}

// interrupted says why a process may have counted what its scrapes do not show, or nothing.
func (q *Query) interrupted(process string, s span) string {
	for _, end := range []line{s.lines[s.first], s.lines[s.last]} {
		if end.lapseOf(process).Unread {
			return q.failed(process, end)
		}
	}
	for _, f := range q.table.run.Faults {
		if f.Kills() && (f.Process == process || f.Process == q.table.jobOf(process)) &&
			f.At > s.lines[s.first].at && f.At <= s.lines[s.last].at {
			return fmt.Sprintf("%s was killed %s, with whatever it had counted since its last scrape", process,
				q.when(line{at: f.At}))
		}
	}
	for i := s.first + 1; i <= s.last; i++ {
		if !s.lines[i].lapseOf(process).Restarted {
			continue
		}
		for _, l := range s.lines[i-1 : i+1] {
			if l.lapseOf(process).Error != "" {
				return q.failed(process, l) + ", and it may have been reset meanwhile"
			}
		}
		return fmt.Sprintf("%s began to count afresh %s, by its process_start_time_seconds", process,
			q.when(s.lines[i]))
	}
	return ""
}

func (q *Query) failed(process string, l line) string {
	return fmt.Sprintf("a scrape of %s failed %s (%s)", process, q.when(l), l.lapseOf(process).Error)
}

func (q *Query) when(l line) string {
	switch measure := q.table.run.Measure; {
	case l.at <= measure.Start:
		return "before the load"
	case l.at >= measure.End && measure.End > 0:
		return "by the end of the load"
	default:
		return "at " + units.Duration((l.at - measure.Start).Round(100*time.Millisecond))
	}
}

func vanished(all []*series, first, last int) string {
	for _, s := range all {
		if s.goneIn(first, last) {
			return fmt.Sprintf("%s vanished from the metrics of %s, or was no number", s.selector(), s.Process)
		}
	}
	return ""
}

// rise is shared among the successful operations only, so that errors never make it look small.
func (q *Query) rise(s span) Figure {
	rise, doubt := q.rose(q.series, s)
	n, over := s.last-s.first, (s.lines[s.last].loaded - s.lines[s.first].loaded).Seconds()
	if q.objective.Metric == slo.PerOp {
		n = s.lines[s.last].operations - s.lines[s.first].operations
		over = float64(n)
	}
	switch {
	case over > 0:
		f := exactly(rise/over, n)
		f.Step = 1 / over
		return f.atLeast(doubt)
	case q.objective.Metric == slo.PerOp && (rise > 0 || doubt != ""):
		return exactly(rise, 1).atLeast(cmp.Or(doubt, "no operation succeeded"))
	}
	return Figure{Note: "no operation succeeded"}
}

// level is the mean or the highest of the gauges' sum. A resting system's readings would dilute the mean, so those
// before and after the load count only for the highest, unless there are no others.
func (q *Query) level(s span) Figure {
	born := slices.MinFunc(q.series, func(a, b *series) int { return a.born - b.born }).born
	var read, ends []int
	for i := s.first; i <= s.last; i++ {
		if i == 0 || i == len(s.lines)-1 {
			ends = append(ends, i)
		} else if i > s.first && s.lines[i].underLoad {
			read = append(read, i)
		}
	}
	f := Figure{Low: math.Inf(-1), High: math.Inf(-1), Step: 1}
	if len(read) == 0 {
		f.Note = "no scrape fell within the load, so it was read only before and after"
	}
	if len(read) == 0 || q.objective.Metric == slo.Max {
		read = append(read, ends...)
	}
	var total float64
	var doubt string
	for _, i := range read {
		for _, process := range q.processes {
			if doubt == "" && s.lines[i].lapseOf(process).Error != "" {
				doubt = q.failed(process, s.lines[i])
			}
		}
		if doubt = cmp.Or(doubt, vanished(q.series, i, i)); i < born {
			continue
		}
		// Within a line of several scrapes, the peaks of several gauges need not have come together.
		var means, peaks, above float64
		for _, gauge := range q.series {
			p := gauge.at(i)
			means, peaks = means+p.value, peaks+p.peak
			above = max(above, p.peak)
		}
		if len(q.series) == 1 || s.lines[i].scrapes == 1 {
			f.Low = max(f.Low, peaks)
		} else {
			f.Low = max(f.Low, means, min(above, peaks))
		}
		f.High, f.N, total = max(f.High, peaks), f.N+s.lines[i].scrapes, total+means*float64(s.lines[i].scrapes)
	}
	switch {
	case f.N == 0 && doubt != "":
		return unknown(doubt)
	case f.N == 0:
		return Figure{Note: "the series was in no scrape of that time"}
	case q.objective.Metric == slo.Mean:
		f.Low, f.High, f.Step = total/float64(f.N), total/float64(f.N), 1/float64(f.N)
	}
	f.Value = f.Low
	return f.atLeast(doubt)
}
