package target

import (
	"crypto/tls"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/perfcage/perfcage/internal/load/h1"
	"github.com/perfcage/perfcage/internal/load/h2"
	"github.com/perfcage/perfcage/internal/load/socket"
)

const (
	// defaultLanes is how many HTTP/2 connections callers are spread over, which reaches several replicas
	// behind a balancer and still lets requests share system calls.
	defaultLanes = 8
	// MaxConnections bounds Workload.Connections, and the users who each have their own: a host has some 28,000 ports for one server.
	MaxConnections = 20_000
	// maxOpen bounds the HTTP/1.1 connections of one caller or user, where the data names ever more hosts.
	maxOpen = 64
)

// endpoint identifies the connections that requests can share. tls is nil for plain text.
type endpoint struct {
	socket.Address
	tls *tls.Config
}

// connections is those of one user, one caller or one lane. Only a lane's are used by several at once, and only for HTTP/2.
type connections struct {
	h1 []*openConn
	mu sync.Mutex
	h2 map[endpoint]*h2.Pool
}

type openConn struct {
	to endpoint
	*h1.Conn
}

// conn is the HTTP/1.1 connection for the operation in hand: its user's, or else its caller's.
func (c *caller) conn(e endpoint) *h1.Conn {
	own := &c.own
	if c.user != nil && c.user.own != nil {
		own = c.user.own
	}
	for _, open := range own.h1 {
		if open.to == e {
			return open.Conn
		}
	}
	if len(own.h1) == maxOpen {
		own.h1[0].Close()
		own.h1 = own.h1[1:]
	}
	conn := h1.NewConn(e.Address, e.clientTLS("http/1.1"))
	own.h1 = append(own.h1, &openConn{e, conn})
	return conn
}

// pool is the HTTP/2 connection for the operation in hand: its user's, or else that of the caller's lane.
func (c *caller) pool(e endpoint) *h2.Pool {
	own := &c.shared.lanes[c.lane%len(c.shared.lanes)]
	if c.user != nil && c.user.own != nil {
		own = c.user.own
	}
	if c.last.of == own && c.last.to == e {
		return c.last.pool
	}
	own.mu.Lock()
	defer own.mu.Unlock()
	if own.h2[e] == nil {
		if own.h2 == nil {
			own.h2 = map[endpoint]*h2.Pool{}
		}
		own.h2[e] = h2.NewPool(e.Address, e.clientTLS("h2"))
	}
	c.last = lastPool{own, e, own.h2[e]}
	return c.last.pool
}

type lastPool struct {
	of   *connections
	to   endpoint
	pool *h2.Pool
}

func (c *connections) close() {
	for _, open := range c.h1 {
		open.Close()
	}
	for _, pool := range c.h2 {
		pool.Close()
	}
	c.h1, c.h2 = nil, nil
}

// usersOwnConnections reports whether each of so many users can have its own.
func (w Workload) usersOwnConnections(users int) bool {
	var files syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) // without it they share
	return w.Connections == 0 && uint64(users) <= min(MaxConnections, files.Cur/4*3)
}

// unixSocket is the path of the Unix socket that a request goes to, or "".
func (b *builder) unixSocket(path, source string) string {
	name, ok := b.setting(path+".socket", source)
	if !ok || source == "" {
		return ""
	}
	if !strings.HasPrefix(name, "@") { // one in Linux's abstract namespace has no file
		name = b.system.Path(name)
	}
	here, _ := os.Getwd()
	if near, err := filepath.Rel(here, name); err == nil && len(name) > maxSocketPath && len(near) < len(name) {
		name = near
	}
	if len(name) > maxSocketPath && !b.checking {
		b.problems.Add(path+".socket", "the path is longer than the %d bytes that a socket's can be", maxSocketPath)
	}
	return name
}

const maxSocketPath = len(syscall.RawSockaddrUnix{}.Path) - 1
