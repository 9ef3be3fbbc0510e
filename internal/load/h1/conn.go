// Package h1 is an HTTP/1.1 client that does only what a load test needs, so that an exchange
// costs two system calls and no allocation. The caller builds the request's bytes. Nothing is
// retried, redirected or rewritten.
package h1

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"syscall"
	"time"

	"github.com/perfcage/perfcage/internal/load/socket"
)

const (
	// probeAfter is how long a connection may rest before it is checked for having been closed.
	probeAfter = time.Millisecond
	// A deadline may fire late by this part of the time allowed, up to maxSlack. That saves moving
	// a timer for each request.
	slackDivisor = 100
	maxSlack     = 20 * time.Millisecond
)

// Conn is a connection to one server, made when it is first needed and again after it has ended.
// It carries one exchange at a time.
type Conn struct {
	addr socket.Address
	tls  *tls.Config
	born time.Time // the origin of restingSince, since time.Since is cheaper than time.Now

	tcp          net.Conn
	stream       net.Conn // socket, or TLS over it
	socket       *socket.Conn
	raw          syscall.RawConn
	deadline     time.Time
	slack        time.Duration
	restingSince time.Duration
	maxRest      time.Duration // from the server's Keep-Alive header; zero if it gave none
	watched      context.Context
	unwatch      func() bool

	reader reader

	// The arguments and results of step, which is bound once so that no closure is allocated.
	step    func(fd uintptr) bool
	unsent  []byte
	stepErr error
}

// NewConn returns a connection to addr. A nil config means plain text.
func NewConn(addr socket.Address, config *tls.Config) *Conn {
	c := &Conn{addr: addr, tls: config, born: time.Now()}
	c.step = c.sendThenReceive
	return c
}

// Do sends request and reads the reply, which is valid until the next call. It gives up at the
// deadline or when ctx ends. The connection goes on watching ctx until it is used with another.
func (c *Conn) Do(ctx context.Context, deadline time.Time, request []byte, want Want) (*Reply, error) {
	if c.tcp != nil && c.stale() {
		c.Close()
	}
	reused := c.tcp != nil
	if !reused {
		if err := c.dial(ctx, deadline); err != nil {
			return nil, err
		}
	}
	if c.watched != ctx {
		c.watch(ctx)
	}
	if spare := c.deadline.Sub(deadline); spare < 0 || spare > c.slack {
		c.slack = min(time.Until(deadline)/slackDivisor, maxSlack)
		c.deadline = deadline.Add(c.slack)
		_ = c.tcp.SetDeadline(c.deadline) // fails only if closed, which send reports
	}
	reply := &c.reader.reply
	reply.Status = 0
	var err error
	if want.Upload != nil {
		c.unsent = request
	} else {
		err = c.send(request)
	}
	if len(c.unsent) > 0 {
		err = c.readWhileWriting(want)
	} else if err == nil {
		err = c.reader.read(want)
	}
	c.reader.giveBack()
	if err != nil && reused && reply.Status == 0 && closedByServer(err) {
		err = ErrClosedOnReuse
	}
	if err != nil || reply.last {
		c.Close()
		return reply, err
	}
	c.restingSince, c.maxRest = time.Since(c.born), reply.maxRest
	return reply, nil
}

