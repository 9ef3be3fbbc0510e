package target

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"math/rand/v2"
	"net"
	"net/http"
	"sync"

	"github.com/gobwas/ws"
	"github.com/gobwas/ws/wsutil"

	"github.com/perfcage/perfcage/internal/load/h1"
)

// wsConn is an open WebSocket, with buffers that serve the next one too. One goroutine reads, and two may write.
type wsConn struct {
	stream   net.Conn
	buffered *bufio.Reader
	frames   wsutil.Reader
	in       bytes.Buffer
	closed   bool // by the server, or broken

	mu  sync.Mutex
	out bytes.Buffer
}

// open sends the handshake, and reads its reply.
func (c *wsConn) open(stream net.Conn, request *http.Request) (*http.Response, error) {
	from := &io.LimitedReader{R: stream, N: h1.MaxHead}
	if c.buffered == nil {
		c.buffered = bufio.NewReader(from)
	}
	c.buffered.Reset(from)
	c.stream, c.closed, c.frames = stream, false, wsutil.Reader{Source: c.buffered, State: ws.StateClientSide, OnIntermediate: c.control}
	c.out.Reset()
	err := request.Write(&c.out)
	if err == nil {
		_, err = stream.Write(c.out.Bytes())
	}
	if err == nil {
		_, err = c.buffered.Peek(1)
	}
	if err != nil {
		return nil, err
	}
	defer func() { from.N = math.MaxInt64 }()
	return http.ReadResponse(c.buffered, request)
}

func (c *wsConn) write(kind ws.OpCode, content []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	head := ws.Header{Fin: true, OpCode: kind, Masked: true, Length: int64(len(content))}
	binary.BigEndian.PutUint32(head.Mask[:], rand.Uint32())
	c.out.Reset()
	_ = ws.WriteHeader(&c.out, head) // a buffer takes everything
	c.out.Write(content)
	ws.Cipher(c.out.Bytes()[c.out.Len()-len(content):], head.Mask, 0)
	_, err := c.stream.Write(c.out.Bytes())
	return err
}

// read returns the next message, which is valid until the one after it.
func (c *wsConn) read() (kind ws.OpCode, content []byte, err error) {
	defer func() { c.closed = err != nil }()
	head, err := c.frames.NextFrame()
	for err == nil && head.OpCode.IsControl() {
		if err = c.control(head, &c.frames); err == nil {
			head, err = c.frames.NextFrame()
		}
	}
	if c.in.Reset(); err == nil {
		_, err = c.in.ReadFrom(io.LimitReader(&c.frames, MaxMessage+1))
	}
	if c.in.Len() > MaxMessage {
		err = errMessageTooLarge
	}
	return head.OpCode, c.in.Bytes(), err
}

// control answers a ping, and turns a close into an error.
func (c *wsConn) control(head ws.Header, from io.Reader) error {
	content, err := io.ReadAll(from)
	switch {
	case err == nil && head.OpCode == ws.OpPing:
		return c.write(ws.OpPong, content)
	case err == nil && head.OpCode == ws.OpClose:
		code, _ := ws.ParseCloseFrameData(content)
		return wsutil.ClosedError{Code: code}
	}
	return err
}

// close says so to the server, and reads on until it agrees. The error is how the reading ended.
func (c *wsConn) close(onMessage func(message []byte)) (err error) {
	_ = c.write(ws.OpClose, ws.NewCloseFrameBody(ws.StatusNormalClosure, "")) // the server may have closed first
	for !c.closed {
		var message []byte
		if _, message, err = c.read(); err == nil {
			onMessage(message)
		}
	}
	return err
}
