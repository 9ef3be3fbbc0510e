// Package socket makes connections, and reads and writes them with the cheapest calls that the system has.
package socket

import (
	"io"
	"net"
	"syscall"
)

// AlwaysFits is how many bytes the sockets' buffers take whether or not the server reads.
const AlwaysFits = 16 << 10

// WouldBlock leaves out EINTR, which a call that never sleeps cannot return.
func WouldBlock(err error) bool {
	return err == syscall.EAGAIN //nolint:errorlint // a bare errno
}

// Conn is a connection that is read by Receive. It has one reader and one writer at a time.
type Conn struct {
	net.Conn
	Raw syscall.RawConn
	// Holding keeps what is written back until the next Read. Sending it from within that Read
	// saves the first attempt to receive, which would nearly always find nothing yet.
	Holding bool

	held []byte
	in   transfer
}

// transfer is the arguments and results of step, which is bound once so that no closure is allocated.
type transfer struct {
	step  func(fd uintptr) bool
	bytes []byte
	n     int
	err   error
}

// NewConn takes a connection that Dial made.
func NewConn(dialed net.Conn) (*Conn, error) {
	c := &Conn{}
	return c, c.attach(dialed)
}

func (c *Conn) attach(dialed net.Conn) (err error) {
	c.Conn = dialed
	c.in.step = func(fd uintptr) bool {
		if len(c.held) > 0 {
			sent, _ := Transmit(fd, c.held) // Read meets an error again
			c.held = c.held[:copy(c.held, c.held[sent:])]
			return len(c.held) > 0
		}
		c.in.n, c.in.err = Receive(fd, c.in.bytes)
		return !WouldBlock(c.in.err)
	}
	c.Raw, err = dialed.(syscall.Conn).SyscallConn()
	return err
}

func (c *Conn) Read(b []byte) (int, error) {
	c.in.bytes = b
	if err := c.Raw.Read(c.in.step); err != nil {
		return 0, err
	}
	if rest := c.held; len(rest) > 0 {
		c.held = nil
		if _, err := c.Conn.Write(rest); err != nil {
			return 0, err
		}
		return c.Conn.Read(b)
	}
	if c.in.n == 0 && c.in.err == nil {
		return 0, io.EOF
	}
	return c.in.n, c.in.err
}

func (c *Conn) Write(b []byte) (int, error) {
	if c.Holding {
		c.held = append(c.held, b...)
		return len(b), nil
	}
	return c.Conn.Write(b)
}

// duplex is a Conn that is written by Transmit, and holds nothing back.
type duplex struct {
	Conn
	out transfer
}

// Wrap returns a connection that Dial made, with its reads and writes made by Receive and Transmit.
func Wrap(dialed net.Conn) (net.Conn, error) {
	c := &duplex{}
	c.out.step = func(fd uintptr) bool {
		for c.out.err = nil; c.out.err == nil && c.out.n < len(c.out.bytes); {
			var n int
			n, c.out.err = Transmit(fd, c.out.bytes[c.out.n:])
			c.out.n += n
		}
		return !WouldBlock(c.out.err)
	}
	return c, c.attach(dialed)
}

func (c *duplex) Write(b []byte) (int, error) {
	c.out.bytes, c.out.n = b, 0
	if err := c.Raw.Write(c.out.step); err != nil {
		return c.out.n, err
	}
	return c.out.n, c.out.err
}
