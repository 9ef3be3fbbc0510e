// Package node is what every process of the reference cluster has in common:
// a gRPC server with reflection and health, a debug endpoint, and tracing.
package node

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/pprof"
	"runtime"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"
)

const (
	// Sampling rates that are cheap enough to leave on.
	mutexFraction = 100
	blockRate     = time.Millisecond

	drainTimeout = time.Second
	flushTimeout = 3 * time.Second
)

// Node is one running process of the cluster.
type Node struct {
	Tracing
	ready atomic.Bool
}

// Run calls role with tracing set up from the environment, and flushes the spans
// once it returns. If debug is not empty, that address serves /debug/pprof/ and
// /healthz meanwhile.
func Run(ctx context.Context, name, debug string, role func(context.Context, *Node) error) error {
	tracing, err := tracingFromEnv(ctx, name)
	if err != nil {
		return err
	}
	n := &Node{Tracing: tracing}
	if debug != "" {
		listener, err := net.Listen("tcp", debug)
		if err != nil {
			return fmt.Errorf("-debug: %w", err)
		}
		runtime.SetMutexProfileFraction(mutexFraction)
		runtime.SetBlockProfileRate(int(blockRate))
		server := &http.Server{Handler: n.debugHandler(), ReadHeaderTimeout: 10 * time.Second}
		go func() { _ = server.Serve(listener) }() // It returns when closed below.
		defer func() { _ = server.Close() }()
	}

	err = role(ctx, n)
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = nil // Being told to stop while starting is no failure.
	}

	flushCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
	defer cancel()
	if flushErr := tracing.flush(flushCtx); flushErr != nil {
		err = errors.Join(err, fmt.Errorf("flushing spans: %w", flushErr))
	}
	return err
}

// SetReady decides whether /healthz answers 200.
func (n *Node) SetReady(ready bool) { n.ready.Store(ready) }

// Serve adds reflection and health to server and serves until ctx ends. Calls in
// flight then get a moment to finish.
func (n *Node) Serve(ctx context.Context, server *grpc.Server, listener net.Listener) error {
	status := health.NewServer()
	for service := range server.GetServiceInfo() {
		status.SetServingStatus(service, grpc_health_v1.HealthCheckResponse_SERVING)
	}
	grpc_health_v1.RegisterHealthServer(server, status)
	reflection.Register(server)

	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	n.SetReady(true)
	select {
	case err := <-served:
		return err
	case <-ctx.Done():
	}
	n.SetReady(false)
	status.Shutdown()
	defer time.AfterFunc(drainTimeout, server.Stop).Stop()
	server.GracefulStop()
	return nil
}

func (n *Node) debugHandler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
	mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	mux.HandleFunc("/healthz", func(w http.ResponseWriter, _ *http.Request) {
		if !n.ready.Load() {
			http.Error(w, "not ready", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return mux
}
