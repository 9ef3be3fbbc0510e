package causes

import (
	"math"
	"slices"

	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/text/units"
)

const (
	// usualFailures is added to each rate of failure, since healthy calls fail a few times in a hundred now and then.
	usualFailures = 0.05
	// steadyShare of the requests is what trouble must spoil to be a cause when it is not known to be new.
	steadyShare = 0.01
)

// failureFactor is how much worse one rate of failure is than another.
func failureFactor(before, after float64) float64 {
	return (after + usualFailures) / (before + usualFailures)
}

// An outbreak is how the traces that show something lie in time.
type outbreak struct {
	evidence
	traces      []int   // of head, or of the outbreak where that has a beginning and there is no base
	share, once float64 // of the traces then, and of those before
	since, till int64   // zero if it began or ended outside the input
	isNew       bool
	during      float64 // the share from since to till, which with a base need not be all of head
}

// outbreakOf takes the numbers of the traces that show something, in order. exposed counts the traces in a range
// that could have shown it, so that more of a route that always fails is no outbreak.
// tries is how many things are tried.
func (v *timeline) outbreakOf(traces []int, exposed func(from, to int) float64, tries int) outbreak {
	within := func(from, to int) []int {
		lo, _ := slices.BinarySearch(traces, from)
		hi, _ := slices.BinarySearch(traces, to)
		return traces[lo:hi]
	}
	// rise sets the traces from begin to end-1 against all those before them.
	rise := func(begin, end int, chance float64) evidence {
		before, k := float64(len(within(0, begin))), float64(len(within(begin, end)))
		total, n := max(before, exposed(0, begin)), max(k, exposed(begin, end))
		if total == 0 { // a call that is new is set against the requests that did without it
			total = float64(begin)
		}
		if k < leastCalls || total == 0 {
			return evidence{}
		}
		sure := sureness(failureFactor(before/total, k/n), rateRise(before, total, k, n), chance)
		return evidence{sure, (k - n*before/total) / float64(v.size-v.split)}
	}
	o := outbreak{traces: within(v.split, v.size)}
	o.share = fraction(float64(len(o.traces)), float64(v.size-v.split))
	if v.split > 0 {
		o.once, o.evidence = float64(len(traces)-len(o.traces))/float64(v.split), rise(v.split, v.size, byChance(tries))
		o.isNew = o.sure > 0
	} else {
		failing := fraction(float64(len(traces)), exposed(0, v.size))
		o.sure = alwaysThere * sureness(failureFactor(0, failing), math.Inf(1), 0)
		o.harm = o.share
	}
	first := v.split * count(!v.Unbroken)
	searched := within(first, v.size)
	from, to := densest(searched, v.size-first)
	if to-from < leastCalls {
		return o
	}
	begin, end := searched[from], searched[to-1]+1
	// Every stretch was tried, so chance is allowed less.
	stretches := tries * len(searched) * len(searched)
	burst := rise(begin, end, byChance(stretches))
	if burst.sure == 0 || end <= v.split || !rises(from, begin-first, to-from, end-begin, stretches) {
		return o
	}
	o.since, o.during = v.start(begin), float64(to-from)/float64(end-begin)
	if rises(len(searched)-to, v.size-end, to-from, end-begin, stretches) {
		o.till = v.start(end)
	}
	if !o.isNew {
		o.traces, o.isNew = searched[from:to], true
		o.evidence = burst
	}
	if v.split == 0 {
		o.share, o.once = o.during, float64(from)/float64(begin-first)
	}
	return o
}

// rises reports whether k of n is at least twice as common as before of total, and beyond chance in so many tries.
func rises(before, total, k, n, tries int) bool {
	return total > 0 && float64(k)*float64(total) >= 2*float64(before)*float64(n) &&
		stats.AtLeast(k, k+before, float64(n)/float64(n+total)) < risk/float64(tries)
}

// matters reports whether an outbreak is a cause. visibleShare is the share of its traces that a user would notice.
func (v *timeline) matters(o outbreak, visibleShare float64) bool {
	return o.isNew || v.split == 0 && o.share*visibleShare >= steadyShare
}

func rate(share float64) string {
	const wholeFrom = 0.095 // what rounds to 10% or more needs no decimals
	if share >= wholeFrom {
		return percent(share)
	}
	return units.Percent(float64(int(share*1e4+0.5)) / 1e4)
}

// densest is the part of some sorted numbers, out of total, that most exceeds their mean density.
func densest(numbers []int, total int) (from, to int) {
	density := float64(len(numbers)) / float64(total)
	// Half the density counts against a stretch, so that a sparse beginning is still within it.
	cost := density / (1 + math.Sqrt(1-density))
	best := 0.0
	sum := 0.0
	begin := 0
	for i, n := range numbers {
		if i > 0 {
			sum -= cost * float64(n-numbers[i-1]-1)
		}
		if sum <= 0 {
			sum, begin = 0, i
		}
		sum += 1 - cost
		if sum > best {
			best, from, to = sum, begin, i+1
		}
	}
	return from, to
}

// extent words how many requests an outbreak reached, and when. Each share stands beside the time that it is of.
func (v *timeline) extent(o outbreak) string {
	var when, before string
	if o.since > 0 && o.till > 0 {
		when = " from " + v.Clock(o.since) + " to " + v.Clock(o.till)
	} else if o.since > 0 {
		when = " since " + v.Clock(o.since)
	}
	if o.isNew {
		before = " (" + rate(o.once) + " before)"
	}
	if when == "" || v.split == 0 {
		return "in " + rate(o.share) + " of requests" + when + before
	}
	if rate(o.during) != rate(o.share) {
		when = " and in " + rate(o.during) + when
	}
	return "in " + rate(o.share) + " of requests" + before + "," + when
}
