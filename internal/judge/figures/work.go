package figures

import (
	"math"
	"strings"

	"github.com/perfcage/perfcage/artifacts"
)

// Work is how much a run of head's tool does, as a multiple of the base's. One that runs for a fixed time does less
// when it is slower, so its costs compare only for equal work. It is 1 unless the tool's figures tell its speed.
func Work(base, head []*artifacts.Run) float64 {
	var sum, n float64
	before := logWork(base)
	for name, now := range logWork(head) {
		if was, both := before[name]; both {
			sum, n = sum+now-was, n+1
		}
	}
	return math.Exp(sum / max(1, n))
}

// logWork is, by each figure that is a speed, the mean logarithm of that speed times the length of the run.
func logWork(runs []*artifacts.Run) map[string]float64 {
	sums, counts := map[string]float64{}, map[string]float64{}
	for _, run := range runs {
		for _, f := range run.Figures {
			speed, length := f.Value, float64(run.Measure.End-run.Measure.Start)
			if strings.HasSuffix(f.Name, " ns/op") {
				speed = 1 / f.Value
			} else if !f.Higher {
				continue
			}
			if f.Value > 0 && length > 0 {
				sums[f.Name], counts[f.Name] = sums[f.Name]+math.Log(speed*length), counts[f.Name]+1
			}
		}
	}
	for name := range sums {
		sums[name] /= counts[name]
	}
	return sums
}
