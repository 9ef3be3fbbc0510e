package target

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http2"
	"google.golang.org/grpc/codes"

	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/fill"
	"github.com/perfcage/perfcage/internal/load/h1"
	"github.com/perfcage/perfcage/internal/load/h2"
)

func (t *grpcTransport) newSender(c *caller) sender {
	return &grpcSender{grpcTransport: t, caller: c, same: t.addr.Static() && allStatic(t.metadata)}
}

// grpcSender makes calls by gRPC's protocol over HTTP/2.
type grpcSender struct {
	*grpcTransport
	caller  *caller
	same    bool     // the head is, for every untraced operation
	to      endpoint // of head
	head    []h2.Field
	timeout time.Duration // that head gives
	body    []byte
	in      grpcReader
}

// timeoutField is the index in the head of grpc-timeout, which the protocol wants straight after the pseudo-headers.
const timeoutField = 4

func (s *grpcSender) send(ctx context.Context, op *load.Op, v *fill.Values, keep keep) (reply, error) {
	m, err := s.write(ctx, op, v)
	if err != nil {
		return reply{}, err
	}
	x := &s.caller.h2
	s.in = grpcReader{method: m, exchange: x, decodes: keep.body != nil, message: s.in.message[:0]}
	if m.streams() {
		s.in.listener = s.caller.listen(op, keep, protobufMessages)
		s.in.decodes = s.in.listener.readsMessages()
	}
	x.Head, x.Body, x.Upload, x.Into, x.MaxBody, x.TooLarge = s.head, s.body, nil, &s.in, MaxReply, h1.ErrBodyTooLarge
	// Many servers end a two-way stream when its client has.
	x.KeepOpen = m.clientStreams && m.serverStreams && s.stream.early()
	s.caller.transcript.sentMessages(s.head, s.messages, v)
	pool := s.caller.pool(s.to)
	err = pool.Do(ctx, op.Deadline, x)
	if reset, is := errors.AsType[h2.Reset](err); is && reset.Code == http2.ErrCodeRefusedStream && x.Status == 0 {
		err = pool.Do(ctx, op.Deadline, x) // the server did nothing with it, and stock clients try once more
	}
	if lack := shortage(err); lack != nil {
		return reply{}, lack
	}
	r := reply{protobuf: true, size: x.Received, encoded: s.in.prefix[0] != 0}
	if x.Status != 0 {
		r.headers = grpcHeaders{x}
	}
	var code codes.Code
	code, r.cause = s.in.outcome(err)
	r.status = int(code)
	if err == nil && code == codes.OK && !m.streams() && keep.body != nil {
		r.body, err = s.in.decode()
	} else if !errors.Is(err, errUndecodable) && !errors.Is(err, errTooMuchHeld) {
		err = nil
	}
	if m.streams() {
		r.body = keep.body.bytes()
	}
	return r, err
}

func shortage(err error) error {
	if err == nil {
		return nil
	}
	return load.Shortage(err)
}

// write builds the call for one operation.
func (s *grpcSender) write(ctx context.Context, op *load.Op, v *fill.Values) (m *grpcMethod, err error) {
	if s.method.Load() == nil {
		ctx, cancel := context.WithDeadline(ctx, op.Deadline)
		defer cancel()
		if err := s.describeByReflection(ctx, v); err != nil {
			return nil, err
		}
	}
	m = s.method.Load()
	if s.head == nil || !s.same || op.TracePrefix != 0 {
		if err := s.writeHead(m, op, v); err != nil {
			return nil, err
		}
	}
	// Rounded up, so that the server never gives up before we do, and most calls say the same.
	if left := time.Until(op.Deadline).Truncate(10*time.Millisecond) + 10*time.Millisecond; left != s.timeout {
		s.timeout, s.head[timeoutField].Value = left, grpcTimeout(left)
	}
	if m.prebuilt != nil {
		s.body = m.prebuilt
		return m, nil
	}
	s.body, err = m.appendRequest(s.body[:0], s.messages, v)
	return m, err
}

func (s *grpcSender) writeHead(m *grpcMethod, op *load.Op, v *fill.Values) error {
	e, err := s.endpointFor(v)
	if err != nil {
		return err
	}
	scheme, authority := "http", e.HostPort
	if e.tls != nil {
		scheme, authority = "https", cmp.Or(e.tls.ServerName, e.HostPort)
	}
	s.to, s.timeout = e, -1
	s.head = append(s.head[:0], h2.Field{Name: ":method", Value: "POST"}, h2.Field{Name: ":scheme", Value: scheme},
		h2.Field{Name: ":path", Value: m.path}, h2.Field{Name: ":authority", Value: authority}, h2.Field{Name: "grpc-timeout"},
		h2.Field{Name: "te", Value: "trailers"}, h2.Field{Name: "content-type", Value: "application/grpc"}, h2.Field{Name: "user-agent", Value: userAgent})
	for i := range s.metadata {
		name, value := s.metadata[i].name, s.metadata[i].value.Fill(v)
		if strings.HasSuffix(name, "-bin") {
			value = base64.RawStdEncoding.EncodeToString([]byte(value))
		}
		reserved := slices.Contains(reservedMetadata, name) || slices.Contains(forbiddenInHTTP2, name)
		if !reserved && (op.TracePrefix == 0 || name != "traceparent") {
			s.head = append(s.head, h2.Field{Name: name, Value: value})
		}
	}
	s.head = withTrace(s.head, op)
	return nil
}

var reservedMetadata = []string{"te", "content-type", "user-agent"}

// grpcTimeout keeps to the protocol's eight digits.
func grpcTimeout(d time.Duration) string {
	if d > 24*time.Hour {
		return strconv.Itoa(int(d/time.Second)+1) + "S"
	}
	return strconv.FormatInt(max(1, d.Milliseconds()), 10) + "m"
}

// grpcHeaders decodes the values whose names end in -bin.
type grpcHeaders struct{ *h2.Exchange }

func (h grpcHeaders) Values(name string) []string {
	values := h.Exchange.Values(name)
	for i, value := range values {
		decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(value, "="))
		if err == nil && strings.HasSuffix(strings.ToLower(name), "-bin") {
			values[i] = string(decoded)
		}
	}
	return values
}
