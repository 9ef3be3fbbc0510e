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
			stage.Baseline{P50: 1500 * µs, CPUPerOp: 600 * µs},
			stage.Baseline{P50: 1500 * µs, CPUPerOp: 600 * µs, Span: "builder", SpanP50: 100 * µs}},
		{64,
			stage.Baseline{P50: 6000 * µs, CPUPerOp: 2500 * µs},
			stage.Baseline{P50: 6000 * µs, CPUPerOp: 2500 * µs, Span: "builder", SpanP50: 2000 * µs}},
	} {
		t.Run(fmt.Sprintf("payload_%dK", c.kib), func(t *testing.T) {
			shape := stage.Builder.Shape(settings.Reads)
			shape.PayloadBytes = c.kib << 10
			runBoth(t, shape, c.plain, c.traced)
		})
	}
}
