package causes

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/perfcage/perfcage/artifacts"
)

const (
	// moveRisk is the chance that any unit seems to move by sampling and drift alone.
	moveRisk = 0.002
	// Drift is how far, on the log scale, a unit's time wanders between two inputs with nothing wrong.
	// It is measured where there are enough units. More than the most is a fault that moved them.
	leastDrift, mostDrift = 0.1, 0.25
	leastForDrift         = 12
	// smallPart of a request is added to every time before its logarithm is taken, so that a
	// change too small to matter is small for its size too.
	smallPart = 0.005
	// leastCalls is how many requests of each side must have a unit.
	leastCalls = 3
)

// A move is how one unit's own time for each call, or its number of calls, differs between the sides, whatever became of whole requests.
type move struct {
	rise          float64 // of the mean logarithm
	noise         float64 // its variance from sampling
	freedom       float64
	before, after float64 // typical times, in nanoseconds
	onPath        float64 // the part of its time, on the slow side, that is on the critical path
	moved         bool
}

// usualCallees has the callee of each operation that is mostly a client, on either side.
func (m *meter) usualCallees() map[int32]int32 {
	callees, lead := map[int32]int32{}, map[int32][2]float64{}
	for _, s := range m.sites {
		if s.gap {
			continue
		}
		calls := lead[s.op]
		for side := range calls {
			calls[side] += s.sides[side].calls * float64(2*count(s.callee != none)-1)
		}
		lead[s.op] = calls
		if s.callee != none {
			callees[s.op] = s.callee
		}
	}
	maps.DeleteFunc(callees, func(op, _ int32) bool { return max(lead[op][fast], lead[op][slow]) <= 0 })
	return callees
}

// lost reports whether a unit is client spans without their server spans. It stands for all that lay under them.
func (u unit) lost(usual map[int32]int32) bool {
	_, isClient := usual[u.op]
	return isClient && u.callee == none && !u.gap
}

func timesOf(s *site) ([2][]float64, float64)  { return s.times, max(1, smallPart*s.stratum.mean[fast]) }
func countsOf(s *site) ([2][]float64, float64) { return s.counts, 0 }

// moves tests each unit that both sides have, by the values of its sites and what is too small to matter in
// them. Like is set against like, site by site, so that other requests are not taken for slower ones.
func (m *meter) moves(usual map[int32]int32, of func(*site) (values [2][]float64, small float64)) map[unit]*move {
	type sums struct{ weight, rise, squares, freedom, before, after, critical, own, requests0, requests1 float64 }
	byUnit := map[unit]*sums{}
	var order []unit
	for _, s := range m.sites {
		n := float64(len(s.times[fast]))
		k := float64(len(s.times[slow]))
		if n == 0 || k == 0 || m.names.operations.values[s.op].Service == artifacts.GeneratorService {
			continue
		}
		if byUnit[s.unit] == nil {
			byUnit[s.unit], order = &sums{}, append(order, s.unit)
		}
		u := byUnit[s.unit]
		values, small := of(s)
		var mean, squares [2]float64
		for side, times := range values {
			logs := make([]float64, len(times))
			for i, t := range times {
				logs[i] = math.Log(t + small)
			}
			mean[side], squares[side] = stat.PopMeanVariance(logs, nil)
		}
		weight := n * k / (n + k)
		u.weight, u.rise = u.weight+weight, u.rise+weight*(mean[slow]-mean[fast])
		u.squares = u.squares + n*squares[fast] + k*squares[slow]
		u.freedom = u.freedom + n + k - 2
		u.before += weight * (math.Exp(mean[fast]) - small)
		u.after += weight * (math.Exp(mean[slow]) - small)
		u.critical += s.sides[slow].critical
		u.own += s.sides[slow].own
		u.requests0, u.requests1 = u.requests0+n, u.requests1+k
	}
	moves := map[unit]*move{}
	var tested []*move
	for _, key := range order {
		u := byUnit[key]
		if min(u.requests0, u.requests1) >= leastCalls && u.freedom >= leastCalls && !key.lost(usual) {
			moves[key] = &move{
				rise: u.rise / u.weight, noise: u.squares / u.freedom / u.weight, freedom: u.freedom,
				before: u.before / u.weight, after: u.after / u.weight, onPath: fraction(u.critical, u.own),
			}
			tested = append(tested, moves[key])
		}
	}
	judgeMoves(tested)
	return moves
}

// judgeMoves sets each rise against its own noise and against drift. A fault moves few units, so
// the rest show how the machine and the traffic moved by themselves.
func judgeMoves(all []*move) {
	if len(all) == 0 {
		return
	}
	var rises, noises []float64
	for _, v := range all {
		rises = append(rises, v.rise)
		noises = append(noises, v.noise)
	}
	slices.Sort(rises)
	common := max(0, quantile(rises, 0.25)) * float64(count(len(all) >= 4))
	drift := leastDrift * leastDrift
	if len(all) >= leastForDrift {
		// The lower half of a normal spread has a third of its values more than one deviation under the median.
		drift = max(drift, min(mostDrift*mostDrift, math.Pow(quantile(rises, 0.5)-quantile(rises, 0.16), 2)-quantile(sorted(noises), 0.5)))
	}
	for _, v := range all {
		// The freedom of a sum of variances, of which drift's is taken as known (Satterthwaite).
		variance := v.noise + drift
		freedom := min(1000, v.freedom*math.Pow(variance/max(v.noise, 1e-12), 2))
		needed := -distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(moveRisk / float64(len(all)))
		v.moved = v.rise-common > needed*math.Sqrt(variance)
	}
}
