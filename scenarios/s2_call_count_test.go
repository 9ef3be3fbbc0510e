package scenarios

import (
	"fmt"
	"testing"

	"github.com/perfcage/perfcage/internal/cluster/stage"
)

// Adds calls that do nothing: the cost of handing each to an executor and, when traced, of its span.
func TestPerf_S2_CallCount(t *testing.T) {
	for _, c := range []struct {
		calls         int
		plain, traced stage.Baseline
	}{
		{1,
			stage.Baseline{P50: 4300 * µs, CPUPerOp: 1400 * µs},
			stage.Baseline{P50: 5000 * µs, CPUPerOp: 1700 * µs}},
		{10,
			stage.Baseline{P50: 3300 * µs, CPUPerOp: 1100 * µs},
			stage.Baseline{P50: 3600 * µs, CPUPerOp: 1300 * µs}},
		{100,
			stage.Baseline{P50: 3700 * µs, CPUPerOp: 1300 * µs},
			stage.Baseline{P50: 7700 * µs, CPUPerOp: 2500 * µs}},
	} {
		shape := stage.CallCount.Shape(settings.Reads)
		shape.Calls = c.calls
		runCase(t, fmt.Sprintf("calls_%d", c.calls), stage.CallCount, shape, c.plain, c.traced, fmt.Sprintf("span(call).per_trace <= %d", c.calls))
	}
}
