package relay

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/perfcage/perfcage/internal/load/socket"
	"github.com/perfcage/perfcage/internal/system/relay/decode"
)

const readSize = 64 << 10

var buffers = sync.Pool{New: func() any { return new([readSize]byte) }}

// A connection is a caller's, and the one to the callee that is made for it.
type connection struct {
	relay    *Relay
	accepted time.Time
	abort    context.CancelFunc // resets both ends

	// mu makes one step of a write and its decoding, so that no answer is decoded before what it answers.
	// It is never held while a socket is waited for.
	mu      sync.Mutex
	decoder *decode.Conn // nil if nothing is decoded

	// A callee that takes no more may have replied first. The caller is reset once both are true.
	refused, replied atomic.Bool
}

func (c *connection) serve(ctx context.Context, accepted *net.TCPConn) {
	ctx, c.abort = context.WithCancel(ctx)
	defer c.abort()
	defer c.closeDecoder(false)
	line := &delayLine{}
	defer line.close()
	if d := c.delay(); d > 0 {
		line.sleep(ctx, c.accepted.Add(d))
	}
	dialed, err := new(net.Dialer).DialContext(ctx, "tcp", c.relay.config.To)
	if err != nil {
		reset(accepted)
		return
	}
	if c.decoder != nil {
		c.decoder.Dialed(time.Now())
	}
	caller, callee := c.newEnd(accepted, (*decode.Conn).FromCallee), c.newEnd(dialed.(*net.TCPConn), (*decode.Conn).FromCaller)
	resetBoth := func() {
		reset(caller.tcp)
		reset(callee.tcp)
	}
	stop := context.AfterFunc(ctx, resetBoth)

	var requests sync.WaitGroup
	requests.Go(func() { c.passRequests(caller, callee) })
	c.passReplies(ctx, line, callee, caller)
	requests.Wait()
	if !stop() || ctx.Err() != nil {
		resetBoth()
	}
	_, _ = caller.tcp.Close(), callee.tcp.Close()
}

func (c *connection) delay() time.Duration { return time.Duration(c.relay.delay.Load()) }

func (c *connection) passRequests(caller, callee *end) {
	buffer := buffers.Get().(*[readSize]byte)
	defer buffers.Put(buffer)
	for {
		n, err := caller.Read(buffer[:])
		switch {
		case errors.Is(err, io.EOF):
			_ = callee.tcp.CloseWrite()
			return
		case err != nil:
			c.abort()
			return
		case !c.refused.Load() && callee.send(buffer[:n], time.Now()) != nil:
			// Reading goes on, since a caller may not look for the reply until it has written everything.
			if c.refused.Store(true); c.replied.Load() {
				c.abort()
			}
		}
	}
}

func (c *connection) passReplies(ctx context.Context, line *delayLine, callee, caller *end) {
	buffer := buffers.Get().(*[readSize]byte)
	defer buffers.Put(buffer)
	deliver := func(b []byte) {
		if caller.send(b, time.Time{}) != nil {
			c.abort()
		}
	}
	n, err := callee.Read(buffer[:])
	for ; err == nil; n, err = callee.Read(buffer[:]) {
		line.pass(ctx, buffer[:n], c.delay(), deliver)
	}
	line.pass(ctx, nil, c.delay(), deliver) // the end of the stream is delayed too, and may be what ends a reply
	line.writer.Wait()
	if c.replied.Store(true); !errors.Is(err, io.EOF) || c.refused.Load() || ctx.Err() != nil {
		c.abort()
		return
	}
	_ = caller.tcp.CloseWrite()
	c.closeDecoder(true)
}

func (c *connection) closeDecoder(orderly bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.decoder != nil {
		c.decoder.Close(time.Now(), orderly)
		c.decoder = nil
	}
}

func reset(conn *net.TCPConn) {
	_ = conn.SetLinger(0)
	_ = conn.Close()
}

// An end is the socket to the caller or to the callee. It has one reader and one writer at a time.
type end struct {
	*socket.Conn
	tcp *net.TCPConn

	write func(fd uintptr) bool // bound once, so that no closure is allocated; the rest are its arguments and result
	left  []byte
	at    time.Time
	err   error
}

func (c *connection) newEnd(tcp *net.TCPConn, written func(*decode.Conn, []byte, time.Time)) *end {
	conn, _ := socket.NewConn(tcp) // it fails only for a connection that was never open
	e := &end{Conn: conn, tcp: tcp}
	e.write = func(fd uintptr) bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		for e.err = nil; e.err == nil && len(e.left) > 0; {
			// The time is taken first: the write wakes the caller, who may be done before it returns.
			at := e.at
			if at.IsZero() {
				at = time.Now()
			}
			n, err := socket.Transmit(fd, e.left)
			if n > 0 && c.decoder != nil {
				written(c.decoder, e.left[:n], at)
			}
			e.left, e.err = e.left[n:], err
		}
		return !socket.WouldBlock(e.err)
	}
	return e
}

// send writes b, and has it decoded as of the given time or, if that is zero, as of when it is written.
func (e *end) send(b []byte, at time.Time) error {
	e.left, e.at = b, at
	if err := e.Raw.Write(e.write); err != nil {
		return err
	}
	return e.err
}
