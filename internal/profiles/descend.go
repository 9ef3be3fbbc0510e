package profiles

import (
	"cmp"
	"slices"
)

const (
	// most of a function's growth must be in one callee for that to take its place.
	most = 2.0 / 3
	// much of it is enough for one of several causes under a caller that has little of its own.
	much = 1.0 / 3
	// level is how much less growth a function with changed lines may have, and still be preferred.
	level = 0.8
	// drift is how much slower a machine may run one side. Growth within it, over many functions, is no caller's doing.
	drift = 0.25
	// mostSearches is well over the number of causes that a report lists. What is left goes to the innermost function.
	mostSearches = 10
)

// A finding is where one search ended.
type finding struct {
	*function
	samples []*sample
	spread  bool      // over the function's package
	callee  *function // that the search had reached, if a changed caller was preferred
}

func total(samples []*sample) (all sums) {
	for _, s := range samples {
		all.add(s.sums)
	}
	return all
}

func growthOf(samples []*sample) float64 {
	all := total(samples)
	return all.growth()
}

func filter(samples []*sample, keep func(*sample) bool) []*sample {
	return slices.DeleteFunc(slices.Clone(samples), func(s *sample) bool { return !keep(s) })
}

func under(samples []*sample, f *function) []*sample {
	return filter(samples, func(s *sample) bool { return slices.Contains(s.path, f) })
}

// inclusive adds each sample to each of the functions given for it, once.
func inclusive(samples []*sample, of func(*sample) []*function) map[*function]*sums {
	all, counted := map[*function]*sums{}, map[*function]*sample{}
	for _, s := range samples {
		for _, f := range of(s) {
			if all[f] == nil {
				all[f] = &sums{}
			}
			if counted[f] != s {
				counted[f] = s
				all[f].add(s.sums)
			}
		}
	}
	return all
}

// largest returns the function that grew most of those that pass the test, or nil.
func largest(all map[*function]*sums, test func(sums) bool) (best *function, grown sums) {
	weight := func(f *function) float64 {
		if f.changed {
			return all[f].growth() / level
		}
		return all[f].growth()
	}
	for f, s := range all {
		if (best == nil || cmp.Or(cmp.Compare(weight(f), weight(best)), cmp.Compare(best.key, f.key)) > 0) && test(*s) {
			best, grown = f, *s
		}
	}
	return best, grown
}

func grew(s sums) bool { return s.growth() > 0 }

// growths shares all the samples out.
func (c *comparison) growths() (all []Growth) {
	for _, s := range inclusive(c.samples, func(s *sample) []*function { return s.path }) {
		if s.samples[0]+s.samples[1] >= fewestSamples {
			c.tried++
		}
	}
	left := c.samples
	for range mostSearches {
		found := c.search(left)
		if len(found.samples) == 0 {
			break
		}
		all = append(all, c.describe(found))
		taken := map[*sample]bool{}
		for _, s := range found.samples {
			taken[s] = true
		}
		left = filter(left, func(s *sample) bool { return !taken[s] })
	}
	rest := map[*function][]*sample{}
	for _, s := range left {
		rest[s.last()] = append(rest[s.last()], s)
	}
	for f, samples := range rest {
		all = append(all, c.describe(finding{function: f, samples: samples}))
	}
	return all
}

// search descends to the deepest function that holds the largest growth. It finds no samples if nothing is likely to have grown.
func (c *comparison) search(all []*sample) finding {
	var at *function // nil at the top
	samples, passed := all, map[*sample]int{}
	below := func(s *sample) []*function { return s.path[passed[s]:] }
	for {
		growth := growthOf(samples)
		// Any function further down will do, so that one with several callers, or with one that was inlined, is whole.
		callees := inclusive(samples, below)
		delete(callees, at)
		next, grown := largest(callees, c.likely)
		if next == nil || grown.growth() < most*growth {
			own := growthOf(filter(samples, func(s *sample) bool { return s.last() == at }))
			if spread := c.spread(at, samples); spread.function != nil && own < much*growth {
				// The base may have reached the package by other functions.
				if whole := filter(all, func(s *sample) bool { return s.last().upgraded == spread.upgraded }); c.likely(total(whole)) {
					spread.samples = whole
				}
				return spread
			}
			several := at != nil && !at.changed && at.upgraded == "" && own < much*growth && grown.growth() >= much*growth
			if next == nil || at != nil && !several {
				return c.settle(at, all)
			}
		}
		at, samples = next, filter(samples, func(s *sample) bool { return slices.Contains(below(s), next) })
		for _, s := range samples {
			passed[s] += slices.Index(below(s), at) + 1
		}
	}
}

// spread finds a changed package that holds most of the growth. Deep in a library, the function that was reached says more.
func (c *comparison) spread(at *function, samples []*sample) finding {
	byPackage := map[string][]*sample{}
	for _, s := range samples {
		if name := s.last().upgraded; name != "" {
			byPackage[name] = append(byPackage[name], s)
		}
	}
	var found finding
	enough := max(0, most*growthOf(samples))
	for name, within := range byPackage {
		if growthOf(within) <= enough || !c.likely(total(within)) {
			continue
		}
		if at != nil && at.upgraded == name && !isRuntime(name) {
			if caller := callerOf(at, samples, func(*function) bool { return true }); caller != nil && caller.upgraded == name {
				continue
			}
		}
		found, enough = finding{function: within[0].last(), samples: within, spread: true}, growthOf(within)
	}
	return found
}

// settle gives the function that a search has reached its samples from every caller, or prefers a caller with changed lines.
func (c *comparison) settle(f *function, all []*sample) finding {
	found := finding{function: f, samples: under(all, f)}
	if f == nil || f.changed || f.upgraded != "" {
		return found
	}
	whole := total(found.samples)
	if caller := callerOf(f, found.samples, func(f *function) bool { return f.changed }); caller != nil {
		samples := under(all, caller)
		if growth := growthOf(samples); growth >= level*whole.growth() && most*growth <= whole.growth() && c.clear(total(samples)) {
			return finding{function: caller, samples: samples, callee: f}
		}
	}
	own := filter(found.samples, func(s *sample) bool { return s.last() == f })
	if whole.growth() < drift*whole.value[0] && len(own) > 0 {
		found.samples = own
	}
	return found
}

// callerOf returns the nearest caller that passes the test, if one and the same leads to much of f's growth.
// A nil f stands for the end of every stack.
func callerOf(f *function, samples []*sample, test func(*function) bool) *function {
	caller, grown := largest(inclusive(samples, func(s *sample) []*function {
		passed := f == nil
		for _, above := range slices.Backward(s.frames) {
			if above.function == f {
				passed = true
			} else if passed && test(above.function) {
				return []*function{above.function}
			}
		}
		return nil
	}), grew)
	if f != nil {
		samples = under(samples, f)
	}
	if grown.growth() < much*growthOf(samples) {
		return nil
	}
	return caller
}
