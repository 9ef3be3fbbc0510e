package target

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"slices"
	"sync"

	"github.com/perfcage/perfcage/internal/load/h1"
)

var errNoHTTP2 = errors.New("the server does not offer HTTP/2")

// h2Pool holds the connections to one endpoint. It adds one when the others have no stream free,
// so that no request waits inside the client.
type h2Pool struct {
	endpoint endpoint
	dialing  chan struct{} // holds a token while a connection is being made

	mu    sync.Mutex
	conns []*http.ClientConn
}

// reserve returns a connection with a stream set aside.
func (p *h2Pool) reserve(ctx context.Context) (*http.ClientConn, error) {
	if conn := p.existing(); conn != nil {
		return conn, nil
	}
	select {
	case p.dialing <- struct{}{}:
		defer func() { <-p.dialing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if conn := p.existing(); conn != nil {
		return conn, nil
	}
	conn, err := p.dial(ctx)
	if err != nil {
		return nil, err
	}
	_ = conn.Reserve() // if this fails, so will the request, with a better error
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conns = append(p.conns, conn)
	return conn, nil
}

func (p *h2Pool) existing() *http.ClientConn {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conns = slices.DeleteFunc(p.conns, func(c *http.ClientConn) bool { return c.Err() != nil })
	for _, c := range p.conns {
		if c.Reserve() == nil {
			return c
		}
	}
	return nil
}

// dial returns once the server's settings are in force. Until then net/http guesses that it may
// open 100 streams, and a server that allows fewer would refuse the rest or leave them waiting.
func (p *h2Pool) dial(ctx context.Context) (*http.ClientConn, error) {
	stream, err := p.connect(ctx)
	if err != nil {
		return nil, err
	}
	greeted := &greeting{Conn: stream, done: make(chan error, 1)}
	// Any TLS lies beneath greeting, so net/http is told that there is none.
	transport := &http.Transport{
		Protocols: &http.Protocols{}, DisableCompression: true, MaxResponseHeaderBytes: h1.MaxHead,
		DialContext: func(context.Context, string, string) (net.Conn, error) { return greeted, nil },
	}
	transport.Protocols.SetUnencryptedHTTP2(true)
	conn, err := transport.NewClientConn(ctx, "http", p.endpoint.addr)
	if err != nil {
		_ = stream.Close()
		return nil, err
	}
	select {
	case err = <-greeted.done:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

func (p *h2Pool) connect(ctx context.Context) (net.Conn, error) {
	if p.endpoint.tls == nil {
		return (&net.Dialer{}).DialContext(ctx, "tcp", p.endpoint.addr)
	}
	stream, err := (&tls.Dialer{Config: p.endpoint.clientTLS("h2")}).DialContext(ctx, "tcp", p.endpoint.addr)
	if err == nil && stream.(*tls.Conn).ConnectionState().NegotiatedProtocol != "h2" {
		_ = stream.Close()
		return nil, errNoHTTP2
	}
	return stream, err
}

func (p *h2Pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.conns {
		_ = c.Close()
	}
	p.conns = nil
}

// greeting watches a server's first frame, its settings, go by. The client reads frames in one
// loop, so once it comes back for more than that frame, it has applied it.
type greeting struct {
	net.Conn
	done     chan error
	once     sync.Once
	start    [4]byte // of the frame: its length and its type
	received int
	over     bool
}

const (
	frameHeader   = 9
	settingsFrame = 4
)

func (g *greeting) Read(p []byte) (int, error) {
	if g.over {
		return g.Conn.Read(p)
	}
	if length := int(g.start[0])<<16 | int(g.start[1])<<8 | int(g.start[2]); g.received >= frameHeader+length {
		g.over = true
		g.finish(nil)
		return g.Conn.Read(p)
	}
	n, err := g.Conn.Read(p)
	copy(g.start[min(g.received, len(g.start)):], p[:n])
	g.received += n
	if g.received >= len(g.start) && g.start[3] != settingsFrame {
		g.finish(errNoHTTP2)
	} else if err != nil {
		g.finish(err)
	}
	return n, err
}

// Close is how the client ends a connection whose first frames it cannot accept.
func (g *greeting) Close() error {
	g.finish(errNoHTTP2)
	return g.Conn.Close()
}

func (g *greeting) finish(err error) { g.once.Do(func() { g.done <- err }) }
