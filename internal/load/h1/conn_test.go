package h1

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/perfcage/perfcage/internal/load/socket"
)

const get = "GET / HTTP/1.1\r\nHost: x\r\n\r\n"

// serve returns a connection to a new server, and the count of connections that it has accepted.
func serve(t *testing.T, handler http.HandlerFunc) (*Conn, *httptest.Server, *atomic.Int64) {
	server, accepted := httptest.NewUnstartedServer(handler), &atomic.Int64{}
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			accepted.Add(1)
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	c := NewConn(socket.Address{HostPort: server.Listener.Addr().String()}, nil)
	t.Cleanup(c.Close)
	return c, server, accepted
}

func do(ctx context.Context, c *Conn, request string) (string, error) {
	var body strings.Builder
	_, err := c.Do(ctx, time.Now().Add(time.Minute), []byte(request), Want{Body: &body, MaxBody: 100})
	return body.String(), err
}

func TestAConnectionIsKeptUntilTheServerClosesIt(t *testing.T) {
	var handled atomic.Int64
	c, server, accepted := serve(t, func(http.ResponseWriter, *http.Request) { handled.Add(1) })
	for i := range 6 {
		if i == 3 {
			server.CloseClientConnections()
			_, _ = c.tcp.Read(make([]byte, 1)) // returns once the close has arrived
		}
		c.restingSince -= time.Second
		if _, err := do(t.Context(), c, get); err != nil {
			t.Fatalf("request %d: %v", i, err)
		}
	}
	if handled.Load() != 6 || accepted.Load() != 2 {
		t.Errorf("%d requests on %d connections, want 6 on 2", handled.Load(), accepted.Load())
	}
}

func TestAConnectionNearTheServersIdleLimitIsReplaced(t *testing.T) {
	c, _, accepted := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Keep-Alive", "timeout=500") })
	for _, rest := range []time.Duration{0, 400 * time.Second, 499500 * time.Millisecond} {
		c.restingSince -= rest
		if _, err := do(t.Context(), c, get); err != nil {
			t.Fatal(err)
		}
	}
	if accepted.Load() != 2 {
		t.Errorf("%d connections, want 2", accepted.Load())
	}
}

func TestARequestLargerThanTheSocketsBufferArrivesWhole(t *testing.T) {
	c, _, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		n, _ := io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, n)
	})
	got, err := do(t.Context(), c, "PUT / HTTP/1.1\r\nHost: x\r\nContent-Length: 12000000\r\n\r\n"+strings.Repeat("x", 12_000_000))
	if err != nil || got != "12000000" {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestASilentServerIsLeftAtTheDeadlineOrTheInterrupt(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c, _, _ := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/quick":
			return
		case "/interrupt":
			cancel()
		}
		<-r.Context().Done()
	})
	if _, err := do(ctx, c, strings.Replace(get, "/", "/quick", 1)); err != nil {
		t.Fatal(err)
	}
	deadline := time.Now().Add(2 * time.Millisecond)
	if _, err := c.Do(ctx, deadline, []byte(get), keepAll); !errors.Is(err, os.ErrDeadlineExceeded) || time.Now().Before(deadline) {
		t.Errorf("at the deadline: %v", err)
	}
	if _, err := do(ctx, c, strings.Replace(get, "/", "/interrupt", 1)); !errors.Is(err, net.ErrClosed) {
		t.Errorf("at the interrupt: %v", err)
	}
}

func TestARefusalThatComesBeforeTheRequestEndsIsRead(t *testing.T) {
	c, _, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprint(conn, "HTTP/1.1 413 Too Large\r\nContent-Length: 2\r\n\r\nno")
		_ = conn.Close()
	})
	got, err := do(t.Context(), c, "PUT / HTTP/1.1\r\nHost: x\r\nContent-Length: 12000000\r\n\r\n"+strings.Repeat("x", 12_000_000))
	if err != nil || got != "no" || c.tcp != nil {
		t.Errorf("%q, %v", got, err)
	}
}

func TestAnExchangeAllocatesNothing(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer func() { _ = conn.Close() }()
		request, reply := make([]byte, len(get)), []byte(ok+"Connection: keep-alive\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n")
		for err == nil {
			_, err = io.ReadFull(conn, request)
			if err == nil {
				_, err = conn.Write(reply)
			}
		}
	}()
	c, request, ctx := NewConn(socket.Address{HostPort: listener.Addr().String()}, nil), []byte(get), t.Context()
	defer c.Close()
	if n := testing.AllocsPerRun(100, func() {
		if _, err := c.Do(ctx, time.Now().Add(time.Minute), request, Want{MaxBody: 2}); err != nil {
			t.Fatal(err)
		}
	}); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestAReplyIsReadWhileTheServerTakesNoMoreOfTheRequest(t *testing.T) {
	const size = 32 << 20
	request := fmt.Sprintf("PUT / HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n%s", size, strings.Repeat("x", size))
	t.Run("a refusal on a connection that stays open", func(t *testing.T) {
		c, _, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			t.Cleanup(func() { _ = conn.Close() })
			fmt.Fprint(conn, "HTTP/1.1 413 Too Large\r\nContent-Length: 2\r\n\r\nno")
		})
		if got, err := do(t.Context(), c, request); err != nil || got != "no" || c.tcp != nil {
			t.Errorf("%q, %v", got, err)
		}
	})
	t.Run("an echo", func(t *testing.T) {
		c, _, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
			_ = http.NewResponseController(w).EnableFullDuplex()
			_, _ = io.Copy(w, r.Body)
		})
		if _, err := c.Do(t.Context(), time.Now().Add(time.Minute), []byte(request), Want{MaxBody: size}); err != nil || c.reader.size != size || c.tcp == nil {
			t.Errorf("%d bytes, %v", c.reader.size, err)
		}
	})
}
