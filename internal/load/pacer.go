package load

import (
	"context"
	"time"

	"github.com/perfcage/perfcage/internal/system/clock"
)

// A pacer waits for due times.
type pacer interface {
	// watch prepares for calls of sleep with ctx, until stop is called.
	watch(ctx context.Context) (stop func())
	// sleep returns no sooner than until, unless ctx ends.
	sleep(ctx context.Context, until time.Time)
	close()
}

// plainPacer uses the runtime's timers.
type plainPacer struct{}

func (plainPacer) watch(context.Context) func() { return func() {} }
func (plainPacer) close()                       {}

func (plainPacer) sleep(ctx context.Context, until time.Time) { clock.Sleep(ctx, time.Until(until)) }
