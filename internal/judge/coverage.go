package judge

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// An absent span was either never made, or not sampled, or lost, and only the last flatters an SLO.
// This file tells them apart. It puts a placeholder for each span that seems lost, as bad as the request
// allows, and sees whether the SLO still holds.

// leastCoverage is the share of requests that must have a span, when its service falls
// silent. Under it, a run with few traces also gets a warning.
const leastCoverage = 0.95

// Chance must be this unlikely before it is ruled out. Sampling is random, but which requests make
// a span goes in bursts, so a gap among traces that did come needs more.
const (
	unlikely      = 2e-3
	unlikelyBurst = 1e-6
)

// lostSpanSearch is the search for what is missing of one SLO's span.
type lostSpanSearch struct {
	slo.Objective
	placement
	multiplier float64
	// excused tells the requests whose spans a planned kill took with it, whatever their length.
	excused func(unixNs int64) bool

	expected, lacking int // requests
	// likely stands in for the spans that seem lost; possible, for the other absent ones, in case all were.
	likely, possible slo.Samples
	sign             string // the clearest, in words
}

// lossDoubt says why lost spans may be all that meets an SLO, or nothing. samples is those that arrived.
func (d *Spans) lossDoubt(o slo.Objective, multiplier float64, named []bool, samples slo.Samples) string {
	x := &lostSpanSearch{Objective: o, multiplier: multiplier, placement: d.placement(named), excused: d.excused}
	if !x.joined {
		return ""
	}
	if x.excused == nil {
		x.excused = func(int64) bool { return false }
	}
	requests, elsewhere := d.requests(x.placement)
	kinds := map[uint32][]*request{}
	for i := range requests {
		kinds[requests[i].kind] = append(kinds[requests[i].kind], &requests[i])
	}
	// A kind of request that is traced, and never makes the span, owes none.
	maps.DeleteFunc(kinds, func(_ uint32, of []*request) bool {
		return len(elsewhere) == 0 && slices.ContainsFunc(of, func(r *request) bool { return r.traced }) &&
			!slices.ContainsFunc(of, func(r *request) bool { return r.calls > 0 })
	})
	silent, fatal := x.silence(requests, kinds, elsewhere)
	typical := time.Duration(stats.Median(durations(samples)))
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		x.addPlaceholders(kinds[kind], silent, typical, len(elsewhere) > 0)
	}
	likely := slices.Concat(samples, x.likely)
	if !fatal && x.holds(likely, len(x.likely)) && x.holds(append(likely, x.possible...), len(x.possible)) {
		return ""
	}
	return fmt.Sprintf("span coverage is thin: %s came for %s of %s requests, and what is missing could miss the SLO: %s; "+
		"check the exporter's queue, sampler and log", o.Name, units.Count(x.expected-x.lacking), units.Count(x.expected),
		cmp.Or(x.sign, "some that lack it are slow or failed, and too few like them have it"))
}

func durations(samples slo.Samples) []int64 {
	list := make([]int64, len(samples))
	for i, s := range samples {
		list[i] = int64(s.Latency)
	}
	return list
}

// holds judges samples, of which so many at the end are placeholders.
func (x *lostSpanSearch) holds(samples slo.Samples, placeholders int) bool {
	if x.Metric == slo.PerTrace {
		return !slices.ContainsFunc(samples[len(samples)-placeholders:], func(s slo.Sample) bool { return s.Unfinished })
	}
	return placeholders == 0 || evaluateSpans(x.Objective, slices.Clone(samples), x.multiplier).Met
}

// unknown stands in for a span of which nothing is known: it breaks any limit.
func unknown(r *request) slo.Sample { return slo.Sample{At: time.Duration(r.at), Unfinished: true} }

