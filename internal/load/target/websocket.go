package target

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha1"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gobwas/ws"
	"github.com/gobwas/ws/wsutil"

	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/fill"
	"github.com/perfcage/perfcage/internal/load/h1"
	"github.com/perfcage/perfcage/internal/load/socket"
	"github.com/perfcage/perfcage/internal/scenario/schema"
)

// webSocketSpec is a [protocol].
type webSocketSpec schema.WebSocket

// farewell is how long a server has to answer our close.
const farewell = 250 * time.Millisecond

var (
	socketScheme    = regexp.MustCompile(`(?i)^ws(s?://)`)
	startsWithValue = regexp.MustCompile(`^\$\{(var|data|env)\.`)
	socketStatuses  = statuses{lowest: 100, highest: 599, good: 101, goodUpTo: 101, loggedOut: 401}
)

func (spec webSocketSpec) describe() string { return "WebSocket " + PublicURL(spec.URL) }

func (spec webSocketSpec) bodies(path func(string) string) []string {
	all := slices.Clone(spec.Send)
	for _, turn := range spec.Flow {
		all = append(all, turn.Send, turn.SendBase64, fileContent(path(turn.SendFile)))
	}
	return all
}

func (spec webSocketSpec) build(b *builder, path string) *request {
	path += ".websocket"
	address := socketScheme.ReplaceAllString(strings.TrimSpace(spec.URL), "http$1")
	if !strings.Contains(address, "://") && !startsWithValue.MatchString(address) {
		b.problems.Add(path+".url", "must start with ws:// or wss://")
		address = "http://" + cmp.Or(address, "localhost")
	}
	upgrade := httpSpec{URL: address, Headers: spec.Headers, TLS: spec.TLS, Socket: spec.Socket}
	t := &socketTransport{httpRequest: b.httpRequest(path, upgrade)}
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
	conn   wsConn
	sent   chan struct{} // nil unless messages are going out on another goroutine
	turn   int           // in hand, from 1
	latest []byte        // the start of the latest message
	out    []byte
}

func (s *socketSender) send(ctx context.Context, op *load.Op, v *fill.Values, keep keep) (reply, error) {
	l := s.caller.listen(op, keep, s.kind)
	written := socketScheme.ReplaceAllString(s.url.Fill(v), "http$1") // of a captured URL
	to, _, err := splitURL(written)
	if err != nil {
		return reply{}, err
	}
	dialing, cancel := context.WithDeadline(ctx, op.Deadline)
	e := s.endpoint(to)
	tcp, err := e.Dial(dialing)
	cancel()
	if err != nil {
		return reply{}, networkError(err, nil)
	}
	defer func() { _ = tcp.Close() }()
	defer context.AfterFunc(ctx, func() { _ = tcp.Close() })()
	_ = tcp.SetDeadline(op.Deadline) // it is open
	stream, err := socket.Wrap(tcp)
	if err != nil {
		return reply{}, err
	}
	if e.tls != nil {
		stream = tls.Client(stream, e.clientTLS("http/1.1"))
	}
	r, err := s.shakeHands(stream, written, to, op, v)
	if err != nil || r.status != http.StatusSwitchingProtocols {
		return r, err
	}
	s.caller.transcript.received(&r)
	err = socketError(s.takeTurns(v, keep))
	if err != nil {
		r.cause, r.start = fmt.Sprint("turn ", max(1, s.turn)), bytes.Clone(s.latest)
	}
	s.caller.offTheClock(op, func() {
		_ = tcp.SetDeadline(time.Now().Add(farewell))
		s.waitUntilSent()
		// Unless a stream says when to stop listening, what the server still says belongs to the answer.
		closed := s.conn.close(func(message []byte) {
			if s.last != l.step.stream {
				l.leftOver(message)
			}
		})
		c, said := errors.AsType[wsutil.ClosedError](closed)
		if said && c.Code != ws.StatusGoingAway && err == nil && s.last != l.step.stream {
			err = socketError(closed)
		}
	})
	r.body = keep.body.bytes()
	return r, err
}

// acceptSuffix is what a server hashes a client's key with (RFC 6455, 4.2.2).
const acceptSuffix = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"

// shakeHands makes s.conn ready, unless the reply is a refusal. The library's own handshake refuses
// replies that browsers take, such as Connection: upgrade, keep-alive.
func (s *socketSender) shakeHands(stream net.Conn, written string, to origin, op *load.Op, v *fill.Values) (reply, error) {
	at, err := url.Parse(written)
	if err != nil {
		return reply{}, errURL
	}
	sent, jar, key := http.Header{}, s.caller.jar(), make([]byte, 16)
	if to.authorization != "" {
		sent.Set("Authorization", to.authorization)
	}
	for _, h := range s.with(nil, jar.appendCookies(nil, []byte(written), s.hostName(v)), v).headers {
		sent.Set(h.name, h.value.Fill(v))
	}
	if op.TracePrefix != 0 {
		sent.Set("Traceparent", op.Traceparent())
	}
	if t := s.caller.transcript; t != nil {
		t.show('>', "WebSocket ws"+strings.TrimPrefix(PublicURL(written), "http"), netHeaders(sent).All, nil)
	}
	_, _ = rand.Read(key) // it never fails
	nonce := base64.StdEncoding.EncodeToString(key)
	sent.Set("Connection", "Upgrade")
	sent.Set("Upgrade", "websocket")
	sent.Set("Sec-WebSocket-Version", "13")
	sent.Set("Sec-WebSocket-Key", nonce)
	sent.Del("Sec-WebSocket-Extensions") // copied from a browser, it would offer compression
	request := &http.Request{URL: at, Host: cmp.Or(s.hostName(v), to.host), Header: sent}
	response, err := s.conn.open(stream, request) //nolint:bodyclose // its connection is closed
	if err != nil {
		return reply{}, networkError(err, nil)
	}
	r, accept := reply{status: response.StatusCode, headers: netHeaders(response.Header), url: at}, sha1.Sum([]byte(nonce+acceptSuffix))
	jar.set([]byte(written), s.hostName(v), s.caller.parseCookies(response.Header.Values("Set-Cookie")))
	if r.status != http.StatusSwitchingProtocols {
		r.body, _ = io.ReadAll(io.LimitReader(response.Body, h1.StartBytes))
	} else if response.Header.Get("Sec-WebSocket-Accept") != base64.StdEncoding.EncodeToString(accept[:]) {
		return r, errors.New("the server's WebSocket handshake is not valid")
	}
	return r, nil
}

// socketError is nil for a stream that ended in good order.
func socketError(err error) error {
	closed, isClose := errors.AsType[wsutil.ClosedError](err)
	switch {
	case errors.Is(err, errEnough), isClose && (closed.Code == ws.StatusNormalClosure || closed.Code.Empty()):
		return nil
	case isClose:
		return fmt.Errorf("WebSocket closed with code %d", closed.Code)
	case errors.Is(err, io.EOF):
		return errors.New("connection closed without a WebSocket close")
	}
	return networkError(err, nil)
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
