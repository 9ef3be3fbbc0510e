package profiles

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"
)

// Set is one process's CPU profiles over some rounds, and the operations that those rounds served.
type Set struct {
	Profiles   []*Profile
	Operations int
}

// Growth is a function's CPU time per operation, in nanoseconds, on the two sides of a comparison.
// It includes libraries' work on the function's behalf.
type Growth struct {
	Name, Place string
	Base, Head  float64
	InKernel    bool // most of the growth is
	// Clear is set when the growth is beyond sampling noise, allowing for the number of functions.
	// Likely makes no such allowance.
	Clear, Likely bool
}

// Difference is how a process's CPU time per operation changed.
type Difference struct {
	Functions []Growth // largest growth first
	Flame     *Frame   // Value is the head's, per operation

	collection sums
	baseShare  float64 // of the operations
}

// sums is time per operation, and samples, on the two sides.
type sums struct {
	time, samples, kernel [2]float64
	place                 string
}

// Compare sets head against base. The flame tree has at most limit frames.
func Compare(process string, base, head Set, limit int) Difference {
	flame := &Frame{Name: process}
	if base.Operations <= 0 || head.Operations <= 0 {
		return Difference{Flame: flame}
	}
	var collection sums
	byName := map[string]*sums{}
	for side, set := range []Set{base, head} {
		for _, p := range set.Profiles {
			for _, s := range p.Stacks {
				var value [2]float64
				value[side] = float64(s.Value) / float64(set.Operations)
				flame.add(s.Functions, value[1], value[0])
				name := p.owner(s.Functions)
				if byName[name] == nil {
					byName[name] = &sums{}
				}
				byName[name].time[side] += value[side]
				byName[name].place = cmp.Or(p.Place(name), byName[name].place)
				if s.Functions[len(s.Functions)-1] == Kernel {
					byName[name].kernel[side] += value[side]
				}
				byName[name].samples[side] += float64(s.Value) / float64(cmp.Or(p.Period, 10e6))
				if slices.ContainsFunc(s.Functions, collects) {
					collection.time[side] += value[side]
					collection.samples[side] += float64(s.Value) / float64(cmp.Or(p.Period, 10e6))
				}
			}
		}
	}
	flame.prune(limit)
	d := Difference{Flame: flame}
	// If a function costs the same on both sides, its samples split as the operations do.
	headShare := float64(head.Operations) / float64(base.Operations+head.Operations)
	d.collection, d.baseShare = collection, 1-headShare
	tried := 0
	for _, s := range byName {
		if s.samples[0]+s.samples[1] >= 8 { // fewer could never be clear
			tried++
		}
	}
	for name, s := range byName {
		split := distuv.Binomial{N: math.Round(s.samples[0] + s.samples[1]), P: 1 - headShare}
		chance := 1.0
		if split.N >= 8 {
			chance = split.CDF(math.Round(s.samples[0]))
		}
		d.Functions = append(d.Functions, Growth{
			Name: name, Place: s.place, Base: s.time[0], Head: s.time[1],
			InKernel: name != Kernel && 2*(s.kernel[1]-s.kernel[0]) > math.Abs(s.time[1]-s.time[0]),
			Clear:    chance < 0.01/float64(max(1, tried)), Likely: chance < 0.05,
		})
	}
	slices.SortFunc(d.Functions, func(a, b Growth) int {
		return cmp.Or(cmp.Compare(b.Head-b.Base, a.Head-a.Base), cmp.Compare(a.Name, b.Name))
	})
	return d
}

// collects reports whether a function does the garbage collector's work: in the background, or for one that allocates.
func collects(function string) bool {
	return strings.HasPrefix(function, "runtime.gc") && !strings.HasPrefix(function, "runtime.gcWriteBarrier") ||
		slices.Contains([]string{"runtime.bgsweep", "runtime.sweepone", "runtime.bgscavenge", "runtime.wbBufFlush"}, function)
}

// AllCollection is the growth of all garbage collection in the processes together. A setting that they share
// spreads its cost too thinly for any one function of one process to stand out.
func AllCollection(differences []Difference) Growth {
	g := Growth{Name: Collector}
	var base, all, expected float64
	for _, d := range differences {
		c := d.collection
		g.Base, g.Head = g.Base+c.time[0], g.Head+c.time[1]
		n := c.samples[0] + c.samples[1]
		base += c.samples[0]
		all += n
		expected += n * d.baseShare
	}
	if all >= 8 {
		chance := distuv.Binomial{N: math.Round(all), P: expected / all}.CDF(math.Round(base))
		g.Clear, g.Likely = chance < 0.01, chance < 0.05
	}
	return g
}
