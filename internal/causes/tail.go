package causes

import (
	"fmt"
	"math"
	"slices"
)

// maxStrata bounds the entry points in one comparison; the busiest are kept.
const maxStrata = 50

var (
	tailWords    = phrasing{"the extra time in slow requests", "slow requests", "all requests"}
	typicalWords = phrasing{whole: "a typical request's time"}
)

// tailSize is the slowest 2%, which has p99 in its middle, widened to 20 while that is at most a tenth.
func tailSize(n int) int { return max(1, n/50, min(20, n/10)) }

// newTail sets the slowest k of an entry point's requests against its typical ones. It draws no sample.
func newTail(e entry, all ranked, k int) *stratum {
	tail, others := all[len(all)-k:], all[:len(all)-k]
	usual := all.typical()
	st := &stratum{entry: e.op}
	st.mean[fast], st.ceiling[fast] = usual.mean(math.Inf(1)), math.Inf(1)
	if k > 0 {
		st.ceiling[slow] = max(tail.at(0.75), st.mean[fast]+4*(tail.at(0.5)-st.mean[fast]))
		st.mean[slow] = tail.mean(st.ceiling[slow])
	}
	from := min(len(all)/5, len(others))
	to := min(from+len(usual), len(others))
	st.sample = [3][]*Request{usual, tail, slices.Concat(others[:from], others[to:])}
	return st
}

// draw replaces each side by the sample that is measured.
func draw(strata []*stratum, allowance float64) {
	for _, st := range strata {
		for side, requests := range st.sample {
			if st.share[slow] == 0 {
				requests = nil
			}
			st.sample[side] = sampleOf(requests, allowance*st.share[slow])
		}
	}
}

// unusual returns how far an entry point's tail lies beyond the reach of its ordinary spread. The
// spread is read from the faster half, which a fault in a minority of requests leaves alone.
func unusual(all ranked, st *stratum) float64 {
	spread := all.at(0.4) / max(1, all.at(0.1)) // one standard deviation, were it lognormal
	return max(0, st.mean[slow]-st.mean[fast]*math.Pow(spread, 4))
}

// Tail explains the slowest requests of each entry point against its typical ones.
//
// Entry points compete by the time that their tails add beyond their ordinary spread, so that a
// request that is always slow and variable does not hide a fault in a quick one.
func Tail(requests []*Request) Explanation {
	entries := byEntry(requests)
	var strata []*stratum
	var scores []float64
	clearTail := false
	for _, e := range entries[:min(maxStrata, len(entries))] {
		if len(e.requests) < minEntry {
			break
		}
		all, k := rank(e.requests), tailSize(len(e.requests))
		st := newTail(e, all, k)
		if st.mean[slow] < 1.2*st.mean[fast] || st.mean[slow] == 0 {
			continue
		}
		st.share[slow] = float64(k)
		beyond := unusual(all, st)
		clearTail = clearTail || beyond > 0.25*st.mean[fast]
		strata = append(strata, st)
		scores = append(scores, float64(k)*max(beyond, 0.02*(st.mean[slow]-st.mean[fast])))
	}
	if len(entries) == 0 || len(entries[0].requests) < minEntry {
		return Explanation{Hints: []string{fmt.Sprintf("telling slow requests from typical ones takes at least %d at one entry point", minEntry)}}
	}
	if !clearTail && len(entries) > 1 {
		if e := slowest(requests, tailSize(len(requests)), tailWords); len(e.Causes) > 0 && e.Causes[0].Kind == Mix {
			return e
		}
	}
	var chosen []*stratum
	total := 0.0
	for i, st := range strata {
		if scores[i] >= slices.Max(scores)/4 {
			chosen, total = append(chosen, st), total+st.share[slow]
		}
	}
	if len(chosen) == 0 {
		return Explanation{}
	}
	for _, st := range chosen {
		st.share = [2]float64{st.share[slow] / total, st.share[slow] / total}
	}
	words := tailWords
	if len(chosen) == 1 && len(entries) > 1 {
		words.whole = "the extra time in slow " + label(chosen[0].entry) + " requests"
	}
	return explainTail(chosen, words, clearTail)
}

// slowest explains the k slowest requests, whatever their entry point, as an SLO sees them.
func slowest(requests []*Request, k int, words phrasing) Explanation {
	if k = min(k, len(requests)/2); k < 1 {
		return Explanation{}
	}
	limit := float64(rank(requests)[len(requests)-k-1].Duration)
	entries := byEntry(requests)
	var strata []*stratum
	clearTail := false
	for _, e := range entries[:min(maxStrata, len(entries))] {
		all := rank(e.requests)
		n := len(all.over(limit))
		st := newTail(e, all, n)
		st.share = [2]float64{float64(len(all)) / float64(len(requests)), float64(n) / float64(k)}
		clearTail = clearTail || unusual(all, st) > 0.25*st.mean[fast]
		strata = append(strata, st)
	}
	return explainTail(strata, words, clearTail)
}

func explainTail(strata []*stratum, words phrasing, clearTail bool) Explanation {
	draw(strata, 0.4)
	m := measure(strata)
	found, total := m.findings(strata)
	if mix, ok := mixFinding(strata); ok {
		found, total = append(found, mix), total+mix.added
	}
	found = best(found, total)
	markers := m.markers(nil)
	// Something always comes first. In a tail of ordinary variation it must lead by a distance.
	needed := 0.4
	if clearTail || len(markers) > 0 {
		needed = 0.1
	}
	if len(found) > 0 && found[0].share < needed {
		e := m.explain(nil, markers, words)
		e.Hints = append(e.Hints, fmt.Sprintf("%s is spread thinly: the largest part, %s, is %s", words.whole, label(found[0].op), percent(found[0].share)))
		return e
	}
	return m.explain(found, markers, words)
}

// typical shows where the time of typical requests goes, for when all of them are too slow.
func typical(requests []*Request) Explanation {
	if len(requests) == 0 {
		return Explanation{}
	}
	m, found, total := measureTypical(requests)
	return m.explain(best(found, total), nil, typicalWords)
}

// serviceTime names the span that holds most of a typical request's time once it has left the queue.
func serviceTime(requests []*Request) Cause {
	m, found, total := measureTypical(requests)
	found = slices.DeleteFunc(found, func(f finding) bool {
		total -= f.added * float64(count(f.kind == Queueing))
		return f.kind == Queueing || f.op.Service == Generator
	})
	if len(found) == 0 {
		return Cause{}
	}
	return m.explain(best(found, max(1, total))[:1], nil, phrasing{whole: "the time after the queue"}).Causes[0]
}

func measureTypical(requests []*Request) (m *meter, found []finding, total float64) {
	all := rank(requests)
	middle := all[len(all)/4 : len(all)-len(all)/4]
	entries := byEntry(middle)
	var strata []*stratum
	for _, e := range entries[:min(maxStrata, len(entries))] {
		st := &stratum{entry: e.op, ceiling: [2]float64{math.Inf(1), math.Inf(1)}}
		st.sample[slow], st.share[slow] = e.requests, float64(len(e.requests))/float64(len(middle))
		st.mean[slow] = ranked(e.requests).mean(math.Inf(1))
		strata = append(strata, st)
	}
	draw(strata, 0.4)
	m = measure(strata)
	found, total = m.findings(strata)
	return m, found, total
}
