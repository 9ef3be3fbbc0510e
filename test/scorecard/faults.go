package main

import (
	"math"
	"math/rand/v2"
	"slices"
)

// How a fault is put to the analyser.
const (
	inTail  = "tail"  // in a few requests throughout one file
	inBase  = "base"  // in one file, and not in its base
	inShift = "shift" // from some moment on
)

// A plan is a system, a fault planted in it, and the right answer.
type plan struct {
	system   *system
	fault    fault
	view     string
	from     float64 // when a shift begins, 0 to 1
	requests int

	kind    string
	site    *operation
	anyName bool      // the service is the answer
	marker  [2]string // key and value, if the fault has one

	r    *rand.Rand
	root *operation
	size float64 // the milliseconds that the fault adds to a request
	rate float64 // the share of requests that it strikes
}

// A faultKind plants one kind of fault, at a random site and of a random size.
type faultKind struct {
	name  string
	views []string
	plant func(p *plan)
}

var anyView = []string{inTail, inTail, inBase, inShift}

var faultKinds = []faultKind{
	{"slow dependency", anyView, func(p *plan) { p.slow(p.choose(isLeaf), p.struck) }},
	{"gap in a parent", anyView, func(p *plan) { p.slow(p.choose(isParent), p.struck) }},
	{"N+1", anyView, plantRepeats},
	{"lock", []string{inTail}, plantLock},
	{"CPU hot spot", []string{inBase}, plantHotSpot},
	{"beside a longer span", anyView, plantDecoy},
	{"awaited work", anyView, plantAwaited},
	{"one bad worker", anyView, func(p *plan) {
		site := p.choose(isLeaf)
		p.marker = [2]string{"host.name", site.service + "-1"}
		p.slow(site, func(q *request) bool { return q.hosts[site.service] == p.marker[1] })
	}},
	{"one slow tenant", anyView, func(p *plan) {
		p.marker = [2]string{"tenant", "t3"}
		p.slow(p.choose(isLeaf), func(q *request) bool { return q.tenant == "t3" })
	}},
	{"shift in time", []string{inShift}, func(p *plan) {
		p.rate = 1
		p.slow(p.choose(func(*operation) bool { return true }), p.struck)
	}},
	{"change of mix", []string{inBase, inShift}, plantMix},
	{"slow link", anyView, plantLink},
	{"starved service", []string{inBase}, plantStarved},
	{"rare call", []string{inBase}, func(p *plan) {
		site := p.system.leaf(p.r, p.root.usual()/20)
		p.add(site)
		site.chance, p.size, p.rate = logUniform(p.r, 0.03, 0.08), site.own*logUniform(p.r, 4, 40), 1
		p.slow(site, p.struck)
	}},
}

func newPlan(r *rand.Rand, view string) *plan {
	p := &plan{r: r, view: view, kind: "slower", system: newSystem(r, 1+r.IntN(3)), requests: int(logUniform(r, 600, 4000))}
	p.root = pick(r, p.system.common)
	p.size, p.rate = p.root.usual()*logUniform(r, 1, 6), logUniform(r, 0.015, 0.15)
	if view != inTail {
		p.size, p.rate = p.root.usual()*logUniform(r, 0.7, 3), pick(r, []float64{1, 1, 0.5, 0.2})
	}
	if view == inShift {
		p.from = 0.2 + 0.6*r.Float64()
	}
	return p
}

func isLeaf(op *operation) bool   { return len(op.stages) == 0 }
func isParent(op *operation) bool { return len(op.stages) > 0 }

func (p *plan) choose(keep func(*operation) bool) *operation {
	if len(p.root.sites(keep)) == 0 {
		p.add(p.system.leaf(p.r, p.root.usual()/10))
	}
	return pick(p.r, p.root.sites(keep))
}

// add gives the entry point one more stage.
func (p *plan) add(stage ...*operation) {
	p.root.stages = slices.Insert(p.root.stages, p.r.IntN(len(p.root.stages)+1), stage)
}

func (p *plan) struck(q *request) bool { return q.dice < p.rate }

func (p *plan) slow(site *operation, when func(*request) bool) {
	p.site = site
	p.fault.delay = func(q *request, op *operation) float64 {
		if op != site || q.progress < p.from || !when(q) {
			return 0
		}
		return p.size / float64(site.calls) * math.Exp(0.2*p.r.NormFloat64())
	}
}

