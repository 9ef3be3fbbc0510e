package load

import (
	"math"
	"slices"
	"testing"
	"time"
)

func dueTimes(p Plan, firstSeq uint64) (times []time.Duration) {
	s := newSchedule(p, firstSeq)
	for due, more := s.next(); more; due, more = s.next() {
		times = append(times, due)
	}
	return times
}

func TestScheduleIssuesRateTimesDuration(t *testing.T) {
	for _, c := range []struct {
		plan Plan
		want int
	}{
		{Plan{Rate: 1000, Duration: 10 * time.Second}, 10_000},
		{Plan{Rate: 3, Duration: 7 * time.Second}, 21},
		{Plan{Rate: 0.1, Duration: 30 * time.Second}, 3},
		{Plan{Rate: 1, Duration: 20 * time.Millisecond}, 1},
		{Plan{Rate: 100, RampTo: 300, Duration: 10 * time.Second}, 2000},
		{Plan{Rate: 300, RampTo: 100, Duration: 10 * time.Second}, 2000},
		{Plan{Rate: 100, RampTo: 100, Count: 50}, 50},
		{Plan{Rate: 1000, RampTo: 1, Count: 500, Poisson: true}, 500},
		{Plan{Rate: 100, Count: 1000, Duration: time.Second}, 100},
	} {
		times := dueTimes(c.plan, 0)
		if len(times) != c.want || times[0] != 0 || !slices.IsSorted(times) {
			t.Errorf("%+v: %d due, the first at %v, sorted %v; want %d from 0", c.plan, len(times), times[0], slices.IsSorted(times), c.want)
		}
	}
}

func TestRampFollowsAStraightLine(t *testing.T) {
	perSecond := make([]int, 4)
	for _, due := range dueTimes(Plan{Rate: 100, RampTo: 900, Duration: 4 * time.Second}, 0) {
		perSecond[due/time.Second]++
	}
	if want := []int{200, 400, 600, 800}; !slices.Equal(perSecond, want) {
		t.Errorf("operations in each second: %v, want %v", perSecond, want)
	}
}

func TestPoissonGapsAreExponentialAndSeeded(t *testing.T) {
	plan := Plan{Rate: 1000, Count: 20_001, Poisson: true, Seed: 7}
	times := dueTimes(plan, 0)
	long := 0
	for i := range times[1:] {
		if times[i+1]-times[i] > time.Millisecond {
			long++
		}
	}
	if share := float64(long) / 20_000; math.Abs(share-1/math.E) > 0.015 {
		t.Errorf("%.3f of the gaps are over the mean, want 1/e", share)
	}
	if end := times[20_000].Seconds(); math.Abs(end-20) > 0.5 {
		t.Errorf("20,000 gaps at 1,000/s took %.2fs", end)
	}
	if !slices.Equal(times, dueTimes(plan, 0)) {
		t.Error("the same seed gave another schedule")
	}
	if slices.Equal(times, dueTimes(plan, 500)) {
		t.Error("a later run repeated the schedule")
	}
}
