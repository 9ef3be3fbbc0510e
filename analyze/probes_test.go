package analyze

import (
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/search"
)

func TestWhatEndedASearchIsFollowedThroughEveryProbe(t *testing.T) {
	var p search.Probes
	for _, try := range []struct {
		rate float64
		took time.Duration // by operations named b
	}{{100, 2 * time.Millisecond}, {200, 8 * time.Millisecond}, {100, 3 * time.Millisecond}, {200, 9 * time.Millisecond}} {
		run := newDraft()
		run.Scenario.Load.Rate = try.rate
		for i := 1; i < len(run.samples); i += 2 {
			run.samples[i].Done = run.samples[i].Due + try.took
		}
		r, err := Check(t.Context(), run.store(t), CheckOptions{SLOs: []string{"p99 < 1s", "op(b).p50 < 5ms", "throughput > 1000/s"}})
		if err != nil {
			t.Fatal(err)
		}
		p.Add(r, artifacts.RateProbe)
	}
	var c Capacity
	p.ConcludeCapacity(&c)
	bounds := c.Bounds
	if len(bounds) != 1 || bounds[0].Name != "op(b).p50 < 5ms" || bounds[0].Limit != 5e6 {
		t.Fatalf("want the one SLO that more load broke, got %+v", bounds)
	}
	for i, want := range []float64{2e6, 8e6, 3e6, 9e6} {
		if got := bounds[0].Observed[p.List()[i].Dir]; got != want {
			t.Errorf("probe %d: %v, want %v", i, got, want)
		}
	}
	var f Fit
	p.ConcludeFit(&f)
	if other := f.Bounds; other != nil {
		t.Errorf("a search that was not made ended with %+v", other)
	}
}
