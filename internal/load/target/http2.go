package target

import (
	"context"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/fill"
	"github.com/perfcage/perfcage/internal/load/h1"
	"github.com/perfcage/perfcage/internal/load/h2"
)

// h2Transport sends a request by HTTP/2.
type h2Transport struct {
	*httpRequest
	same bool // for every untraced operation
}

func (t *h2Transport) prepare(context.Context) error {
	t.same = t.static()
	return nil
}

func (t *h2Transport) newSender(c *caller) sender { return &h2Sender{h2Transport: t, caller: c} }

type h2Sender struct {
	*h2Transport
	caller *caller
	last   origin // of the request that was last written
	head   []h2.Field
	body   []byte
	upload func() io.Reader
}

func (s *h2Sender) send(ctx context.Context, op *load.Op, v *fill.Values, keep keep) (reply, error) {
	if s.head == nil || !s.same || op.TracePrefix != 0 {
		if err := s.write(op, v); err != nil {
			return reply{}, err
		}
	}
	x := &s.caller.h2
	x.Head, x.Body, x.Upload, x.KeepOpen = s.head, s.body, s.upload, false
	x.Into, x.MaxBody, x.TooLarge = s.caller.decode(op, keep, x), replyLimit(keep.body), h1.ErrBodyTooLarge
	s.caller.transcript.sentFields(x.Head, x.Body)
	r, err := s.caller.decoder.end(s.caller.pool(s.endpoint(s.last)).Do(ctx, op.Deadline, x))
	if err == nil {
		r.start, r.size = x.Start, x.Received
	}
	return r, err
}

// forbiddenInHTTP2 are the headers that are about an HTTP/1.1 connection.
var forbiddenInHTTP2 = []string{"connection", "keep-alive", "proxy-connection", "upgrade", "http2-settings"}

// write builds the request for one operation.
func (s *h2Sender) write(op *load.Op, v *fill.Values) error {
	s.body = s.url.Append(s.body[:0], v)
	target, err := s.last.follow(s.body)
	if err != nil {
		return err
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
		f := h2.Field{Name: strings.ToLower(s.headers[i].name), Value: s.headers[i].value.Fill(v)}
		switch {
		case slices.Contains(forbiddenInHTTP2, f.Name), op.TracePrefix != 0 && f.Name == "traceparent":
		case f.Name != "te":
			s.head = append(s.head, f)
		case httpguts.HeaderValuesContainsToken([]string{f.Value}, "trailers"): // all that it may say (RFC 9113, 8.2.2)
			s.head = append(s.head, h2.Field{Name: "te", Value: "trailers"})
		}
	}
	if s.last.authorization != "" && !s.hasAuth {
		s.head = append(s.head, h2.Field{Name: "authorization", Value: s.last.authorization})
	}
	var length int64
	s.body, s.upload, length = s.httpRequest.body.fill(s.body[:0], v)
	if s.hasBody {
		s.head = append(s.head, h2.Field{Name: "content-length", Value: strconv.FormatInt(length, 10)})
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