func closedByServer(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

// stale reports whether the server has closed the resting connection, or is about to. Finding
// that out before sending is what makes retries unnecessary.
func (c *Conn) stale() bool {
	if c.watched.Err() != nil {
		return true
	}
	rest := time.Since(c.born) - c.restingSince
	if rest < probeAfter {
		return false
	}
	if c.maxRest > 0 && rest > c.maxRest {
		return true
	}
	quiet := false
	_ = c.raw.Control(func(fd uintptr) {
		_, err := socket.Receive(fd, c.reader.buf[:1])
		quiet = socket.WouldBlock(err)
	})
	return !quiet
}

func (c *Conn) dial(ctx context.Context, deadline time.Time) error {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	tcp, err := c.addr.Dial(ctx)
	if err != nil {
		return err
	}
	c.socket, err = socket.NewConn(tcp)
	stream := net.Conn(c.socket)
	if err == nil && c.tls != nil {
		secure := tls.Client(c.socket, c.tls)
		stream, err = secure, secure.HandshakeContext(ctx)
	}
	if err != nil {
		_ = tcp.Close()
		return err
	}
	c.tcp, c.stream, c.raw, c.deadline = tcp, stream, c.socket.Raw, time.Time{}
	c.reader.reset(stream)
	return nil
}

func (c *Conn) watch(ctx context.Context) {
	if c.unwatch != nil {
		c.unwatch()
	}
	tcp := c.tcp
	c.watched, c.unwatch = ctx, context.AfterFunc(ctx, func() { _ = tcp.Close() })
}

// send writes what it can of the request without waiting for the server, and leaves the rest in
// unsent. If that was all, in plain text it also waits for the first bytes of the reply.
func (c *Conn) send(request []byte) (err error) {
	c.reader.r, c.reader.w, c.unsent, c.stepErr = 0, 0, request, nil
	switch {
	case c.tls == nil:
		err = c.raw.Read(c.step)
	case len(request) <= socket.AlwaysFits:
		c.socket.Holding = true
		_, err = c.stream.Write(request)
		c.unsent, c.socket.Holding = nil, false
	}
	return cmp.Or(err, c.stepErr)
}

// readWhileWriting is for a server that answers before it has read the request: one that refuses a
// large body, or echoes it. The reply decides. After a refusal the rest is not sent.
func (c *Conn) readWhileWriting(want Want) error {
	written := make(chan error, 1)
	go func() {
		_, err := c.stream.Write(c.unsent)
		if err == nil && want.Upload != nil {
			_, err = io.Copy(struct{ io.Writer }{c.stream}, want.Upload)
		}
		if errors.Is(err, ErrUpload) {
			_ = c.tcp.Close() // or the server would wait for the rest
		}
		written <- err
	}()
	reply, err := &c.reader.reply, c.reader.read(want)
	if err != nil || reply.Status >= 300 {
		_ = c.tcp.SetWriteDeadline(time.Unix(1, 0))
		reply.last = true
	}
	writeErr := <-written
	reply.last = reply.last || writeErr != nil
	if errors.Is(writeErr, ErrUpload) {
		return writeErr
	}
	return err
}

// Reply is the reply in hand, whose head is there by the time that its body is given.
func (c *Conn) Reply() *Reply { return &c.reader.reply }

// sendThenReceive is called by the poller: at once, and again whenever the socket turns readable
// until it returns true. Writing from within the first call saves the read that an ordinary Read
// starts with, which would nearly always find nothing yet.
func (c *Conn) sendThenReceive(fd uintptr) (done bool) {
	if len(c.unsent) > 0 {
		n, err := socket.Transmit(fd, c.unsent)
		if err != nil && !socket.WouldBlock(err) {
			c.stepErr = err
		}
		c.unsent = c.unsent[n:]
		return len(c.unsent) > 0
	}
	c.reader.borrow()
	n, err := socket.Receive(fd, c.reader.buf)
	switch {
	case socket.WouldBlock(err):
		c.reader.giveBack()
		return false
	case err != nil:
		c.stepErr = err
	case n == 0:
		c.stepErr = io.EOF
	}
	c.reader.w = n
	return true
}

// Close ends the connection. The next call of Do makes a new one.
func (c *Conn) Close() {
	if c.tcp == nil {
		return
	}
	if c.unwatch != nil {
		c.unwatch()
	}
	_ = c.tcp.Close() // not the TLS stream, whose farewell can block
	c.tcp, c.stream, c.raw, c.watched, c.unwatch = nil, nil, nil, nil, nil
}
