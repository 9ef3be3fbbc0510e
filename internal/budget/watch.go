package budget

import (
	"fmt"
	"slices"
	"time"

	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

// A stop is the watchdog's reason for ending the command: one test, or a whole layer if test is empty.
type stop struct {
	layer     *Layer
	pkg, test string
	problem   Problem
}

func (s *Stream) wasStopped(l *Layer, pkg, test string) bool {
	return slices.ContainsFunc(s.stopped, func(st stop) bool { return st.layer == l && st.pkg == pkg && st.test == test })
}

// farPast is where a test or layer is stopped. Up to there it may finish, so that a mere breach
// is reported with its true size and the other tests still run.
func farPast(limit time.Duration) time.Duration { return max(3*limit, limit+2*time.Second) }

// watch charges step, which ends at now, to the tests that are working, and records in s.stopped
// those that are far past their limits.
func (s *Stream) watch(f *File, multiplier float64, now time.Time, step time.Duration) {
	busy := map[*Layer][]string{}
	for _, p := range s.packages {
		if p.outcome != "" {
			continue
		}
		p.end = now
		working := p.working()
		for _, t := range working {
			t.worked += step
			t.time = t.worked
			l := f.layerOf(p.path, t.name)
			if l == nil {
				continue
			}
			busy[l] = append(busy[l], label(p, t))
			if limit := scale(l.PerTest, multiplier); limit > 0 && t.worked > farPast(limit) {
				s.stopped = append(s.stopped, stop{l, p.path, t.name, Problem{
					Kind: KindPerTest, Verdict: Fail, Layer: l.Name, Line: l.perTestLine, Output: t.output.String(),
					Message: fmt.Sprintf("layer %s: stopped %s after %s, far past the per_test budget of %s",
						l.Name, label(p, t), units.Duration(t.worked), units.Duration(limit)),
				}})
			}
		}
		if len(working) == 0 { // in init or TestMain
			name := ""
			if len(p.tests) > 0 {
				name = p.tests[len(p.tests)-1].name
			}
			if l := f.layerOf(p.path, name); l != nil {
				busy[l] = append(busy[l], p.path+", outside any test")
			}
		}
	}
	for i := range f.Layers {
		l := &f.Layers[i]
		if l.Wall == 0 || len(busy[l]) == 0 {
			continue
		}
		began := s.extent(f, l).from
		for _, p := range s.open {
			if len(p.tests) == 0 && f.layerOf(p.path, "") == l && (began.IsZero() || p.start.Before(began)) {
				began = p.start
			}
		}
		if limit := scale(l.Wall, multiplier); !began.IsZero() && now.Sub(began) > farPast(limit) {
			s.stopped = append(s.stopped, stop{layer: l, problem: Problem{
				Kind: KindWall, Verdict: Fail, Layer: l.Name, Line: l.wallLine,
				Message: fmt.Sprintf("layer %s: stopped after %s, far past its wall budget of %s, during %s",
					l.Name, units.Duration(now.Sub(began)), units.Duration(limit), text.List(busy[l], listed)),
			}})
		}
	}
}
