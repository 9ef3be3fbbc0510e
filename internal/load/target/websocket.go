package target

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/fill"
	"github.com/perfcage/perfcage/internal/load/h1"
	"github.com/perfcage/perfcage/internal/load/socket"
)

// WebSocket mirrors perf.WebSocket.
type WebSocket struct {
	URL     string
	Headers map[string]string
	Send    []string
	Flow    []Turn
	Socket  string
	TLS     *TLS
	Expect  Match
	Stream  Stream
}

// farewell is how long a server has to answer our close.
const farewell = 250 * time.Millisecond

var (
	socketScheme    = regexp.MustCompile(`(?i)^ws(s?://)`)
	startsWithValue = regexp.MustCompile(`^\$\{(var|data|env)\.`)
	socketStatuses  = statuses{lowest: 100, highest: 599, good: 101, goodUpTo: 101, loggedOut: 401}
)

func (spec WebSocket) describe() string { return "WebSocket " + PublicURL(spec.URL) }

func (spec WebSocket) build(b *builder, path string) *request {
	path += ".websocket"
	address := socketScheme.ReplaceAllString(strings.TrimSpace(spec.URL), "http$1")
	if !strings.Contains(address, "://") && !startsWithValue.MatchString(address) {
		b.problems.Add(path+".url", "must start with ws:// or wss://")
		address = "http://" + cmp.Or(address, "localhost")
	}
	t := &socketTransport{httpRequest: b.httpRequest(path, HTTP{URL: address, Headers: spec.Headers, TLS: spec.TLS, Socket: spec.Socket})}
	r := b.newRequest(path, spec.Expect, socketStatuses)
	r.transport, r.url, r.stream = t, &t.url, b.dialogue(path, spec, &r.expect, &t.dialogue)
	return r
}

// socketTransport opens a connection for each request.
type socketTransport struct {
	*httpRequest
	dialogue
}

func (t *socketTransport) prepare(context.Context) error { return nil }
func (t *socketTransport) newSender(c *caller) sender {
	return &socketSender{socketTransport: t, caller: c}
}

type socketSender struct {
	*socketTransport
	caller *caller
	tcp    net.Conn // of the request in hand
	conn   *websocket.Conn
	sent   chan struct{} // nil unless messages are going out on another goroutine
	in     bytes.Buffer
	out    []byte
}

func (s *socketSender) send(ctx context.Context, op *load.Op, v *fill.Values, keep keep) (reply, error) {
	ctx, cancel := context.WithDeadline(ctx, op.Deadline)
	defer cancel()
	s.caller.listen(op, keep, s.kind)
	r, err := s.dial(ctx, op, v)
	if s.conn == nil {
		return r, err
	}
	// One watch serves every read and write, where the library would set up one for each.
	tcp := s.tcp
	unwatch := context.AfterFunc(ctx, func() { _ = tcp.Close() })
	err = s.converse(v, keep)
	err = socketError(cmp.Or(ctx.Err(), err), err)
	unwatch()
	s.caller.offTheClock(op, func() {
		_ = tcp.SetDeadline(time.Now().Add(farewell))
		s.waitUntilSent()
		_ = s.conn.Close(websocket.StatusNormalClosure, "")
	})
	r.body = keep.body.bytes()
	return r, err
}

// RoundTrip sends the handshake on a new connection, which is the body of a reply that accepts it.
func (s *socketSender) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	to, _, err := splitURL(request.URL.String())
	if err != nil {
		return nil, err
	}
	e := s.endpoint(to)
	tcp, err := e.Dial(ctx)
	if err != nil {
		return nil, err
	}
	s.tcp = tcp
	defer context.AfterFunc(ctx, func() { _ = tcp.Close() })()
	stream, err := socket.Wrap(tcp)
	if e.tls != nil {
		stream = tls.Client(stream, e.clientTLS("http/1.1"))
	}
	if err == nil {
		err = request.Write(stream)
	}
	if err != nil {
		return nil, err
	}
	head := &io.LimitedReader{R: stream, N: h1.MaxHead}
	in := bufio.NewReaderSize(head, 1<<10)
	response, err := http.ReadResponse(in, request)
	if errors.Is(err, io.ErrUnexpectedEOF) && head.N == h1.MaxHead {
		err = io.EOF
	}
	if err == nil && response.StatusCode == http.StatusSwitchingProtocols {
		head.N, response.Body = math.MaxInt64, struct {
			io.Reader
			io.Writer
			io.Closer
		}{in, stream, tcp}
	}
	return response, err
}

