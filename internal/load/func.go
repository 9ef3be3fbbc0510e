package load

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/perfcage/perfcage/artifacts"
)

// stragglerGrace is how long Close waits for calls that were abandoned at their deadline.
const stragglerGrace = time.Second

// Func returns a target whose operations are calls of f, which need not be well behaved: a call
// that panics has failed, and one that outlasts its context is abandoned. Cleanup may be nil.
func Func(f func(context.Context, Op) error, cleanup func()) Target {
	return &funcTarget{f: f, cleanup: cleanup, drained: make(chan struct{}, 1)}
}

type funcTarget struct {
	f       func(context.Context, Op) error
	cleanup func()
	running atomic.Int64
	ranOut  atomic.Bool   // of descriptors
	drained chan struct{} // signalled when running falls to zero
}

func (t *funcTarget) Name(uint64) string { return "" }
func (t *funcTarget) NewCaller() Caller  { return funcCaller{t} }

func (t *funcTarget) Close() {
	grace := time.NewTimer(stragglerGrace)
	defer grace.Stop()
	for waiting := true; waiting && t.running.Load() > 0; {
		select {
		case <-t.drained:
		case <-grace.C:
			waiting = false
		}
	}
	if t.cleanup != nil {
		t.cleanup()
	}
}

type funcCaller struct{ target *funcTarget }

func (funcCaller) Close() {}

func (c funcCaller) Call(ctx context.Context, op Op) error {
	if op.TracePrefix != 0 {
		ctx = trace.ContextWithRemoteSpanContext(ctx, trace.NewSpanContext(trace.SpanContextConfig{
			TraceID:    artifacts.TraceID(op.TracePrefix, op.Seq),
			SpanID:     artifacts.RootSpanID(op.TracePrefix, op.Seq),
			TraceFlags: trace.FlagsSampled,
		}))
	}
	ctx, cancel := context.WithDeadline(ctx, op.Deadline)
	defer cancel()
	result := make(chan error, 1)
	c.target.running.Add(1)
	go c.target.call(ctx, op, result)
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

var errGoexit = errors.New("the function ended its goroutine, as t.Fatal does")

func (t *funcTarget) call(ctx context.Context, op Op, result chan<- error) {
	err := errGoexit
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v", p)
		}
		if t.running.Add(-1) == 0 {
			select {
			case t.drained <- struct{}{}:
			default:
			}
		}
		result <- err
	}()
	// Error is the user's code too, and panics on a nil pointer in an interface.
	err = t.f(ctx, op)
	if err != nil {
		err = t.failure(err)
	}
}
