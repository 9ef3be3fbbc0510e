package target

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/fill"
	"github.com/perfcage/perfcage/internal/load/h1"
	"github.com/perfcage/perfcage/internal/load/h2"
)

// h2Transport sends a request by HTTP/2, on connections that all callers share.
type h2Transport struct {
	*httpRequest
	shared *shared
	same   bool // for every untraced operation
}

func (t *h2Transport) prepare(context.Context) error {
	t.same = t.static()
	return nil
}

func (t *h2Transport) newSender(c *caller) sender { return &h2Sender{h2Transport: t, caller: c} }

type h2Sender struct {
	*h2Transport
	caller *caller
	last   origin   // of the request that was last written
	pool   *h2.Pool // to last
	head   []h2.Field
	body   []byte
}

func (s *h2Sender) send(ctx context.Context, op *load.Op, v *fill.Values, keep keep) (reply, error) {
	if s.pool == nil || !s.same || op.TracePrefix != 0 {
		if err := s.write(op, v); err != nil {
			return reply{}, err
		}
	}
	x := &s.caller.h2
	x.Head, x.Body, x.KeepOpen = s.head, s.body, false
	x.Into, x.MaxBody, x.TooLarge = s.caller.bodyWriter(op, keep, x), replyLimit(keep.body), h1.ErrBodyTooLarge
	s.caller.transcript.sentFields(x.Head, x.Body)
	if err := s.pool.Do(ctx, op.Deadline, x); err != nil && !errors.Is(err, errEnough) {
		return reply{}, networkError(err, keep.body)
	}
	r := reply{status: x.Status, headers: x, body: keep.body.bytes(), start: x.Start, size: x.Received, encoded: x.Last("content-encoding") != ""}
	s.caller.transcript.received(&r)
	return r, nil
}

// forbiddenInHTTP2 are the headers that are about an HTTP/1.1 connection.
var forbiddenInHTTP2 = []string{"connection", "keep-alive", "proxy-connection", "upgrade"}

// write builds the request for one operation.
func (s *h2Sender) write(op *load.Op, v *fill.Values) error {
	s.body = s.url.Append(s.body[:0], v)
	target, moved, err := s.last.follow(s.body)
	if err != nil {
		return err
	}
	if moved {
		s.pool = s.shared.h2Pool(s.endpoint(s.last))
	}
	scheme, authority, path := "http", s.last.host, string(target)
	if s.last.secure {
		scheme = "https"
	}
	if s.host != nil {
		authority = s.host.Fill(v)
	}
	if !strings.HasPrefix(path, "/") {
		path = "/" + path
	}
	s.head = append(s.head[:0], h2.Field{Name: ":method", Value: s.method}, h2.Field{Name: ":scheme", Value: scheme},
		h2.Field{Name: ":authority", Value: authority}, h2.Field{Name: ":path", Value: path, Sensitive: !s.url.Static()})
	for i := range s.headers {
		if name := strings.ToLower(s.headers[i].name); !slices.Contains(forbiddenInHTTP2, name) && (op.TracePrefix == 0 || name != "traceparent") {
			s.head = append(s.head, h2.Field{Name: name, Value: s.headers[i].value.Fill(v)})
		}
	}
	if s.last.authorization != "" && !s.hasAuth {
		s.head = append(s.head, h2.Field{Name: "authorization", Value: s.last.authorization})
	}
	s.body = s.httpRequest.body.Append(s.body[:0], v)
	if s.hasBody {
		s.head = append(s.head, h2.Field{Name: "content-length", Value: strconv.Itoa(len(s.body))})
	}
	s.head = withTrace(s.head, op)
	return nil
}

func withTrace(head []h2.Field, op *load.Op) []h2.Field {
	if op.TracePrefix == 0 {
		return head
	}
	return append(head, h2.Field{Name: "traceparent", Value: op.Traceparent(), Sensitive: true})
}
