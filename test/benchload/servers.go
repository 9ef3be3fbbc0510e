package main

import (
	"bufio"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/binary"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"math/big"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/net/http2"
)

const (
	turns  = 20  // on one WebSocket
	events = 100 // in one stream
	chunk  = `data: {"id":"chat-1","object":"chat.completion.chunk","choices":[{"index":0,"delta":{"content":" word"},"finish_reason":null}]}` + "\n\n"
)

// serveStreams echoes at /socket, and sends events one at a time at /events.
func serveStreams(port string) error {
	http.HandleFunc("/socket", func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, nil)
		for err == nil {
			var message []byte
			if _, message, err = conn.Read(context.Background()); err == nil {
				err = conn.Write(context.Background(), websocket.MessageText, message)
			}
		}
	})
	http.HandleFunc("/events", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for range events {
			_, _ = io.WriteString(w, chunk)
			_ = http.NewResponseController(w).Flush()
		}
	})
	return http.ListenAndServe("127.0.0.1:"+port, nil)
}

// serveNothing answers each HTTP/2 request with an empty 200, unread, and all that came together in one write.
func serveNothing(port string) error {
	listener, err := net.Listen("tcp", "127.0.0.1:"+port)
	for err == nil {
		var conn net.Conn
		if conn, err = listener.Accept(); err == nil {
			go answerFrames(conn)
		}
	}
	return err
}

func answerFrames(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	const frameHeader, status200 = 9, 0x88
	in, out := bufio.NewReaderSize(conn, 64<<10), []byte{0, 0, 0, byte(http2.FrameSettings), 0, 0, 0, 0, 0}
	for _, err := in.Discard(len(http2.ClientPreface)); err == nil; {
		if in.Buffered() == 0 {
			_, _ = conn.Write(out)
			out = out[:0]
		}
		var head []byte
		if head, err = in.Peek(frameHeader); err != nil {
			return
		}
		if http2.FrameType(head[3]) == http2.FrameHeaders {
			out = append(append(append(out, 0, 0, 1, head[3], byte(http2.FlagHeadersEndStream|http2.FlagHeadersEndHeaders)), head[5:]...), status200)
		}
		_, err = in.Discard(frameHeader + int(binary.BigEndian.Uint32(head)>>8))
	}
}

// writeSite makes the files that nginx serves: a certificate, its key, and a JSON reply of 20 kB.
func writeSite(dir string) error {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, _ := x509.MarshalECPrivateKey(key)
	var items []string
	for i := 0; len(strings.Join(items, ",")) < 20_000; i++ {
		items = append(items, fmt.Sprintf(`{"id":%d,"name":"Desk lamp, model %[1]d","price":%[1]d.95,"in_stock":true,"tags":["home","light"],`+
			`"description":"A lamp with a jointed arm and a shade of brushed steel.","seller":{"id":7,"url":"https://shop.test/sellers/7"}}`, 1000+i))
	}
	write := func(name string, content []byte) error { return os.WriteFile(filepath.Join(dir, name), content, 0o644) }
	return errors.Join(err, write("cert.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
		write("key.pem", pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: private})),
		write("items.json", []byte(`{"status":"ok","items":[`+strings.Join(items, ",")+`],"next":"page-2"}`)))
}
