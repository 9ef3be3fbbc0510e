package causes

import (
	"math"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/spans"
)

const (
	overrunOneIn = 4  // a span that overruns by more of a length was not waited for
	jitterOneIn  = 10 // spans that meet may seem to overlap by this part of a length
)

// normalized holds the copies of requests that are measured. In them each call has a name of its own, no clock
// is skewed, a wrapper is the parent of what it wraps, and background work hides nothing.
type normalized struct {
	copyOf   map[*Request]*Request
	targets  map[spans.Operation]string          // what an operation calls, where its name does not say
	peers    map[spans.Operation]string          // the service that it calls, where that sends no server spans
	recorded map[spans.Operation]spans.Operation // its name in the input, with ids folded
}

func normalize(all []*Request) normalized {
	m := normalized{
		copyOf: make(map[*Request]*Request, len(all)), targets: map[spans.Operation]string{},
		peers: map[spans.Operation]string{}, recorded: map[spans.Operation]spans.Operation{},
	}
	var stores numbering[*spans.Store]
	var requests [][]*Request // by store
	for _, r := range all {
		if m.copyOf[r] != nil {
			continue
		}
		m.copyOf[r] = new(*r)
		n := int(stores.of(r.Store))
		if n == len(requests) {
			requests = append(requests, nil)
		}
		requests[n] = append(requests[n], m.copyOf[r])
	}
	copies := make([]*spans.Store, len(requests))
	for n, of := range requests {
		roots := make([]int32, len(of))
		for t, r := range of {
			roots[t] = r.Root
		}
		copies[n] = stores.values[n].Copy(roots)
		for t, r := range of {
			r.whole, r.Store = r.Store.Parent[r.Root] < 0, copies[n]
			r.Root, _ = r.Store.Trace(t)
		}
		unskew(copies[n])
	}
	m.nameCalls(copies)
	setBackgroundAside(copies)
	wrappers := findWrappers(copies)
	for _, s := range copies {
		for i := range int32(s.Len()) {
			if wrappers[s.Op[i]] {
				adopt(s, i)
			}
		}
	}
	return m
}

// setBackgroundAside moves work that nearly always outlives its request to after its parent. Or the
// critical path would take it for the last call, and pass over the one that the parent was waiting for.
func setBackgroundAside(stores []*spans.Store) {
	each := func(visit func(s *spans.Store, i int32, outlives bool)) {
		for _, s := range stores {
			for root := int32(0); int(root) < s.Len(); root = s.After[root] {
				for i := root + 1; i < s.After[root]; i++ {
					// A call that its parent gave up on was waited for.
					visit(s, i, s.End(i)-max(s.End(root), s.End(s.Parent[i])) > s.Dur[i]/overrunOneIn &&
						s.Flags[s.Parent[i]]&spans.Failed == 0)
				}
			}
		}
	}
	if len(stores) == 0 {
		return
	}
	const against = 2 // votes for a span that ends in time, to one: over two thirds must outlive
	lead := make([]int, len(stores[0].Ops))
	each(func(s *spans.Store, i int32, outlives bool) { lead[s.Op[i]] += (1+against)*count(outlives) - against })
	each(func(s *spans.Store, i int32, _ bool) {
		if by := s.End(s.Parent[i]) - s.Start[i]; lead[s.Op[i]] > 0 && by > 0 && by < s.Dur[i] {
			for c := i; c < s.After[i]; c++ {
				s.Start[c] += by
			}
		}
	})
}

func serviceOf(s *spans.Store, i int32) string { return s.Ops[s.Op[i]].Service }

// calleeOf returns the server span of which span i is the client, or -1. Without kinds, a client is a span
// within a service whose only child is in another.
func calleeOf(s *spans.Store, i int32) int32 {
	kind, callee := s.Flags[i].Kind(), int32(-1)
	if s.After[i] == i+1 || kind == spans.Server || kind >= spans.Producer || serviceOf(s, i) == artifacts.GeneratorService {
		return -1
	}
	if kind != spans.Client && (s.After[i+1] != s.After[i] || s.Parent[i] < 0 || serviceOf(s, s.Parent[i]) != serviceOf(s, i)) {
		return -1
	}
	for c := i + 1; c < s.After[i]; c = s.After[c] {
		other := s.Flags[c].Kind()
		remote := serviceOf(s, c) != serviceOf(s, i)
		switch {
		case other == spans.Server && (remote || kind == spans.Client):
		case remote && other <= spans.Internal && kind != spans.Internal:
		default:
			continue
		}
		// One that lasts much longer than the call was not waited for.
		if callee >= 0 || s.Dur[c] > s.Dur[i]+s.Dur[i]/overrunOneIn {
			return -1
		}
		callee = c
	}
	return callee
}

