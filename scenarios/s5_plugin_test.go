package scenarios

import (
	"testing"

	"github.com/perfcage/perfcage/internal/cluster/stage"
)

// Adds the writer plugin, which commits the calls' outputs to etcd.
func TestPerf_S5_Plugin(t *testing.T) {
	runBoth(t, stage.Plugin.Shape(settings.Reads),
		stage.Baseline{P50: 35000 * µs, CPUPerOp: 15000 * µs},
		stage.Baseline{P50: 40000 * µs, CPUPerOp: 17000 * µs, Span: "plugin", SpanP50: 2900 * µs})
}
