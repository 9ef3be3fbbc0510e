package target

import (
	"sync"
	"sync/atomic"

	"google.golang.org/grpc"

	"github.com/perfcage/perfcage/internal/load/h2"
)

// shared is what all callers use: the connections that carry many operations at once, and a budget.
type shared struct {
	failures   failures
	transcript *transcript

	held atomic.Int64 // see heldBody

	mu         sync.Mutex
	h2         map[endpoint]*h2.Pool
	reflection []*grpc.ClientConn
}

func (s *shared) h2Pool(e endpoint) *h2.Pool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.h2[e] == nil {
		if s.h2 == nil {
			s.h2 = map[endpoint]*h2.Pool{}
		}
		s.h2[e] = h2.NewPool(e.addr, e.clientTLS("h2"))
	}
	return s.h2[e]
}

// keep closes conn when the load ends.
func (s *shared) keep(conn *grpc.ClientConn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reflection = append(s.reflection, conn)
}

func (s *shared) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, pool := range s.h2 {
		pool.Close()
	}
	for _, conn := range s.reflection {
		_ = conn.Close()
	}
	s.h2, s.reflection = nil, nil
}
