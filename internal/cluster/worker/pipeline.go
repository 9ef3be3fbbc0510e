package worker

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/perfcage/perfcage/internal/cluster/clusterpb"
	"github.com/perfcage/perfcage/internal/cluster/node"
	"github.com/perfcage/perfcage/internal/cluster/tasks"
	"github.com/perfcage/perfcage/internal/cluster/workload"
)

// execute takes a task through its steps. A step that has nothing to do leaves no span.
func (s *Service) execute(ctx context.Context, id string, task *clusterpb.Task) (*clusterpb.WaitResponse, error) {
	_, span := s.tracer.Start(ctx, "builder")
	plan := workload.Build(task.GetPayload())
	span.End()

	s.move(id, tasks.Calling)
	c := &calls{Service: s, task: task, plan: plan, outputs: make([]uint64, task.GetCalls())}
	if len(c.outputs) > 0 {
		// This span's own time is the wait for an executor.
		ctx, span := s.tracer.Start(ctx, "executor_pool")
		err := s.executors.each(ctx, task.GetCalls(), c.run)
		node.EndSpan(span, err)
		if err != nil {
			return nil, fmt.Errorf("calls: %w", err)
		}
	}
	result := &clusterpb.WaitResponse{Digest: workload.Digest(plan, c.outputs), ReadSum: c.readSum.Load(), CacheMisses: c.misses.Load()}

	s.move(id, tasks.Writing)
	if plugin := s.deps.Plugins[task.GetPlugin()]; plugin != nil {
		ctx, span := s.tracer.Start(ctx, "plugin")
		revision, err := plugin.Write(ctx, id, c.outputs, result.Digest)
		node.EndSpan(span, err)
		if err != nil {
			return nil, fmt.Errorf("plugin %s: %w", task.GetPlugin(), err)
		}
		result.Revision = revision
	}
	return result, nil
}

// calls is what the calls of one task share. Each writes only its own output.
type calls struct {
	*Service
	task    *clusterpb.Task
	plan    uint64
	outputs []uint64
	readSum atomic.Uint64
	misses  atomic.Uint32
}

func (c *calls) run(ctx context.Context, call uint32) (err error) {
	ctx, span := c.tracer.Start(ctx, "call")
	defer func() { node.EndSpan(span, err) }()
	for read := range c.task.GetReads() {
		key := workload.Key(c.task, call, read)
		value, hit := c.cache.get(key)
		if !hit {
			c.misses.Add(1)
			value, err = c.deps.Records.Read(ctx, key)
			if err != nil {
				return err
			}
			c.cache.put(key, value)
		}
		c.readSum.Add(value)
	}
	c.outputs[call] = workload.Compute(c.plan, call, c.task.GetRounds())
	return nil
}
