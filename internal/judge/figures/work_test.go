package figures

import (
	"math"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
)

func TestWorkFollowsTheToolsSpeedAndItsTime(t *testing.T) {
	run := func(f artifacts.Figure, value float64, seconds time.Duration) []*artifacts.Run {
		f.Value = value
		return []*artifacts.Run{{Figures: []artifacts.Figure{f}, Measure: artifacts.Window{End: seconds * time.Second}}}
	}
	benchmark, rate, tail := artifacts.Figure{Name: "BenchmarkSort ns/op"}, artifacts.Figure{Name: "rps", Higher: true}, artifacts.Figure{Name: "p99"}
	for name, c := range map[string]struct {
		base, head []*artifacts.Run
		want       float64
	}{
		"half as fast for as long":  {run(benchmark, 10, 1), run(benchmark, 20, 1), 0.5},
		"the same number of calls":  {run(rate, 100, 1), run(rate, 50, 2), 1},
		"a latency is no speed":     {run(tail, 10, 1), run(tail, 20, 1), 1},
		"a figure of one side only": {run(rate, 100, 1), run(benchmark, 20, 1), 1},
	} {
		if got := Work(c.base, c.head); math.Abs(got-c.want) > 1e-9 {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}
