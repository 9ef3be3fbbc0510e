// Package probe asks a server, once, whether it is ready. No probe uses a proxy or leaves a
// connection open. None checks a certificate: a server under test signs its own, and a probe
// tells it nothing.
package probe

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/perfcage/perfcage/internal/load/socket"
)

// HTTP wants a GET answered with 2xx or 3xx. It follows no redirect and reads no body.
func HTTP(ctx context.Context, target string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	if err != nil {
		return err
	}
	client := http.Client{
		Transport: &http.Transport{
			DialContext:       func(ctx context.Context, _, addr string) (net.Conn, error) { return dial(ctx, addr) },
			DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	resp, err := client.Do(req)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if err != nil {
		return fmt.Errorf("GET %s: %w", req.URL.Redacted(), err)
	}
	_ = resp.Body.Close()
	if resp.StatusCode >= 400 {
		return fmt.Errorf("GET %s: status %d", req.URL.Redacted(), resp.StatusCode)
	}
	return nil
}

// dial connects as the load does.
func dial(ctx context.Context, addr string) (net.Conn, error) {
	return socket.Address{HostPort: addr}.Dial(ctx)
}

// TCP wants a connection accepted.
func TCP(ctx context.Context, addr string) error {
	conn, err := dial(ctx, addr)
	if err != nil {
		return err
	}
	return conn.Close()
}

// GRPC wants the standard health service to say SERVING, in plain text or else over TLS.
func GRPC(ctx context.Context, addr string) error {
	if err := TCP(ctx, addr); err != nil {
		return err
	}
	err := health(ctx, addr, insecure.NewCredentials())
	if status.Code(err) == codes.Unavailable && health(ctx, addr, credentials.NewTLS(&tls.Config{InsecureSkipVerify: true})) == nil {
		return nil
	}
	return err
}

func health(ctx context.Context, addr string, creds credentials.TransportCredentials) error {
	conn, err := grpc.NewClient("passthrough:///"+addr, grpc.WithTransportCredentials(creds), grpc.WithNoProxy(), grpc.WithContextDialer(dial))
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	reply, err := grpc_health_v1.NewHealthClient(conn).Check(ctx, &grpc_health_v1.HealthCheckRequest{})
	if err != nil {
		return fmt.Errorf("gRPC health at %s: %w", addr, err)
	}
	if reply.GetStatus() != grpc_health_v1.HealthCheckResponse_SERVING {
		return fmt.Errorf("gRPC health at %s: %s", addr, reply.GetStatus())
	}
	return nil
}
