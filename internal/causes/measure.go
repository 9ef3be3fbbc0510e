package causes

import (
	"math"
	"slices"

	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/internal/spans/traces"
)

// The sides of a comparison.
const (
	fast = iota
	slow
	// rest is requests that are neither typical nor slow. They tell what a call usually costs when
	// typical requests never make it, and complete the crowd that markers are counted against.
	rest
)

// A stratum is one entry point's part of a comparison.
type stratum struct {
	entry  spans.Operation
	sample [3][]*Request
	// share is the entry point's share of each side's requests.
	share [2]float64
	// ceiling is the most that one request counts for, so that a freak cannot outvote the others.
	ceiling [2]float64
	// mean is each side's mean duration, under the ceiling.
	mean [2]float64
	// isNew says that the base has none of its requests.
	isNew bool
}

// A site is an operation at one place in the call tree of one entry point.
type site struct {
	stratum *stratum
	parent  *site
	unit
	// For each request of a side that came here: its own time for each call, and its calls.
	times, counts [2][]float64
	requests      []*Request // those of the slow side
	// Each side's figures are means per request, weighted by the stratum's share of the slow side.
	sides    [3]figures
	children []*site
	blame    float64 // in nanoseconds per slow request
	repeats  float64 // the part of the blame that is down to more calls
}

// A unit is what can be blamed: an operation, the link from it to another, or the wait before it.
type unit struct {
	op     int32
	callee int32 // the operation at the link's other end, or none
	gap    bool
}

const none = -1

type figures struct {
	critical float64 // own time on the critical path
	own      float64 // own time, on the path or off it
	length   float64 // with children
	calls    float64
	// The sums of the squares of each request's contribution to own, and to calls.
	squares, callSquares float64
}

// A reading is one request as measured.
type reading struct {
	*Request
	stratum *stratum
	side    int
	visits  []visit
}

// A visit is what one request did in one operation.
type visit struct {
	op, calls     int32
	critical, own int64
	// span stands for the operation in the search for markers. Were it all of them, a request that
	// makes many calls would have been on every host.
	span int32
}

// A meter measures requests into sites.
type meter struct {
	names    *names
	sites    []*site // parents before children
	readings []reading

	units   []unit
	sitesOf map[unit][]*site
	base    map[unit]figures               // of all a unit's sites, on the fast side
	usual   map[int32]int32                // the callee of each operation that is mostly a client, on either side
	direct  map[unit]map[string]directCall // by callee

	severalEntries bool // in the input, if not among the strata

	normalized
	byPlace map[place]int32
	awaited map[int32]bool
	walker  traces.Walker
	scratch spans.Store
	gaps    map[int32]gap
	current []figures // per site, in the request being measured
	visitOf []int32   // per operation: index + 1 in that request's visits
}

type place struct {
	stratum *stratum
	parent  int32
	unit
}

func measure(strata []*stratum) *meter {
	m := &meter{names: newNames(), byPlace: map[place]int32{}, gaps: map[int32]gap{}}
	var all []*Request
	for _, st := range strata {
		all = append(all, slices.Concat(st.sample[:]...)...)
	}
	m.normalized = normalize(all)
	m.awaited = m.awaitedWork(strata)
	for _, st := range strata {
		for side, requests := range st.sample {
			for _, r := range requests {
				m.add(st, side, m.copyOf[r])
			}
		}
	}
	m.index()
	return m
}

func (m *meter) siteAt(p place) int32 {
	number, ok := m.byPlace[p]
	if !ok {
		s := &site{stratum: p.stratum, unit: p.unit}
		if p.parent >= 0 {
			s.parent = m.sites[p.parent]
			s.parent.children = append(s.parent.children, s)
		}
		number = int32(len(m.sites))
		m.byPlace[p] = number
		m.sites = append(m.sites, s)
		m.current = append(m.current, figures{})
	}
	return number
}

func (m *meter) add(st *stratum, side int, r *Request) {
	s, ops := r.Store, m.names.ops(r.Store)
	weight := st.share[slow] / float64(len(st.sample[side]))
	scale := weight
	if side != rest && float64(r.Duration) > st.ceiling[side] {
		scale *= st.ceiling[side] / float64(r.Duration)
	}
	type entry struct {
		site             int32
		critical, queued int64
	}
	entries := make([]entry, s.After[r.Root]-r.Root)
	pieces, gaps := m.path(r)
	for _, p := range pieces {
		var queued int64
		if g, ok := gaps[p.Span]; ok {
			queued = max(0, min(p.End, g.to)-max(p.Start, g.from))
		}
		entries[p.Span].critical += p.End - p.Start - queued
		entries[p.Span].queued += queued
	}

	var touched []int32
	record := func(number int32, critical, own, length int64) {
		f := &m.sites[number].sides[side]
		f.critical += scale * float64(critical)
		f.own += scale * float64(own)
		f.length += scale * float64(length)
		f.calls += weight
		now := &m.current[number]
		if now.calls == 0 {
			touched = append(touched, number)
		}
		now.own, now.calls = now.own+float64(own), now.calls+1
	}
	rootOp := ops[s.Op[r.Root]]
	if st.entry == (spans.Operation{}) { // a pool of roots with names of their own
		rootOp = m.names.operations.of(spans.Operation{Service: r.Entry.Service, Name: "(root span)"})
	}
	m.visitOf = append(m.visitOf, make([]int32, len(m.names.operations.values)-len(m.visitOf))...)
	var visits []visit
	for k := range entries {
		e, i := &entries[k], r.Root+int32(k)
		at := place{st, -1, unit{op: rootOp, callee: none}}
		if callee := calleeOf(s, i); callee >= 0 {
			at.callee = ops[s.Op[callee]]
		}
		if k > 0 {
			at.parent, at.op = entries[s.Parent[i]-r.Root].site, ops[s.Op[i]]
		}
		e.site = m.siteAt(at)
		own := max(e.critical, traces.Own(s, i)-e.queued)
		record(e.site, e.critical, own, max(s.Dur[i], m.scratch.Dur[k]))
		if e.queued > 0 {
			record(m.siteAt(place{st, e.site, unit{ops[gaps[int32(k)].op], none, true}}), e.queued, e.queued, e.queued)
		}
		if m.visitOf[at.op] == 0 {
			visits = append(visits, visit{op: at.op, span: i})
			m.visitOf[at.op] = int32(len(visits))
		}
		v := &visits[m.visitOf[at.op]-1]
		v.critical, v.own, v.calls = v.critical+e.critical, v.own+own, v.calls+1
		if s.Dur[i] > s.Dur[v.span] {
			v.span = i
		}
	}
	for _, number := range touched {
		at, now := m.sites[number], m.current[number]
		at.sides[side].squares += scale * now.own * scale * now.own
		at.sides[side].callSquares += weight * now.calls * weight * now.calls
		if side != rest {
			at.times[side] = append(at.times[side], now.own/now.calls)
			at.counts[side] = append(at.counts[side], now.calls)
		}
		if side == slow {
			at.requests = append(at.requests, r)
		}
		m.current[number] = figures{}
	}
	for _, v := range visits {
		m.visitOf[v.op] = 0
	}
	m.readings = append(m.readings, reading{r, st, side, visits})
}

// noise is the variance of the growth in the site's own time, and in its calls.
func (s *site) noise() (own, calls float64) {
	for side := range 2 {
		if n := float64(len(s.stratum.sample[side])); n > 0 {
			f := s.sides[side]
			own += math.Max(0, f.squares-f.own*f.own/n)
			calls += math.Max(0, f.callSquares-f.calls*f.calls/n)
		}
	}
	return own, calls
}
