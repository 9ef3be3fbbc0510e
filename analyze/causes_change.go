package analyze

import (
	"cmp"
	"context"
	"math"
	"path/filepath"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/causes"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/profiles"
	"github.com/perfcage/perfcage/internal/spans"
)

// comparedSpans is roughly how many spans of one side's rounds are held at once.
const comparedSpans = 200_000

// explainChange names the spans and the functions that grew from base to head, over all rounds of
// each, and returns a differential CPU profile for each process that both sides profiled. It takes
// for granted that head is slower, and leaves out functions that grew by less than leastCPU. What cannot be read is left out: judging the round reports it.
func explainChange(ctx context.Context, base, head []*artifacts.Run, leastCPU float64) (found []Cause, flames []Profile) {
	return explainGrowth(causes.Growth(roundRequests(ctx, base), roundRequests(ctx, head)).Causes, base, head, leastCPU, nil)
}

// explainGrowth sets the functions that grew among the spans that did.
func explainGrowth(bySpans []causes.Cause, base, head []*artifacts.Run, leastCPU float64, changed *artifacts.ChangedFiles) (found []Cause, flames []Profile) {
	var differences []profiles.Difference
	before, after := roundProfiles(base), roundProfiles(head)
	for process, set := range after {
		if before[process].Operations > 0 {
			differences = append(differences, profiles.Compare(process, before[process], set, flameFrames, changed))
		}
	}
	slices.SortFunc(differences, func(a, b profiles.Difference) int {
		return cmp.Or(cmp.Compare(b.Flame.Value-b.Flame.Base, a.Flame.Value-a.Flame.Base), cmp.Compare(a.Flame.Name, b.Flame.Name))
	})
	for _, d := range differences {
		flame := publicFrame(d.Flame)
		if flame.Value+flame.Base == 0 {
			continue
		}
		p := Profile{Process: flame.Name, Kind: profiles.CPU, Unit: "nanoseconds", Total: flame.Value, Base: flame.Base, Flame: &flame, Top: []Function{}}
		for _, f := range d.Functions[:min(topFunctions, len(d.Functions))] {
			if f.Head > f.Base {
				p.Top = append(p.Top, Function{Name: f.Name, Place: f.Place, Flat: int64(math.Round(f.Head)), Base: int64(math.Round(f.Base))})
			}
		}
		flames = append(flames, p)
	}
	bySpans, functions := bySpans[:min(3, len(bySpans))], causes.GrownFunctions(differences)
	functions = slices.DeleteFunc(functions, func(c causes.Cause) bool { return float64(c.AddedNs) < leastCPU })
	// A cost that is spread over every span, as garbage collection is, comes before any one of them.
	if len(bySpans) > 0 && len(functions) > 0 && bySpans[0].Share < min(0.5, functions[0].Share+0.1) {
		return listed(slices.Concat(functions, bySpans)), flames
	}
	// The function that grew most says more than the spans that come after the first.
	spansFirst, functionsFirst := min(1, len(bySpans)), min(1, len(functions))
	return listed(slices.Concat(bySpans[:spansFirst], functions[:functionsFirst], bySpans[spansFirst:], functions[functionsFirst:])), flames
}

// storesOf is the stores that hold the requests, which lie in order.
func storesOf(requests []*causes.Request) []*spans.Store {
	return slices.Compact(convert(requests, func(r *causes.Request) *spans.Store { return r.Store }))
}

// roundRequests returns an equal sample of the traced requests of each round.
func roundRequests(ctx context.Context, rounds []*artifacts.Run) []*causes.Request {
	var requests []*causes.Request
	for _, run := range rounds {
		d, err := judge.SpansOf(ctx, run)
		if d == nil || err != nil {
			continue
		}
		// Only the sampled traces are kept, so that memory does not grow with the rounds.
		store := d.Store
		if keep := max(30, store.Traces()*(comparedSpans/len(rounds))/store.Len()); keep < store.Traces() {
			chosen := map[int]bool{}
			for _, r := range causes.Requests(store, keep) {
				chosen[store.TraceOf(r.Root)] = true
			}
			store = store.Select(func(t int) bool { return chosen[t] })
		}
		requests = append(requests, causes.Requests(store, causes.MaxRequests/len(rounds))...)
	}
	return requests
}

// roundProfiles gathers the rounds' CPU profiles by process, with replicas under their common name.
func roundProfiles(rounds []*artifacts.Run) map[string]profiles.Set {
	sets := map[string]profiles.Set{}
	for _, run := range rounds {
		read, _ := profiles.ReadDir(filepath.Join(run.Dir, artifacts.ProfilesDir))
		counted := map[string]bool{}
		for _, p := range read {
			if p.Kind != profiles.CPU || run.Planned == 0 {
				continue
			}
			name := p.Process
			for _, process := range run.Scenario.Processes {
				if process.Name == p.Process {
					name = cmp.Or(process.Group, name)
				}
			}
			set := sets[name]
			set.Profiles = append(set.Profiles, p)
			if !counted[name] {
				set.Operations, counted[name] = set.Operations+run.Planned, true
			}
			sets[name] = set
		}
	}
	return sets
}
