package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/fill"
	"github.com/perfcage/perfcage/internal/load/h1"
)

// WebSocket mirrors perf.WebSocket.
type WebSocket struct {
	URL     string
	Headers map[string]string
	Send    []string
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
	t := &socketTransport{httpRequest: b.httpRequest(path, HTTP{URL: address, Headers: spec.Headers, TLS: spec.TLS})}
	for i, source := range spec.Send {
		place := fill.Plain
		if startsAsJSON.MatchString(source) {
			place = fill.JSON
		}
		t.messages = append(t.messages, b.template(fmt.Sprintf("%s.send[%d]", path, i), source, place))
	}
	r := b.newRequest(path, spec.Expect, socketStatuses)
	r.transport, r.url, r.stream = t, &t.url, b.streamEnd(path+".stream", &spec.Stream)
	return r
}

// socketTransport opens a connection for each request.
type socketTransport struct {
	*httpRequest
	messages []fill.Template
}

func (t *socketTransport) prepare(context.Context) error { return nil }
func (t *socketTransport) newSender(c *caller) sender {
	return &socketSender{socketTransport: t, caller: c}
}

type socketSender struct {
	*socketTransport
	caller *caller
	tcp    net.Conn // of the request in hand
}

func (s *socketSender) send(ctx context.Context, op *load.Op, v *fill.Values, keep keep) (reply, error) {
	ctx, cancel := context.WithDeadline(ctx, op.Deadline)
	defer cancel()
	listener := s.caller.listen(op, keep, false)
	conn, r, err := s.dial(ctx, op, v)
	if conn == nil {
		s.caller.transcript.received(&r)
		return r, err
	}
	// Sending has a goroutine of its own, since a server may answer each message before it reads the next.
	texts, sent := make([][]byte, len(s.messages)), make(chan struct{})
	for i := range s.messages {
		texts[i] = s.messages[i].Append(nil, v)
	}
	go func() {
		defer close(sent)
		for _, text := range texts {
			if conn.Write(ctx, websocket.MessageText, text) != nil {
				return // reading meets the reason
			}
		}
	}()
	for err == nil {
		var message []byte
		_, message, err = conn.Read(ctx)
		if err == nil {
			err = listener.message(message, message)
		}
	}
	err = socketError(cmp.Or(ctx.Err(), err), err)
	s.caller.offTheClock(op, func() {
		_ = s.tcp.SetDeadline(time.Now().Add(farewell))
		<-sent
		_ = conn.Close(websocket.StatusNormalClosure, "")
	})
	r.body = keep.body.bytes()
	s.caller.transcript.received(&r)
	return r, err
}

// dial returns no connection if the server refused, and then its reply.
func (s *socketSender) dial(ctx context.Context, op *load.Op, v *fill.Values) (*websocket.Conn, reply, error) {
	at, err := url.Parse(s.url.Fill(v))
	if err != nil {
		return nil, reply{}, errURL
	}
	at.Scheme = strings.Replace(at.Scheme, "ws", "http", 1) // of a captured URL
	options := &websocket.DialOptions{HTTPHeader: http.Header{}, HTTPClient: &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport:     &http.Transport{TLSClientConfig: s.tls, DisableKeepAlives: true, DisableCompression: true},
	}}
	jar := s.caller.jar()
	for _, h := range s.with(jar.Cookies(at), v).headers {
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
		t.show('>', "WebSocket "+PublicURL(at.String()), netHeaders(options.HTTPHeader).All, joined(s.messages, v))
	}
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) { s.tcp = got.Conn }})
	conn, response, err := websocket.Dial(ctx, at.String(), options) //nolint:bodyclose // Dial closes it
	if response == nil {
		return nil, reply{}, socketError(cmp.Or(ctx.Err(), err), err)
	}
	r := reply{status: response.StatusCode, headers: netHeaders(response.Header), url: at}
	jar.SetCookies(at, s.caller.parseCookies(response.Header.Values("Set-Cookie")))
	switch {
	case err == nil:
		conn.SetReadLimit(MaxMessage)
		return conn, r, nil
	case r.status == http.StatusSwitchingProtocols:
		return nil, r, errors.New("the server's WebSocket handshake is not valid")
	}
	r.body, _ = io.ReadAll(io.LimitReader(response.Body, h1.StartBytes))
	return nil, r, nil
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
