package causes

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/perfcage/perfcage/artifacts"
)

const (
	// Drift is how far, on the log scale, a unit's time wanders between two inputs with nothing wrong.
	// It is measured where there are enough units. More than the most is a fault that moved them.
	leastDrift, mostDrift         = 0.1, 0.25
	leastForCommon, leastForDrift = 4, 12
	// sign is the standard errors from which a move supports other evidence.
	sign = 2.0
	// smallPart of a request is added to every time before its logarithm is taken, so that a
	// change too small to matter is small for its size too.
	smallPart = 0.005
	// leastCalls is how many requests must show something before it is more than a freak.
	leastCalls = 3
	// A call stalls if it takes stallFactor times what nine in ten of the base's calls stay under.
	stallFactor = 3
	// usualStalls is the share of calls that a pause of a healthy process can strike in one input and not in another.
	usualStalls = 0.01
)

// A move is how one unit's own time for each call, or its number of calls, differs between the sides,
// whatever became of whole requests.
type move struct {
	rise           float64 // of the mean logarithm
	noise          float64 // its variance from sampling
	spread         float64 // the deviation of one logarithm
	freedom        float64
	factor         float64 // by which the mean grew
	calls, stalled [2]float64
	before, after  float64 // means, in nanoseconds
	doubt          float64 // the standard error of their difference
	drift          float64 // the variance of rise with nothing wrong, beside its noise
	sure           float64
}

// A measurement gives a site's values on each side, and what is too small to matter in them.
type measurement func(*site) (values [2][]float64, small float64)

func timesOf(s *site) ([2][]float64, float64)  { return s.times, max(1, smallPart*s.stratum.mean[fast]) }
func countsOf(s *site) ([2][]float64, float64) { return s.counts, 0 }

// moves tests each unit that both sides have.
func (m *meter) moves(of measurement) map[unit]*move {
	moves := map[unit]*move{}
	var tested []*move
	for _, key := range m.units {
		if m.names.operations.values[key.op].Service == artifacts.GeneratorService || m.lost(key) {
			continue
		}
		if v := newMove(m.sitesOf[key], of); v != nil {
			moves[key], tested = v, append(tested, v)
		}
	}
	common, drift := driftOf(tested)
	for _, v := range tested {
		v.rise, v.factor, v.drift = v.rise-common, v.factor/math.Exp(common), drift
		if v.calls[slow] >= leastCalls && v.freedom >= leastCalls {
			v.sure = v.sureOf(v.factor, len(tested))
		}
	}
	return moves
}

// newMove sets like against like, site by site, so that other requests are not taken for slower ones.
// Where the base lacks most of the sites, it sets all against all.
func newMove(sites []*site, of measurement) *move {
	type group struct {
		values [2][]float64
		small  float64
	}
	var groups []group
	var pool group
	matched := 0
	for _, s := range sites {
		values, small := of(s)
		for side := range values {
			pool.values[side] = append(pool.values[side], values[side]...)
		}
		pool.small += small * float64(len(values[slow]))
		if len(values[fast]) > 0 && len(values[slow]) > 0 {
			groups, matched = append(groups, group{values, small}), matched+len(values[slow])
		}
	}
	if len(pool.values[fast]) == 0 || len(pool.values[slow]) == 0 {
		return nil
	}
	pool.small /= float64(len(pool.values[slow]))
	if 2*matched < len(pool.values[slow]) || matched < leastCalls {
		groups = []group{pool}
	}
	// The slowest of each side counts as the next slowest, so that one freak moves no mean.
	const outlierOneIn = 200 // a large sample has more of them
	var most [2]float64
	inOrder := [2][]float64{sorted(pool.values[fast]), sorted(pool.values[slow])}
	for side, values := range inOrder {
		most[side] = values[max(0, len(values)-2-len(values)/outlierOneIn)]
	}
	stall := stallFactor * (quantile(inOrder[fast], p90) + pool.small)
	v := &move{}
	var weights, squares, spread float64
	for _, g := range groups {
		n, k := float64(len(g.values[fast])), float64(len(g.values[slow]))
		weight := n * k / (n + k)
		var logMean, mean [2]float64
		for side, values := range g.values {
			logs, capped := make([]float64, len(values)), make([]float64, len(values))
			for i, t := range values {
				logs[i], capped[i] = math.Log(t+g.small), min(t, most[side])
				v.stalled[side] += float64(count(t > stall))
			}
			var logVariance, variance float64
			logMean[side], logVariance = stat.PopMeanVariance(logs, nil)
			mean[side], variance = stat.PopMeanVariance(capped, nil)
			size := float64(len(values))
			squares, spread = squares+size*max(0, logVariance), spread+size*max(0, variance)
			v.calls[side] += size
		}
		weights, v.freedom = weights+weight, v.freedom+n+k-2
		v.rise += weight * (logMean[slow] - logMean[fast])
		v.before, v.after = v.before+weight*mean[fast], v.after+weight*mean[slow]
	}
	// One pause stalls all the requests that meet it, so they count only as far as there were many pauses.
	v.stalled[slow] = min(v.stalled[slow], math.Pow(pauses(sites, of, stall), 2))
	if v.freedom < leastCalls { // too few to show their spread, which is taken to be wide
		squares, spread, v.freedom = 1, math.Inf(1), 1
	}
	v.rise, v.before, v.after = v.rise/weights, v.before/weights, v.after/weights
	v.noise, v.doubt = squares/v.freedom/weights, math.Sqrt(spread/v.freedom/weights)
	v.spread = math.Sqrt(squares / v.freedom)
	v.factor = max(math.Exp(v.rise), (v.after+pool.small)/(v.before+pool.small))
	return v
}

