package plaintext

import (
	"bytes"
	"io"
	"net"
	"testing"

	"github.com/valyala/fasthttp"
)

// script is a connection that sends what it was given and drops the replies.
type script struct {
	net.Conn
	requests io.Reader
}

func (s *script) Read(p []byte) (int, error)  { return s.requests.Read(p) }
func (s *script) Write(p []byte) (int, error) { return len(p), nil }
func (s *script) Close() error                { return nil }
func (s *script) RemoteAddr() net.Addr        { return &net.TCPAddr{} }

// BenchmarkKeepAlive serves connections of 100 requests each.
func BenchmarkKeepAlive(b *testing.B) {
	server := &fasthttp.Server{Handler: func(ctx *fasthttp.RequestCtx) { ctx.SetBodyString("hello") }}
	requests := bytes.Repeat([]byte("GET /hello HTTP/1.1\r\nHost: shop.test\r\n\r\n"), 100)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if err := server.ServeConn(&script{requests: bytes.NewReader(requests)}); err != nil {
				b.Error(err)
			}
		}
	})
}
