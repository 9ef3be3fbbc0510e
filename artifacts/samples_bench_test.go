package artifacts_test

import (
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/test/sidebyside"
)

// BenchmarkLibraryCheck times all that perfcage check does with a run of a million operations.
func BenchmarkLibraryCheck(b *testing.B) {
	const operations, rate = 1_000_000, 20_000
	const length = operations / rate * time.Second
	run := &artifacts.Run{
		State: artifacts.Complete, Epoch: time.Unix(1000, 0), Multiplier: 1, Planned: operations,
		Measure: artifacts.Window{Start: time.Second, End: time.Second + length}, Cap: artifacts.Cap{Uncapped: true},
		Scenario: artifacts.Scenario{Name: "bench", Load: artifacts.Load{Rate: rate, Duration: length}},
	}
	random, samples := rand.New(rand.NewPCG(1, 2)), make([]artifacts.Sample, operations)
	for i := range samples {
		due, late := time.Second+time.Duration(i)*time.Second/rate, time.Duration(random.IntN(100_000))
		samples[i] = artifacts.Sample{
			Due: due, Sent: due + late, Done: due + late + time.Duration(2e6*random.ExpFloat64()), Late: late,
			Seq: uint64(i), Name: []string{"browse", "search", "checkout"}[random.IntN(3)],
		}
	}
	w, err := artifacts.Create(b.TempDir(), run)
	if err == nil {
		err = errors.Join(w.WriteSamples(samples), w.Close())
	}
	if err != nil {
		b.Fatal(err)
	}

	check := func() {
		report, err := analyze.Check(b.Context(), run.Dir, analyze.CheckOptions{SLOs: []string{"p99 < 80ms"}})
		if err != nil || report.Load.OK != operations {
			b.Fatalf("%+v, %v", report, err)
		}
	}
	sidebyside.Compare(b, operations, sidebyside.Side{Name: "ours", Run: check}, sidebyside.Side{Name: "csv", Run: func() {
		called := false
		artifacts.SamplesWith = func(r *artifacts.Run, visit func(artifacts.Sample)) error {
			called = true
			return artifacts.SamplesByLibrary(r, visit)
		}
		check()
		artifacts.SamplesWith = nil
		if !called {
			b.Skip("needs the build that scripts/bench-plumbing makes")
		}
	}})
}
