package analyze

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/causes"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/profiles"
	"github.com/perfcage/perfcage/internal/spans"
)

// comparedSpans is roughly how many spans of one side's rounds are held at once.
const comparedSpans = 200_000

// explainChange names the spans and the functions that grew over all rounds of each side. It takes for granted that head is slower.
func explainChange(ctx context.Context, base, head []*artifacts.Run) (found []Cause, flames []Profile) {
	grown, flames := differences(base, head, nil)
	return interleave(causes.Growth(roundRequests(ctx, base), roundRequests(ctx, head)).Causes, causes.GrownFunctions(grown)), flames
}

// differences sets the CPU profile of each process that both sides profiled against the base's, and gives each as a report has it.
func differences(base, head []*artifacts.Run, changed *artifacts.ChangedFiles) (differences []profiles.Difference, flames []Profile) {
	before, after := profiles.Sets(base...)[profiles.CPU], profiles.Sets(head...)[profiles.CPU]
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
	return differences, flames
}

// interleave sets the other causes, such as functions, among those that spans give.
func interleave(bySpans, others []Cause) []Cause {
	bySpans = bySpans[:min(3, len(bySpans))]
	// A cost that is spread over every span, as garbage collection is, comes before any one of them.
	if len(bySpans) > 0 && len(others) > 0 && bySpans[0].Share < min(0.5, others[0].Share+0.1) {
		return listed(slices.Concat(others, bySpans))
	}
	// The first of the others says more than the spans that come after the first.
	spansFirst, othersFirst := min(1, len(bySpans)), min(1, len(others))
	return listed(slices.Concat(bySpans[:spansFirst], others[:othersFirst], bySpans[spansFirst:], others[othersFirst:]))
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
