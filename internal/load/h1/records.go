package h1

import (
	"io"
	"net"
	"syscall"

	"github.com/perfcage/perfcage/internal/load/socket"
)

// records is the connection, read by the cheapest call. Beneath TLS, it holds a request's records back until the reply is read,
// so that it can send them as [Conn.sendThenReceive] does.
type records struct {
	net.Conn
	raw     syscall.RawConn
	holding bool
	held    []byte

	// The arguments and results of step, which is bound once so that no closure is allocated.
	step func(fd uintptr) bool
	into []byte
	n    int
	err  error
}

func newRecords(tcp net.Conn, raw syscall.RawConn) *records {
	r := &records{Conn: tcp, raw: raw}
	r.step = func(fd uintptr) bool {
		if len(r.held) > 0 {
			sent, _ := socket.Transmit(fd, r.held) // Read meets an error again
			r.held = r.held[:copy(r.held, r.held[sent:])]
			return len(r.held) > 0
		}
		r.n, r.err = socket.Receive(fd, r.into)
		return !socket.WouldBlock(r.err)
	}
	return r
}

func (r *records) Write(b []byte) (int, error) {
	if r.holding {
		r.held = append(r.held, b...)
		return len(b), nil
	}
	return r.Conn.Write(b)
}

func (r *records) Read(b []byte) (int, error) {
	r.into = b
	if err := r.raw.Read(r.step); err != nil {
		return 0, err
	}
	if rest := r.held; len(rest) > 0 {
		r.held = nil
		if _, err := r.Conn.Write(rest); err != nil {
			return 0, err
		}
		return r.Conn.Read(b)
	}
	if r.n == 0 && r.err == nil {
		return 0, io.EOF
	}
	return r.n, r.err
}
