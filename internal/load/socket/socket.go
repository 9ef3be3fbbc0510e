// Package socket makes connections, and reads and writes them with the cheapest calls that the system has.
package socket

import (
	"io"
	"net"
	"syscall"
)

// WouldBlock leaves out EINTR, which a call that never sleeps cannot return.
func WouldBlock(err error) bool {
	return err == syscall.EAGAIN //nolint:errorlint // a bare errno
}

// conn has one reader and one writer at a time.
type conn struct {
	net.Conn
	raw     syscall.RawConn
	in, out transfer
}

// transfer is the arguments and results of step, which is bound once so that no closure is allocated.
type transfer struct {
	step  func(fd uintptr) bool
	bytes []byte
	n     int
	err   error
}

// Wrap returns a connection that Dial made, with its reads and writes made by Receive and Transmit.
func Wrap(dialed net.Conn) (net.Conn, error) {
	raw, err := dialed.(syscall.Conn).SyscallConn()
	c := &conn{Conn: dialed, raw: raw}
	c.in.step = func(fd uintptr) bool {
		c.in.n, c.in.err = Receive(fd, c.in.bytes)
		return !WouldBlock(c.in.err)
	}
	c.out.step = func(fd uintptr) bool {
		for c.out.err = nil; c.out.err == nil && c.out.n < len(c.out.bytes); {
			var n int
			n, c.out.err = Transmit(fd, c.out.bytes[c.out.n:])
			c.out.n += n
		}
		return !WouldBlock(c.out.err)
	}
	return c, err
}

func (c *conn) Read(b []byte) (int, error) {
	c.in.bytes = b
	if err := c.raw.Read(c.in.step); err != nil {
		return 0, err
	}
	if c.in.n == 0 && c.in.err == nil {
		return 0, io.EOF
	}
	return c.in.n, c.in.err
}

func (c *conn) Write(b []byte) (int, error) {
	c.out.bytes, c.out.n = b, 0
	if err := c.raw.Write(c.out.step); err != nil {
		return c.out.n, err
	}
	return c.out.n, c.out.err
}
