package causes

import (
	"fmt"
	"maps"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/internal/text"
)

const (
	// longerGap is how many times longer than any other a stretch without a service must be, since some come and go.
	longerGap = 5
	// leastSilence of head's traces must lack it, since the last spans of a dump are often still on their way.
	leastSilence = 0.1
)

// presence is in which traces a service has spans.
type presence struct {
	traces, last int
	// The longest stretch without it begins at from, and is gap traces long. second is the next longest.
	from, gap, second, before int
}

func (p *presence) reach(n int) {
	if gap := n - p.last - 1; p.traces > 0 && gap > p.gap {
		p.from, p.gap, p.second, p.before = p.last+1, gap, p.gap, p.traces
	} else if p.traces > 0 {
		p.second = max(p.second, gap)
	}
	p.last = n
}

// silence finds the services that sent spans and then sent none, though what called them went on.
func (v *timeline) silence() (found []*Finding) {
	services := v.presences()
	tried := len(services)
	maps.DeleteFunc(services, func(name string, p *presence) bool {
		p.reach(v.size)
		return name == artifacts.GeneratorService || p.before < leastCalls || p.gap <= longerGap*p.second ||
			float64(p.from+p.gap-max(p.from, v.split)) < leastSilence*float64(v.size-v.split)
	})
	demands := v.demands(services)
	for _, name := range slices.Sorted(maps.Keys(services)) {
		p, d := services[name], demands[name]
		usual := float64(p.before) / float64(p.from)
		f := &Finding{Cause: Cause{Kind: Silent, Service: name, Name: name, Share: usual}, root: name}
		missed, chance := d.missed(), byChance(tried)+searchPenalty*float64(count(p.from > v.split))
		z := rateRise(0, missed/usual, float64(p.before), float64(p.from))
		f.sure = sureness(failureFactor(0, 1), z, chance)
		// Spans are also just lost. If requests suffer, that is a finding of its own.
		f.harm = alwaysThere * unnoticed * missed / float64(max(p.gap, v.size-v.split))
		if len(d.callers) == 0 && rateRise(0, float64(p.gap), float64(p.before), float64(p.from)) > chance {
			f.evidence = evidence{otherTraffic, usual} // nothing called it, so its work may just be done
		}
		if f.sure == 0 {
			continue
		}
		if len(d.asking) == 0 {
			d.asking = []int{p.from - 1}
		}
		f.Text, f.Examples = name+" fell silent", v.examples(d.asking)
		if v.Unbroken || p.from > v.split {
			f.SinceUnixNs = v.start(p.from)
			f.Text += " at " + v.Clock(f.SinceUnixNs)
		}
		if end := p.from + p.gap; end < v.size {
			f.to = v.start(end)
			f.Text += ", until " + v.Clock(f.to)
		}
		f.Text += fmt.Sprintf(": it had spans in %s of requests before", rate(usual))
		for _, other := range slices.Sorted(maps.Keys(services)) {
			if callers := demands[other].services; len(callers) == 1 && callers[name] {
				f.Spread = append(f.Spread, other)
			}
		}
		if len(f.Spread) > 0 {
			f.Text += "; so did " + text.List(f.Spread, mostListed) + ", which only it calls"
		}
		f.from, f.shownBy = f.SinceUnixNs, d.caller
		found = append(found, f)
	}
	return found
}

// A demand is how often what called a service went on while that was silent.
type demand struct {
	callers  map[[2]int32]*[3]float64 // by entry point and operation: its calls before, its spans before, and its spans since
	services map[string]bool          // of the callers
	caller   spans.Operation          // one of them
	asking   []int                    // traces in which one went on
}

// missed is how many calls the service would have had.
func (d *demand) missed() float64 {
	var parts []float64
	for _, n := range d.callers {
		parts = append(parts, fraction(n[0], n[1])*n[2])
	}
	sum := 0.0
	for _, part := range sorted(parts) { // so that the sum is the same each time
		sum += part
	}
	return sum
}

func (v *timeline) demands(silent map[string]*presence) map[string]*demand {
	demands := map[string]*demand{}
	for name := range silent {
		demands[name] = &demand{callers: map[[2]int32]*[3]float64{}, services: map[string]bool{}}
	}
	if len(silent) == 0 {
		return demands
	}
	calling := map[[2]int32][]string{}
	v.eachSampled(func(n int, s *spans.Store, lo, hi int32) {
		ops := v.callees.in(s).ops
		for i := lo; i < hi; i++ {
			name, parent := serviceOf(s, i), s.Parent[i]
			if p := silent[name]; p != nil && n < p.from && parent >= 0 && serviceOf(s, parent) != name {
				d, key := demands[name], [2]int32{ops[s.Op[lo]], ops[s.Op[parent]]}
				if d.callers[key] == nil {
					d.callers[key], calling[key] = new([3]float64), append(calling[key], name)
					d.services[serviceOf(s, parent)], d.caller = true, v.callees.name(s, parent)
				}
				d.callers[key][0] += v.stride(n)
			}
		}
	})
	v.eachSampled(func(n int, s *spans.Store, lo, hi int32) {
		ops := v.callees.in(s).ops
		for i := lo; i < hi; i++ {
			key := [2]int32{ops[s.Op[lo]], ops[s.Op[i]]}
			for _, name := range calling[key] {
				if p, d := silent[name], demands[name]; n < p.from {
					d.callers[key][1] += v.stride(n)
				} else if n < p.from+p.gap && n >= v.split && !slices.Contains(d.asking[max(0, len(d.asking)-1):], n) {
					d.callers[key][2], d.asking = d.callers[key][2]+v.stride(n), append(d.asking, n)
				}
			}
		}
	})
	return demands
}

func (v *timeline) presences() map[string]*presence {
	services := map[string]*presence{}
	var store *spans.Store
	var of []*presence // by operation
	v.each(func(n int, s *spans.Store, lo, hi int32) {
		if s != store {
			store, of = s, of[:0]
			for _, op := range s.Ops {
				if services[op.Service] == nil {
					services[op.Service] = &presence{last: -1}
				}
				of = append(of, services[op.Service])
			}
		}
		for _, op := range s.Op[lo:hi] {
			if p := of[op]; p.last != n {
				p.reach(n)
				p.traces++
			}
		}
	})
	return services
}