// plantRepeats repeats a call, which may have calls of its own.
func plantRepeats(p *plan) {
	small := func(op *operation) bool {
		return op != p.root && op.usual() > p.size/60 && op.usual() < p.size/3
	}
	if len(p.root.sites(small)) == 0 {
		p.add(p.system.leaf(p.r, p.size/12))
	}
	p.kind, p.site = "more-calls", pick(p.r, p.root.sites(small))
	p.fault.repeat = func(q *request, op *operation) int {
		return count(op == p.site && q.progress >= p.from && p.struck(q)) * int(p.size/op.usual()*(0.8+0.4*p.r.Float64())+1)
	}
}

// plantLock holds a lock now and then; the requests that meet it wait for what remains.
func plantLock(p *plan) {
	p.site = p.choose(isLeaf)
	holds := 3 + p.r.IntN(10)
	p.fault.delay = func(q *request, op *operation) float64 {
		_, phase := math.Modf(q.progress*float64(holds) + 0.5)
		return float64(count(op == p.site)) * 2 * p.size / float64(op.calls) * max(0, 1-phase/p.rate)
	}
}

// plantHotSpot makes one of the root's calls a little slower in every request.
func plantHotSpot(p *plan) {
	site := p.system.leaf(p.r, p.root.usual()*logUniform(p.r, 0.05, 0.5))
	p.add(site)
	p.size, p.rate = p.root.usual()*logUniform(p.r, 0.1, 0.5), 1
	p.slow(site, p.struck)
}

// plantDecoy slows two parallel calls. The decoy grows by the larger factor, but ends first.
func plantDecoy(p *plan) {
	site, decoy := p.system.leaf(p.r, p.root.usual()/2), p.system.leaf(p.r, p.root.usual()/20)
	p.add(decoy, site)
	p.size *= 1.5
	p.slow(site, p.struck)
	delay, part := p.fault.delay, 0.4+0.35*p.r.Float64()
	p.fault.delay = func(q *request, op *operation) float64 {
		return delay(q, op) + float64(count(op == decoy && q.progress >= p.from && p.struck(q)))*part*p.size
	}
}

func plantAwaited(p *plan) {
	work, client := p.system.leaf(p.r, p.root.usual()/10), p.system.leaf(p.r, p.root.usual()/50)
	site := p.system.leaf(p.r, p.root.usual()/3)
	work.stages = [][]*operation{{p.system.leaf(p.r, p.root.usual()/4)}, {site}}
	client.stages, client.async = [][]*operation{{work}}, pick(p.r, []string{"wait", "poll"})
	p.add(client)
	p.size *= 1.5
	p.slow(site, p.struck)
}

// plantLink delays every call into one service.
func plantLink(p *plan) {
	p.kind, p.site, p.system.clients = "link", p.system.leaf(p.r, p.root.usual()/10), true
	p.site.service = "remote"
	p.add(p.site)
	p.fault.link = func(q *request, _, to *operation) float64 {
		return float64(count(to == p.site && q.progress >= p.from && p.struck(q))) * p.size * math.Exp(0.2*p.r.NormFloat64())
	}
}

// plantStarved delays every call out of one service, as when it is slow to notice the replies.
func plantStarved(p *plan) {
	p.kind, p.site, p.system.clients, p.rate = "link", p.system.leaf(p.r, p.root.usual()/20), true, 1
	p.site.service, p.anyName = "starved", true
	for range 2 + p.r.IntN(3) {
		p.site.stages = append(p.site.stages, []*operation{p.system.leaf(p.r, p.root.usual()/20)})
	}
	p.site.stages[0][0].service = "remote" // so that it has two callees at least
	p.add(p.site)
	p.fault.link = func(_ *request, from, _ *operation) float64 {
		return float64(count(from == p.site)) * p.size / 3 * p.r.ExpFloat64()
	}
}

// plantMix sends more requests to an entry point that has always been slow.
func plantMix(p *plan) {
	s := p.system
	slowest := 0.0
	for _, e := range s.entries {
		slowest = max(slowest, e.usual())
	}
	heavy := s.leaf(p.r, slowest/10)
	heavy.service, heavy.name, heavy.stages = "gateway", "GET /report", [][]*operation{{s.leaf(p.r, slowest*logUniform(p.r, 2, 8))}}
	total := 0.0
	for _, w := range s.weights {
		total += w
	}
	before := append(slices.Clone(s.weights), total*logUniform(p.r, 0.03, 0.15))
	after := append(slices.Clone(s.weights), total*logUniform(p.r, 0.35, 1.5))
	s.entries, s.weights, p.kind, p.site = append(s.entries, heavy), before, "mix", heavy
	p.fault.weights = func(progress float64) []float64 {
		if progress < p.from {
			return before
		}
		return after
	}
}
