package target

import (
	"io"
	"sync"
	"sync/atomic"
)

// shared is what all callers use: the connections that carry many operations at once, and a budget.
type shared struct {
	failures   failures
	transcript *transcript

	held atomic.Int64 // see heldBody

	lanes   []connections
	callers atomic.Int64 // made so far

	mu      sync.Mutex
	closers []io.Closer
}

// keep closes c when the load ends.
func (s *shared) keep(c io.Closer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closers = append(s.closers, c)
}

func (s *shared) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range s.lanes {
		s.lanes[i].close()
	}
	for _, c := range s.closers {
		_ = c.Close()
	}
	s.closers = nil
}
