package h2

import (
	"context"
	"errors"
	"io"
	"math"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/http2"
)

// conn is one connection. Callers add frames to out, which its writer sends; its reader ends their exchanges.
type conn struct {
	pool        *Pool
	tcp, stream net.Conn // the stream is tcp, or TLS over it
	greeted     chan error
	flush       chan struct{} // tells the writer that out has frames
	loops       sync.WaitGroup
	closed      atomic.Bool
	waking      atomic.Int32 // callers whose exchange has ended, and who have not yet run

	mu       sync.Mutex
	streams  map[uint32]*Exchange
	blocked  []*Exchange // those with a body to send, oldest first
	nextID   uint32
	retired  bool // it takes no more requests
	out      []byte
	writing  bool // the writer will look at out again without being told
	encoder  encoder
	decoder  decoder
	incoming headerBlock

	settled      bool // the server's first settings have come
	maxStreams   int
	maxFrame     int
	streamWindow int64 // that a new stream starts with
	window       int64 // of the server, for the connection
	unacked      int   // bytes received since our window was last widened

	// One timer and one watch for each context serve all the streams.
	timer   *time.Timer
	timerAt time.Time // zero while it is not set
	watched context.Context
	watches map[context.Context]func() bool
}

const (
	defaultWindow = 65535
	defaultFrame  = 16384
	// ourWindow never holds a server back: a body is used, or dropped, as it arrives.
	ourWindow = 1 << 24
)

func start(pool *Pool, tcp, stream net.Conn) *conn {
	c := &conn{
		pool: pool, tcp: tcp, stream: stream, greeted: make(chan error, 1), flush: make(chan struct{}, 1),
		streams: map[uint32]*Exchange{}, nextID: 1, watches: map[context.Context]func() bool{},
		maxStreams: math.MaxInt, maxFrame: defaultFrame, streamWindow: defaultWindow, window: defaultWindow,
	}
	c.encoder.init()
	c.decoder.init()
	c.timer = time.AfterFunc(math.MaxInt64, c.expire)
	c.greet()
	c.loops.Go(c.read)
	c.loops.Go(c.write)
	return c
}

// open starts x, and reports false if the connection cannot take it.
func (c *conn) open(x *Exchange) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.retired || len(c.streams) >= c.maxStreams {
		return false
	}
	x.conn, x.id, x.window, x.unacked, x.length, x.failure = c, c.nextID, c.streamWindow, 0, -1, nil
	c.streams[x.id] = x
	c.nextID += 2
	c.retired = c.nextID > math.MaxInt32
	if c.timerAt.IsZero() || x.deadline.Before(c.timerAt) {
		c.setTimer(x.deadline)
	}
	if c.watched != x.ctx {
		c.watched = x.ctx
		if c.watches[x.ctx] == nil {
			c.watches[x.ctx] = context.AfterFunc(x.ctx, c.expire)
		}
	}
	c.sendRequest(x)
	if err := x.ctx.Err(); err != nil {
		c.abandon(x, err)
	}
	return true
}

func (c *conn) setTimer(at time.Time) {
	c.timerAt = at
	c.timer.Reset(time.Until(at))
}

// expire ends the exchanges whose deadline has passed, whose context has ended or whose upload has failed.
func (c *conn) expire() {
	c.mu.Lock()
	defer c.mu.Unlock()
	now, next := time.Now(), time.Time{}
	for _, x := range c.streams {
		switch {
		case x.failure != nil:
			c.abandon(x, x.failure)
		case x.ctx.Err() != nil:
			c.abandon(x, x.ctx.Err())
		case !x.deadline.After(now):
			c.abandon(x, os.ErrDeadlineExceeded)
		case next.IsZero() || x.deadline.Before(next):
			next = x.deadline
		}
	}
	c.timerAt = time.Time{}
	if !next.IsZero() {
		c.setTimer(next)
	}
}

// abandon ends an exchange that the server has not.
func (c *conn) abandon(x *Exchange, err error) {
	c.sendWord(http2.FrameRSTStream, x.id, uint32(http2.ErrCodeCancel))
	c.end(x, err)
}

// end hands x back to its caller, after which the connection must not touch it.
func (c *conn) end(x *Exchange, err error) {
	delete(c.streams, x.id)
	if len(x.unsent) > 0 {
		c.unblock(x)
	}
	c.waking.Add(1)
	x.ended <- err
	if c.retired && len(c.streams) == 0 {
		c.shut(net.ErrClosed)
	}
}

func (c *conn) close(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.shut(err)
}

func (c *conn) shut(err error) {
	if c.closed.Swap(true) {
		return
	}
	c.retired = true
	for _, x := range c.streams {
		if errors.Is(err, io.EOF) && x.Status != 0 {
			c.end(x, io.ErrUnexpectedEOF)
		} else {
			c.end(x, err)
		}
	}
	if !c.settled {
		c.greeted <- err
	}
	c.timer.Stop()
	for _, stop := range c.watches {
		stop()
	}
	close(c.flush)
	_ = c.tcp.Close() // not the TLS stream, whose farewell can block
}
