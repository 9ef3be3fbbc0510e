package h2

import (
	"encoding/binary"
	"strconv"

	"golang.org/x/net/http2"
)

const (
	frameHeader = 9
	// Each user has a connection, so the buffer starts small, and doubles whenever a read fills it.
	leastBuffer, mostBuffer = 2 << 10, 64 << 10
)

// headerBlock is a HEADERS frame that waits for its continuations.
type headerBlock struct {
	id    uint32 // zero if there is none
	last  bool   // it ends its stream
	bytes []byte
}

func (c *conn) read() {
	buf, held := make([]byte, leastBuffer), 0
	for {
		n, readErr := c.stream.Read(buf[held:])
		c.mu.Lock()
		rest, err := c.frames(buf[:held+n])
		if err == nil {
			err = readErr
		}
		if err != nil {
			c.shut(err)
		}
		c.mu.Unlock()
		if err != nil {
			return
		}
		if held+n == len(buf) && len(buf) < mostBuffer {
			buf = make([]byte, 2*len(buf))
		}
		held = copy(buf, rest)
	}
}

// frames acts on each whole frame in b, and returns what is left.
func (c *conn) frames(b []byte) ([]byte, error) {
	for len(b) >= frameHeader && !c.closed.Load() {
		length, kind := int(binary.BigEndian.Uint32(b)>>8), http2.FrameType(b[3])
		switch {
		case !c.settled && kind != http2.FrameSettings:
			return nil, ErrNotOffered
		case length > defaultFrame:
			return nil, ErrMalformed
		case len(b) < frameHeader+length:
			return b, nil
		}
		if err := c.frame(kind, http2.Flags(b[4]), binary.BigEndian.Uint32(b[5:])&^(1<<31), b[frameHeader:frameHeader+length]); err != nil {
			return nil, err
		}
		b = b[frameHeader+length:]
	}
	return b, nil
}

// frame returns an error only if the whole connection is lost. A stream that is unknown was abandoned.
func (c *conn) frame(kind http2.FrameType, flags http2.Flags, id uint32, payload []byte) error {
	if continues := kind == http2.FrameContinuation; continues != (c.incoming.id != 0) || continues && id != c.incoming.id {
		return ErrMalformed
	}
	switch kind {
	case http2.FrameData:
		return c.data(flags, id, payload)
	case http2.FrameHeaders, http2.FrameContinuation:
		return c.headers(kind, flags, id, payload)
	case http2.FrameSettings:
		return c.settings(flags, payload)
	case http2.FramePing:
		if !flags.Has(http2.FlagPingAck) {
			c.send(http2.FramePing, http2.FlagPingAck, 0, payload)
		}
	case http2.FrameRSTStream, http2.FrameWindowUpdate, http2.FrameGoAway:
		if len(payload) < 4 {
			return ErrMalformed
		}
		c.control(kind, id, binary.BigEndian.Uint32(payload))
	case http2.FramePushPromise:
		return ErrMalformed // push is turned off
	}
	return nil
}

func (c *conn) control(kind http2.FrameType, id, word uint32) {
	x, number := c.streams[id], word&^(1<<31)
	switch {
	case kind == http2.FrameGoAway:
		c.retired = true
		for _, x := range c.streams {
			if x.id > number {
				c.end(x, ErrUnprocessed)
			}
		}
		if len(c.streams) == 0 {
			c.shut(ErrUnprocessed)
		}
	case kind == http2.FrameWindowUpdate && id == 0:
		c.window += int64(number)
		c.resume()
	case x == nil:
	case kind == http2.FrameWindowUpdate:
		x.window += int64(number)
		c.resume()
	case http2.ErrCode(word) == http2.ErrCodeRefusedStream && c.retired:
		c.end(x, ErrUnprocessed)
	default:
		c.end(x, Reset{Code: http2.ErrCode(word)})
	}
}

