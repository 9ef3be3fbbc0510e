// Package etcd is the role that runs a real, single-member etcd server.
// Only cmd/cluster may import it, so that nobody else has to build the server.
package etcd

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"

	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/reflection"

	"github.com/perfcage/perfcage/internal/cluster/node"
)

// Config holds the server's settings.
type Config struct {
	Listen  string
	Dir     string
	NoFsync bool
}

// Run serves until ctx ends.
func (c Config) Run(ctx context.Context, n *node.Node) error {
	// etcd allocates two segments at once, by default of 64 MB each. In a scratch
	// folder on tmpfs they would count against the memory cap.
	wal.SegmentSizeBytes = 4 << 20

	logs := zap.NewProductionConfig()
	logs.Level.SetLevel(zap.ErrorLevel)
	logs.DisableStacktrace = true
	logger, err := logs.Build()
	if err != nil {
		return err
	}

	config := embed.NewConfig()
	config.Dir = c.Dir
	config.UnsafeNoFsync = c.NoFsync
	config.ListenClientUrls = []url.URL{{Scheme: "http", Host: c.Listen}}
	config.AdvertiseClientUrls = config.ListenClientUrls
	config.ListenPeerUrls = nil // A lone member has no peers to listen for.
	// A lone member also waits out an election before it serves: by default up to a second.
	config.TickMs, config.ElectionMs = 20, 100
	config.AutoCompactionRetention = "1m"
	config.EnableGRPCGateway = false
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(logger)
	config.GRPCAdditionalServerOptions = node.ServerOptions(n.ServerSpans()...)
	config.ServiceRegister = func(s *grpc.Server) { reflection.Register(s) }

	server, err := embed.StartEtcd(config)
	if err != nil {
		return err
	}
	defer server.Close()
	ready := server.Server.ReadyNotify()
	for {
		select {
		case <-ready:
			ready = nil
			n.SetReady(true)
			slog.Info("etcd serving", "address", server.Clients[0].Addr())
		case err := <-server.Err():
			return fmt.Errorf("serving: %w", err)
		case <-server.Server.StopNotify():
			return errors.New("the server stopped by itself")
		case <-ctx.Done():
			n.SetReady(false)
			logs.Level.SetLevel(zap.PanicLevel) // etcd logs the closing of its own listeners as errors.
			return nil
		}
	}
}
