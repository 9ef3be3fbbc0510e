package h2

import (
	"encoding/binary"
	"errors"
	"io"
	"runtime"
	"slices"
	"time"

	"golang.org/x/net/http2"
)

const (
	// maxQueued is how far bodies may run ahead of the socket.
	maxQueued   = 256 << 10
	uploadPiece = 64 << 10
)

func (c *conn) greet() {
	c.out = append(c.out, http2.ClientPreface...)
	var settings []byte
	for _, s := range []http2.Setting{
		{ID: http2.SettingEnablePush},
		{ID: http2.SettingInitialWindowSize, Val: ourWindow},
		{ID: http2.SettingMaxHeaderListSize, Val: maxHead},
	} {
		settings = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint16(settings, uint16(s.ID)), s.Val)
	}
	c.send(http2.FrameSettings, 0, 0, settings)
	c.sendWord(http2.FrameWindowUpdate, 0, ourWindow-defaultWindow)
}

func (c *conn) send(kind http2.FrameType, flags http2.Flags, id uint32, payload []byte) {
	n := len(payload)
	c.out = append(c.out, byte(n>>16), byte(n>>8), byte(n), byte(kind), byte(flags), byte(id>>24), byte(id>>16), byte(id>>8), byte(id))
	c.out = append(c.out, payload...)
	if !c.writing && !c.closed.Load() {
		c.writing = true
		c.flush <- struct{}{}
	}
}

func (c *conn) sendWord(kind http2.FrameType, id, word uint32) {
	var payload [4]byte
	binary.BigEndian.PutUint32(payload[:], word)
	c.send(kind, 0, id, payload[:])
}

func (c *conn) sendRequest(x *Exchange) {
	x.unsent, x.unread, x.finished = x.Body, nil, len(x.Body) == 0 && x.Upload == nil && !x.KeepOpen
	if x.Upload != nil {
		x.unread, x.piece = x.Upload(), slices.Grow(x.piece[:0], uploadPiece)[:uploadPiece]
	}
	kind, flags := http2.FrameHeaders, http2.Flags(0)
	if x.finished {
		flags = http2.FlagHeadersEndStream
	}
	block := c.encoder.encode(x.Head)
	for ; len(block) > c.maxFrame; kind, flags, block = http2.FrameContinuation, 0, block[c.maxFrame:] {
		c.send(kind, flags, x.id, block[:c.maxFrame])
	}
	c.send(kind, flags|http2.FlagHeadersEndHeaders, x.id, block)
	if !c.sendBody(x) {
		c.blocked = append(c.blocked, x)
	}
}

// sendBody sends as much as the windows allow, and reports whether that was all.
func (c *conn) sendBody(x *Exchange) bool {
	for len(x.unsent) > 0 || x.unread != nil {
		if len(x.unsent) == 0 {
			c.readUpload(x)
			continue
		}
		n := min(int64(len(x.unsent)), int64(c.maxFrame), c.window, x.window)
		if n <= 0 || len(c.out) >= maxQueued {
			return false
		}
		var flags http2.Flags
		if int(n) == len(x.unsent) && x.unread == nil && !x.KeepOpen {
			flags, x.finished = http2.FlagDataEndStream, true
		}
		c.send(http2.FrameData, flags, x.id, x.unsent[:n])
		x.unsent, x.window, c.window = x.unsent[n:], x.window-n, c.window-n
	}
	return true
}

// readUpload fills x.unsent, or at the upload's end ends the request.
func (c *conn) readUpload(x *Exchange) {
	n, err := io.ReadAtLeast(x.unread, x.piece, 1)
	switch {
	case err == nil:
		x.unsent = x.piece[:n]
	case errors.Is(err, io.EOF):
		x.unread, x.finished = nil, true
		c.send(http2.FrameData, http2.FlagDataEndStream, x.id, nil)
	default:
		x.unread, x.failure = nil, err
		c.setTimer(time.Now()) // x cannot be ended while c.blocked is being gone through
	}
}

// resume is called when a window has widened, or the queue has shortened.
func (c *conn) resume() { c.blocked = slices.DeleteFunc(c.blocked, c.sendBody) }

func (c *conn) unblock(x *Exchange) {
	x.unsent, c.blocked = nil, slices.DeleteFunc(c.blocked, func(other *Exchange) bool { return other == x })
}

func (c *conn) write() {
	var batch []byte
	for range c.flush {
		for {
			// Callers who have just had their replies are about to send again. Alone, a request goes at once.
			if c.waking.Load() > 0 {
				runtime.Gosched()
			}
			c.mu.Lock()
			batch, c.out = c.out, batch[:0]
			c.resume()
			c.writing = len(batch)+len(c.out) > 0
			more := c.writing
			c.mu.Unlock()
			if !more {
				break
			}
			if _, err := c.stream.Write(batch); err != nil {
				return // the reader meets the error too, after any replies that came first
			}
		}
	}
}
