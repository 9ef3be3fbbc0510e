package causes

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/profiles"
)

// slowStretches is the times in which some slow operation was under way, in order.
func (in *slowRequests) slowStretches() (stretches []artifacts.Window, length float64) {
	var slow []artifacts.Sample
	for _, s := range in.ops {
		if in.isSlow(s) {
			slow = append(slow, s)
		}
	}
	slices.SortFunc(slow, func(a, b artifacts.Sample) int { return cmp.Compare(a.Due, b.Due) })
	for _, s := range slow {
		if last := len(stretches) - 1; last >= 0 && s.Due <= stretches[last].End {
			stretches[last].End = max(stretches[last].End, s.Done)
		} else {
			stretches = append(stretches, artifacts.Window{Start: s.Due, End: s.Done})
		}
	}
	for _, w := range stretches {
		length += float64(w.End - w.Start)
	}
	return stretches, length
}

// tailFunctions sets the CPU during slow operations against the rest, operation for operation. A function
// that runs in few requests is lost in the whole window's profile, and stands out here.
func (in *slowRequests) tailFunctions() (found []Cause) {
	const (
		slightOneIn = 5 // a function with less of the slow time does not explain it
		deviations  = 4 // more than samples that fall at random would give
	)
	if in.typical || len(in.Samples) < in.Operations {
		return nil
	}
	stretches, length := in.slowStretches()
	during := func(at time.Duration) bool {
		i := sort.Search(len(stretches), func(i int) bool { return stretches[i].End >= at })
		return i < len(stretches) && stretches[i].Start <= at
	}
	var ops [2]float64 // outside the stretches, and in them
	for _, s := range in.Samples {
		ops[count(during(s.Done))]++
	}
	if ops[0] < minEntry {
		return nil
	}
	for _, p := range in.Profiles {
		for _, f := range p.Split(during) {
			usual := f.Outside * ops[1] / ops[0]
			extra := (f.Inside - usual) * float64(p.Period)
			if extra < length/slightOneIn || f.Inside-usual < deviations*math.Sqrt(usual*(1+ops[1]/ops[0])+2) {
				continue
			}
			share := fraction(extra, length)
			found = append(found, Cause{
				Kind: Function, Service: p.Process, Name: f.Name, Share: share, AddedNs: int64(extra / ops[1]),
				Text: fmt.Sprintf("%s of the time in which requests were slow, %s was in %s (%s of CPU more than usual)",
					percent(share), p.Process, profiles.Label(f.Name, p.Place(f.Name)), duration(extra)),
			})
		}
	}
	slices.SortStableFunc(found, func(a, b Cause) int { return cmp.Compare(b.Share, a.Share) })
	return found[:min(mostHot, len(found))]
}
