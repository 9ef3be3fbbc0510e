package causes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/profiles"
	"github.com/perfcage/perfcage/internal/text/units"
)

const (
	minCPUBound   = 0.25 // of the slowness must be computing before a CPU profile is blamed
	mostFunctions = 3    // keep the list short enough to read
	mostHot       = 2    // of those come from CPU profiles, which leaves room for a lock
)

// functions returns the hot functions and lock waits that are large enough to explain the slowness.
func (in *slowRequests) functions(cpuBound float64, found []Cause) []Cause {
	const (
		leastInside = 0.001 // of the excess is left to the system, so that not every wait passes
		leastWait   = 0.25  // of that must be spent on a lock, since any program waits a little
	)
	functions := in.tailFunctions()
	if cpuBound >= minCPUBound && len(functions) == 0 {
		functions = in.hottest(cpuBound)
	}
	// Time in a queue outside the system cannot have been spent on a lock inside it.
	inside := in.excess
	for _, c := range found {
		if c.Kind == Queueing && c.Service == artifacts.GeneratorService {
			inside *= max(leastInside, 1-c.Share)
		}
	}
	for _, p := range in.Profiles {
		waits := lockWaits(p, in.Profiles).Top(1)
		if len(waits) == 0 || float64(waits[0].Flat) < leastWait*inside {
			continue
		}
		each := float64(waits[0].Flat) / float64(in.Operations)
		functions = append(functions, Cause{
			Kind: Function, Service: p.Process, Name: waits[0].Name, Share: fraction(float64(waits[0].Flat), max(1, in.excess)),
			Text: fmt.Sprintf("%s waited %s for a lock in %s (%s a request)", p.Process,
				duration(float64(waits[0].Flat)), profiles.ShortName(waits[0].Name), duration(each)),
		})
	}
	return Told(Rank(Shares(functions...), 0))[:min(mostFunctions, len(functions))]
}

// lockWaits returns the part of p that is waiting for the program's own locks. The mutex profile
// names the holder, so the block profile, which names the waiter, serves only in its absence.
func lockWaits(p *profiles.Profile, all []*profiles.Profile) *profiles.Profile {
	waits := &profiles.Profile{Kind: p.Kind}
	hasMutex := slices.ContainsFunc(all, func(o *profiles.Profile) bool {
		return o.Process == p.Process && o.Kind == profiles.Mutex && o.Total > 0
	})
	if p.Kind == profiles.Mutex || p.Kind == profiles.Block && !hasMutex {
		for _, s := range p.Stacks {
			isMutex := func(f string) bool { return strings.HasPrefix(f, "sync.") && strings.Contains(f, "Mutex)") }
			if slices.ContainsFunc(s.Functions, isMutex) {
				waits.Stacks = append(waits.Stacks, s)
			}
		}
	}
	return waits
}

// hottest returns up to two functions that stand out in the CPU profiles. Their shares are their
// parts of the cage's CPU, times weight.
func (in *slowRequests) hottest(weight float64) []Cause {
	const (
		leastHot     = 0.05 // less of the CPU is no hot spot
		leastSamples = 4    // fewer are chance
	)
	total := 0.0
	for _, p := range in.Profiles {
		if p.Kind == profiles.CPU {
			total += float64(p.Total)
		}
	}
	total = max(total, in.used(""))
	var found []Cause
	for _, p := range in.Profiles {
		if p.Kind != profiles.CPU {
			continue
		}
		for _, f := range p.Owners(mostHot) {
			part := fraction(float64(f.Flat), total)
			if part < leastHot || f.Flat < leastSamples*p.Period ||
				slices.ContainsFunc(found, func(c Cause) bool { return c.Name == f.Name && c.Share >= part*weight }) {
				continue
			}
			found = slices.DeleteFunc(found, func(c Cause) bool { return c.Name == f.Name }) // a replica's
			found = append(found, Cause{
				Kind: Function, Service: p.Process, Name: f.Name, Share: part * weight,
				Text: fmt.Sprintf("%s spent %s of its CPU in %s (%s a request)",
					p.Process, percent(fraction(float64(f.Flat), float64(p.Total))),
					profiles.Label(f.Name, p.Place(f.Name)), duration(float64(f.Flat)/float64(max(1, in.Operations)))),
			})
		}
	}
	slices.SortStableFunc(found, func(a, b Cause) int { return cmp.Compare(b.Share, a.Share) })
	if len(found) > 1 && found[1].Share < max(leastShare*weight, found[0].Share/rivalOneIn) {
		return found[:1]
	}
	return found[:min(mostHot, len(found))]
}

