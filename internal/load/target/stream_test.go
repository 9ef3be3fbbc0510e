package target

import (
	"cmp"
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/perfcage/perfcage/internal/load"
)

// feed sends body a byte at a time, and then closes or stays silent.
func feed(contentType, body string, closes bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", contentType)
		for i := range len(body) {
			_, _ = w.Write([]byte{body[i]})
			_ = http.NewResponseController(w).Flush()
		}
		if !closes {
			<-r.Context().Done()
		}
	}
}

func TestHTTPStreams(t *testing.T) {
	const sse, events = "text/event-stream; charset=utf-8", ": hello\n\nevent: a\r\ndata: {\"n\":\r\ndata:1}\r\n\r\nretry: 5\n\ndata: {\"n\":2}\r\rdata: [DONE]\n\ndata: cut"
	for name, c := range map[string]struct {
		handler  http.HandlerFunc
		request  HTTP
		messages int
		err      string
	}{
		"events end at a count":  {feed(sse, events, false), HTTP{Stream: &Stream{Messages: 2}, Expect: Match{Contains: "event: a", JSON: map[string]string{"n": "2"}}}, 2, ""},
		"data lines are joined":  {feed(sse, events, false), HTTP{Stream: &Stream{Until: Match{JSON: map[string]string{"n": "1"}}}}, 1, ""},
		"events end at a match":  {feed(sse, events, false), HTTP{Stream: &Stream{Until: Match{Contains: "[DONE]"}}}, 3, ""},
		"half an event is none":  {feed(sse, events, true), HTTP{Stream: &Stream{Messages: 3}}, 2, errStreamCut.Error()},
		"no match":               {feed(sse, events, true), HTTP{Stream: &Stream{Until: Match{Contains: "cut"}}}, 2, errStreamUnmatched.Error()},
		"expect is still held":   {feed(sse, events, false), HTTP{Stream: &Stream{Messages: 1}, Expect: Match{Contains: "DONE"}}, 1, errLacksText.Error()},
		"and so is its status":   {feed(sse, events, false), HTTP{Stream: &Stream{Messages: 1}, Expect: Match{Status: []int{201}}}, 1, "status 200"},
		"lines, the last open":   {feed("application/x-ndjson", "[]\r\n\n{\"a\":1}", true), HTTP{Stream: &Stream{Messages: 2}, Expect: Match{JSON: map[string]string{"a": "1"}}}, 2, ""},
		"heartbeats alone":       {feed(sse, ":\n\n", true), HTTP{Stream: &Stream{}}, 0, errStreamEmpty.Error()},
		"a refusal has no lines": {http.NotFound, HTTP{Stream: &Stream{Messages: 1}}, 0, "status 404"},
	} {
		for _, c.request.HTTP2 = range []bool{false, true} {
			c.request.URL = root
			op, parts, told := serve(t, c.handler).measure(c.request, time.Minute)
			// A close may add one gap, if the silence before it was the longest.
			first := map[bool]string{true: "first 1 ok", false: "first 1 failed"}[c.messages > 0]
			if n := max(1, c.messages); op.Error != c.err || !strings.HasPrefix(told, first) || len(parts) != n && (c.err == "" || len(parts) != n+1) {
				t.Errorf("%s, HTTP/2 %v: %q with %s", name, c.request.HTTP2, op.Error, told)
			}
		}
	}
}

func TestAStalledStreamCountsAgainstBothWaits(t *testing.T) {
	op, _, told := serve(t, feed("text/plain", "", false)).measure(HTTP{URL: root, Stream: &Stream{}}, time.Millisecond)
	if op.Error != "timeout" || told != "first 1 timed_out, gap 1 timed_out" {
		t.Errorf("%q with %s", op.Error, told)
	}
}

func TestWebSocket(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/login" {
			http.SetCookie(w, &http.Cookie{Name: "id", Value: "ann"})
			return
		}
		conn, err := websocket.Accept(w, r, nil)
		for err == nil {
			var message []byte
			_, message, err = conn.Read(r.Context())
			switch string(message) {
			case "bye":
				err = conn.Close(websocket.StatusNormalClosure, "")
			case "crash":
				err = conn.Close(websocket.StatusInternalError, "")
			default:
				err = cmp.Or(err, conn.Write(r.Context(), websocket.MessageText, fmt.Appendf(nil, `{"echo":%q,"by":%q}`, message, r.Header.Get("Cookie"))))
			}
		}
	})
	const url = "ws://${api.addr}/"
	for want, c := range map[string]WebSocket{
		": first 1 ok, gap 1 ok": {URL: url, Send: []string{"a", "${var.seq}", "c"}, Stream: Stream{Until: Match{JSON: map[string]string{"echo": "0"}}}},
		": first 1 ok":           {URL: url, Send: []string{"a", "bye"}},
		"WebSocket closed with code 1011: first 1 failed": {URL: url, Send: []string{"crash"}},
		"status 403: first 1 failed":                      {URL: url, Headers: map[string]string{"Origin": "http://other.test"}},
	} {
		if op, _, told := s.measure(c, time.Minute); !strings.HasPrefix(op.Error+": "+told, want) {
			t.Errorf("%s: %s, want %s", op.Error, told, want)
		}
	}
	chat := WebSocket{URL: url, Send: []string{"a"}, Stream: Stream{Messages: 1}, Expect: Match{JSON: map[string]string{"by": "id=ann"}}}
	if err := s.send(Workload{Users: &Users{Count: 1, Login: Flow{{Request: HTTP{URL: root + "login"}}}}, Target: chat}, 2); err != nil {
		t.Errorf("with a user's cookie: %v", err)
	}
}

func TestGzipAsATransferCodingIsUndone(t *testing.T) {
	var packed strings.Builder
	z := gzip.NewWriter(&packed)
	_, _ = fmt.Fprint(z, "plain")
	_ = z.Close()
	for _, rest := range []string{
		fmt.Sprintf("gzip, chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", packed.Len(), &packed),
		"x-gzip\r\nContent-Length: 1\r\n\r\n" + packed.String(),
	} {
		s := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\nTransfer-Encoding: ", rest)
			_ = conn.Close()
		})
		if err := s.send(Workload{Target: HTTP{URL: root, Expect: Match{Regexp: "^plain$"}}}, 1); err != nil {
			t.Errorf("%.14s: %v", rest, err)
		}
	}
}

func TestASlowStartDoesNotExcuseAStallBeforeTheClose(t *testing.T) {
	c := &caller{stepStart: -time.Hour}
	c.listener.step = &step{request: &request{paths: &jsonPaths{}}}
	l := c.listen(&load.Op{}, keep{}, messageKind{})
	for _, want := range []time.Duration{time.Hour, 0} {
		if err := l.message(nil, nil, nil); err != nil || l.longest != want {
			t.Errorf("after %d messages a silence must pass %v, want %v; %v", l.count, l.longest, want, err)
		}
	}
}
