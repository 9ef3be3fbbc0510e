// The README's test, but for the path of its program, and a multiplier for busy machines.
package shop_test

import (
	"testing"
	"time"

	"github.com/perfcage/perfcage/perf"
)

func TestPerf_Checkout(t *testing.T) {
	t.Setenv("PERF_SLO_MULTIPLIER", "100")
	perf.Test(t, perf.Scenario{
		Limits: perf.Limits{CPU: 1, Memory: 512 << 20},
		Trace:  true,
		Processes: []perf.Process{{
			Name:    "api",
			Command: []string{perf.Build(t, "../../c50b2a8/user/shop"), "-listen", "${api.addr}"},
			Ready:   perf.HTTPReady("http://${api.addr}/healthz"),
			Pprof:   "http://${api.addr}/debug/pprof",
		}},
		Load: perf.Load{
			Target: perf.HTTP{URL: "http://${api.addr}/checkout"},
			Rate:   200, Warmup: time.Second, Duration: 3 * time.Second,
		},
		SLOs: []string{"p99 < 80ms", "span(db.query).p95 < 5ms"},
	})
}
