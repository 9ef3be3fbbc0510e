package scenarios

import (
	"testing"

	"github.com/perfcage/perfcage/internal/cluster/stage"
	"github.com/perfcage/perfcage/internal/cluster/worker"
	"github.com/perfcage/perfcage/internal/cluster/workload"
)

// Adds PERF_IO_READS reads to each call, of which half miss the cache and go to etcd.
func TestPerf_S4_IO(t *testing.T) {
	traced := stage.Baseline{P50: 37000 * µs, CPUPerOp: 16000 * µs}
	if settings.Reads > 0 {
		traced.Span, traced.SpanP50 = `"etcdserverpb.KV/Range", service=worker`, 2100*µs
	}
	runBoth(t, stage.IO.Shape(settings.Reads), stage.Baseline{P50: 33000 * µs, CPUPerOp: 14000 * µs}, traced)
}

// The same reads without the arithmetic, over keys that all fit in the cache and over keys that mostly do not.
func TestPerf_CacheLocality(t *testing.T) {
	measure := func(t *testing.T, keys int, baseline stage.Baseline) (reads, misses int64) {
		t.Helper()
		shape := stage.IO.Shape(settings.Reads)
		shape.Rounds, shape.Keys = 0, keys
		driver := newDriver(shape)
		run(t, settings, driver, settings.Scale(baseline, true), false)
		reads, misses = driver.Reads()
		t.Logf("%d of %d reads missed the cache, the warm-up included", misses, reads)
		return reads, misses
	}
	t.Run("hot", func(t *testing.T) {
		const keys = worker.DefaultCache / 2
		_, misses := measure(t, keys, stage.Baseline{P50: 4500 * µs, CPUPerOp: 1500 * µs})
		// Nothing is evicted, so no executor can miss the same key twice.
		if most := int64(keys * settings.Workers * settings.Executors); misses > most {
			t.Errorf("keys that fit in the cache missed %d times; at most %d first reads can", misses, most)
		}
	})
	t.Run("cold", func(t *testing.T) {
		reads, misses := measure(t, workload.Records, stage.Baseline{P50: 35000 * µs, CPUPerOp: 14000 * µs})
		// The cache holds one key in 16. With far more hits than that, this is not measuring etcd.
		if misses < reads*3/4 {
			t.Errorf("only %d of %d reads went to etcd", misses, reads)
		}
	})
}
