package target

import (
	"crypto/tls"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/h1"
	"github.com/perfcage/perfcage/internal/scenario/schema"
)

func TestUsersHaveTheirOwnConnectionsAndCallersAreSpread(t *testing.T) {
	for name, c := range map[string]struct {
		w     Workload
		http2 bool
		plan  load.Plan
		want  int
	}{
		"users":                {Workload{Users: &Users{Count: 5}}, false, load.Plan{Concurrency: 1}, 5},
		"users by HTTP/2":      {Workload{Users: &Users{Count: 11, Login: Flow{{Request: HTTP{URL: root, HTTP2: true}}}}}, true, load.Plan{Concurrency: 2}, 11},
		"users who share":      {Workload{Users: &Users{Count: 5}, Connections: 1}, false, load.Plan{Concurrency: 1}, 1},
		"a rate":               {Workload{}, true, load.Plan{Concurrency: 1, Rate: 1e5}, defaultLanes},
		"as many as are asked": {Workload{Connections: 3}, true, load.Plan{Concurrency: 1, Rate: 1e5}, 3},
	} {
		var from sync.Map
		s := serve(t, func(_ http.ResponseWriter, r *http.Request) { from.Store(r.RemoteAddr, true) })
		c.w.Target, c.plan.Count, c.plan.Timeout = HTTP{URL: root, HTTP2: c.http2}, 40, time.Minute
		target, err := s.open(c.w)
		if err != nil {
			t.Fatal(err)
		}
		g := load.New(target)
		err = g.Run(t.Context(), c.plan, func([]artifacts.Sample) {})
		g.Close()
		if got := len(maps.Collect(from.Range)); err != nil || got != c.want {
			t.Errorf("%s: %d connections, want %d; %v", name, got, c.want, err)
		}
	}
}

func TestASocketOrEitherLoopbackAddressIsReached(t *testing.T) {
	s := serve(t, http.NotFound)
	s.Path = func(name string) string { return name }
	t.Chdir(t.TempDir())
	for network, address := range map[string]string{"unix": "app.sock", "tcp6": "[::1]:0"} {
		listener, err := net.Listen(network, address)
		if err != nil && network == "tcp6" {
			continue // the host has no IPv6
		} else if err != nil {
			t.Fatal(err)
		}
		server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "to ", r.Host) })}
		go func() { _ = server.Serve(listener) }()
		request := HTTP{URL: "http://app/", Socket: address, Expect: Match{Contains: "to app"}}
		if tcp, is := listener.Addr().(*net.TCPAddr); is {
			request.URL, request.Socket = fmt.Sprint("http://app.localhost:", tcp.Port), ""
		}
		if err := s.send(Workload{Target: request}, 2); err != nil {
			t.Errorf("%s: %v", network, err)
		}
		_ = server.Close()
	}
}

func TestHTTP2SendsOnlyTheTEThatItMay(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprintf(w, "[%s]", r.Header.Get("TE")) })
	for te, want := range map[string]string{"gzip": "[]", "deflate, Trailers": "[trailers]"} {
		if err := s.send(Workload{Target: HTTP{URL: root, HTTP2: true, Headers: map[string]string{"TE": te}, Expect: Match{Contains: want}}}, 1); err != nil {
			t.Errorf("%s: %v", te, err)
		}
	}
}

func TestALongFileIsStreamedWholeAndOneThatShrinksFails(t *testing.T) {
	content := strings.Repeat("0123456789abcdef", maxInlineFile/4) + "end"
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		from := io.Reader(r.Body)
		if file, _, err := r.FormFile("clip"); err == nil && r.FormValue("n") != "" {
			from = file
		}
		got, _ := io.ReadAll(from)
		fmt.Fprint(w, string(got) == content)
	})
	for _, http2 := range []bool{false, true} {
		s.write("clip.bin", content)
		whole := HTTP{URL: root, BodyFile: "clip.bin", HTTP2: http2, Expect: Match{Contains: "true"}}
		parts := HTTP{URL: root, Multipart: []Part{{Name: "clip", File: "clip.bin"}, {Name: "n", Value: "${var.seq}"}}, HTTP2: http2, Expect: whole.Expect}
		if err := s.send(Workload{Target: Flow{{Request: whole}, {Request: parts}, {Request: HTTP{URL: root, HTTP2: http2}}}}, 2); err != nil {
			t.Errorf("HTTP/2 %v: %v", http2, err)
		}
		op, _, _ := s.measureWorkload(Workload{Target: whole}, time.Minute, func(*mix) { s.write("clip.bin", content[:2<<20]) })
		if op.Error != h1.ErrUpload.Error() {
			t.Errorf("HTTP/2 %v, a file that shrank: %q", http2, op.Error)
		}
	}
}

func TestEachProtocolOverTLS(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Upgrade") == "" {
			n, _ := io.Copy(io.Discard, r.Body)
			fmt.Fprintf(w, "%s got %d.", r.Proto, n)
		} else if conn, err := websocket.Accept(w, r, nil); err == nil {
			kind, message, _ := conn.Read(r.Context())
			_ = conn.Write(r.Context(), kind, message)
			_, _, _ = conn.Read(r.Context())
		}
	}))
	server.EnableHTTP2, server.TLS = true, &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.StartTLS()
	defer server.Close()
	s, trusting := serve(t, http.NotFound), &schema.TLS{Insecure: true}
	flow := Flow{{Request: WebSocket{URL: "wss" + strings.TrimPrefix(server.URL, "https"), TLS: trusting, Send: []string{"hi"}, Expect: Match{Contains: "hi"}}}}
	for _, size := range []int{1, 15_000, 100_000, 3 * maxInlineFile} {
		name := fmt.Sprint(size, ".bin")
		s.write(name, strings.Repeat("x", size))
		for proto, http2 := range map[string]bool{"HTTP/1.1": false, "HTTP/2.0": true} {
			want := Match{Contains: fmt.Sprintf("%s got %d.", proto, size)}
			flow = append(flow, FlowStep{Request: HTTP{URL: server.URL, TLS: trusting, HTTP2: http2, BodyFile: name, Expect: want}})
		}
	}
	if err := s.send(Workload{Target: flow}, 2); err != nil {
		t.Error(err)
	}
}
