package scenarios

import (
	"fmt"
	"testing"

	"github.com/perfcage/perfcage/internal/cluster/stage"
)

// Adds a payload, which crosses the wire and is sorted by the builder.
func TestPerf_S1_Builder(t *testing.T) {
	for _, c := range []struct {
		kib           int
		plain, traced stage.Baseline
	}{
		{4,
			stage.Baseline{P50: 3300 * µs, CPUPerOp: 1200 * µs},
			stage.Baseline{P50: 4800 * µs, CPUPerOp: 1700 * µs, Span: "builder", SpanP50: 130 * µs}},
		{64,
			stage.Baseline{P50: 11000 * µs, CPUPerOp: 4400 * µs},
			stage.Baseline{P50: 11000 * µs, CPUPerOp: 4800 * µs, Span: "builder", SpanP50: 4500 * µs}},
	} {
		shape := stage.Builder.Shape(settings.Reads)
		shape.PayloadBytes = c.kib << 10
		runCase(t, fmt.Sprintf("payload_%dK", c.kib), stage.Builder, shape, c.plain, c.traced)
	}
}
