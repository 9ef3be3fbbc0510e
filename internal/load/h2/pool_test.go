package h2

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/http2"

	"github.com/perfcage/perfcage/internal/load/socket"
)

var errTooLarge = errors.New("too large")

func get(into io.Writer, more ...Field) *Exchange {
	head := []Field{{Name: ":method", Value: "GET"}, {Name: ":scheme", Value: "http"}, {Name: ":authority", Value: "x"}, {Name: ":path", Value: "/"}}
	return &Exchange{Head: append(head, more...), Into: into, MaxBody: 1 << 30, TooLarge: errTooLarge}
}

func later() time.Time { return time.Now().Add(time.Minute) }

func serve(t testing.TB, handler http.HandlerFunc) *Pool {
	server := httptest.NewUnstartedServer(handler)
	server.Config.Protocols = &http.Protocols{}
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	t.Cleanup(server.Close)
	p := NewPool(socket.Address{HostPort: server.Listener.Addr().String()}, nil)
	t.Cleanup(p.Close)
	return p
}

// script serves frames by hand. reply is told each request's connection, from 1, and stream.
func script(t testing.TB, reply func(f *http2.Framer, conn int, id uint32) (goOn bool)) *Pool {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for n := 1; ; n++ {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer func() { _ = conn.Close() }()
				_, _ = io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface)))
				f := http2.NewFramer(conn, conn)
				for err := f.WriteSettings(); err == nil; {
					var frame http2.Frame
					frame, err = f.ReadFrame()
					if err == nil && frame.Header().Type == http2.FrameHeaders && !reply(f, n, frame.Header().StreamID) {
						_ = conn.(*net.TCPConn).CloseWrite()
					}
				}
			}()
		}
	}()
	p := NewPool(socket.Address{HostPort: listener.Addr().String()}, nil)
	t.Cleanup(p.Close)
	return p
}

func head(f *http2.Framer, id uint32, block []byte, last bool) {
	_ = f.WriteHeaders(http2.HeadersFrameParam{StreamID: id, BlockFragment: block, EndHeaders: true, EndStream: last})
}

func TestBodiesAndHeadersLargerThanEveryWindowAndFrameGoBothWays(t *testing.T) {
	p := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Long", r.Header.Get("Long"))
		w.WriteHeader(http.StatusEarlyHints)
		_, _ = io.Copy(w, r.Body)
		w.Header().Set(http.TrailerPrefix+"End", "yes")
	})
	long := strings.Repeat("\\~", 20_000)
	var group sync.WaitGroup
	for _, size := range []int{1, defaultFrame, 3 << 20, ourWindow + 1} {
		group.Go(func() {
			var got bytes.Buffer
			x := get(&got, Field{Name: "long", Value: long})
			x.Head[0].Value, x.Body = "POST", bytes.Repeat([]byte{byte(size % 251)}, size)
			err := p.Do(t.Context(), later(), x)
			if err != nil || x.Status != 200 || !bytes.Equal(got.Bytes(), x.Body) || x.Last("long") != long || size > defaultFrame && x.Last("end") != "yes" {
				t.Errorf("%d bytes: status %d, %d came back, %v", size, x.Status, got.Len(), err)
			}
		})
	}
	group.Wait()
}

func TestARefusalEndsARequestThatIsStillBeingSent(t *testing.T) {
	p := serve(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "no", http.StatusRequestEntityTooLarge) })
	x := get(nil)
	x.Body = make([]byte, 8<<20)
	for range 2 {
		err := p.Do(t.Context(), later(), x)
		x.conn.mu.Lock()
		blocked := len(x.conn.blocked)
		x.conn.mu.Unlock()
		if err != nil || x.Status != 413 || string(x.Start) != "no\n" || blocked > 0 {
			t.Errorf("status %d, %q, %v", x.Status, x.Start, err)
		}
	}
}

func TestASilentStreamIsCancelledAtItsDeadlineOrTheInterrupt(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	arrived, cancelled := make(chan bool, 2), make(chan bool, 2)
	p := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		arrived <- true
		<-r.Context().Done()
		cancelled <- true
	})
	patient := make(chan error)
	go func() { patient <- p.Do(ctx, later(), get(nil)) }()
	<-arrived
	deadline := time.Now().Add(2 * time.Millisecond)
	if err := p.Do(ctx, deadline, get(nil)); !errors.Is(err, os.ErrDeadlineExceeded) || time.Now().Before(deadline) {
		t.Errorf("at the deadline: %v", err)
	}
	interrupt()
	if err := <-patient; !errors.Is(err, context.Canceled) {
		t.Errorf("at the interrupt: %v", err)
	}
	<-cancelled
}

