package decode

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// The kinds of request whose replies have no body. Any other is 0.
const (
	h1Head = iota + 1
	h1Connect
)

var (
	h1Kinds = map[string]byte{http.MethodHead: h1Head, http.MethodConnect: h1Connect}
	h1Asked = [...]*http.Request{{Method: http.MethodGet}, h1Head: {Method: http.MethodHead}, h1Connect: {Method: http.MethodConnect}}
)

// h1 decodes HTTP/1.0 and HTTP/1.1.
type h1 struct {
	*Conn
	sending *request // its body is on the way, which need not stop the callee from replying
}

func (d *h1) requests() {
	for {
		if first := d.in.begin(); first == '\r' || first == '\n' {
			d.in.skip(1)
			d.in.take()
			continue
		}
		h, plain := plainHead(d.in.Reader)
		var body io.Reader
		if plain {
			d.in.skip(h.size)
		} else {
			d.in.limit = d.in.position() + maxHeaders
			req, err := http.ReadRequest(d.in.Reader)
			need(err == nil)
			d.in.limit = 0
			h, body = head{first: req.Method, second: req.RequestURI, trace: req.Header.Get("Traceparent")}, req.Body
		}
		r := d.enqueue(d.names.Route(h.first, h.second), h1Kinds[h.first])
		r.setTrace(h.trace)
		d.sending = r
		if plain {
			d.in.skip(max(0, h.length))
		} else {
			discard(body)
		}
		r.Sent += d.in.take()
		d.sending = nil
	}
}

func (d *h1) replies() {
	for {
		d.out.begin()
		r := d.queue[0]
		status := d.reply(r)
		tunnel := isTunnel(r, status)
		if status < http.StatusOK && !tunnel {
			continue
		}
		if r == d.sending {
			r.Sent += d.in.take()
		}
		r.Failed = status >= http.StatusInternalServerError
		if d.finish(d.dequeue()); tunnel {
			return
		}
	}
}

func isTunnel(r *request, status int) bool {
	return status == http.StatusSwitchingProtocols || r.kind == h1Connect && status/100 == 2
}

// reply reads one, with its body.
func (d *h1) reply(r *request) (status int) {
	if h, plain := plainHead(d.out.Reader); plain && h.second == "200" && h.length >= 0 && r.kind == 0 {
		d.out.skip(h.size + h.length)
		return http.StatusOK
	}
	d.out.limit = d.out.position() + maxHeaders
	resp, err := http.ReadResponse(d.out.Reader, h1Asked[r.kind]) //nolint:bodyclose // closing would only read it
	need(err == nil)
	d.out.limit = 0
	if !isTunnel(r, resp.StatusCode) {
		discard(resp.Body)
	}
	return resp.StatusCode
}

// A head is the start of a request or a reply.
type head struct {
	first, second string // the words that it begins with
	trace         string
	size, length  int // its own, and its body's or -1
}

// plainHead reads, without consuming it, one that has come whole and has no body but of a stated length. That is most of
// them, and with net/http's maps of headers the relay costs more than Toxiproxy: see scripts/bench-relay.
func plainHead(in *bufio.Reader) (h head, plain bool) {
	buffered, _ := in.Peek(in.Buffered()) // which cannot fail
	end := bytes.Index(buffered, []byte("\r\n\r\n"))
	if end < 0 {
		return h, false
	}
	line, fields, _ := bytes.Cut(buffered[:end+2], []byte("\r\n"))
	h = head{size: end + 4, length: -1}
	for field := range bytes.Lines(fields) {
		name, value, found := bytes.Cut(field, []byte(":"))
		switch is := func(word string) bool { return len(name) == len(word) && strings.EqualFold(string(name), word) }; {
		case !found || is("transfer-encoding"):
			return h, false
		case is("traceparent"):
			h.trace = string(bytes.TrimSpace(value))
		case is("content-length"):
			n, err := strconv.ParseUint(string(bytes.TrimSpace(value)), 10, 31)
			if err != nil || h.length >= 0 {
				return h, false
			}
			h.length = int(n)
		}
	}
	var rest string
	h.first, rest, _ = strings.Cut(string(line), " ")
	h.second, rest, _ = strings.Cut(rest, " ")
	return h, strings.HasPrefix(h.first, "HTTP/1.") || rest == "HTTP/1.1"
}

func discard(body io.Reader) {
	_, err := io.Copy(io.Discard, body)
	need(err == nil)
}
