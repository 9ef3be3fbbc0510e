package causes

import (
	"fmt"
	"math"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
)

const (
	maxStrata  = 50   // entry points in one comparison; the least busy are pooled
	tailShare  = 0.02 // of the requests has p99 in its middle
	leastTail  = 20   // requests give a steady mean
	tailOneIn  = 10   // a wider part of the requests is no tail
	tailBudget = 0.4  // of the sample goes to each of the three sides of a tail
)

var (
	tailWords    = phrasing{"the extra time in slow requests", "slow requests", "all requests"}
	typicalWords = phrasing{whole: "a typical request's time"}
)

// tailSize is a share of n, widened to leastTail while that is still a tail.
func tailSize(n int, share float64) int {
	return max(1, int(share*float64(n)), min(leastTail, n/tailOneIn))
}

// newTail sets the slowest k of an entry point's requests against its typical ones. It draws no sample.
func newTail(e entry, all ranked, k int) *stratum {
	const ceilingFactor = 4 // times the tail's median excess, so that a few outliers do not set its mean
	tail, others := all[len(all)-k:], all[:len(all)-k]
	usual := all.typical()
	st := &stratum{entry: e.op}
	st.mean[fast] = usual.mean(math.Inf(1))
	st.ceiling[fast] = math.Inf(1)
	if k > 0 {
		st.ceiling[slow] = max(tail.at(p75), st.mean[fast]+ceilingFactor*(tail.at(p50)-st.mean[fast]))
		st.mean[slow] = tail.mean(st.ceiling[slow])
	}
	from := min(len(all)*typicalFrom/100, len(others))
	to := min(from+len(usual), len(others))
	st.sample = [3][]*Request{usual, tail, slices.Concat(others[:from], others[to:])}
	return st
}

// draw replaces each side by the sample that is measured.
func draw(strata []*stratum, budget float64) {
	for _, st := range strata {
		for side, requests := range st.sample {
			if st.share[slow] == 0 {
				requests = nil
			}
			st.sample[side] = sampleOf(requests, budget*st.share[slow])
		}
	}
}

// unusual returns how far an entry point's tail lies beyond the reach of its ordinary spread. The
// spread is read from the faster half, which a fault in a minority of requests leaves alone.
func unusual(all ranked, st *stratum) float64 {
	const deviations = 4                        // ordinary variation seldom goes further
	spread := all.at(p40) / max(1, all.at(p10)) // one standard deviation, were it lognormal
	return max(0, st.mean[slow]-st.mean[fast]*math.Pow(spread, deviations))
}

// outliers returns, for each stratum, the most time per slow request that one operation spends on
// the critical path beyond three times its usual length. It sees a fault in a short span that the
// spread of whole requests would hide.
func (m *meter) outliers() map[*stratum]float64 {
	const ordinary = 3 // upper quartiles, which a healthy operation seldom exceeds
	type key struct {
		stratum *stratum
		op      int32
	}
	usual := map[key][]float64{}
	for _, r := range m.readings {
		for _, v := range r.visits {
			if k := (key{r.stratum, v.op}); r.side != slow {
				usual[k] = append(usual[k], float64(v.own))
			}
		}
	}
	reach := map[key]float64{}
	for k, times := range usual {
		reach[k] = ordinary * quantile(sorted(times), p75)
	}
	sums, most := map[key]float64{}, map[*stratum]float64{}
	for _, r := range m.readings {
		for _, v := range r.visits {
			if k := (key{r.stratum, v.op}); r.side == slow {
				excess := min(float64(v.critical), float64(v.own)-reach[k], r.stratum.ceiling[slow])
				sums[k] += max(0, excess) / float64(len(r.stratum.sample[slow]))
				most[r.stratum] = max(most[r.stratum], sums[k])
			}
		}
	}
	return most
}

// reweigh makes the strata's shares, on both sides, their parts of the slow side's total.
func reweigh(strata []*stratum) {
	total := 0.0
	for _, st := range strata {
		total += st.share[slow]
	}
	for _, st := range strata {
		st.share = [2]float64{st.share[slow] / total, st.share[slow] / total}
	}
}

// Tail explains the slowest requests of each entry point against its typical ones.
//
// Entry points compete by the time that their tails add beyond ordinary variation, so that a
// request that is always slow and variable does not hide a fault in a quick one.
func Tail(requests []*Request) Explanation {
	const (
		leastRatio   = 1.2  // of slow to typical: a flatter tail has nothing to explain
		longRatio    = 1.5  // a longer tail is worth explaining within its entry point
		ordinaryPart = 0.02 // of an ordinary tail counts, so that such tails still have an order
		clearExcess  = 0.15 // of a typical request, beyond ordinary variation, makes a tail clear
	)
	entries := byEntry(requests)
	if len(entries) == 0 || len(entries[0].requests) < minEntry {
		return Explanation{Hints: []string{fmt.Sprintf("telling slow requests from typical ones takes at least %d at one entry point", minEntry)}}
	}
	var strata []*stratum
	beyond := map[*stratum]float64{}
	for _, e := range entries {
		if len(e.requests) < minEntry {
			continue
		}
		all, k := byDuration(e.requests), tailSize(len(e.requests), tailShare)
		if st := newTail(e, all, k); st.mean[slow] > leastRatio*st.mean[fast] {
			st.share[slow] = float64(k)
			beyond[st] = unusual(all, st)
			strata = append(strata, st)
		}
	}
	reweigh(strata)
	draw(strata, tailBudget)
	m := measure(strata)
	outliers := m.outliers()
	scores := map[*stratum]float64{}
	top := 0.0
	for _, st := range strata {
		beyond[st] = max(beyond[st], outliers[st])
		scores[st] = st.share[slow] * max(beyond[st], ordinaryPart*(st.mean[slow]-st.mean[fast]))
		top = max(top, scores[st])
	}
	chosen := slices.DeleteFunc(slices.Clone(strata), func(st *stratum) bool { return scores[st] < top/rivalOneIn })
	if len(chosen) < len(strata) {
		reweigh(chosen)
		m = measure(chosen)
	}
	clearTail := slices.ContainsFunc(chosen, func(st *stratum) bool { return beyond[st] > clearExcess*st.mean[fast] })
	longTail := clearTail ||
		slices.ContainsFunc(chosen, func(st *stratum) bool { return st.mean[slow] >= longRatio*st.mean[fast] })
	words := tailWords
	if len(chosen) == 1 && len(entries) > 1 {
		words.whole = "the extra time in slow " + label(chosen[0].entry) + " requests"
	}
	m.severalEntries = len(entries) > 1
	e := m.explainTail(chosen, words, clearTail)
	// With little to tell within entry points, the slowest requests may just be those of a slow one.
	if len(entries) > 1 && len(e.Markers) == 0 && (len(e.Causes) == 0 || !longTail) {
		overall := slowest(requests, tailSize(len(requests), tailShare), tailWords)
		if len(overall.Causes) > 0 && overall.Causes[0].Kind == Mix {
			return overall
		}
	}
	return e
}

