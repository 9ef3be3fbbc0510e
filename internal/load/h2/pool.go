// Package h2 is an HTTP/2 client that does only what a load test needs, for HTTP and for gRPC.
//
// An exchange allocates nothing and sets no timer, and the exchanges that are ready together share
// one system call each way. BenchmarkExchange sets it against net/http.
package h2

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/perfcage/perfcage/internal/load/socket"
)

// The ways in which an exchange can fail, beyond a [Reset] and the connection's own errors.
var (
	ErrNotOffered   = errors.New("the server does not offer HTTP/2")
	ErrMalformed    = errors.New("malformed HTTP/2 reply")
	ErrHeadTooLarge = errors.New("reply headers over 256 KiB")
	// ErrUnprocessed is a request that one connection after another was retired without taking.
	ErrUnprocessed = errors.New("the server takes no requests on its HTTP/2 connections")
)

// maxMoves ends the search for a connection at a server that takes requests on none.
const maxMoves = 8

// Pool holds the connections to one server. It adds one when the others have no stream free, so
// that no request waits inside the client.
type Pool struct {
	addr    socket.Address
	tls     *tls.Config
	dialing chan struct{} // holds a token while a connection is being made

	mu    sync.Mutex
	conns []*conn
}

// NewPool returns a pool for addr. A nil config means plain text, by prior knowledge.
func NewPool(addr socket.Address, config *tls.Config) *Pool {
	return &Pool{addr: addr, tls: config, dialing: make(chan struct{}, 1)}
}

// Do sends the request of x and waits for its reply, until the deadline or the end of ctx.
//
// A request that the server's GOAWAY left unprocessed moves to another connection, as nginx makes
// one do after each thousand. The server handles it once, and the time counts.
func (p *Pool) Do(ctx context.Context, deadline time.Time, x *Exchange) error {
	if x.ended == nil {
		x.ended = make(chan error, 1)
	}
	x.ctx, x.deadline = ctx, deadline
	for range maxMoves {
		x.Status, x.Received, x.Start, x.Fields = 0, 0, x.Start[:0], x.Fields[:0]
		if x.conn == nil || x.conn.pool != p || !x.conn.open(x) {
			if err := p.place(x); err != nil {
				return err
			}
		}
		err := <-x.ended
		x.conn.waking.Add(-1)
		if err != ErrUnprocessed { //nolint:errorlint // it is never wrapped
			return err
		}
	}
	return ErrUnprocessed
}

// place opens x on a connection that has room, or on a new one.
func (p *Pool) place(x *Exchange) error {
	if p.open(x) {
		return nil
	}
	ctx, cancel := context.WithDeadline(x.ctx, x.deadline)
	defer cancel()
	select {
	case p.dialing <- struct{}{}:
		defer func() { <-p.dialing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for range maxMoves {
		if p.open(x) {
			return nil
		}
		c, err := p.dial(ctx)
		if err != nil {
			return err
		}
		if c.open(x) {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.conns = append(p.conns, c)
			return nil
		}
		c.close(ErrUnprocessed)
	}
	return ErrUnprocessed
}

func (p *Pool) open(x *Exchange) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conns = slices.DeleteFunc(p.conns, func(c *conn) bool { return c.closed.Load() })
	return slices.ContainsFunc(p.conns, func(c *conn) bool { return c.open(x) })
}

// dial returns once the server's settings are in force, since they say how many streams it allows.
func (p *Pool) dial(ctx context.Context) (*conn, error) {
	tcp, err := p.addr.Dial(ctx)
	if err != nil {
		return nil, err
	}
	stream, err := socket.Wrap(tcp)
	if err == nil && p.tls != nil {
		secure := tls.Client(stream, p.tls)
		stream, err = secure, secure.HandshakeContext(ctx)
		if err == nil && secure.ConnectionState().NegotiatedProtocol != "h2" {
			err = ErrNotOffered
		}
	}
	if err != nil {
		_ = tcp.Close()
		return nil, err
	}
	c := start(p, tcp, stream)
	select {
	case err = <-c.greeted:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		c.close(err)
		return nil, err
	}
	return c, nil
}

// Close ends every connection, and waits for their goroutines.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.conns {
		c.close(net.ErrClosed)
		c.loops.Wait()
	}
	p.conns = nil
}
