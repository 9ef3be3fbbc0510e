package causes

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/internal/spans/traces"
)

const (
	// MaxRequests is how many requests of one input are worth looking at.
	MaxRequests = 50_000
	// One side of a comparison is measured on at most so many requests, and about so many spans.
	sampleRequests = 4000
	sampleSpans    = 80_000
	// An entry point with fewer requests has no tail to speak of.
	minEntry = 5

	sampleSlow  = 2000 // operations give a share to about a percent
	sampleProbe = 100  // requests show the usual shape of a trace
	sampleLeast = 30   // requests give a usable mean, however small their share of the budget
	// Typical requests lie a little below the middle, so that they stay healthy when one of two workers is slow.
	typicalFrom, typicalTo = 20, 55 // percentiles
)

// Request is a root span with everything under it.
type Request struct {
	Entry           spans.Operation
	Start, Duration int64 // nanoseconds; Start is 0 if it is unknown
	Store           *spans.Store
	Root            int32

	whole bool // in a normalized copy: Root had no parent
}

func (r *Request) traceID() string { return r.Store.TraceID(r.Store.TraceOf(r.Root)) }

// Requests returns a store's requests in order of start, or a fair sample of limit of them.
//
// Roots whose parent is missing are parts of requests, and count only where true roots are scarce.
// In the spans of a run only the generator's roots count: the rest is background work.
func Requests(s *spans.Store, limit int) []*Request {
	const scarceOneIn = 10 // so few true roots suggest that the entry service is not traced
	if s == nil || s.Start == nil {
		return nil
	}
	var operations, whole, parts []int32
	for _, e := range traces.Entries(s) {
		switch {
		case e.Orphans:
			parts = append(parts, e.Roots...)
		case s.Ops[e.Op].Service == artifacts.GeneratorService:
			operations = append(operations, e.Roots...)
		default:
			whole = append(whole, e.Roots...)
		}
	}
	roots := whole
	if len(operations) > 0 {
		roots = operations
	} else if scarceOneIn*len(whole) < len(parts) {
		roots = append(whole, parts...)
	}
	return requestsAt(s, sample(roots, limit))
}

func requestsAt(s *spans.Store, roots []int32) []*Request {
	all := make([]Request, len(roots))
	requests := make([]*Request, len(roots))
	t, folded := targetsOf(s), map[uint32]string{}
	for i, root := range roots {
		all[i] = Request{Entry: t.entry(root, folded), Start: s.Start[root], Duration: s.Dur[root], Store: s, Root: root}
		requests[i] = &all[i]
	}
	slices.SortFunc(requests, func(a, b *Request) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.Root, b.Root)) })
	return requests
}

// sample picks n items, in order: one at random from each of n equal stretches. That follows the
// items as closely as a stride does, but cannot fall in step with a round robin.
func sample[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	random := rand.New(rand.NewPCG(uint64(len(items)), uint64(n)))
	picked := make([]T, n)
	for i := range picked {
		from := int64(i) * int64(len(items)) / int64(n)
		to := int64(i+1) * int64(len(items)) / int64(n)
		picked[i] = items[from+random.Int64N(to-from)]
	}
	return picked
}

// sampleOf returns what is measured of requests, given their share of one side's budget.
func sampleOf(requests []*Request, share float64) []*Request {
	probe, size := sample(requests, sampleProbe), 1
	for _, r := range probe {
		size += int(r.Store.After[r.Root] - r.Root)
	}
	allowed := min(sampleRequests, sampleSpans*len(probe)/size)
	return sample(requests, max(int(share*float64(allowed)), min(allowed, sampleLeast), 2))
}

// An entry is the requests of one entry point, in the order given.
type entry struct {
	op       spans.Operation
	requests []*Request
}

// byEntry groups requests, the busiest entry point first. Where most root names are nearly unique
// ("GET /user/42"), those are pooled into one entry point with no name. So are those past maxStrata.
func byEntry(requests []*Request) []entry {
	var entries []entry
	number := map[spans.Operation]int{}
	for _, r := range requests {
		i, ok := number[r.Entry]
		if !ok {
			i, number[r.Entry] = len(entries), len(entries)
			entries = append(entries, entry{op: r.Entry})
		}
		entries[i].requests = append(entries[i].requests, r)
	}
	rare := slices.DeleteFunc(slices.Clone(requests), func(r *Request) bool { return len(entries[number[r.Entry]].requests) >= minEntry })
	if len(entries) > 2*minEntry && 2*len(rare) > len(requests) {
		entries = slices.DeleteFunc(entries, func(e entry) bool { return len(e.requests) < minEntry })
		entries = append(entries, entry{requests: rare})
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(len(b.requests), len(a.requests)) })
	if len(entries) <= maxStrata {
		return entries
	}
	others := map[*Request]bool{}
	for i, e := range entries {
		for _, r := range e.requests {
			others[r] = i >= maxStrata-1 || e.op == spans.Operation{}
		}
	}
	entries = slices.DeleteFunc(entries[:maxStrata-1], func(e entry) bool { return e.op == spans.Operation{} })
	return append(entries, entry{requests: slices.DeleteFunc(slices.Clone(requests), func(r *Request) bool { return !others[r] })})
}

// ranked is requests in order of duration. Its methods need at least one.
type ranked []*Request

func byDuration(requests []*Request) ranked {
	r := slices.Clone(requests)
	slices.SortFunc(r, func(a, b *Request) int {
		return cmp.Or(cmp.Compare(a.Duration, b.Duration), cmp.Compare(a.Start, b.Start), cmp.Compare(a.Root, b.Root))
	})
	return r
}

func (r ranked) at(q float64) float64 {
	return float64(r[min(int(q*float64(len(r))), len(r)-1)].Duration)
}

func (r ranked) typical() ranked {
	from := len(r) * typicalFrom / 100
	return r[from:max(len(r)*typicalTo/100, from+1)]
}

func middleHalf[S ~[]E, E any](s S) S { return s[len(s)/4 : len(s)-len(s)/4] }

// over returns the requests that took longer than limit.
func (r ranked) over(limit float64) ranked {
	return r[sort.Search(len(r), func(i int) bool { return float64(r[i].Duration) > limit }):]
}

// mean is the mean duration, counting none as more than ceiling.
func (r ranked) mean(ceiling float64) float64 {
	sum := 0.0
	for _, request := range r {
		sum += min(float64(request.Duration), ceiling)
	}
	return sum / float64(max(1, len(r)))
}