// dial leaves s.conn nil if the server refused.
func (s *socketSender) dial(ctx context.Context, op *load.Op, v *fill.Values) (reply, error) {
	s.conn, s.tcp = nil, nil
	defer func() {
		if s.conn == nil && s.tcp != nil {
			_ = s.tcp.Close()
		}
	}()
	at, err := url.Parse(s.url.Fill(v))
	if err != nil {
		return reply{}, errURL
	}
	at.Scheme = strings.Replace(at.Scheme, "ws", "http", 1) // of a captured URL
	options := &websocket.DialOptions{HTTPHeader: http.Header{}, HTTPClient: &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport:     s,
	}}
	jar, site := s.caller.jar(), s.site(at, v)
	for _, h := range s.with(jar.Cookies(site), v).headers {
		options.HTTPHeader.Set(h.name, h.value.Fill(v))
	}
	if offered := options.HTTPHeader.Get("Sec-WebSocket-Protocol"); offered != "" {
		options.Subprotocols = strings.Split(strings.ReplaceAll(offered, " ", ""), ",")
	}
	if s.host != nil {
		options.Host = s.host.Fill(v)
	}
	if op.TracePrefix != 0 {
		options.HTTPHeader.Set("Traceparent", op.Traceparent())
	}
	if t := s.caller.transcript; t != nil {
		t.show('>', "WebSocket "+PublicURL(at.String()), netHeaders(options.HTTPHeader).All, nil)
	}
	conn, response, err := websocket.Dial(ctx, at.String(), options) //nolint:bodyclose // Dial closes it
	if response == nil {
		return reply{}, socketError(cmp.Or(ctx.Err(), err), err)
	}
	r := reply{status: response.StatusCode, headers: netHeaders(response.Header), url: at}
	jar.SetCookies(site, s.caller.parseCookies(response.Header.Values("Set-Cookie")))
	switch {
	case err == nil:
		conn.SetReadLimit(MaxMessage)
		s.conn = conn
		return r, nil
	case r.status == http.StatusSwitchingProtocols:
		return r, errors.New("the server's WebSocket handshake is not valid")
	}
	r.body, _ = io.ReadAll(io.LimitReader(response.Body, h1.StartBytes))
	return r, nil
}

// socketError is nil for a stream that ended in good order.
func socketError(cause, err error) error {
	switch code := websocket.CloseStatus(err); {
	case errors.Is(err, errEnough), code == websocket.StatusNormalClosure, code == websocket.StatusNoStatusRcvd:
		return nil
	case code >= 0:
		return fmt.Errorf("WebSocket closed with code %d", code)
	case errors.Is(err, websocket.ErrMessageTooBig):
		return errMessageTooLarge
	case errors.Is(cause, io.EOF):
		return errors.New("connection closed without a WebSocket close")
	}
	if request, is := errors.AsType[*url.Error](cause); is {
		cause = request.Err // without the URL
	}
	return networkError(cause, nil)
}

type netHeaders http.Header

func (h netHeaders) Values(name string) []string { return http.Header(h).Values(name) }

func (h netHeaders) All(yield func(name, value string) bool) {
	for _, name := range slices.Sorted(maps.Keys(h)) {
		if !yield(name, strings.Join(h[name], ", ")) {
			return
		}
	}
}
