package clock

import (
	"context"
	"time"
)

// A Timer waits for due times, on one goroutine at a time.
type Timer interface {
	// Watch prepares for calls of Sleep with ctx, until stop is called.
	Watch(ctx context.Context) (stop func())
	// Sleep returns no sooner than until, unless ctx ends.
	Sleep(ctx context.Context, until time.Time)
	Close()
}

// PlainTimer uses the runtime's timers.
type PlainTimer struct{}

// Watch has nothing to prepare.
func (PlainTimer) Watch(context.Context) func() { return func() {} }

// Sleep may be a millisecond late.
func (PlainTimer) Sleep(ctx context.Context, until time.Time) { Sleep(ctx, time.Until(until)) }

// Close has nothing to release.
func (PlainTimer) Close() {}
