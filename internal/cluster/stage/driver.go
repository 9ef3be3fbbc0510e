package stage

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/metadata"

	"github.com/perfcage/perfcage/internal/cluster/client"
	"github.com/perfcage/perfcage/perf"
)

// Driver makes each operation of a load one task, and checks its result.
// Its figures are of the first run that it serves, since a comparison with the base may follow.
type Driver struct {
	Coordinator string // an address, or a reference to one
	Shape       client.Shape
	// Together, if above one, makes each operation that many tasks at once.
	Together int

	reads, misses atomic.Int64
	workers       atomic.Int64
	used          atomic.Bool
}

// Reads returns how many records the tasks read, and how many of those the
// workers' caches did not hold. Both include the warm-up.
func (d *Driver) Reads() (reads, misses int64) { return d.reads.Load(), d.misses.Load() }

// WorkersAtEnd returns how many workers held a lease when the load ended, or 0
// if the coordinator did not say.
func (d *Driver) WorkersAtEnd() int { return int(d.workers.Load()) }

func (d *Driver) connect(ctx context.Context, system *perf.System) (perf.Func, func(), error) {
	address, err := system.Expand(d.Coordinator)
	if err != nil {
		return nil, nil, err
	}
	series := client.NewSeries(d.Shape)
	cluster := client.New(address)
	if err := awaitWorker(ctx, cluster); err != nil {
		_ = cluster.Close()
		return nil, nil, fmt.Errorf("the coordinator at %s: %w", address, err)
	}
	first := !d.used.Swap(true)
	call := func(ctx context.Context, op perf.Op) error {
		if op.Traceparent != "" {
			ctx = metadata.AppendToOutgoingContext(ctx, "traceparent", op.Traceparent)
		}
		task := series.Task(op.Seq)
		result, err := cluster.Run(ctx, task)
		if err != nil {
			return err
		}
		if first {
			d.reads.Add(int64(task.GetCalls() * task.GetReads()))
			d.misses.Add(int64(result.GetCacheMisses()))
		}
		return series.Check(task, result)
	}
	if d.Together > 1 {
		call = together(d.Together, call)
	}
	cleanup := func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		if first {
			workers, _ := cluster.Workers(ctx)
			d.workers.Store(int64(len(workers)))
		}
		_ = cluster.Close()
	}
	return call, cleanup, nil
}

func together(n int, call perf.Func) perf.Func {
	return func(ctx context.Context, op perf.Op) error {
		errs := make([]error, n)
		var calls sync.WaitGroup
		for i := range errs {
			calls.Go(func() { errs[i] = call(ctx, op) })
		}
		calls.Wait()
		return cmp.Or(errs...)
	}
}

// awaitWorker allows for the coordinator hearing of a worker a moment after the worker is ready.
func awaitWorker(ctx context.Context, cluster *client.Client) error {
	const patience = 5 * time.Second
	ctx, cancel := context.WithTimeout(ctx, 2*patience)
	defer cancel()
	for start := time.Now(); time.Since(start) < patience; time.Sleep(10 * time.Millisecond) {
		if workers, err := cluster.Workers(ctx); err != nil || len(workers) > 0 {
			return err
		}
	}
	return fmt.Errorf("no worker joined within %v; start one with \"cluster worker\"", patience)
}