// silence finds the runs of requests without the span that are too long for chance, and says of each
// of those requests whether the whole service was silent. fatal says that no SLO can bear so much.
func (x *lostSpanSearch) silence(requests []request, kinds map[uint32][]*request, elsewhere []int64) (silent map[*request]bool, fatal bool) {
	var line []*request
	for i := range requests {
		// One that was turned away may never have reached a service.
		if r := &requests[i]; kinds[r.kind] != nil && (r.traced || !r.failed) && (r.calls > 0 || !x.excused(r.at)) {
			line = append(line, r)
		}
	}
	if len(line) == 0 {
		return nil, false
	}
	has := make([]bool, len(line))
	for _, at := range elsewhere {
		has[max(0, sort.Search(len(line), func(i int) bool { return line[i].at > at })-1)] = true
	}
	var gaps [][]*request
	start := 0
	for i, r := range line {
		if has[i] || r.calls > 0 {
			gaps, start = append(gaps, line[start:i]), i+1
		}
	}
	found := len(gaps)
	gaps = append(gaps, line[start:])
	slices.SortStableFunc(gaps, func(a, b []*request) int { return len(b) - len(a) })
	silent, inSilences := map[*request]bool{}, 0
	for i, gap := range gaps {
		chance := stats.GapChance(len(line), found, len(gap))
		if chance > unlikely {
			break
		}
		// A cache that expires or a consumer that batches leaves many gaps alike.
		alone := i == 0 && chance <= unlikelyBurst && (found == 0 || len(gap) > 3*len(gaps[1]))
		if !alone && (len(elsewhere) > 0 || 2*count(gap, func(r *request) bool { return r.traced }) >= len(gap)) {
			continue
		}
		whole := x.async || len(elsewhere) > 0 || 2*count(gap, func(r *request) bool { return r.serviceSeen }) < len(gap)
		for _, r := range gap {
			silent[r] = whole
		}
		who := "it was absent"
		if whole {
			who = text.List(slices.Compact(x.services), 3) + " fell silent"
			inSilences += len(gap)
		}
		since := func(r *request) string { return units.Duration(time.Duration(r.at - requests[0].at)) }
		x.sign = cmp.Or(x.sign, fmt.Sprintf("%s from %s to %s after the first request", who, since(gap[0]), since(gap[len(gap)-1])))
	}
	return silent, float64(inSilences) > (1-leastCoverage)*float64(len(line))
}

// addPlaceholders adds the placeholders for the requests of one kind.
func (x *lostSpanSearch) addPlaceholders(requests []*request, silent map[*request]bool, typical time.Duration, consumed bool) {
	full, lacking := split(requests)
	x.expected += len(requests)
	baseline := x.describe(full)
	always := float64(len(full)) >= nearlyAlways*float64(len(requests))
	// Of a span that only some requests make, a silence holds only some.
	made := float64(len(full)) / float64(max(1, len(requests)-count(lacking, func(r *request) bool { return silent[r] })))
	bias := x.bias(baseline, full, lacking)
	var inSilence, suspects float64 // each rounds a running sum
	take := func(sum *float64, share float64) bool {
		*sum += share
		return math.Round(*sum) > math.Round(*sum-share)
	}
	for _, r := range lacking {
		whole, quiet := silent[r]
		if consumed && !quiet {
			continue // its span is in another trace
		}
		x.lacking++
		shouldHaveIt := (r.orphaned || r.childless || quiet || always && (!x.async || !r.traced)) && !x.excused(r.at)
		switch placeholder, suspect := x.placeholder(baseline, r); {
		case whole:
			if take(&inSilence, cmp.Or(made, 1)) {
				x.likely = append(x.likely, unknown(r))
			}
		case shouldHaveIt:
			if !r.traced {
				placeholder.Latency = time.Duration(r.latency)
			}
			x.likely = append(x.likely, placeholder)
			x.signOf(r, suspect)
		case suspect && r.latency > bias:
			x.likely = append(x.likely, placeholder)
			x.sign = cmp.Or(x.sign, "the requests that lack it are slower, or fail more often, than those that have it")
		case suspect && x.Metric != slo.PerTrace && take(&suspects, baseline.atFaultShare):
			x.possible = append(x.possible, placeholder)
		default:
			x.possible = append(x.possible, slo.Sample{At: time.Duration(r.at), Latency: typical})
		}
	}
}

func (x *lostSpanSearch) signOf(r *request, suspect bool) {
	switch {
	case r.orphaned:
		x.sign = cmp.Or(x.sign, "its children came without it")
	case !r.traced && suspect:
		x.sign = cmp.Or(x.sign, "the traces of slow or failed requests never came")
	case !r.traced:
		x.sign = cmp.Or(x.sign, "whole traces never came")
	default:
		x.sign = cmp.Or(x.sign, "its parents came without it")
	}
}

// split sets apart the requests with no call, or with fewer than most make.
func split(requests []*request) (full, lacking []*request) {
	var calls []int
	for _, r := range requests {
		if r.calls > 0 {
			calls = append(calls, r.calls)
		}
	}
	usual := stats.Median(calls)
	if 5*count(requests, func(r *request) bool { return r.calls == usual }) < 3*len(calls) {
		usual = 1
	}
	for _, r := range requests {
		if r.calls >= max(usual, 1) && !r.orphaned {
			full = append(full, r)
		} else {
			lacking = append(lacking, r)
		}
	}
	return full, lacking
}

func count(requests []*request, is func(*request) bool) (n int) {
	for _, r := range requests {
		if is(r) {
			n++
		}
	}
	return n
}
