// Package worker is the role that runs tasks: builder, then calls on a pool of
// executors, then a writer plugin.
package worker

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"

	"google.golang.org/grpc"

	"github.com/perfcage/perfcage/internal/cluster/clusterpb"
	"github.com/perfcage/perfcage/internal/cluster/node"
	"github.com/perfcage/perfcage/internal/cluster/store"
)

// DefaultCache is how many records a worker caches unless told otherwise.
const DefaultCache = 128

// Config holds a worker's settings.
type Config struct {
	Listen      string
	Advertise   string // the address that clients are given; by default the one listened on
	Etcd        string
	Coordinator string
	Executors   int // calls run at once
	Slots       int // tasks held at once; by default as many as executors
	Cache       int // records cached
}

// Run registers the worker and serves until ctx ends.
func (c Config) Run(ctx context.Context, n *node.Node) error {
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("-listen: %w", err)
	}
	defer func() { _ = listener.Close() }()
	c.Advertise = cmp.Or(c.Advertise, listener.Addr().String())
	c.Slots = cmp.Or(c.Slots, c.Executors)
	db, err := store.Open(ctx, c.Etcd, n.ClientSpans()...)
	if err != nil {
		return err
	}
	defer db.Close()
	coordinator, err := node.Dial(c.Coordinator, n.ClientSpans()...)
	if err != nil {
		return fmt.Errorf("-coordinator: %w", err)
	}
	defer func() { _ = coordinator.Close() }()

	service := NewService(c, Dependencies{
		Coordinator: clusterpb.NewCoordinatorClient(coordinator),
		Records:     db,
		Plugins:     map[string]Plugin{"etcd": db.Results()},
		Tracing:     n.Tracing,
	})
	defer service.Close()
	// The service makes its own spans, so the server takes no tracing options.
	server := grpc.NewServer(node.ServerOptions()...)
	clusterpb.RegisterWorkerServer(server, service)

	leave, err := db.Register(ctx, &clusterpb.WorkerInfo{Address: c.Advertise, Slots: uint32(c.Slots)})
	if err != nil {
		return err
	}
	defer leave()
	slog.Info("worker serving", "address", c.Advertise, "executors", c.Executors, "slots", c.Slots)
	return n.Serve(ctx, server, listener)
}
