package slo

import "time"

// JudgeWindows cuts start to end into windows of length Every, has judge give the result of each
// in time order, and returns the worst. A remainder under half a window joins the last one, so
// that a few stragglers never make a window of their own. Windows without data are passed over.
func (o Objective) JudgeWindows(start, end time.Duration, multiplier float64, judge func(from, to time.Duration) Result) Result {
	count := o.windowCount(start, end)
	worst, windows, missed := o.Judge(0, 0, multiplier), 0, 0
	var doubt Result
	for w := range count {
		from := start + time.Duration(w)*o.Every
		to := from + o.Every
		if w == count-1 {
			to = end
		}
		r := judge(from, to)
		if r.Evidence == NoData {
			continue
		}
		r.WorstStart, r.WorstEnd = from-start, to-start
		windows++
		if windows == 1 || o.worse(r, worst) {
			worst = r
		}
		if !r.Met {
			missed++
		}
		if r.Evidence == TooFew || r.Evidence == Close && doubt.Evidence == "" {
			doubt = r
		}
	}
	// A pass is only as well supported as its weakest window.
	if worst.Met && doubt.Evidence != "" {
		worst.Evidence, worst.Needed = doubt.Evidence, doubt.Needed
	}
	worst.Windows, worst.WindowsMissed = windows, missed
	return worst
}

func (o *Objective) windowCount(start, end time.Duration) int {
	return max(1, int((end-start+o.Every/2)/o.Every))
}

func (o *Objective) worse(a, b Result) bool {
	if a.Met != b.Met {
		return b.Met
	}
	if o.IsFloor() {
		return a.Observed < b.Observed
	}
	return a.Observed > b.Observed
}

func (o *Objective) evaluateWindows(s Series, start, end time.Duration, multiplier float64) Result {
	if o.Metric == Throughput {
		return o.throughputWindows(s, start, end, multiplier)
	}
	next, stalled := 0, o.stalls(s, start, end)
	return o.JudgeWindows(start, end, multiplier, func(from, to time.Duration) Result {
		first := next
		for next < s.Len() && (to == end || s.Sample(next).At < to) {
			next++
		}
		r := o.evaluate(s, first, next, to-from, multiplier)
		// Nothing falls due in a closed loop that is stuck, so what was in flight speaks for the window.
		if stuck, is := stalled(from, to); is && !r.Missed() && !(o.Metric.IsLatency() && o.Allows(float64(stuck), multiplier)) {
			r = o.Judge(float64(stuck), 1, multiplier)
			if o.Metric == Errors {
				r.Observed = 1
			}
			r.Met, r.Stalled = false, true
		}
		return r
	})
}

// stalls returns a function that tells, of each window in order, whether nothing finished in it
// while an operation was in flight throughout, and how long that operation took.
func (o *Objective) stalls(s Series, start, end time.Duration) func(from, to time.Duration) (time.Duration, bool) {
	finished := make([]bool, o.windowCount(start, end))
	for i := range s.Len() {
		if x := s.Sample(i); !x.Unfinished && x.At+x.Latency >= start && x.At+x.Latency <= end {
			finished[min(int((x.At+x.Latency-start)/o.Every), len(finished)-1)] = true
		}
	}
	var longest Sample // of those that began by now, the last to end
	next := 0
	return func(from, to time.Duration) (time.Duration, bool) {
		for ; next < s.Len() && s.Sample(next).At <= from; next++ {
			if x := s.Sample(next); x.At+x.Latency > longest.At+longest.Latency {
				longest = x
			}
		}
		// A span may run in the background for long, and is no error for that.
		counts := o.Scope != Span || o.Metric != Errors
		return longest.Latency, counts && longest.Latency > 0 && !finished[(from-start)/o.Every] && longest.At+longest.Latency >= to
	}
}

// throughputWindows counts an operation where it ended, not where it was due: at a fixed rate
// as many are due during a stall as at any other time.
func (o *Objective) throughputWindows(s Series, start, end time.Duration, multiplier float64) Result {
	done := make([]int, o.windowCount(start, end))
	for i := range s.Len() {
		if x := s.Sample(i); !x.Failed && !x.Unfinished && x.At+x.Latency >= start && x.At+x.Latency <= end {
			done[min(int((x.At+x.Latency-start)/o.Every), len(done)-1)]++
		}
	}
	return o.JudgeWindows(start, end, multiplier, func(from, to time.Duration) Result {
		n := done[(from-start)/o.Every]
		r := o.Judge(float64(n)/max(to-from, 1).Seconds(), s.Len(), multiplier)
		r.N = n
		return r
	})
}
