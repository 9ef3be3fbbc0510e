package causes

import (
	"fmt"
	"maps"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/internal/text"
)

// leastMissed is how many traces a service would have been in, before its absence is silence.
const leastMissed = 25

// presence is in which traces a service has spans.
type presence struct {
	traces, last int
	// The longest stretch without it begins at from, and is gap traces long. second is the next longest.
	from, gap, second, before int
	callers                   map[*presence]bool // nil stands for the outside
}

func (p *presence) reach(n int) {
	if gap := n - p.last - 1; p.traces > 0 && gap > p.gap {
		p.from, p.gap, p.second, p.before = p.last+1, gap, p.gap, p.traces
	} else if p.traces > 0 {
		p.second = max(p.second, gap)
	}
	p.last = n
}

// silence finds the services that sent spans and then sent none. Those that only a silent one called are told with it.
func (v *timeline) silence() (found []trouble) {
	services := v.presences()
	silent := map[*presence]string{}
	for name, p := range services {
		p.reach(v.size)
		usual := float64(p.before) / float64(max(1, p.from))
		// The last spans of a dump are often still on their way, so a short stretch says nothing.
		if name != artifacts.GeneratorService && p.before >= leastMissed && usual*float64(p.gap) >= leastMissed && p.gap > 5*p.second &&
			10*(p.from+p.gap-max(p.from, v.split)) >= v.size-v.split {
			silent[p] = name
		}
	}
	follows := func(p *presence) bool {
		return !slices.ContainsFunc(slices.Collect(maps.Keys(p.callers)), func(caller *presence) bool { return silent[caller] == "" })
	}
	for p, name := range silent {
		if follows(p) {
			continue
		}
		c := Cause{
			Kind:     Silent,
			Service:  name,
			Name:     name,
			Share:    float64(p.before) / float64(p.from),
			Examples: v.examples([]int{p.from - 1}),
		}
		c.Text = name + " fell silent"
		if v.Unbroken || p.from > v.split {
			c.SinceUnixNs = v.start(p.from)
			c.Text += " at " + v.Clock(c.SinceUnixNs)
		}
		if end := p.from + p.gap; end < v.size {
			c.Text += ", until " + v.Clock(v.start(end))
		}
		c.Text += fmt.Sprintf(": it had spans in %s of requests before", rate(c.Share))
		for other, otherName := range silent {
			if other.callers[p] && follows(other) {
				c.Spread = append(c.Spread, otherName)
			}
		}
		slices.Sort(c.Spread)
		if len(c.Spread) > 0 {
			c.Text += "; so did " + text.List(c.Spread, 5) + ", which only it calls"
		}
		found = append(found, trouble{c, p.before, true})
	}
	return found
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
					services[op.Service] = &presence{last: -1, callers: map[*presence]bool{}}
				}
				of = append(of, services[op.Service])
			}
		}
		for i := lo; i < hi; i++ {
			p := of[s.Op[i]]
			if p.last == n {
				continue
			}
			p.reach(n)
			p.traces++
			if parent := s.Parent[i]; p.traces <= 1000 && parent >= 0 {
				p.callers[of[s.Op[parent]]] = true
			} else if p.traces <= 1000 && (s.Flags[i]&spans.Orphan == 0 || p.traces == 1) {
				p.callers[nil] = true
			}
		}
	})
	return services
}
