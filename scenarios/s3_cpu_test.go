package scenarios

import (
	"testing"

	"github.com/perfcage/perfcage/internal/cluster/stage"
)

// Adds arithmetic to each call. This is the stage on which a CPU quota tells most.
func TestPerf_S3_CPU(t *testing.T) {
	runBoth(t, stage.CPU.Shape(settings.Reads),
		stage.Baseline{P50: 11000 * µs, CPUPerOp: 5200 * µs},
		stage.Baseline{P50: 12000 * µs, CPUPerOp: 5500 * µs, Span: "call", SpanP50: 370 * µs})
}
