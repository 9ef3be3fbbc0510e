// Package relay stands between callers and one callee, passes their bytes on unchanged, and reports the calls among them.
//
// Bytes are written first, and decoded once the socket has taken them. Package decode has the protocols and their
// limits, and package names what is kept of a statement, a path or a key.
//
// A delay is added once to each round trip, on the way back, where it needs one timer and not two. What the callee
// sends is read at once and queued until it is due, so pipelined and bulk traffic keep their throughput.
// A new connection waits for the delay before the callee is dialled, as it would for TCP's handshake.
package relay

import (
	"context"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/perfcage/perfcage/internal/system/clock"
	"github.com/perfcage/perfcage/internal/system/relay/decode"
	"github.com/perfcage/perfcage/internal/system/relay/names"
)

// A Call is a request and its reply, or the opening of a connection.
type Call = decode.Call

// The protocols of calls.
const (
	HTTP       = decode.HTTP
	GRPC       = decode.GRPC
	PostgreSQL = decode.PostgreSQL
	MySQL      = decode.MySQL
	Redis      = decode.Redis
	TLS        = decode.TLS
	TCP        = decode.TCP
)

// Config says where a relay leads, and who hears of its calls.
type Config struct {
	// To is the callee's host:port.
	To string
	// Seen is given each call, from many goroutines; the call's connection waits for it. If it is nil, nothing is decoded.
	//
	// Two kinds of call are given some time after their End. An opening waits until its protocol is known, which may
	// be when the first call ends. A round trip that is not decoded waits until the next begins or the connection ends.
	Seen func(Call)
}

// A Relay accepts connections until it is closed.
type Relay struct {
	config   Config
	listener net.Listener
	names    names.Table
	delay    atomic.Int64
	open     atomic.Int64
	accepted atomic.Uint64
	stop     context.CancelFunc
	running  sync.WaitGroup
}

// Listen starts a relay at addr.
func Listen(addr string, c Config) (*Relay, error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("start the relay to %s: %w", c.To, err)
	}
	ctx, stop := context.WithCancel(context.Background())
	r := &Relay{config: c, listener: listener, stop: stop}
	r.running.Go(func() { r.accept(ctx) })
	return r, nil
}

// Addr is the host:port that callers are given.
func (r *Relay) Addr() string { return r.listener.Addr().String() }

// SetDelay adds d to each round trip from now on, also on open connections.
func (r *Relay) SetDelay(d time.Duration) { r.delay.Store(int64(d)) }

// Open is how many connections are open now.
func (r *Relay) Open() int { return int(r.open.Load()) }

// Accepted is how many connections it has had.
func (r *Relay) Accepted() uint64 { return r.accepted.Load() }

// Close resets every connection, and reports the calls in flight as failed. Seen is not called after it returns.
func (r *Relay) Close() {
	r.stop()
	_ = r.listener.Close()
	r.running.Wait()
}

// acceptPause is the wait after a failure to accept, which is nearly always for want of descriptors.
const acceptPause = 5 * time.Millisecond

func (r *Relay) accept(ctx context.Context) {
	for ctx.Err() == nil {
		caller, err := r.listener.Accept()
		if err != nil {
			clock.Sleep(ctx, acceptPause)
			continue
		}
		number := r.accepted.Add(1)
		c := &connection{relay: r, accepted: time.Now()}
		if r.config.Seen != nil {
			c.decoder = decode.New(number, c.accepted, &r.names, r.config.Seen)
		}
		r.open.Add(1)
		r.running.Go(func() {
			defer r.open.Add(-1)
			c.serve(ctx, caller.(*net.TCPConn))
		})
	}
}
