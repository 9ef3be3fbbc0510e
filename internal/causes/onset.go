package causes

import (
	"math"
	"slices"
)

const (
	// onsetSteps is how many moments are tried for each end of a stretch, before the best is refined.
	onsetSteps = 24
	// searchPenalty is the standard errors that are added to chance, since the best of many stretches is taken.
	searchPenalty = 1
)

// An onset is a stretch of requests, from to to-1, in which one operation is slower than outside it.
type onset struct {
	from, to int
	weight   float64
}

// measureAll measures a sample of the requests as one slow side.
func measureAll(requests []*Request) *meter {
	st := &stratum{share: [2]float64{1, 1}, ceiling: [2]float64{math.Inf(1), math.Inf(1)}}
	st.sample[slow] = sampleOf(requests, 1)
	st.mean[slow] = ranked(st.sample[slow]).mean(math.Inf(1))
	return measure([]*stratum{st})
}

// findOnset returns the requests, which are in time order, outside and inside the stretch in which one operation's
// slowness weighs most. It sees a fault on a rare route, which leaves the latency of all requests as it was.
func (m *meter) findOnset(requests []*Request) (outside, inside []*Request) {
	picked := m.sites[0].stratum.sample[slow]
	type calls struct {
		at         []int
		logs, harm []float64
	}
	byOp := make([]calls, len(m.names.operations.values))
	small := max(1, smallPart*byDuration(picked).at(p50))
	for n, r := range m.readings {
		for _, v := range r.visits {
			c := &byOp[v.op]
			c.at, c.logs = append(c.at, n), append(c.logs, math.Log(float64(v.own)/float64(v.calls)+small))
			c.harm = append(c.harm, fraction(max(float64(v.critical), unnoticed*float64(v.own)), float64(r.Duration)))
		}
	}
	var best onset
	for _, c := range byOp {
		o := slowestStretch(c.logs, c.harm, byChance(len(byOp))+searchPenalty)
		if o.weight /= float64(len(picked)); o.weight <= best.weight {
			continue
		}
		// A stretch that reaches the first or the last of the calls is taken to reach that end of the input.
		best = onset{c.at[o.from] * count(o.from > 0), len(picked), o.weight}
		if o.to < len(c.at) {
			best.to = c.at[o.to]
		}
	}
	if best.weight == 0 {
		return nil, nil
	}
	from, to := slices.Index(requests, picked[best.from]), len(requests)
	if best.to < len(picked) {
		to = slices.Index(requests, picked[best.to])
	}
	return slices.Concat(requests[:from], requests[to:]), requests[from:to]
}

// slowestStretch finds where logs stand out most from the rest. The stretch is at least a tenth of them.
func slowestStretch(logs, harm []float64, chance float64) (best onset) {
	n := len(logs)
	sums, squares := make([]float64, n+1), 0.0
	for i, x := range logs {
		sums[i+1], squares = sums[i]+x, squares+x*x
	}
	var between, rise float64 // the sum of squares that the best stretch explains, and by how much it is higher
	try := func(from, to int) {
		k := to - from
		if from < 0 || to > n || k < max(leastCalls, n/stretchOneIn) || n-k < max(leastCalls, n/stretchOneIn) {
			return
		}
		inside := sums[to] - sums[from]
		d := inside/float64(k) - (sums[n]-inside)/float64(n-k)
		if explained := d * d * float64(k) * float64(n-k) / float64(n); d > 0 && explained > between {
			best.from, best.to, between, rise = from, to, explained, d
		}
	}
	for i := range onsetSteps {
		for j := i + 1; j <= onsetSteps; j++ {
			try(i*n/onsetSteps, j*n/onsetSteps)
		}
	}
	if between == 0 {
		return best
	}
	for d, coarse := -n/onsetSteps, best; d <= n/onsetSteps; d++ {
		try(coarse.from+d, best.to)
		try(best.from, coarse.to+d)
	}
	variance := max(0, squares-sums[n]*sums[n]/float64(n)-between) / float64(n-2)
	z := rise / math.Sqrt(variance*rise*rise/between+leastDrift*leastDrift)
	for _, h := range harm[best.from:best.to] {
		best.weight += h
	}
	if n-best.to > max(1, n/onsetSteps) {
		best.weight *= alwaysThere
	} else { // the last few calls cannot show that it is over
		best.to = n
	}
	best.weight *= (1 - math.Exp(-rise)) * sureness(math.Exp(rise), z, chance)
	return best
}