// slowest explains the k slowest requests, whatever their entry point, as an SLO sees them.
func slowest(requests []*Request, k int, words phrasing) Explanation {
	const clearExcess = 0.25 // as in Tail, but without the outliers of single operations
	k = min(k, len(requests)/2)
	if k < 1 {
		return Explanation{}
	}
	limit := float64(byDuration(requests)[len(requests)-k-1].Duration)
	entries := byEntry(requests)
	var strata []*stratum
	clearTail := false
	for _, e := range entries {
		all := byDuration(e.requests)
		n := len(all.over(limit))
		st := newTail(e, all, n)
		st.share = [2]float64{float64(len(all)) / float64(len(requests)), float64(n) / float64(k)}
		clearTail = clearTail || unusual(all, st) > clearExcess*st.mean[fast]
		strata = append(strata, st)
	}
	draw(strata, tailBudget)
	return measure(strata).explainTail(strata, words, clearTail)
}

func (m *meter) explainTail(strata []*stratum, words phrasing, clearTail bool) Explanation {
	found, total := m.costs(strata)
	if mix, ok := mixCost(strata); ok {
		found, total = append(found, mix), total+mix.added
	}
	found = largest(merge(found), total)
	for i := range found {
		found[i].evidence = tailEvidence(strata, found[i].share)
		if found[0].kind == MoreCalls || found[0].kind == Mix { // the slowest requests may only be the largest
			found[i].sure *= usersDoing
		}
	}
	markers := m.tailMarkers()
	const clearLead = 0.4 // something always comes first, so in a tail of ordinary variation it must hold this much
	needed := clearLead
	if clearTail || len(markers) > 0 {
		needed = leastShare
	}
	if len(found) > 0 && found[0].share < needed {
		hint := fmt.Sprintf("%s is spread over many spans; the largest, %s, holds %s",
			words.whole, label(found[0].op), percent(found[0].share))
		return Explanation{Markers: describeMarkers(markers, words.slow), Hints: []string{hint}}
	}
	e := m.explain(found, words, func(f cost) string { return m.where(f, markers) })
	e.Markers = describeMarkers(markers, words.slow)
	return e
}

// tailEvidence is that of a share of the tail's extra time.
func tailEvidence(strata []*stratum, share float64) evidence {
	var typical, slowest float64
	for _, st := range strata {
		typical, slowest = typical+st.share[fast]*st.mean[fast], slowest+st.share[slow]*st.mean[slow]
	}
	return evidence{
		sure: alwaysThere * sureness(slowest/max(1, typical), math.Inf(1), 0),
		harm: tailShare * share * fraction(slowest-typical, slowest),
	}
}

// typical shows where the time of typical requests goes, for when all of them are too slow.
func typical(requests []*Request) Explanation {
	if len(requests) == 0 {
		return Explanation{}
	}
	m, found, total := measureTypical(requests)
	return m.explain(largest(found, total), typicalWords, nil)
}

// serviceTime names the span that holds most of a typical request's time once it has left the queue.
func serviceTime(requests []*Request) Cause {
	m, found, total := measureTypical(requests)
	found = slices.DeleteFunc(found, func(f cost) bool {
		total -= f.added * float64(count(f.kind == Queueing))
		return f.kind == Queueing || f.op.Service == artifacts.GeneratorService
	})
	if len(found) == 0 {
		return Cause{}
	}
	return m.explain(largest(found, max(1, total))[:1], phrasing{whole: "the time after the queue"}, nil).Causes[0]
}

func measureTypical(requests []*Request) (m *meter, found []cost, total float64) {
	middle := middleHalf(byDuration(requests))
	entries := byEntry(middle)
	var strata []*stratum
	for _, e := range entries {
		st := &stratum{entry: e.op, ceiling: [2]float64{math.Inf(1), math.Inf(1)}}
		st.sample[slow] = e.requests
		st.share[slow] = float64(len(e.requests)) / float64(len(middle))
		st.mean[slow] = ranked(e.requests).mean(math.Inf(1))
		strata = append(strata, st)
	}
	draw(strata, tailBudget)
	m = measure(strata)
	found, total = m.costs(strata)
	return m, found, total
}
