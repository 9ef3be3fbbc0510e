package target

import (
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
)

// shared is what all callers use: the connections that carry many operations at once, and a budget.
type shared struct {
	failures failures

	held atomic.Int64 // see heldBody

	mu   sync.Mutex
	h2   map[endpoint]*h2Pool
	grpc map[endpoint]*grpcConn
}

func (s *shared) h2Pool(e endpoint) *h2Pool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.h2[e] == nil {
		if s.h2 == nil {
			s.h2 = map[endpoint]*h2Pool{}
		}
		s.h2[e] = &h2Pool{endpoint: e, dialing: make(chan struct{}, 1)}
	}
	return s.h2[e]
}

func (s *shared) grpcConn(e endpoint) (*grpcConn, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if conn := s.grpc[e]; conn != nil {
		return conn, nil
	}
	security := insecure.NewCredentials()
	if e.tls != nil {
		security = credentials.NewTLS(e.tls)
	}
	conn := &grpcConn{}
	client, err := grpc.NewClient("passthrough:///"+e.addr,
		grpc.WithContextDialer(conn.dial),
		grpc.WithTransportCredentials(security),
		grpc.WithUserAgent(userAgent),
		grpc.WithNoProxy(),
		grpc.WithDisableServiceConfig(),
		grpc.WithDisableRetry(),
		// The default pause before reconnecting, a second and growing, would lengthen every outage.
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 10 * time.Millisecond, Multiplier: 1.5, MaxDelay: 50 * time.Millisecond},
			MinConnectTimeout: 20 * time.Second,
		}),
		// WithDisableRetry leaves "transparent" retries on; with no buffer there is nothing to resend.
		grpc.WithDefaultCallOptions(grpc.MaxRetryRPCBufferSize(0), grpc.MaxCallRecvMsgSize(MaxMessage)),
	)
	if err != nil {
		return nil, errAddress
	}
	if s.grpc == nil {
		s.grpc = map[endpoint]*grpcConn{}
	}
	conn.ClientConn, s.grpc[e] = client, conn
	return conn, nil
}

func (s *shared) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, pool := range s.h2 {
		pool.close()
	}
	for _, conn := range s.grpc {
		_ = conn.Close()
	}
	s.h2, s.grpc = nil, nil
}