func TestWhatAServerMaySend(t *testing.T) {
	ok := nginxReply()
	for name, c := range map[string]struct {
		reply    func(f *http2.Framer, conn int, id uint32)
		want     string
		requests int64
	}{
		"padding and priority": {func(f *http2.Framer, _ int, id uint32) {
			_ = f.WriteHeaders(http2.HeadersFrameParam{StreamID: id, BlockFragment: ok, EndHeaders: true, PadLength: 3, Priority: http2.PriorityParam{Weight: 9}})
			_ = f.WriteRawFrame(0x42, 0, 0, []byte("unknown"))
			_ = f.WriteDataPadded(id, true, []byte("hi"), make([]byte, 7))
		}, "hi <nil>", 1},
		"GOAWAY before the request, which moves": {func(f *http2.Framer, conn int, id uint32) {
			if conn < 3 {
				_ = f.WriteGoAway(0, http2.ErrCodeNo, nil)
			}
			head(f, id, ok, false)
			_ = f.WriteData(id, true, []byte(fmt.Sprint("c", conn)))
		}, "c3 <nil>", 3},
		"GOAWAY for ever": {func(f *http2.Framer, _ int, _ uint32) { _ = f.WriteGoAway(0, http2.ErrCodeNo, nil) }, " " + ErrUnprocessed.Error(), maxMoves},
		"GOAWAY after the request, which is not sent again": {func(f *http2.Framer, _ int, id uint32) { _ = f.WriteGoAway(id, http2.ErrCodeNo, nil) }, " EOF", 1},
		"a refused stream": {func(f *http2.Framer, _ int, id uint32) { _ = f.WriteRSTStream(id, http2.ErrCodeRefusedStream) }, " stream error: stream ID 0; REFUSED_STREAM", 1},
		"less than its length": {func(f *http2.Framer, _ int, id uint32) {
			head(f, id, ok, false)
			_ = f.WriteData(id, true, []byte("h"))
		}, "h unexpected EOF", 1},
		"a close in the body":   {func(f *http2.Framer, _ int, id uint32) { head(f, id, ok, false) }, " unexpected EOF", 1},
		"a body without a head": {func(f *http2.Framer, _ int, id uint32) { _ = f.WriteData(id, true, nil) }, " " + ErrMalformed.Error(), 1},
		"no status":             {func(f *http2.Framer, _ int, id uint32) { head(f, id, ok[1:], true) }, " " + ErrMalformed.Error(), 1},
		"a body over the limit": {func(f *http2.Framer, _ int, id uint32) {
			head(f, id, ok, false)
			_ = f.WriteData(id, false, make([]byte, 101))
		}, " too large", 1},
	} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int64
			p := script(t, func(f *http2.Framer, conn int, id uint32) bool {
				requests.Add(1)
				c.reply(f, conn, id)
				return false
			})
			var body strings.Builder
			x := get(&body)
			x.MaxBody = 100
			err := p.Do(t.Context(), later(), x)
			if got := fmt.Sprint(body.String(), " ", err); got != c.want || requests.Load() != c.requests {
				t.Errorf("%q after %d requests, want %q after %d", got, requests.Load(), c.want, c.requests)
			}
		})
	}
}

// BenchmarkExchange includes the server, which is the same for both.
func BenchmarkExchange(b *testing.B) {
	ok := nginxReply()
	p := script(b, func(f *http2.Framer, _ int, id uint32) bool {
		head(f, id, ok, false)
		return f.WriteData(id, true, []byte("ok")) == nil
	})
	b.Run("ours", func(b *testing.B) {
		b.ReportAllocs()
		for x := get(nil); b.Loop(); {
			if err := p.Do(b.Context(), later(), x); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("net/http", func(b *testing.B) {
		b.ReportAllocs()
		transport := &http.Transport{Protocols: &http.Protocols{}}
		transport.Protocols.SetUnencryptedHTTP2(true)
		defer transport.CloseIdleConnections()
		for b.Loop() {
			response, err := (&http.Client{Transport: transport, Timeout: time.Minute}).Get("http://" + p.addr.HostPort)
			if err != nil {
				b.Fatal(err)
			}
			_, _ = io.Copy(io.Discard, response.Body)
			_ = response.Body.Close()
		}
	})
}

func TestAReplyWithNoContentMayStateALength(t *testing.T) {
	for status, want := range map[int]error{204: nil, 304: nil, 200: io.ErrUnexpectedEOF} {
		x := get(nil)
		x.Status, x.length = status, 17
		if err := x.whole(); !errors.Is(err, want) {
			t.Errorf("%d: %v", status, err)
		}
	}
}