// largestHolder names the function that allocated most of the live heap.
func (in *slowRequests) largestHolder() []Cause {
	const slightOneIn = 10 // a function that holds less of the peak does not explain it
	var found []Cause
	most := int64(0)
	_, peak := in.largest()
	for _, p := range in.Profiles {
		if p.Kind != profiles.Heap {
			continue
		}
		if top := p.Owners(1); len(top) > 0 && top[0].Flat > max(most, peak/slightOneIn) {
			most = top[0].Flat
			found = []Cause{{
				Kind: Function, Service: p.Process, Name: top[0].Name, Share: fraction(float64(most), float64(p.Total)),
				Text: fmt.Sprintf("%s of the %s live heap of %s was allocated in %s",
					units.Size(most), units.Size(p.Total), p.Process, profiles.ShortName(top[0].Name)),
			}}
		}
	}
	return found
}

// GrownFunctions names the functions whose CPU time per operation grew, given each process's
// difference, when the caller knows that the head is slower.
func GrownFunctions(differences []profiles.Difference) []Cause {
	const (
		leastAdded      = 0.01 // of the base's CPU: a function that adds less is not worth a line
		leastNet        = 0.02 // of the base's CPU: a smaller growth in all may be noise
		collectionOneIn = 5    // collection with less of the growth is a side effect
	)
	var base, net, grown float64
	for _, d := range differences {
		base += d.Flame.Base
		net = net + d.Flame.Value - d.Flame.Base
	}
	var found []Cause
	for _, d := range differences {
		for _, f := range d.Functions {
			// Weaker evidence will do for a function that accounts for most of a real growth.
			added := f.Head - f.Base
			if added < leastAdded*base || !f.Clear && (!f.Likely || net < leastNet*base || added < net/2) {
				continue
			}
			grown += added
			c := Cause{
				Kind: Function, Service: d.Flame.Name, Name: f.Name, AddedNs: int64(added),
				Text:    fmt.Sprintf("%s in %s (%s)", f.Label()+pause(f.Label()), d.Flame.Name, describeGrowth(f)),
				Package: f.Package, BaseVersion: f.BaseVersion, HeadVersion: f.HeadVersion, Caller: f.Caller,
			}
			if f.InKernel {
				c.Text += ", mostly in the kernel"
			}
			found = append(found, c)
		}
	}
	gc := profiles.AllCollection(differences)
	named := slices.ContainsFunc(found, func(c Cause) bool { return c.Name == gc.Name })
	if added := gc.Head - gc.Base; !named && gc.Clear && added >= max(leastAdded*base, net/collectionOneIn) {
		grown += added
		found = append(found, Cause{
			Kind: Function, Name: gc.Name, AddedNs: int64(added),
			Text: fmt.Sprintf("garbage collection in all profiled processes (%s)", describeGrowth(gc)),
		})
	}
	var all []*Finding
	for _, c := range found {
		c.Share = fraction(float64(c.AddedNs), max(net, grown))
		c.Text = percent(c.Share) + " of the added CPU time is " + c.Text
		all = append(all, Measured(c, c.Share))
	}
	for _, overhead := range all {
		overhead.From = slices.DeleteFunc(slices.Clone(all), func(f *Finding) bool { return !costs(f.Cause, overhead.Cause) })
	}
	found = Told(Rank(all, 0))
	for i, c := range found {
		if i == mostFunctions || i > 0 && c.Share < leastShare {
			return found[:i]
		}
	}
	return found
}

// costs reports whether the garbage collection or compilation that grew may be the cost of what a function allocates and runs.
func costs(function, overhead Cause) bool {
	// Collecting seldom costs more than ten times the allocating. A lesser function is the collector's effect.
	const mostCollecting = 10
	isOverhead := func(c Cause) bool {
		return c.Name == profiles.Collector || c.Name == profiles.Collection || c.Name == profiles.Compilation
	}
	own := !isOverhead(function) && !strings.HasPrefix(function.Name, "[") && !strings.HasPrefix(function.Name, "runtime.")
	return isOverhead(overhead) && own && (overhead.Service == "" || function.Service == overhead.Service) &&
		mostCollecting*function.AddedNs >= overhead.AddedNs
}

// pause is the comma that closes a label of several parts.
func pause(label string) string {
	if strings.Contains(label, ", ") || strings.Contains(label, " in ") {
		return ","
	}
	return ""
}

func describeGrowth(g profiles.Growth) string {
	switch {
	case g.Base < 1 && g.Changed:
		return duration(g.Head) + " an operation, and not seen in the base"
	case g.Base < 1:
		return duration(g.Head) + " an operation, up from too little to sample"
	}
	return fmt.Sprintf("%s an operation, up from %s", duration(g.Head), duration(g.Base))
}
