package profiles

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// Growth is a function's cost per operation, in its profiles' unit, on the two sides of a comparison.
// It includes what unchanged code does on the function's behalf.
type Growth struct {
	Name, Place string
	Base, Head  float64
	InKernel    bool // most of the growth is
	// Clear is set when the growth is beyond sampling noise, allowing for the number of functions.
	// Likely makes no such allowance.
	Clear, Likely bool
	Changed       bool // it holds changed lines

	// Package is the dependency or the runtime that it is in. The versions are set if they differ.
	Package, BaseVersion, HeadVersion string
	Caller                            string // the user's function that leads to it

	callerPlace string
	callee      string // the label of the function that it spends the growth in
	spread      bool   // the figures are those of Package, in which it grew most
}

// Label names the function for a sentence, with its package, what it calls and what calls it.
func (g Growth) Label() string {
	label, in := Label(g.Name, g.Place), g.Package
	if g.HeadVersion != "" {
		in += fmt.Sprintf(" (%s to %s)", g.BaseVersion, g.HeadVersion)
	}
	switch {
	case g.spread:
		label = "spread over " + in + ", most of all " + label
	case in != "":
		label += " in " + in
	}
	if g.Caller != "" {
		label += ", called from " + Label(g.Caller, g.callerPlace)
	}
	switch {
	case g.callee != "" && g.Caller != "":
		label += " and calling " + g.callee
	case g.callee != "":
		label += ", calling " + g.callee
	}
	return label
}

func (c *comparison) describe(found finding) Growth {
	called := found.function
	if found.spread || found.isPackage {
		called, found.function, found.spread = nil, largestIn(found.upgraded, found.samples), true
	}
	g, all := c.identify(found.function, found.samples), total(found.samples)
	g.Base, g.Head, g.spread = all.value[0], all.value[1], found.spread
	g.Clear, g.Likely = c.clear(all), c.likely(all)
	inKernel := growthOf(filter(found.samples, func(s *sample) bool { return s.inKernel }))
	g.InKernel = g.Name != Kernel && 2*inKernel > math.Abs(all.growth())
	if !g.Likely {
		return g
	}
	// The user's own changed function needs no other to lead to it.
	if caller := callerOf(called, found.samples, func(f *function) bool { return f.origin == user }); caller != nil &&
		(!g.Changed || found.origin != user) {
		from := c.identify(caller, found.samples)
		g.Caller, g.callerPlace = from.Name, from.Place
	}
	if callee := cmp.Or(found.callee, calleeOf(found)); callee != nil && !found.spread {
		g.callee = c.identify(callee, found.samples).Label()
	}
	return g
}

// largestIn returns the function of a changed package that has most growth of its own.
func largestIn(name string, samples []*sample) *function {
	f, _ := largest(inclusive(samples, func(s *sample) []*function {
		for _, f := range slices.Backward(s.frames) {
			if f.upgraded == name {
				return []*function{f.function}
			}
		}
		return nil
	}), func(sums) bool { return true })
	return f
}

// calleeOf returns the function that most of the growth is spent under, if there is one.
func calleeOf(found finding) *function {
	callee, grown := largest(inclusive(found.samples, func(s *sample) []*function {
		for i, f := range slices.Backward(s.frames) {
			if f.function == found.function && i+1 < len(s.frames) {
				return []*function{s.frames[i+1].function}
			} else if f.function == found.function {
				break
			}
		}
		return nil
	}), grew)
	if 2*grown.growth() < growthOf(found.samples) {
		return nil
	}
	return callee
}

// identify gives a function's name, place and package. Of several functions of one name, it takes the one that grew most.
func (c *comparison) identify(f *function, samples []*sample) Growth {
	best := frame{at: &site{name: f.title}}
	growth, sites := map[string]float64{}, map[string]frame{}
	for _, s := range samples { // head's come last, so its sites stand
		for _, inner := range slices.Backward(s.frames) {
			if inner.function == f {
				place := placeOf(inner.at.file, int64(inner.at.line))
				growth[place] += s.growth()
				sites[place] = inner
				break
			}
		}
	}
	g, highest := Growth{}, math.Inf(-1)
	for place, grown := range growth {
		if sites[place].edited && grown > 0 {
			grown /= level
		}
		if grown > highest || grown == highest && place < g.Place {
			best, highest, g.Place = sites[place], grown, place
		}
	}
	g.Name, g.Changed = best.at.name, best.edited
	if versions, differs := c.versions[f.upgraded]; differs {
		g.Package, g.BaseVersion, g.HeadVersion = cmp.Or(best.at.in.Name, f.upgraded), versions[0], versions[1]
	} else if !isRuntime(best.at.in.Name) {
		g.Package = best.at.in.Name
	}
	return g
}
