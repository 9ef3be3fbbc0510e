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
			stage.Baseline{P50: 1500 * µs, CPUPerOp: 600 * µs},
			stage.Baseline{P50: 1500 * µs, CPUPerOp: 600 * µs, Span: "calls", SpanP50: 100 * µs}},
		{10,
			stage.Baseline{P50: 1500 * µs, CPUPerOp: 600 * µs},
			stage.Baseline{P50: 1500 * µs, CPUPerOp: 600 * µs, Span: "calls", SpanP50: 100 * µs}},
		{100,
			stage.Baseline{P50: 1500 * µs, CPUPerOp: 600 * µs},
			stage.Baseline{P50: 2500 * µs, CPUPerOp: 1000 * µs, Span: "calls", SpanP50: 400 * µs}},
	} {
		t.Run(fmt.Sprintf("calls_%d", c.calls), func(t *testing.T) {
			shape := stage.CallCount.Shape(settings.Reads)
			shape.Calls = c.calls
			runBoth(t, shape, c.plain, c.traced, fmt.Sprintf("span(call).per_trace <= %d", c.calls))
		})
	}
}
