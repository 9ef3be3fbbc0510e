// Package clock waits and repeats.
package clock

import (
	"context"
	"sync"
	"time"
)

// InterruptGrace is how long each phase may go on after an interrupt, when somebody is waiting.
const InterruptGrace = time.Second

// Sleep waits for d, and reports whether ctx let it.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// Every calls f at intervals until stop, which waits for a call that is under way.
func Every(interval time.Duration, f func()) (stop func()) {
	done := make(chan struct{})
	var calling sync.WaitGroup
	calling.Go(func() {
		tick := time.NewTicker(interval)
		defer tick.Stop()
		for {
			select {
			case <-tick.C:
				f()
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		calling.Wait()
	}
}

// Poll reports whether done came true by the end of ctx. It asks often at first, and then less.
func Poll(ctx context.Context, done func() bool) bool {
	for pause := 500 * time.Microsecond; !done(); pause = min(2*pause, 20*time.Millisecond) {
		if !Sleep(ctx, pause) {
			return done()
		}
	}
	return true
}
