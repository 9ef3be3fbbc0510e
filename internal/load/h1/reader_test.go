package h1

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

const ok = "HTTP/1.1 200 OK\r\n"

var wellFormed = []string{
	ok + "Content-Length: 2\r\n\r\nhi",
	ok + "content-LENGTH:2  \r\nContent-Length: 2\r\nX-A: 1\r\nx-a: 2\r\n\r\nhi",
	ok + "Content-Length: 0\r\nConnection: keep-alive, Close\r\n\r\n",
	ok + "X-A: one\r\n\ttwo\r\nContent-Length: 0\r\n\r\n",
	ok + "Transfer-Encoding: Chunked\r\n\r\n2\r\nhi\r\nA;x=y\r\n0123456789\r\n0\r\nX-Sum: 1\r\n\r\n",
	ok + "Content-Length: 99\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n",
	ok + "\r\nuntil the connection ends",
	ok + "X-A: " + strings.Repeat("a", 9000) + "\r\nContent-Length: 70000\r\n\r\n" + strings.Repeat("b", 70000),
	"HTTP/1.1 200\nContent-Length: 2\n\nhi",
	"HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\nhi",
	"HTTP/1.0 200 OK\r\nConnection: Keep-Alive\r\nContent-Length: 2\r\n\r\nhi",
	"HTTP/1.1 204 No Content\r\n\r\n",
	"HTTP/1.1 304 Not Modified\r\nContent-Length: 10\r\n\r\n",
	"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nX-A: early\r\n\r\nHTTP/1.1 503 Busy\r\nContent-Length: 1\r\n\r\n!",
}

type parsed struct {
	*Reply
	Body []byte
}

func parse(src io.Reader, want Want) (parsed, error) {
	var p reader
	var body bytes.Buffer
	p.reset(src)
	want.Body = &body
	err := p.read(want)
	return parsed{&p.reply, body.Bytes()}, err
}

var keepAll = Want{Headers: true, MaxBody: 1 << 20}

// reference reads a reply with net/http.
func reference(wire string) (*http.Response, []byte, error) {
	in := bufio.NewReader(strings.NewReader(wire))
	for {
		r, err := http.ReadResponse(in, nil)
		if err != nil {
			return nil, nil, err
		}
		body, err := io.ReadAll(r.Body)
		_ = r.Body.Close()
		if r.StatusCode >= 200 || r.StatusCode == http.StatusSwitchingProtocols {
			return r, body, err
		}
	}
}

func TestRepliesAreReadAsNetHTTPReadsThem(t *testing.T) {
	for _, wire := range wellFormed {
		want, body, err := reference(wire) //nolint:bodyclose // reference has closed it
		if err != nil {
			t.Fatalf("%.80q: %v", wire, err)
		}
		for _, src := range []io.Reader{strings.NewReader(wire), iotest.OneByteReader(strings.NewReader(wire))} {
			got, err := parse(src, keepAll)
			if err != nil || got.Status != want.StatusCode || !bytes.Equal(got.Body, body) || got.last != want.Close ||
				!slices.Equal(got.Values("x-a"), want.Header.Values("X-A")) {
				t.Errorf("%.80q: got status %d, body %.20q, last %v, %v", wire, got.Status, got.Body, got.last, err)
			}
		}
	}
}

func TestAReplyThatIsCutShortIsAnError(t *testing.T) {
	for _, wire := range wellFormed {
		if len(wire) > 200 || strings.Contains(wire, "until the connection ends") {
			continue
		}
		for n := range len(wire) {
			if _, err := parse(strings.NewReader(wire[:n]), keepAll); err == nil {
				t.Errorf("%q passed for a whole reply", wire[:n])
			}
		}
	}
}

func TestBadRepliesAreRefused(t *testing.T) {
	for wire, want := range map[string]error{
		"SSH-2.0-OpenSSH_9.2\r\n":                                     ErrMalformed,
		"HTTP/1.1 2000 OK\r\n\r\n":                                    ErrMalformed,
		ok + "Content-Length: -1\r\n\r\n":                             ErrMalformed,
		ok + "Content-Length : 1\r\n\r\nx":                            ErrMalformed,
		ok + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nhi":       ErrMalformed,
		ok + "Content-Length: 1\r\n 2\r\n\r\nhi":                      ErrMalformed,
		ok + "Transfer-Encoding: compress\r\n\r\n":                    ErrMalformed,
		ok + "Transfer-Encoding: chunked\r\n\r\n1\r\nhi\r\n0\r\n\r\n": ErrMalformed,
		ok + "Transfer-Encoding: chunked\r\n\r\nzz\r\n":               ErrMalformed,
		// Refused at once, without waiting for the body.
		ok + "Content-Length: 2000000\r\n\r\n":              ErrBodyTooLarge,
		ok + "Transfer-Encoding: chunked\r\n\r\nffffff\r\n": ErrBodyTooLarge,
		ok + "\r\n" + strings.Repeat("b", 1<<20+1):          ErrBodyTooLarge,
		ok + strings.Repeat("X-A: 1\r\n", 200_000):          ErrHeadTooLarge,
		ok + strings.Repeat("x", 2<<20):                     ErrHeadTooLarge,
	} {
		if _, err := parse(strings.NewReader(wire), keepAll); !errors.Is(err, want) {
			t.Errorf("%.80q: %v, want %v", wire, err, want)
		}
	}
}

func TestFramingThatDecidesReuse(t *testing.T) {
	if got, err := parse(strings.NewReader(ok+"Content-Length: 5\r\n\r\n"), Want{NoBody: true}); err != nil || got.last {
		t.Errorf("reply to HEAD: last %v, %v", got.last, err)
	}
	if got, _ := parse(strings.NewReader(ok+"Content-Length: 1\r\n\r\nhi"), keepAll); !got.last {
		t.Error("a connection with stray bytes would be used again")
	}
	if got, _ := parse(strings.NewReader(ok+"Keep-Alive: timeout=5, max=9\r\nContent-Length: 0\r\n\r\n"), keepAll); got.maxRest != 4*time.Second {
		t.Errorf("may rest %v, want 4s", got.maxRest)
	}
}

// Each parser refuses some oddities that the other takes, but they must never read one reply two ways.
func FuzzReaderAgreesWithNetHTTP(f *testing.F) {
	for _, wire := range wellFormed {
		if len(wire) < 200 {
			f.Add(wire)
		}
	}
	f.Fuzz(func(t *testing.T, wire string) {
		got, err := parse(strings.NewReader(wire), keepAll)
		slow, slowErr := parse(iotest.OneByteReader(strings.NewReader(wire)), keepAll)
		if !errors.Is(slowErr, err) || !bytes.Equal(got.Body, slow.Body) {
			t.Fatalf("whole: %q, %v; byte by byte: %q, %v", got.Body, err, slow.Body, slowErr)
		}
		want, body, wantErr := reference(wire) //nolint:bodyclose // reference has closed it
		if err == nil && wantErr == nil && (got.Status != want.StatusCode || !bytes.Equal(got.Body, body)) {
			t.Fatalf("got %d %q, net/http %d %q", got.Status, got.Body, want.StatusCode, body)
		}
	})
}
