package relay

import (
	"bytes"
	"context"
	"sync"
	"time"

	"github.com/perfcage/perfcage/internal/system/clock"
)

const (
	// maxQueued bounds a connection's memory. It allows 1.3 GB a second under a delay of 50 ms.
	maxQueued = 64 << 20
	chunkCost = 64 // what a chunk takes beside its bytes
)

// A delayLine delivers bytes in order, each when it is due. Its zero value is empty.
type delayLine struct {
	timer  clock.Timer    // made when first needed
	writer sync.WaitGroup // runs while the queue has anything

	mu     sync.Mutex
	room   sync.Cond
	queue  []chunk // a chunk stays until it has been delivered
	queued int
}

type chunk struct {
	bytes []byte
	due   time.Time
}

// pass has b delivered after d, and after all that came before. It waits only while the line is full.
// With no delay and nothing queued, it delivers b itself.
func (l *delayLine) pass(ctx context.Context, b []byte, d time.Duration, deliver func([]byte)) {
	l.mu.Lock()
	if d <= 0 && len(l.queue) == 0 {
		l.mu.Unlock()
		deliver(b)
		return
	}
	defer l.mu.Unlock()
	due := time.Now().Add(d)
	for l.room.L = &l.mu; l.queued >= maxQueued; {
		l.room.Wait()
	}
	l.queue = append(l.queue, chunk{bytes.Clone(b), due})
	l.queued += len(b) + chunkCost
	if len(l.queue) == 1 {
		l.writer.Go(func() { l.drain(ctx, deliver) })
	}
}

func (l *delayLine) drain(ctx context.Context, deliver func([]byte)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.queue) > 0 {
		next := l.queue[0]
		l.mu.Unlock()
		if l.sleep(ctx, next.due); ctx.Err() == nil {
			deliver(next.bytes)
		}
		l.mu.Lock()
		l.queue[0], l.queue = chunk{}, l.queue[1:]
		l.queued -= len(next.bytes) + chunkCost
		l.room.Signal()
	}
}

// sleep must be given the same ctx each time, and that must end some time.
func (l *delayLine) sleep(ctx context.Context, until time.Time) {
	if l.timer == nil {
		var err error
		if l.timer, err = clock.NewTimer(); err != nil {
			l.timer = clock.PlainTimer{} // out of descriptors: a coarse delay is better than a broken connection
		}
		l.timer.Watch(ctx)
	}
	l.timer.Sleep(ctx, until)
}

func (l *delayLine) close() {
	if l.timer != nil {
		l.timer.Close()
	}
}
