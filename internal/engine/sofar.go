package engine

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/capture"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// soFar is what the line of progress says of the cap and the SLOs. It keeps a few sums for each SLO, and no samples.
// It decides nothing: the verdict also knows of outages, stalls and lost data.
type soFar struct {
	multiplier float64
	cap        artifacts.Limits
	start      time.Duration

	mu          sync.Mutex
	tallies     []*tally
	first, last artifacts.Reading
	shown       artifacts.Reading // by the last line
	peak        int64
	succeeded   int
}

// A tally is the operations that one SLO is about.
type tally struct {
	slo.Objective
	artifacts.Window // of its phase, or of all
	limit            float64

	n, failed, timed, over int
	sum                    float64
}

func newSoFar(run *artifacts.Run, first *capture.Latest) *soFar {
	s := &soFar{multiplier: run.Multiplier, cap: run.Cap.Applied, start: run.Measure.Start}
	if first != nil {
		s.first, s.shown = first.Reading, first.Reading
	}
	for _, written := range run.Scenario.SLOs {
		o, _ := slo.Parse(written.Text) // a plan has no mistakes
		t := &tally{Objective: o, Window: artifacts.Window{Start: s.start, End: 1 << 62}, limit: o.Scaled(s.multiplier)}
		if at := slices.IndexFunc(run.Scenario.Load.Phases, func(p artifacts.Phase) bool { return p.Name == o.Phase }); at >= 0 {
			t.Window = run.PhaseWindows()[at]
		}
		s.tallies = append(s.tallies, t)
	}
	return s
}

func (s *soFar) addSamples(samples []artifacts.Sample) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range samples {
		if samples[i].Outcome == artifacts.OK {
			s.succeeded++
		}
	}
	for _, t := range s.tallies {
		if t.ofOperations() {
			t.add(samples)
		}
	}
}

func (t *tally) ofOperations() bool {
	return (t.Scope == slo.Run || t.Scope == slo.Op) && t.Wait == "" && t.Every == 0 &&
		(t.Metric.IsLatency() || t.Metric == slo.Errors || t.Metric == slo.Throughput)
}

func (t *tally) add(samples []artifacts.Sample) {
	for i := range samples {
		s := &samples[i]
		if s.Due < t.Start || s.Due >= t.End || t.Scope == slo.Op && s.Name != t.Name {
			continue
		}
		if t.n++; s.Outcome != artifacts.OK {
			t.failed++
		}
		if latency := float64(s.Done - s.Due); s.Outcome != artifacts.Failed {
			t.timed, t.sum = t.timed+1, t.sum+latency
			if s.Outcome != artifacts.OK || latency > t.limit || latency == t.limit && !t.Inclusive {
				t.over++
			}
		}
	}
}

// holds reports whether an SLO is met so far, if that can be told before the end.
func (s *soFar) holds(t *tally, now time.Duration) (met, known bool) {
	allows := func(x float64) bool { return t.Allows(x, s.multiplier) }
	ofCage := t.Scope == slo.Run && t.Phase == "" && t.Every == 0 && s.last.At > s.first.At
	switch periods := s.last.Periods - s.first.Periods; {
	case ofCage && t.Metric == slo.Memory:
		return allows(float64(s.peak)), true
	case ofCage && t.Metric == slo.CPUPerOp:
		return allows(float64(s.last.CPU-s.first.CPU) / float64(s.succeeded)), s.succeeded > 0
	case ofCage && t.Metric == slo.Throttled:
		return allows(float64(s.last.ThrottledPeriods-s.first.ThrottledPeriods) / float64(periods)), periods > 0
	case t.Metric == slo.Errors:
		return allows(float64(t.failed) / float64(t.n)), t.n > 0
	case t.Metric == slo.Throughput:
		return allows(float64(t.n-t.failed) / (min(now, t.End) - t.Start).Seconds()), t.n > 0
	case t.Metric == slo.Mean:
		return allows(t.sum / float64(t.timed)), t.timed > 0
	case t.Metric == slo.Percentile:
		return t.timed-t.over >= stats.Rank(t.timed, t.PPM), t.timed > 0
	}
	return t.over == 0, t.timed > 0
}

// line gives the CPU since the last line.
func (s *soFar) line(now time.Duration, latest *capture.Latest) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if latest != nil {
		s.last, s.peak = latest.Reading, latest.PeakMemory
	}
	var parts []string
	against := func(used, limit string, capped bool) string {
		if capped {
			return used + "/" + limit
		}
		return used
	}
	if elapsed := s.last.At - s.shown.At; elapsed > 0 && s.last.Memory > 0 {
		cpu := fmt.Sprintf("%.0f%%", 100*float64(s.last.CPU-s.shown.CPU)/float64(elapsed))
		parts = append(parts, "cpu "+against(cpu, units.Percent(s.cap.CPU), s.cap.CPU > 0),
			"mem "+against(units.Size(s.last.Memory), units.Size(s.cap.Memory), s.cap.Memory > 0))
		s.shown = s.last
	}
	var held, later int
	var missed []string
	for _, t := range s.tallies {
		switch met, known := s.holds(t, now); {
		case !known:
			later++
		case met:
			held++
		default:
			missed = append(missed, t.Text)
		}
	}
	if len(missed) > 0 { // first, since a narrow terminal cuts the end off
		parts = slices.Insert(parts, 0, "MISSING "+strings.Join(missed, ", "))
	}
	if held > 0 || len(missed) > 0 {
		parts = append(parts, fmt.Sprintf("SLOs %d/%d hold", held, len(s.tallies)-later))
	}
	if later > 0 && later < len(s.tallies) {
		parts[len(parts)-1] += fmt.Sprintf(", %d later", later)
	}
	return strings.Join(parts, "  ")
}
