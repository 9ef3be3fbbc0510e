package worker

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/perfcage/perfcage/internal/cluster/clusterpb"
	"github.com/perfcage/perfcage/internal/cluster/node"
	"github.com/perfcage/perfcage/internal/cluster/tasks"
	"github.com/perfcage/perfcage/internal/cluster/workload"
)

const (
	retention      = 30 * time.Second // how long after a task ends Wait still finds it
	releaseTimeout = 5 * time.Second
)

// Records is where calls read from when the cache misses.
type Records interface {
	Read(ctx context.Context, key uint32) (uint64, error)
}

// Plugin stores a task's result and returns the revision under which it did.
type Plugin interface {
	Write(ctx context.Context, id string, outputs []uint64, digest uint64) (revision int64, err error)
}

// Dependencies is all that a Service reaches outside its process.
type Dependencies struct {
	Coordinator clusterpb.CoordinatorClient
	Records     Records
	Plugins     map[string]Plugin
	Tracing     node.Tracing
}

// Service accepts tasks and runs them.
//
// Submit and Wait have no spans of their own. A caller sends both beneath the
// same parent, and a task outlives its Submit: under a span for Submit the work
// would be cut off, and beside a span for Wait, which ends later, it would be off
// the critical path. So there is one server span, "task", from the arrival of
// Submit to the result.
type Service struct {
	clusterpb.UnimplementedWorkerServer
	deps      Dependencies
	address   string
	tracer    trace.Tracer
	cache     *cache
	executors *pool

	ctx     context.Context // ends at Close, and every task with it
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu    sync.Mutex
	tasks *tasks.Table[*outcome]
}

// outcome may be read once done is closed.
type outcome struct {
	done   chan struct{}
	result *clusterpb.WaitResponse
	err    error
}

// NewService starts the executors of a worker that is known as config.Advertise.
func NewService(config Config, deps Dependencies) *Service {
	ctx, cancel := context.WithCancel(context.Background())
	return &Service{
		deps: deps, address: config.Advertise, tracer: deps.Tracing.Tracer(),
		cache: newCache(config.Cache), executors: newPool(config.Executors),
		ctx: ctx, cancel: cancel, tasks: tasks.New[*outcome](retention),
	}
}

// Close fails the tasks that still run and waits for them. No Submit may be in flight.
func (s *Service) Close() {
	s.cancel()
	s.running.Wait()
	s.executors.close()
}

// Submit implements clusterpb.WorkerServer. A task has the id of its slot.
func (s *Service) Submit(ctx context.Context, request *clusterpb.SubmitRequest) (*clusterpb.SubmitResponse, error) {
	id, task := request.GetSlot(), request.GetTask()
	ctx, span := s.deps.Tracing.StartServerSpan(ctx, "task")
	out, hold, err := s.admit(ctx, id, task)
	if err != nil {
		node.EndSpan(span, err)
		return nil, err
	}
	s.running.Go(func() {
		ctx, cancel := context.WithTimeout(trace.ContextWithSpan(s.ctx, span), hold)
		defer cancel()
		out.result, out.err = s.execute(ctx, id, task)
		if out.err == nil {
			s.move(id, tasks.Succeeded)
		} else {
			s.move(id, tasks.Failed)
		}
		node.EndSpan(span, out.err) // Before the waiter wakes, so that it lies within the caller's span.
		close(out.done)
		s.release(id)
	})
	return &clusterpb.SubmitResponse{Id: id}, nil
}

// Wait implements clusterpb.WorkerServer.
func (s *Service) Wait(ctx context.Context, request *clusterpb.WaitRequest) (*clusterpb.WaitResponse, error) {
	s.mu.Lock()
	out, _, err := s.tasks.Get(request.GetId(), time.Now())
	s.mu.Unlock()
	if err != nil {
		return nil, status.Errorf(codes.NotFound, "task %q: %v", request.GetId(), err)
	}
	select {
	case <-ctx.Done():
		return nil, status.FromContextError(ctx.Err()).Err()
	case <-out.done:
	}
	if out.err != nil {
		return nil, status.Errorf(codes.Internal, "task %q failed: %v", request.GetId(), out.err)
	}
	return out.result, nil
}

// admit claims the slot and records the task. It returns how long the task may run.
func (s *Service) admit(ctx context.Context, id string, task *clusterpb.Task) (*outcome, time.Duration, error) {
	claim, err := s.deps.Coordinator.ClaimSlot(ctx, &clusterpb.ClaimSlotRequest{Slot: id, Worker: s.address})
	if err != nil {
		return nil, 0, err
	}
	out := &outcome{done: make(chan struct{})}
	err = s.validate(task)
	if err == nil {
		s.mu.Lock()
		err = s.tasks.Add(id, out, time.Now())
		s.mu.Unlock()
	}
	if err != nil {
		s.release(id) // Or a client with a bad task would hold everyone up until its slots expired.
		return nil, 0, status.Errorf(codes.InvalidArgument, "task: %v", err)
	}
	return out, time.Duration(claim.GetHoldMs()) * time.Millisecond, nil
}

func (s *Service) validate(task *clusterpb.Task) error {
	if name := task.GetPlugin(); name != "" && s.deps.Plugins[name] == nil {
		return fmt.Errorf("there is no plugin %q; this worker has %q", name, slices.Sorted(maps.Keys(s.deps.Plugins)))
	}
	return workload.Validate(task)
}

func (s *Service) move(id string, to tasks.State) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.tasks.Move(id, to, time.Now()); err != nil {
		panic(err) // Only the task's own goroutine moves it, so this is a bug in the order of its steps.
	}
}

// release is outside the task's trace, since the caller does not wait for it.
func (s *Service) release(id string) {
	ctx, cancel := context.WithTimeout(s.ctx, releaseTimeout)
	defer cancel()
	if _, err := s.deps.Coordinator.ReleaseSlot(ctx, &clusterpb.ReleaseSlotRequest{Slot: id}); err != nil && s.ctx.Err() == nil {
		slog.Warn("slot not released; it will expire", "slot", id, "error", err)
	}
}
