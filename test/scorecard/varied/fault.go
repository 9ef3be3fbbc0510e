package varied

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
)

// A Kind is a kind of fault.
type Kind string

// The kinds. All but LinkDelay are in one service.
const (
	Delay     Kind = "delay"      // each packet that it sends is held, so that all its links are slower
	CPU       Kind = "CPU"        // its own work takes longer, and less evenly
	Abort     Kind = "abort"      // it fails requests at once
	Down      Kind = "down"       // it answers nothing and has no span, so its callers are refused or time out
	Loss      Kind = "loss"       // some packets on all its links are sent again, after 200 ms and then longer
	LinkDelay Kind = "link delay" // one caller's calls to it are slower
)

// Kinds is all of them.
var Kinds = []Kind{Delay, CPU, Abort, Down, Loss, LinkDelay}

// A Fault is in Service, or on the link to it from Caller.
type Fault struct {
	Kind            Kind
	Service, Caller string
	size            float64 // milliseconds, a factor or a share
}

func (f Fault) String() string {
	if f.Kind == LinkDelay {
		return fmt.Sprintf("%s from %s to %s (%.3g)", f.Kind, f.Caller, f.Service, f.size)
	}
	return fmt.Sprintf("%s in %s (%.3g)", f.Kind, f.Service, f.size)
}

// fewestStruck is how many traces must be expected to meet a fault. Nothing could be said of fewer.
const fewestStruck = 4

// Plant chooses a service that so many traces will show, other than those of the other faults. It is false if there is none.
func (s *System) Plant(r *rand.Rand, kind Kind, traces int, others ...Fault) (Fault, bool) {
	const trials = 300
	probe := &simulation{System: s, r: r, links: map[[2]string]bool{}}
	reached := map[[2]string]float64{}
	for range trials {
		clear(probe.links)
		probe.request(s.weights, 0)
		for link := range probe.links {
			reached[link] += float64(traces) / trials
		}
	}
	f := Fault{Kind: kind}
	switch kind {
	case Delay, LinkDelay:
		f.size = between(r, 20, 400)
	case CPU:
		f.size = between(r, 3, 20)
	case Abort:
		f.size = pick(r, 0.3, 0.6, 1, 1)
	case Down:
		f.size = pick(r, 0, 1.0) // the share that time out
	case Loss:
		f.size = between(r, 0.1, 0.5)
	}
	share := 1.0
	if kind == Abort || kind == Loss {
		share = f.size
	}
	links := slices.SortedFunc(maps.Keys(reached), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) })
	links = slices.DeleteFunc(links, func(link [2]string) bool {
		return reached[link]*share < fewestStruck || slices.ContainsFunc(others, func(o Fault) bool { return o.Service == link[1] })
	})
	if len(links) == 0 {
		return f, false
	}
	link := pick(r, links...)
	f.Caller, f.Service = link[0], link[1]
	return f, true
}
