package decode

import (
	"io"
	"net/http"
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
		d.in.limit = d.in.position() + maxHeaders
		req, err := http.ReadRequest(d.in.Reader)
		need(err == nil)
		d.in.limit = 0
		r := d.enqueue(d.names.Route(req.Method, req.RequestURI), h1Kinds[req.Method])
		r.setTrace(req.Header.Get("Traceparent"))
		d.sending = r
		discard(req.Body)
		r.Sent += d.in.take()
		d.sending = nil
	}
}

func (d *h1) replies() {
	for {
		d.out.begin()
		r := d.queue[0]
		d.out.limit = d.out.position() + maxHeaders
		resp, err := http.ReadResponse(d.out.Reader, h1Asked[r.kind]) //nolint:bodyclose // closing would only read it
		need(err == nil)
		d.out.limit = 0
		tunnel := resp.StatusCode == http.StatusSwitchingProtocols || r.kind == h1Connect && resp.StatusCode/100 == 2
		if !tunnel {
			if resp.StatusCode < http.StatusOK {
				continue
			}
			discard(resp.Body)
		}
		if r == d.sending {
			r.Sent += d.in.take()
		}
		r.Failed = resp.StatusCode >= http.StatusInternalServerError
		if d.finish(d.dequeue()); tunnel {
			return
		}
	}
}

func discard(body io.Reader) {
	_, err := io.Copy(io.Discard, body)
	need(err == nil)
}