// pauses is the most requests of the slow side that stalled with no two of them at the same time.
func pauses(sites []*site, of measurement, stall float64) (n float64) {
	var stalled []*Request
	for _, s := range sites {
		values, _ := of(s)
		for i, r := range s.requests {
			if values[slow][i] > stall {
				stalled = append(stalled, r)
			}
		}
	}
	slices.SortFunc(stalled, func(a, b *Request) int { return cmp.Compare(a.Start+a.Duration, b.Start+b.Duration) })
	var free int64
	for _, r := range stalled {
		if r.Start >= free || r.Start == 0 {
			n, free = n+1, r.Start+r.Duration
		}
	}
	return n
}

// driftOf is how much all units rose together, and the variance of each around that. A fault moves
// few units, so the rest show how the machine and the traffic moved by themselves.
func driftOf(all []*move) (common, drift float64) {
	var rises, noises []float64
	for _, v := range all {
		if v.calls[slow] >= leastCalls && v.freedom >= leastCalls {
			rises, noises = append(rises, v.rise), append(noises, v.noise)
		}
	}
	slices.Sort(rises)
	drift = leastDrift * leastDrift
	if len(rises) >= leastForCommon {
		common = max(0, quantile(rises, p25))
	}
	if len(rises) >= leastForDrift {
		// The lower half of a normal spread has a third of its values more than one deviation under the median.
		seen := math.Pow(quantile(rises, p50)-quantile(rises, p16), 2) - medianOf(noises)
		drift = max(drift, min(mostDrift*mostDrift, seen))
	}
	return common, drift
}

// z is the rise in standard errors.
func (v *move) z() float64 { return v.rise / math.Sqrt(v.noise+v.drift) }

// stalls is the rise in the share of calls that stall, in standard errors.
func (v *move) stalls() float64 {
	return rateRise(max(v.stalled[fast], usualStalls*v.calls[fast]), v.calls[fast], v.stalled[slow], v.calls[slow])
}

// sureOf is how sure the move makes a growth by factor: either all its calls grew, or more of them stall.
func (v *move) sureOf(factor float64, tries int) float64 {
	const mostFreedom = 1000 // beyond which Student's t is as good as normal
	// The freedom of a sum of variances, of which drift's is taken as known (Satterthwaite).
	freedom := min(mostFreedom, v.freedom*math.Pow((v.noise+v.drift)/max(v.noise, leastDivisor), 2))
	sure := sureness(factor, v.z(), -distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(risk/float64(tries)))
	if v.stalled[slow] >= leastCalls {
		sure = max(sure, sureness(factor, v.stalls(), byChance(tries)))
	}
	return sure
}