func (c *conn) settings(flags http2.Flags, payload []byte) error {
	if flags.Has(http2.FlagSettingsAck) {
		return nil
	}
	for ; len(payload) >= 6; payload = payload[6:] {
		s := http2.Setting{ID: http2.SettingID(binary.BigEndian.Uint16(payload)), Val: binary.BigEndian.Uint32(payload[2:])}
		if s.Valid() != nil {
			return ErrMalformed
		}
		switch s.ID {
		case http2.SettingHeaderTableSize:
			c.encoder.limit(s.Val)
		case http2.SettingMaxConcurrentStreams:
			c.maxStreams = int(min(s.Val, 1<<30))
		case http2.SettingMaxFrameSize:
			c.maxFrame = int(s.Val)
		case http2.SettingInitialWindowSize:
			for _, x := range c.streams {
				x.window += int64(s.Val) - c.streamWindow
			}
			c.streamWindow = int64(s.Val)
		}
	}
	c.send(http2.FrameSettings, http2.FlagSettingsAck, 0, nil)
	c.resume()
	if !c.settled {
		c.settled = true
		c.greeted <- nil
	}
	return nil
}

// unpadded is the content of a DATA or a HEADERS frame, after skip further bytes.
func unpadded(flags http2.Flags, payload []byte, skip int) ([]byte, error) {
	padding := 0
	if flags.Has(http2.FlagDataPadded) && len(payload) > 0 {
		padding, skip = int(payload[0]), skip+1
	}
	if skip+padding > len(payload) {
		return nil, ErrMalformed
	}
	return payload[skip : len(payload)-padding], nil
}

func (c *conn) data(flags http2.Flags, id uint32, payload []byte) error {
	c.acknowledge(0, &c.unacked, len(payload))
	data, err := unpadded(flags, payload, 0)
	x := c.streams[id]
	if x == nil || err != nil {
		return err
	}
	switch err := x.take(data); {
	case err != nil:
		c.abandon(x, err)
	case flags.Has(http2.FlagDataEndStream):
		c.complete(x)
	default:
		c.acknowledge(id, &x.unacked, len(payload))
	}
	return nil
}

func (c *conn) acknowledge(id uint32, unacked *int, n int) {
	*unacked += n
	if *unacked >= ourWindow/4 {
		c.sendWord(http2.FrameWindowUpdate, id, uint32(*unacked))
		*unacked = 0
	}
}

// complete ends an exchange whose reply has ended, which may be before its request has.
func (c *conn) complete(x *Exchange) {
	if x.finished {
		c.end(x, x.whole())
	} else {
		c.abandon(x, x.whole())
	}
}

func (c *conn) headers(kind http2.FrameType, flags http2.Flags, id uint32, payload []byte) (err error) {
	in := &c.incoming
	if kind == http2.FrameHeaders {
		skip := 0
		if flags.Has(http2.FlagHeadersPriority) {
			skip = 5
		}
		payload, err = unpadded(flags, payload, skip)
		in.id, in.last, in.bytes = id, flags.Has(http2.FlagHeadersEndStream), in.bytes[:0]
	}
	in.bytes = append(in.bytes, payload...)
	if len(in.bytes) > maxHead {
		return ErrHeadTooLarge
	}
	if err != nil || !flags.Has(http2.FlagHeadersEndHeaders) {
		return err
	}
	in.id = 0
	x := c.streams[id]
	if x == nil {
		_, err = c.decoder.decode(nil, in.bytes) // it may still change the table
		return err
	}
	earlier := len(x.Fields)
	x.Fields, err = c.decoder.decode(x.Fields, in.bytes)
	switch {
	case err != nil:
		return err
	case x.Status == 0 && !x.readHead(), earlier > 0 && !in.last:
		c.abandon(x, ErrMalformed)
	case in.last:
		c.complete(x)
	}
	return nil
}

// readHead reports whether the fields are those of a reply. It passes over an interim one.
func (x *Exchange) readHead() bool {
	if len(x.Fields) == 0 || x.Fields[0].Name != ":status" {
		return false
	}
	status, err := strconv.Atoi(x.Fields[0].Value)
	if status < 200 {
		x.Fields = x.Fields[:0]
		return status >= 100
	}
	if length := x.Last("content-length"); length != "" {
		x.length, err = strconv.ParseInt(length, 10, 64)
	}
	x.Status = status
	return err == nil
}
