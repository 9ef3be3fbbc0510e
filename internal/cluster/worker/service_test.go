package worker_test

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/perfcage/perfcage/internal/cluster/client"
	"github.com/perfcage/perfcage/internal/cluster/clusterpb"
	"github.com/perfcage/perfcage/internal/cluster/coordinator"
	"github.com/perfcage/perfcage/internal/cluster/node"
	"github.com/perfcage/perfcage/internal/cluster/slots"
	"github.com/perfcage/perfcage/internal/cluster/worker"
	"github.com/perfcage/perfcage/internal/cluster/workload"
)

var full = client.Shape{PayloadBytes: 200, Calls: 3, Rounds: 10, Reads: 5, Keys: 4, Plugin: "etcd"}

// fakeStore stands in for etcd.
type fakeStore struct {
	offset            uint64 // added to every value read
	readErr, writeErr error
}

func (s fakeStore) Read(_ context.Context, key uint32) (uint64, error) {
	return workload.Value(key) + s.offset, s.readErr
}

func (s fakeStore) Write(context.Context, string, []uint64, uint64) (int64, error) {
	return 1, s.writeErr
}

// cluster is a coordinator and a worker with one slot, on loopback. The slot
// never expires, so a test that leaks it cannot run another task.
type cluster struct {
	*client.Client
	coordinator *coordinator.Service
	spans       *tracetest.SpanRecorder
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

func start(t *testing.T, store fakeStore) cluster {
	t.Helper()
	c := cluster{coordinator: coordinator.NewService(slots.Config{TTL: time.Hour, Hold: time.Hour}), spans: tracetest.NewSpanRecorder()}
	tracing := node.NewTracing(sdktrace.WithSpanProcessor(c.spans))
	front, back := listen(t), listen(t)
	conn, err := node.Dial(front.Addr().String(), tracing.ClientSpans()...)
	if err != nil {
		t.Fatal(err)
	}
	service := worker.NewService(worker.Config{Advertise: back.Addr().String(), Executors: 2, Cache: 8}, worker.Dependencies{
		Coordinator: clusterpb.NewCoordinatorClient(conn), Records: store, Plugins: map[string]worker.Plugin{"etcd": store}, Tracing: tracing,
	})
	frontServer, backServer := grpc.NewServer(tracing.ServerSpans()...), grpc.NewServer()
	clusterpb.RegisterCoordinatorServer(frontServer, c.coordinator)
	clusterpb.RegisterWorkerServer(backServer, service)
	go func() { _ = frontServer.Serve(front) }()
	go func() { _ = backServer.Serve(back) }()
	c.coordinator.Join(back.Addr().String(), 1)
	c.Client = client.New(front.Addr().String())
	t.Cleanup(func() {
		_ = c.Close()
		backServer.GracefulStop()
		service.Close()
		_ = conn.Close()
		frontServer.Stop()
	})
	return c
}

func (c cluster) run(ctx context.Context, shape client.Shape, n uint64) (*clusterpb.WaitResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	series := client.NewSeries(shape)
	result, err := c.Run(ctx, series.Task(n))
	if err != nil {
		return nil, err
	}
	return result, series.Check(series.Task(n), result)
}

func TestASecondTaskReadsFromTheCache(t *testing.T) {
	c := start(t, fakeStore{})
	for i, wantMisses := range []bool{true, false} {
		result, err := c.run(t.Context(), full, 0)
		if err != nil {
			t.Fatal(err)
		}
		if (result.GetCacheMisses() > 0) != wantMisses {
			t.Errorf("task %d missed %d times", i, result.GetCacheMisses())
		}
	}
}

func TestAFailedTaskNamesTheCauseAndFreesItsSlot(t *testing.T) {
	for want, c := range map[string]struct {
		store fakeStore
		shape client.Shape
	}{
		"calls: no disk":         {fakeStore{readErr: errors.New("no disk")}, full},
		"plugin etcd: no room":   {fakeStore{writeErr: errors.New("no room")}, full},
		"values read are not":    {fakeStore{offset: 1}, full},
		`there is no plugin "x"`: {fakeStore{}, client.Shape{Plugin: "x"}},
		"calls is 1001":          {fakeStore{}, client.Shape{Calls: workload.MaxCalls + 1}},
	} {
		t.Run(want, func(t *testing.T) {
			cluster := start(t, c.store)
			if _, err := cluster.run(t.Context(), c.shape, 0); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
			if _, err := cluster.run(t.Context(), client.Shape{}, 1); err != nil {
				t.Errorf("the next task: %v", err)
			}
		})
	}
}

func TestCheckRefusesTheAnswerToOtherWork(t *testing.T) {
	result, err := start(t, fakeStore{}).run(t.Context(), full, 0)
	if err != nil {
		t.Fatal(err)
	}
	for name, change := range map[string]func(*client.Shape){
		"payload": func(s *client.Shape) { s.PayloadBytes++ },
		"calls":   func(s *client.Shape) { s.Calls++ },
		"rounds":  func(s *client.Shape) { s.Rounds++ },
		"reads":   func(s *client.Shape) { s.Reads++ },
		"commit":  func(*client.Shape) { result.Revision = 0 },
	} {
		shape := full
		result.Revision = 1
		change(&shape)
		if series := client.NewSeries(shape); series.Check(series.Task(0), result) == nil {
			t.Errorf("a difference in %s passed", name)
		}
	}
}

func TestATaskGoesToAnotherWorkerWhenItsOwnIsDead(t *testing.T) {
	c := start(t, fakeStore{})
	dead := listen(t)
	defer func() { _ = dead.Close() }()
	go func() {
		for conn, err := dead.Accept(); err == nil; conn, err = dead.Accept() {
			_ = conn.Close()
		}
	}()
	c.coordinator.Join(dead.Addr().String(), 3) // It has the most room, so it is tried first.
	if _, err := c.run(t.Context(), full, 0); err != nil {
		t.Fatal(err)
	}
}

// The critical path runs through siblings that follow one another, and through
// children that end within their parent.
func TestSpansPutTheWorkOnTheCriticalPath(t *testing.T) {
	c := start(t, fakeStore{})
	const root = "00f067aa0ba902b7"
	ctx := metadata.AppendToOutgoingContext(t.Context(), "traceparent", "00-4bf92f3577b34da6a3ce929d0e0e4736-"+root+"-01")
	if _, err := c.run(ctx, full, 0); err != nil {
		t.Fatal(err)
	}
	children := func(parent string, want ...string) []sdktrace.ReadOnlySpan {
		t.Helper()
		var spans []sdktrace.ReadOnlySpan
		var names []string
		for _, span := range c.spans.Ended() {
			if span.Parent().SpanID().String() == parent {
				if len(spans) > 0 && span.StartTime().Before(spans[len(spans)-1].EndTime()) {
					t.Errorf("%s overlaps the span before it", span.Name())
				}
				spans, names = append(spans, span), append(names, span.Name())
			}
		}
		if !slices.Equal(names, want) {
			t.Fatalf("got spans %q, want %q", names, want)
		}
		return spans
	}
	task := children(root, "cluster.v1.Coordinator/AcquireSlot", "task")[1]
	steps := children(task.SpanContext().SpanID().String(), "cluster.v1.Coordinator/ClaimSlot", "builder", "executor_pool", "plugin")
	if steps[3].EndTime().After(task.EndTime()) {
		t.Error("the plugin outlasts the task's span")
	}
}

func TestCallsWithoutATraceparentLeaveNoSpans(t *testing.T) {
	c := start(t, fakeStore{})
	if _, err := c.run(t.Context(), full, 0); err != nil {
		t.Fatal(err)
	}
	if n := len(c.spans.Started()); n != 0 {
		t.Errorf("%d spans", n)
	}
}
