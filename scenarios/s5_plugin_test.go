package scenarios

import (
	"testing"

	"github.com/perfcage/perfcage/internal/cluster/stage"
)

// Adds the writer plugin, which commits the calls' outputs to etcd.
func TestPerf_S5_Plugin(t *testing.T) {
	runBoth(t, stage.Plugin.Shape(settings.Reads),
		stage.Baseline{P50: 20000 * µs, CPUPerOp: 9000 * µs},
		stage.Baseline{P50: 20000 * µs, CPUPerOp: 9000 * µs, Span: "plugin", SpanP50: 3000 * µs})
}
