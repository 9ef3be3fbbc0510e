package target

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/fill"
	"github.com/perfcage/perfcage/internal/load/h1"
)

// h2Transport sends a request by HTTP/2, on connections that all callers share. It uses single
// connections rather than an http.Transport's pool, which retries streams that a server refuses.
type h2Transport struct {
	*httpRequest
	shared *shared
}

func (t *h2Transport) prepare(context.Context) error { return nil }
func (t *h2Transport) newSender(*caller) sender      { return t }

func (t *h2Transport) send(ctx context.Context, op load.Op, v *fill.Values, keep keep) (reply, error) {
	ctx, cancel := context.WithDeadline(ctx, op.Deadline)
	defer cancel()
	o, target, err := splitURL(t.url.Fill(v))
	if err != nil {
		return reply{}, err
	}
	pool := t.shared.h2Pool(t.endpoint(o))
	for {
		conn, fresh, err := pool.reserve(ctx)
		if err != nil {
			return reply{}, networkError(err, keep.body)
		}
		response, err := conn.RoundTrip(t.request(ctx, op, v, o, target))
		if err != nil && !fresh && neverStarted(err) {
			continue
		} else if err != nil {
			return reply{}, networkError(err, keep.body)
		}
		body, err := readBody(response.Body, keep.body)
		_ = response.Body.Close()
		if err != nil {
			return reply{}, networkError(err, keep.body)
		}
		return reply{status: response.StatusCode, headers: response.Header, body: body}, nil
	}
}

// neverStarted reports whether the server retired the connection before it took the request, as
// nginx does after each thousand. The request then belongs on the next connection: the server
// handles it once, and the time counts. net/http does not export these errors.
func neverStarted(err error) bool {
	return strings.Contains(err.Error(), "graceful shutdown GOAWAY") || strings.Contains(err.Error(), "client conn not usable")
}

func (t *h2Transport) request(ctx context.Context, op load.Op, v *fill.Values, o origin, target string) *http.Request {
	path, query, hasQuery := strings.Cut(target, "?")
	// Opaque sends the path as written, but would take a leading // for a host.
	u := &url.URL{Scheme: "http", Host: o.host, Opaque: path, RawQuery: query, ForceQuery: hasQuery}
	if strings.HasPrefix(path, "//") {
		u.Path, _ = url.PathUnescape(path)
		u.Opaque, u.RawPath = "", path
	}
	if o.secure {
		u.Scheme = "https"
	}
	r := &http.Request{Method: t.method, URL: u, Header: make(http.Header, len(t.headers)+1)}
	if t.host != nil {
		r.Host = t.host.Fill(v)
	}
	for i := range t.headers {
		r.Header.Set(t.headers[i].name, t.headers[i].value.Fill(v))
	}
	r.Header.Del("Connection") // HTTP/2 forbids it
	if o.authorization != "" && !t.hasAuth {
		r.Header.Set("Authorization", o.authorization)
	}
	if op.TracePrefix != 0 {
		r.Header.Set("Traceparent", op.Traceparent())
	}
	if body := t.body.Append(nil, v); len(body) > 0 {
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	}
	return r.WithContext(ctx)
}

// readBody reads all of a body, and returns it unless into is nil.
func readBody(body io.Reader, into *heldBody) ([]byte, error) {
	to := io.Discard
	if into != nil {
		to = into
	}
	buffer := blocks.Get().(*[blockSize]byte)
	defer blocks.Put(buffer)
	if n, err := io.CopyBuffer(to, io.LimitReader(body, replyLimit(into)+1), buffer[:]); err != nil {
		return nil, err
	} else if n > replyLimit(into) {
		return nil, h1.ErrBodyTooLarge
	}
	return into.bytes(), nil
}

var errNoHTTP2 = errors.New("the server does not offer HTTP/2")

// h2Pool holds the connections to one endpoint. It adds one when the others have no stream free.
type h2Pool struct {
	endpoint endpoint
	dialing  chan struct{} // holds a token while a connection is being made

	mu    sync.Mutex
	conns []*http.ClientConn
}

// reserve returns a connection with a stream set aside, and whether it was made for this call.
func (p *h2Pool) reserve(ctx context.Context) (conn *http.ClientConn, fresh bool, err error) {
	if conn = p.existing(); conn != nil {
		return conn, false, nil
	}
	select {
	case p.dialing <- struct{}{}:
		defer func() { <-p.dialing }()
	case <-ctx.Done():
		return nil, false, ctx.Err()
	}
	if conn = p.existing(); conn != nil {
		return conn, false, nil
	}
	if conn, err = p.dial(ctx); err != nil {
		return nil, false, err
	}
	_ = conn.Reserve() // if this fails, so will the request, with a better error
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conns = append(p.conns, conn)
	return conn, true, nil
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

func (p *h2Pool) dial(ctx context.Context) (*http.ClientConn, error) {
	transport := &http.Transport{Protocols: &http.Protocols{}, DisableCompression: true, MaxResponseHeaderBytes: h1.MaxHead}
	if p.endpoint.tls == nil {
		transport.Protocols.SetUnencryptedHTTP2(true)
		return transport.NewClientConn(ctx, "http", p.endpoint.addr)
	}
	transport.Protocols.SetHTTP2(true)
	transport.TLSClientConfig = p.endpoint.clientTLS("h2")
	// Without this check net/http would fall back to HTTP/1.1 and say nothing.
	transport.TLSClientConfig.VerifyConnection = func(state tls.ConnectionState) error {
		if state.NegotiatedProtocol != "h2" {
			return errNoHTTP2
		}
		return nil
	}
	return transport.NewClientConn(ctx, "https", p.endpoint.addr)
}

func (p *h2Pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.conns {
		_ = c.Close()
	}
	p.conns = nil
}
