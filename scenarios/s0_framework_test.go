package scenarios

import (
	"fmt"
	"testing"

	"github.com/perfcage/perfcage/internal/cluster/stage"
)

// An empty task: what it costs to get a slot, submit and wait.
func TestPerf_S0_Framework(t *testing.T) {
	runBoth(t, stage.Framework.Shape(settings.Reads),
		stage.Baseline{P50: 3500 * µs, CPUPerOp: 1200 * µs},
		stage.Baseline{P50: 4400 * µs, CPUPerOp: 1500 * µs, Span: "task", SpanP50: 1500 * µs})
}

// The empty task from one caller, from as many as there are slots by default,
// and from enough that most of them queue at the coordinator.
func TestPerf_SchedulerConcurrency(t *testing.T) {
	for _, c := range []struct {
		callers  int
		baseline stage.Baseline
	}{
		{1, stage.Baseline{P50: 1700 * µs, CPUPerOp: 1800 * µs}},
		{8, stage.Baseline{P50: 4500 * µs, CPUPerOp: 750 * µs}},
		{32, stage.Baseline{P50: 20000 * µs, CPUPerOp: 800 * µs}},
	} {
		t.Run(fmt.Sprintf("callers_%d", c.callers), func(t *testing.T) {
			s := settings
			s.Concurrency = stage.Defaults().Concurrency // Each baseline already has its callers in it.
			baseline := s.Scale(c.baseline, false)
			s.Concurrency = c.callers
			run(t, s, newDriver(stage.Framework.Shape(s.Reads)), baseline, false)
		})
	}
}
