package analyze

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/causes"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/figures"
	"github.com/perfcage/perfcage/internal/profiles"
)

// comparedSpans is roughly how many spans of one side's rounds are held at once.
const comparedSpans = 200_000

// explainChange names the spans and the functions that grew over all rounds of each side. It takes for granted that head is slower.
func explainChange(ctx context.Context, base, head []*artifacts.Run) (found []Cause, flames []Profile) {
	grown, flames := differences(base, head, nil)
	bySpans := causes.Growth(roundRequests(ctx, base), roundRequests(ctx, head), clockIn(time.UTC))
	functions := causes.Shares(causes.GrownFunctions(grown)...)
	causes.Within(bySpans, functions...)
	return listed(causes.Told(causes.Rank(slices.Concat(bySpans, functions), 0))), flames
}

// differences sets the CPU profile of each process that both sides profiled against the base's, and gives each as a report has it.
func differences(base, head []*artifacts.Run, changed *artifacts.ChangedFiles) (differences []profiles.Difference, flames []Profile) {
	before, after := profiles.Sets(1, base...)[profiles.CPU], profiles.Sets(figures.Work(base, head), head...)[profiles.CPU]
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
