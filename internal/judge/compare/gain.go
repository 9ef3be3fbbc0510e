package compare

import (
	"cmp"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/slo"
)

// Memory growth is compared in soak rounds, in which both sides have had the same operations at each
// reading. The figure is the trend of head's memory over the base's, by operation. So what grows on both
// sides cancels, and speed plays no part.
const (
	// A change is a share of the base's growth, if that is sure and more than so many bytes: an operation,
	// or a run of a tool.
	growthUnit, toolGrowthUnit = 1 << 10, 1 << 20
	// A leak may hide in the free part of a heap: so many bytes, or that share of head's memory.
	leastHidden, hiddenShare = 4 << 20, 0.25
	// Two heaps of one program may drift apart by so many bytes, by a share of what the base holds, or of
	// what it gained.
	leastLeak, heldShare, gainedShare = 16 << 20, 0.125, 0.5
	// A leak's lower bound is this share of its estimate. A sawtooth's is at times just over zero.
	steadyShare = 0.4
	// leastSuspect is the gain that is worth following up.
	leastSuspect = 2 << 20
)

// A Soak is the stages of a soak round: the base's, then head's. Where the base has yet to run, it is
// taken to be level.
type Soak [2][]artifacts.Stage

// A Gain is what head kept beyond the base in one soak round, in bytes an operation.
type Gain struct {
	stats.Trend
	Operations int
	// Leaks says that it is sure and past the tolerance, and Suspect that it may prove so.
	Leaks, Suspect bool
	// Bounded says that it is under the ceiling. ToBound is the fewest operations that could show that.
	Bounded bool
	ToBound float64

	base, unit float64
	// plain says that it is under the ceiling of a base that keeps nothing. One that seems to may only be
	// filling its heap.
	plain bool
	// slight says that it is surely within the tolerance.
	slight bool
}

// gain reports false if there are too few stages.
func (s Soak) gain(g gate.Gate, run *artifacts.Run) (found Gain, enough bool) {
	var floors [2]stats.Floors
	stages, processes := min(len(s[1]), cmp.Or(len(s[0]), len(s[1]))), run.LongLived(g.Name)
	for side := range s {
		var points []stats.Point
		for _, stage := range s[side][:min(stages, len(s[side]))] {
			held := stage.Memory
			if g.Scope == slo.Process {
				held = 0
				for _, name := range processes {
					held += stage.Processes[name]
				}
			}
			points = append(points, stats.Point{X: float64(stage.Operations), Y: float64(held)})
		}
		floors[side], enough = stats.FloorsOf(points)
	}
	base, head := floors[0], floors[1]
	if !enough || head.Last() == 0 || g.Phase != "" {
		return found, false
	}
	found = Gain{Operations: s[1][stages-1].Operations, unit: growthUnit}
	found.Trend = head.Over(base).Trend(max(leastHidden, hiddenShare*head.Last()))
	if run.Scenario.Load.Kind == artifacts.ToolLoad {
		found.unit = toolGrowthUnit
	}
	leastCeiling := gate.CeilingFactor * g.Tolerance * found.unit
	own := base.Trend(0)
	if found.base = max(0, own.Estimate); own.Low > 0 && own.Rise > judge.Garbage(run, g.Name, base.First()) {
		found.unit = max(found.unit, found.base)
	}
	allowed := g.Tolerance * found.unit
	drift := max(leastLeak, heldShare*base.Last(), gainedShare*(base.Last()-base.First()))
	found.Suspect = found.Estimate > allowed && found.Rise > leastSuspect
	found.Leaks = found.Suspect && found.Low > steadyShare*found.Estimate && found.Rise > drift
	found.Bounded, found.plain = found.High < gate.CeilingFactor*allowed, found.High < leastCeiling
	found.slight = found.High < allowed
	found.ToBound = float64(found.Operations) * found.Blur / leastCeiling
	return found, true
}

func (g Gain) held() bool { return g.Bounded && !g.Suspect }

// Keeps is what a process's memory gained in a soak round, in bytes an operation on each side, and in all
// beyond the base's.
func (s Soak) Keeps(process string, run *artifacts.Run) (base, head, added float64) {
	g, _ := s.gain(gate.Gate{Objective: slo.Objective{Scope: slo.Process, Name: process}, Tolerance: 1}, run)
	return g.base, g.base + g.Estimate, g.Rise
}
