package study

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/engine"
	"github.com/perfcage/perfcage/internal/judge/compare"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/text/units"
)

const (
	// With no sign of a leak, a soak round ends after usualSoak, unless growth can be bounded within usualReach.
	usualSoak, usualReach = 4 * time.Second, 10 * time.Second
	// For closeSoak it goes on under the ceiling too, so that a leak between that and the tolerance has time to show.
	closeSoak = 2 * time.Second
	// What looks like a leak has fillTime to level off, as a cache would, or until it has come to plainLeak.
	fillTime, plainLeak = 8 * time.Second, 256 << 20

	// A stage adds at most this share to the operations so far. So it takes no leak from nearCap to the cap itself.
	stageShare, nearCap = 0.125, 0.8
	longestStage        = 250 * time.Millisecond
	// However high the cap, no round goes past so many operations, or so much more memory.
	mostSoaked, mostGained = 10_000_000, 1 << 30
)

// A soak chooses the stages of one soak round, and when it ends.
type soak struct {
	rounds      *compare.Rounds
	plans       [2]*scenario.Plan
	caps        [2]int64 // on memory; zero for none
	usualErrors float64  // the share of the timed rounds' operations
	longest     time.Duration
	paced       bool // it keeps to the load's rate
	patient     bool // it may take the longest time with no sign of a leak
	least       int  // the operations before which it ends only for want of time or room
	confirmAt   int  // the operations that a leak must last for, once an earlier round has shown one
	until       int  // if not zero, the operations after which it ends, whatever they show

	played   compare.Soak
	cutShort string // why it could not go on
	refused  bool   // that was errors
	settled  bool   // head stopped because no gate was open
}

// drive gives the same stages to the sides that are up. The base alone is given those that head has had.
func (s *soak) drive(live [2]*engine.Soak) (errs [2]error) {
	for {
		for i, side := range live {
			if side != nil {
				s.played[i] = side.Stages
			}
		}
		operations := 0
		switch base, head := s.played[0], s.played[1]; {
		case failed(errs) || !s.isSafe(live):
		case live[1] != nil && s.goesOn():
			operations = s.nextStage()
		case live[1] == nil && len(base) < len(head):
			operations = head[len(base)].Operations - head[len(base)-1].Operations
		}
		if operations == 0 {
			return errs
		}
		both(func(i int) {
			if live[i] != nil {
				errs[i] = live[i].Send(operations)
			}
		})
	}
}

// isSafe is false once a side fails more often than under its own load, or comes near a cap on memory.
func (s *soak) isSafe(live [2]*engine.Soak) bool {
	for i, side := range live {
		if side == nil {
			continue
		}
		now := side.Stages[len(side.Stages)-1]
		near := func(held, limit int64) bool { return limit > 0 && float64(held) > nearCap*float64(limit) }
		switch {
		case float64(now.Failed) > (1.5*s.usualErrors+0.01)*float64(now.Operations)+3:
			s.refused = true
			s.cutShort = fmt.Sprintf("%s of %s's first %s failed in the soak round",
				units.Count(now.Failed), Sides[i], units.Counted(now.Operations, "operation"))
			return false
		case near(now.Memory, s.caps[i]), slices.ContainsFunc(s.plans[i].Members(), func(m *scenario.Member) bool {
			return near(now.Processes[m.Name], m.Limits.Memory)
		}):
			s.cutShort = fmt.Sprintf("%s came near its memory cap in the soak round", Sides[i])
			return false
		}
	}
	return true
}

func (s *soak) goesOn() bool {
	head := s.played[1]
	now := head[len(head)-1]
	done, spent := now.Operations, now.At-head[0].At
	leaks := func(g compare.Gain) bool {
		return g.Leaks && (spent >= fillTime && done >= s.confirmAt || g.Rise >= plainLeak)
	}
	open, enough := s.rounds.Gains(s.played, spent < closeSoak)
	switch {
	case spent >= s.longest || done >= cmp.Or(s.until, mostSoaked) || now.Memory-head[0].Memory > mostGained:
		return false
	case s.until > 0 || done < s.least:
		return true
	case !enough:
		return s.patient || spent < usualReach
	case slices.ContainsFunc(open, leaks):
		return false
	}
	s.settled = len(open) == 0
	reach := float64(done) + pace(head)*(usualReach-spent).Seconds()
	return slices.ContainsFunc(open, func(g compare.Gain) bool {
		return g.Suspect || s.patient || spent < usualSoak || spent < usualReach && g.ToBound < reach
	})
}

// endedTooSoon reports whether head, going first, stopped at a bound that the base's own readings then undid.
func (s *soak) endedTooSoon() bool {
	open, _ := s.rounds.Gains(s.played, false)
	return s.settled && s.cutShort == "" && slices.ContainsFunc(open, func(g compare.Gain) bool { return !g.Bounded || g.Suspect })
}

// nextStage has at least an operation for each caller.
func (s *soak) nextStage() int {
	head, load := s.played[1], s.plans[1].Load
	least := load.Concurrency
	if load.Rate > 0 {
		least = 1
	}
	return max(least, int(min(stageShare*float64(head[len(head)-1].Operations), pace(head)*longestStage.Seconds())))
}

// pace is the operations a second in the later half of the stages, by when a compiler has done most of its work.
func pace(stages []artifacts.Stage) float64 {
	from, to := stages[len(stages)/2], stages[len(stages)-1]
	return float64(to.Operations-from.Operations) / max(to.At-from.At, time.Microsecond).Seconds()
}
