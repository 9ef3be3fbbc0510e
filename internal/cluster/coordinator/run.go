// Package coordinator is the role that watches the workers' leases and grants
// clients a slot on a worker that has room.
package coordinator

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net"
	"time"

	"google.golang.org/grpc"

	"github.com/perfcage/perfcage/internal/cluster/clusterpb"
	"github.com/perfcage/perfcage/internal/cluster/node"
	"github.com/perfcage/perfcage/internal/cluster/slots"
	"github.com/perfcage/perfcage/internal/cluster/store"
)

// Config holds a coordinator's settings.
type Config struct {
	Listen      string
	Etcd        string
	SlotTTL     time.Duration // how long a client has to use a slot
	TaskTimeout time.Duration // how long a task may run
}

// Run writes the data set and then serves until ctx ends.
func (c Config) Run(ctx context.Context, n *node.Node) error {
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("-listen: %w", err)
	}
	defer func() { _ = listener.Close() }()
	db, err := store.Open(ctx, c.Etcd)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := db.Seed(ctx); err != nil {
		return err
	}

	service := NewService(slots.Config{Prefix: rand.Text()[:8], TTL: c.SlotTTL, Hold: c.TaskTimeout})
	go db.WatchWorkers(ctx, service)
	server := grpc.NewServer(node.ServerOptions(n.ServerSpans()...)...)
	clusterpb.RegisterCoordinatorServer(server, service)
	slog.Info("coordinator serving", "address", listener.Addr())
	return n.Serve(ctx, server, listener)
}
