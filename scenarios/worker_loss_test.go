package scenarios

import (
	"testing"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/cluster/stage"
	"github.com/perfcage/perfcage/internal/cluster/store"
	"github.com/perfcage/perfcage/perf"
)

// Loses a worker under open-loop load. It hangs before it is killed, since a task is so short that a
// kill alone would seldom meet one. The tasks that it holds must be run again on the others, its
// lease must expire, and latency must recover.
func TestPerf_WorkerLoss(t *testing.T) {
	const (
		hangAt   = 800 * time.Millisecond
		killAt   = hangAt + 800*time.Millisecond
		duration = killAt + 2*store.LeaseTTL
	)
	s := settings
	s.Workers = max(s.Workers, 2)
	s.Concurrency = 0 // The engine's default for an open loop.
	driver := newDriver(stage.CPU.Shape(s.Reads))
	// Tasks that come singly might all avoid a worker that hung before it gave a slot back.
	driver.Together = s.Workers
	scenario := s.Scenario(binary(t), driver, false)
	// The rate follows PERF_N, within what one worker carries with ease and what leaves no second empty.
	scenario.Load.Rate = max(min(float64(s.Tasks)/10, 50)/float64(s.Workers), 10)
	scenario.Load.Count, scenario.Load.Duration = 0, duration
	scenario.Faults = []perf.Fault{{At: hangAt, Pause: "worker-1"}, {At: killAt, Kill: "worker-1"}}
	scenario.SLOs = append(stage.Baseline{P50: time.Duration(s.Workers) * 5100 * µs}.LatencySLOs(), "recovery < 3s")

	// A round takes the whole load on each side in turn.
	scenario.Compare = perf.Comparing{Budget: 30 * time.Second, Patience: 90 * time.Second}
	if testing.Short() {
		t.Setenv("PERF_BASE_REF", "")
	}

	report := perf.Test(t, scenario)
	if report == nil || report.Verdict != analyze.Pass {
		return
	}
	if kill := report.Recoveries[1]; kill.Took <= 0 || kill.Load.Max < (killAt-hangAt)/2 {
		t.Errorf("the worker took no task with it: the longest at the kill lasted %v, and recovery %v", kill.Load.Max, kill.Took)
	}
	// The recovery SLO excuses errors just after the fault, but the client retries and should have none.
	loads := []analyze.Load{report.Load}
	for _, recovery := range report.Recoveries {
		loads = append(loads, recovery.Load)
	}
	for _, load := range loads {
		if load.OK != load.Planned {
			t.Errorf("%d of %d operations gave a checked result; the others: %v", load.OK, load.Planned, load.Errors)
		}
	}
	if got, want := driver.WorkersAtEnd(), s.Workers-1; got != want {
		t.Errorf("%v after the kill %d workers hold a lease, want %d", duration-killAt, got, want)
	}
}
