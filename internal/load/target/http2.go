package target

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"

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
	for moves := 0; ; moves++ {
		conn, err := pool.reserve(ctx)
		if err != nil {
			return reply{}, networkError(err, keep.body)
		}
		response, err := conn.RoundTrip(t.request(ctx, op, v, o, target))
		if err != nil && moves < maxMoves && neverStarted(err) {
			continue
		} else if err != nil {
			return reply{}, networkError(err, keep.body)
		}
		var start []byte
		if response.StatusCode >= 300 && keep.body == nil {
			start, _ = io.ReadAll(io.LimitReader(response.Body, h1.StartBytes)) // reading the rest meets any error again
		}
		body, err := readBody(response.Body, keep.body)
		_ = response.Body.Close()
		if err != nil {
			return reply{}, networkError(err, keep.body)
		}
		return reply{status: response.StatusCode, headers: response.Header, body: body, start: start}, nil
	}
}

// maxMoves ends the search for a connection at a server that takes requests on none.
const maxMoves = 8

// neverStarted reports whether the server retired the connection before it took the request, as
// nginx does after each thousand. The request then moves to another: the server handles it once,
// and the time counts. net/http does not export these errors.
func neverStarted(err error) bool {
	text := err.Error()
	return strings.Contains(text, "graceful shutdown GOAWAY") || strings.Contains(text, "client conn not usable")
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
