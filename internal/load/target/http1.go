package target

import (
	"context"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/fill"
	"github.com/perfcage/perfcage/internal/load/h1"
)

// h1Transport sends a request by HTTP/1.1, on the connection of its user or its caller.
type h1Transport struct {
	*httpRequest
	// prebuilt is the whole request, if it is the same for every untraced operation.
	prebuilt []byte
	origin   origin
}

func newH1Transport(h *httpRequest) *h1Transport {
	t := &h1Transport{httpRequest: h}
	if s := (h1Sender{h1Transport: t}); h.static() && s.write(&load.Op{}, nil) == nil {
		t.prebuilt, t.origin = s.request, s.last
	}
	return t
}

func (t *h1Transport) prepare(context.Context) error { return nil }

func (t *h1Transport) newSender(c *caller) sender {
	return &h1Sender{h1Transport: t, caller: c, last: t.origin}
}

type h1Sender struct {
	*h1Transport
	caller *caller
	last   origin // of the request that was last written
	// Buffers that are reused, so that a request allocates nothing.
	request, scratch []byte
	upload           func() io.Reader
}

func (s *h1Sender) send(ctx context.Context, op *load.Op, v *fill.Values, keep keep) (reply, error) {
	request := s.prebuilt
	if request == nil || op.TracePrefix != 0 {
		if err := s.write(op, v); err != nil {
			return reply{}, err
		}
		request = s.request
	}
	conn := s.caller.conn(s.endpoint(s.last))
	want := h1.Want{NoBody: s.method == http.MethodHead, Headers: keep.headers, MaxBody: replyLimit(keep.body)}
	want.Body = s.caller.decode(op, keep, conn.Reply())
	if s.upload != nil {
		want.Upload = s.upload()
	}
	s.caller.transcript.sentBytes(request)
	got, err := conn.Do(ctx, op.Deadline, request, want)
	if s.closes {
		conn.Close()
	}
	r, err := s.caller.decoder.end(err)
	if err == nil {
		r.start, r.size = got.Start, got.Size
	}
	return r, err
}

// write builds the request for one operation.
func (s *h1Sender) write(op *load.Op, v *fill.Values) error {
	s.scratch = s.url.Append(s.scratch[:0], v)
	target, err := s.last.follow(s.scratch)
	if err != nil {
		return err
	}
	b := append(append(s.request[:0], s.method...), ' ')
	if len(target) == 0 || target[0] != '/' {
		b = append(b, '/')
	}
	b = append(append(b, target...), " HTTP/1.1\r\nHost: "...)
	if s.host != nil {
		b = s.host.Append(b, v)
	} else {
		b = append(b, s.last.host...)
	}
	for i := range s.headers {
		if h := &s.headers[i]; op.TracePrefix == 0 || !strings.EqualFold(h.name, "traceparent") {
			b = h.value.Append(append(append(append(b, "\r\n"...), h.name...), ": "...), v)
		}
	}
	if s.last.authorization != "" && !s.hasAuth {
		b = append(append(b, "\r\nAuthorization: "...), s.last.authorization...)
	}
	if op.TracePrefix != 0 {
		b = op.AppendTraceparent(append(b, "\r\ntraceparent: "...))
	}
	var length int64
	s.scratch, s.upload, length = s.body.fill(s.scratch[:0], v)
	if s.hasBody {
		b = strconv.AppendInt(append(b, "\r\nContent-Length: "...), length, 10)
	}
	s.request = append(append(b, "\r\n\r\n"...), s.scratch...)
	return nil
}
