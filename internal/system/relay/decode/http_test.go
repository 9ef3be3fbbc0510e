package decode

import (
	"bytes"
	"strings"
	"testing"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

func TestHTTP1(t *testing.T) {
	const ok = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
	check(t, map[string]conversation{
		"a pipeline, with replies that have no body": {
			[]string{
				">HEAD /a HTTP/1.1\r\n\r\nGET /items/7?key=x HTTP/1.1\r\ntraceparent: " + traceparent + "\r\n\r\nDELETE /b HTTP/1.1\r\n\r\n",
				"<HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n", "<HTTP/1.1 304 Same\r\nContent-Length: 9\r\n\r\nHTTP/1.1 204 None\r\n\r\n",
			},
			[]string{"http connect 0-0", "http HEAD /a 1-2", "http GET /items/* 1-3 traced", "http DELETE /b 1-3"},
		},
		"chunks, trailers and 100": {
			[]string{
				">POST /a HTTP/1.1\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n", "<HTTP/1.1 100 Continue\r\n\r\n",
				">2\r\nab\r\n0\r\n\r\n", "<HTTP/1.1 503 Busy\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n", "<0\r\nA: b\r\n\r\n",
			},
			[]string{"http connect 0-0", "http POST /a 1-5 failed"},
		},
		"a reply before the request has ended": {
			[]string{">PUT /a HTTP/1.1\r\nContent-Length: 4\r\n\r\nab", "<" + ok, ">cd", ">GET /b HTTP/1.1\r\n\r\n", "<" + ok},
			[]string{"http connect 0-0", "http PUT /a 1-2", "http GET /b 4-5"},
		},
		"a long first line, and a body until the close": {
			[]string{">GET /a?" + strings.Repeat("q", 5000) + " HTTP/1.0\r\n\r\n", "<HTTP/1.0 200 OK\r\n\r\nab"},
			[]string{"http connect 0-0", "http GET /a 1-3"},
		},
		"a body cut short": {
			[]string{">GET / HTTP/1.1\r\n\r\n", "<" + ok[:len(ok)-1]},
			[]string{"http connect 0-0", "http GET / 1-3 failed"},
		},
		"an upgrade": {
			[]string{">GET /ws HTTP/1.1\r\nUpgrade: websocket\r\n\r\n", "<HTTP/1.1 101 Yes\r\n\r\nhello", ">ping", "<pong"},
			[]string{"http connect 0-0", "http GET /ws 1-2", "tcp round trip 3-4"},
		},
		"a tunnel": {
			[]string{">CONNECT db:5432 HTTP/1.1\r\n\r\n", "<HTTP/1.1 200 OK\r\n\r\n", ">GET / HTTP/1.1\r\n\r\n", "<" + ok},
			[]string{"http connect 0-0", "http CONNECT 1-2", "tcp round trip 3-4"},
		},
	})
}

// headers returns what writes one side's HEADERS frames, each with a CONTINUATION.
func headers() func(stream uint32, ends bool, pairs ...string) string {
	var block bytes.Buffer
	encoder := hpack.NewEncoder(&block)
	return func(stream uint32, ends bool, pairs ...string) string {
		for i := 0; i < len(pairs); i += 2 {
			_ = encoder.WriteField(hpack.HeaderField{Name: pairs[i], Value: pairs[i+1]})
		}
		var out strings.Builder
		framer := http2.NewFramer(&out, nil)
		_ = framer.WriteHeaders(http2.HeadersFrameParam{StreamID: stream, EndStream: ends, BlockFragment: block.Next(1)})
		_ = framer.WriteContinuation(stream, true, block.Next(block.Len()))
		return out.String()
	}
}

func TestHTTP2(t *testing.T) {
	raw := func(kind http2.FrameType, flags http2.Flags, stream uint32, payload string) string {
		var out strings.Builder
		_ = http2.NewFramer(&out, nil).WriteRawFrame(kind, flags, stream, []byte(payload))
		return out.String()
	}
	settings, ask, answer := raw(http2.FrameSettings, 0, 0, ""), headers(), headers()
	call := []string{":method", "POST", ":path", "/shop.v1.Cart/Add", "content-type", "application/grpc", "traceparent", traceparent}
	check(t, map[string]conversation{"streams end in any order, and the server speaks first": {
		[]string{
			"<" + settings, ">" + http2.ClientPreface + settings,
			">" + ask(1, false, call...) + ask(3, true, call...) + ask(5, true, ":method", "GET", ":path", "/items/7?a=b"),
			">" + ask(7, true, call...) + ask(9, true, call...) + ask(11, true, call...),
			"<" + answer(3, true, ":status", "200", "grpc-status", "5") + answer(1, false, ":status", "200"),
			"<" + answer(5, false, ":status", "200") + raw(http2.FrameData, http2.FlagDataEndStream, 5, strings.Repeat("a", 9000)),
			"<" + answer(1, true, "grpc-status", "0"),
			">" + raw(http2.FrameRSTStream, 0, 7, "\x00\x00\x00\x08"),
			"<" + answer(7, true, ":status", "200") + raw(http2.FrameRSTStream, 0, 9, "\x00\x00\x00\x07"),
		},
		[]string{
			"grpc connect 0-0", "grpc shop.v1.Cart/Add 3-5 failed traced", "http GET /items/* 3-6", "grpc shop.v1.Cart/Add 3-7 traced",
			"grpc shop.v1.Cart/Add 4-8 failed traced", "grpc shop.v1.Cart/Add 4-9 failed traced", "grpc shop.v1.Cart/Add 4-10 failed traced",
		},
	}})
}