// unskew moves each callee, with all under it, into its client span, and likewise any other service's span that
// would start before its parent. Lengths are each from one clock, so the time left over is true.
func unskew(s *spans.Store) {
	shift := make([]int64, s.Len())
	callees := make([]int32, s.Len())
	for i := range int32(s.Len()) {
		callees[i] = calleeOf(s, i)
		p := s.Parent[i]
		if p < 0 {
			continue
		}
		shift[i] = shift[p]
		start := s.Start[i] + shift[i]
		early, late := s.Start[p]-start, start+s.Dur[i]-s.End(p)
		switch ahead := early > 0 && serviceOf(s, i) != serviceOf(s, p); {
		case ahead && s.Dur[i] <= s.Dur[p], max(early, late) > 0 && callees[p] == i:
			shift[i] += (early - late) / 2
		case ahead:
			shift[i] += early
		}
		s.Start[i] += shift[i]
	}
}

// wrapped returns the end of the run of siblings that lie within childless span w, and the time that they cover.
func wrapped(s *spans.Store, w int32) (after int32, covered int64) {
	p := s.Parent[w]
	if p < 0 || s.After[w] != w+1 || serviceOf(s, w) != serviceOf(s, p) {
		return w + 1, 0
	}
	const most = 1000 // siblings, which bounds the work among very many parallel calls
	reached, limit := s.Start[w], s.End(w)+s.Dur[w]/jitterOneIn
	after = w + 1
	for n := 0; n < most && after < s.After[p] && s.Start[after] < s.End(w) && s.End(after) <= limit && s.Op[after] != s.Op[w]; n++ {
		covered += max(0, s.End(after)-max(reached, s.Start[after]))
		reached, after = max(reached, s.End(after)), s.After[after]
	}
	return after, covered
}

// findWrappers tells a span that covers its siblings' work, as a filter's or a handler's does, from a longer call beside
// them: it does so nearly always, and what is left of it varies less than its length. A parallel call's would vary more.
func findWrappers(stores []*spans.Store) map[uint32]bool {
	const (
		wrapsPercent = 70  // of its spans must cover siblings: the rest may have had none to cover
		steadier     = 0.7 // the remainder's deviation over the length's, clearly under 1
	)
	type evidence struct{ lengths, rests []float64 }
	byOp, all := map[uint32]*evidence{}, map[uint32]int{}
	for _, s := range stores {
		for i := range int32(s.Len()) {
			all[s.Op[i]]++
			if _, covered := wrapped(s, i); covered > 0 {
				if byOp[s.Op[i]] == nil {
					byOp[s.Op[i]] = &evidence{}
				}
				e := byOp[s.Op[i]]
				e.lengths = append(e.lengths, float64(s.Dur[i]))
				e.rests = append(e.rests, float64(s.Dur[i]-covered))
			}
		}
	}
	wrappers := map[uint32]bool{}
	for op, e := range byOp {
		if n := len(e.rests); n >= minEntry && 100*n >= wrapsPercent*all[op] &&
			deviation(e.rests) < steadier*deviation(e.lengths) {
			wrappers[op] = true
		}
	}
	return wrappers
}

// deviation is the mean distance from the median.
func deviation(values []float64) (sum float64) {
	median := medianOf(values)
	for _, v := range values {
		sum += math.Abs(v - median)
	}
	return sum / float64(len(values))
}

// adopt makes a wrapper the parent of what it wraps.
func adopt(s *spans.Store, w int32) {
	after, _ := wrapped(s, w)
	for c := w + 1; c < after; c = s.After[c] {
		s.Parent[c], s.Dur[w] = w, max(s.Dur[w], s.End(c)-s.Start[w])
	}
	s.After[w] = max(s.After[w], after)
}
