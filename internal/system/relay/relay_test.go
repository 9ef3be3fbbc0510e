package relay

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"syscall"
	"testing"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// connect returns a relay, the two ends of a connection through it, and its calls.
func connect(t *testing.T) (r *Relay, caller, callee *net.TCPConn, calls chan Call) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	calls = make(chan Call, 1<<14)
	r = must(Listen("127.0.0.1:0", Config{To: listener.Addr().String(), Seen: func(c Call) { calls <- c }}))
	caller = must(net.Dial("tcp", r.Addr())).(*net.TCPConn)
	callee = must(listener.Accept()).(*net.TCPConn)
	t.Cleanup(func() {
		r.Close()
		_, _, _ = listener.Close(), caller.Close(), callee.Close()
	})
	return r, caller, callee, calls
}

func send(from, to net.Conn, text string) {
	must(io.WriteString(from, text))
	must(io.ReadFull(to, make([]byte, len(text))))
}

func TestGarbagePassesUnchangedWhileTheDelayChanges(t *testing.T) {
	for seed, prefix := range []string{"", "GET / HTTP/1.1\r\n", "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", "*2\r\n$", "\x00\x00\x00\x08\x00\x03\x00\x00", "\x16\x03"} {
		r, caller, callee, _ := connect(t)
		random, sent := rand.NewChaCha8([32]byte{byte(seed)}), make([]byte, 1<<20)
		must(random.Read(sent[copy(sent, prefix):]))
		go func() { // the callee answers only after the half-close
			for rest := must(io.ReadAll(callee)); len(rest) > 0; {
				r.SetDelay(time.Duration(random.Uint64()%3) * 100 * time.Microsecond)
				rest = rest[must(callee.Write(rest[:min(len(rest), 1+int(random.Uint64()%9000))])):]
			}
			_ = callee.Close()
		}()
		must(caller.Write(sent))
		_ = caller.CloseWrite()
		if got := must(io.ReadAll(caller)); !bytes.Equal(got, sent) {
			t.Errorf("after %q, %d bytes came back as %d others", prefix, len(sent), len(got))
		}
	}
}

func wantReset(t *testing.T, conn net.Conn) {
	t.Helper()
	if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("read: %v", err)
	}
}

func TestResetsArePassedOn(t *testing.T) {
	_, caller, callee, _ := connect(t)
	reset(caller)
	wantReset(t, callee)
	_, caller, callee, _ = connect(t)
	reset(callee)
	wantReset(t, caller)
}

func TestACalleeThatRefusesResetsTheCaller(t *testing.T) {
	_, holder, _, _ := connect(t) // its port is taken, and nothing listens there
	calls := make(chan Call, 2)
	r := must(Listen("127.0.0.1:0", Config{To: holder.LocalAddr().String(), Seen: func(c Call) { calls <- c }}))
	defer r.Close()
	if caller, err := net.Dial("tcp", r.Addr()); err == nil {
		wantReset(t, caller)
		_ = caller.Close()
	}
	if c := <-calls; !c.Connect || !c.Failed || c.Connection != 1 {
		t.Errorf("%+v", c)
	}
}

func TestCloseFailsTheCallsInFlightAndWaitsOutNoDelay(t *testing.T) {
	const request, reply = "GET /a HTTP/1.1\r\n\r\n", "HTTP/1.1 204 None\r\n\r\n"
	r, caller, callee, calls := connect(t)
	send(caller, callee, request)
	send(callee, caller, reply)
	r.SetDelay(24 * time.Hour)
	send(caller, callee, request)
	must(io.WriteString(callee, reply))
	open := r.Open()
	r.Close()
	close(calls)
	if opening := <-calls; !opening.Connect || opening.Failed || open != 1 || r.Open() != 0 {
		t.Errorf("%+v; %d were open, and %d are", opening, open, r.Open())
	}
	if c := <-calls; c.Failed || c.Sent != int64(len(request)) || c.Received != int64(len(reply)) {
		t.Errorf("the first is %+v", c)
	}
	if c := <-calls; !c.Failed || c.Name != "GET /a" || c.Received != 0 || len(calls) > 0 {
		t.Errorf("the second is %+v, and %d follow", c, len(calls))
	}
	wantReset(t, caller)
}
