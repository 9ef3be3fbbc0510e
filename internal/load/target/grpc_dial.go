package target

import (
	"context"
	"net"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/perfcage/perfcage/internal/load"
)

// grpcConn remembers whether its last dial failed for want of the generator's own resources. gRPC
// reports that as Unavailable, in words that a server could send too.
type grpcConn struct {
	*grpc.ClientConn
	lack atomic.Pointer[error]
}

func (c *grpcConn) dial(ctx context.Context, addr string) (net.Conn, error) {
	conn, err := (&net.Dialer{}).DialContext(ctx, "tcp", addr)
	c.lack.Store(new(load.Shortage(err)))
	return conn, err
}

// shortage is nil unless a call failed with err because the generator could not dial.
func (c *grpcConn) shortage(err error) error {
	if status.Code(err) != codes.Unavailable {
		return nil
	}
	return c.lacking()
}

func (c *grpcConn) lacking() error {
	if lack := c.lack.Load(); lack != nil {
		return *lack
	}
	return nil
}
