package socket

import (
	"context"
	"errors"
	"net"
	"strings"
	"syscall"
)

// Address is where a server listens.
type Address struct {
	HostPort string
	// File, if set, is a Unix socket, which is used in place of HostPort.
	File string
}

// Dial connects as curl and browsers do. For them localhost and the names under it are both loopback
// addresses, whatever the hosts file says (RFC 6761, 6.3).
func (a Address) Dial(ctx context.Context) (net.Conn, error) {
	dialer := net.Dialer{KeepAlive: -1}
	if a.File != "" {
		return dialer.DialContext(ctx, "unix", a.File)
	}
	host, port, _ := net.SplitHostPort(a.HostPort)
	if !strings.HasSuffix("."+strings.TrimSuffix(strings.ToLower(host), "."), ".localhost") {
		return dialer.DialContext(ctx, "tcp", a.HostPort)
	}
	conn, err := dialer.DialContext(ctx, "tcp", "127.0.0.1:"+port)
	if errors.Is(err, syscall.ECONNREFUSED) {
		if conn, err := dialer.DialContext(ctx, "tcp", "[::1]:"+port); err == nil {
			return conn, nil
		}
	}
	return conn, err
}
