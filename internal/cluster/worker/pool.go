package worker

import (
	"context"
	"sync"
)

// pool is a fixed number of executors that all of a worker's tasks share.
type pool struct {
	jobs      chan func()
	executors sync.WaitGroup
}

func newPool(size int) *pool {
	p := &pool{jobs: make(chan func())}
	for range size {
		p.executors.Go(func() {
			for job := range p.jobs {
				job()
			}
		})
	}
	return p
}

// each runs f for 0 to n-1 on the executors. It starts no more after the first
// failure, and returns that once all that it started have ended.
func (p *pool) each(ctx context.Context, n uint32, f func(context.Context, uint32) error) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var started sync.WaitGroup
	for i := uint32(0); i < n && ctx.Err() == nil; i++ {
		started.Add(1)
		job := func() {
			defer started.Done()
			if err := f(ctx, i); err != nil {
				fail(err)
			}
		}
		select {
		case p.jobs <- job:
		case <-ctx.Done():
			started.Done()
		}
	}
	started.Wait()
	return context.Cause(ctx)
}

func (p *pool) close() {
	close(p.jobs)
	p.executors.Wait()
}
