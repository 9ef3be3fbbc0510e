package h1

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"sync"
)

const (
	// A connection waits with a small buffer of its own, and borrows a large one to need fewer reads.
	ownBuffer, borrowedBuffer = 1 << 10, 64 << 10
	// MaxHead bounds a reply's status line and headers together, and any one line after them.
	MaxHead = 256 << 10
)

// The ways in which a reply can be wrong, beyond the connection's own errors.
var (
	ErrMalformed    = errors.New("malformed HTTP reply")
	ErrHeadTooLarge = errors.New("reply headers over 256 KiB")
	ErrBodyTooLarge = errors.New("reply too large")
	// ErrUpload is the one error of a [Want.Upload].
	ErrUpload = errors.New("a file could not be read to its end while it was sent")
	// ErrClosedOnReuse is a connection that had carried a request, and ended before the next had a reply.
	ErrClosedOnReuse = errors.New("reused connection closed without a reply")
)

// Want says how a request ends, and how its reply is to be read.
type Want struct {
	// Upload, if not nil, is sent after the request's bytes.
	Upload io.Reader
	// NoBody is set for the reply to a HEAD request.
	NoBody bool
	// Headers keeps the headers, which are otherwise read and dropped.
	Headers bool
	// Body, if not nil, is given the body. Its error ends the exchange.
	Body io.Writer
	// MaxBody is the longest body that is accepted, in bytes.
	MaxBody int64
}

// reader parses replies from a stream. buf[r:w] has been received and not yet parsed.
type reader struct {
	src   io.Reader
	buf   []byte
	r, w  int
	reply Reply
	want  Want
	size  int64 // of the body so far

	own      []byte
	borrowed *[borrowedBuffer]byte
}

var buffers = sync.Pool{New: func() any { return new([borrowedBuffer]byte) }}

func (p *reader) borrow() {
	if p.borrowed == nil && len(p.buf) < borrowedBuffer {
		p.borrowed = buffers.Get().(*[borrowedBuffer]byte)
		p.buf, p.r, p.w = p.borrowed[:], 0, copy(p.borrowed[:], p.buf[p.r:p.w])
	}
}

// giveBack drops what has not been parsed.
func (p *reader) giveBack() {
	if p.borrowed != nil {
		buffers.Put(p.borrowed)
	}
	p.buf, p.borrowed, p.r, p.w = p.own, nil, 0, 0
}

func (p *reader) reset(src io.Reader) {
	if p.own == nil {
		p.own = make([]byte, ownBuffer)
	}
	p.src = src
	p.giveBack()
}

// read parses one reply into p.reply, passing over interim ones.
func (p *reader) read(want Want) error {
	p.want, p.size = want, 0
	reply := &p.reply
	for budget := MaxHead; ; {
		if err := p.readHead(&budget); err != nil {
			return err
		}
		if reply.Status >= 200 || reply.Status == 101 {
			break
		}
	}
	var err error
	switch {
	case reply.Status == 101:
		reply.last = true
	case want.NoBody || reply.Status == 204 || reply.Status == 304:
	case reply.chunked:
		err = p.readChunks()
	case reply.length >= 0:
		err = p.readBody(reply.length)
	default:
		reply.last = true
		err = p.readToEnd()
	}
	// Bytes beyond the reply would be taken for the start of the next.
	reply.last = reply.last || p.r < p.w
	return err
}

func (p *reader) readHead(budget *int) error {
	reply := &p.reply
	*reply = Reply{fields: reply.fields[:0], Start: reply.Start[:0], length: -1, contentType: reply.contentType[:0], codings: reply.codings[:0]}
	for first := true; ; first = false {
		line, err := p.line()
		if err != nil {
			return err
		}
		*budget -= len(line) + 1
		if *budget < 0 {
			return ErrHeadTooLarge
		}
		switch {
		case first:
			err = reply.parseStatus(line)
		case len(line) == 0:
			reply.finishHead()
			return nil
		default:
			err = reply.parseField(line, p.want.Headers || reply.Status >= 300)
		}
		if err != nil {
			return err
		}
	}
}

func (p *reader) readChunks() error {
	for {
		line, err := p.line()
		if err != nil {
			return cutShort(err)
		}
		digits, _, _ := bytes.Cut(line, []byte(";"))
		size, err := strconv.ParseUint(string(bytes.TrimRight(digits, " \t")), 16, 62)
		if err != nil {
			return ErrMalformed
		}
		if size == 0 {
			return p.skipTrailers()
		}
		if err := p.readBody(int64(size)); err != nil {
			return err
		}
		line, err = p.line()
		if err != nil {
			return cutShort(err)
		} else if len(line) > 0 {
			return ErrMalformed
		}
	}
}

func (p *reader) skipTrailers() error {
	for budget := MaxHead; budget >= 0; {
		line, err := p.line()
		if err != nil || len(line) == 0 {
			return cutShort(err)
		}
		budget -= len(line)
	}
	return ErrHeadTooLarge
}

// readBody takes the next n bytes as part of the body.
func (p *reader) readBody(n int64) error {
	p.size += n
	p.reply.Size = p.size
	if p.size > p.want.MaxBody {
		return ErrBodyTooLarge
	}
	for {
		take := int(min(n, int64(p.w-p.r)))
		if p.want.Body != nil {
			if _, err := p.want.Body.Write(p.buf[p.r : p.r+take]); err != nil {
				return err
			}
		}
		if p.reply.Status >= 300 {
			p.reply.Start = append(p.reply.Start, p.buf[p.r:p.r+min(take, StartBytes-len(p.reply.Start))]...)
		}
		p.r += take
		n -= int64(take)
		if n == 0 {
			return nil
		}
		if err := p.fill(); err != nil {
			return cutShort(err)
		}
	}
}

func (p *reader) readToEnd() error {
	for {
		if err := p.readBody(int64(p.w - p.r)); err != nil {
			return err
		}
		if err := p.fill(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// line returns the next line without its ending. It is valid until the buffer is next filled.
func (p *reader) line() ([]byte, error) {
	for searched := 0; ; {
		if i := bytes.IndexByte(p.buf[p.r+searched:p.w], '\n'); i >= 0 {
			line := p.buf[p.r : p.r+searched+i]
			p.r += len(line) + 1
			if n := len(line); n > 0 && line[n-1] == '\r' {
				line = line[:n-1]
			}
			return line, nil
		}
		searched = p.w - p.r
		if searched >= MaxHead {
			return nil, ErrHeadTooLarge
		}
		if err := p.fill(); err != nil {
			return nil, err
		}
	}
}

// fill receives at least one more byte.
func (p *reader) fill() error {
	if p.w == len(p.buf) {
		p.borrow()
	} else if p.r == p.w && p.w < ownBuffer {
		p.giveBack() // a slow stream would hold it for long
	}
	p.r, p.w = 0, copy(p.buf, p.buf[p.r:p.w])
	if p.w == len(p.buf) {
		p.buf = append(p.buf, make([]byte, len(p.buf))...)
	}
	n, err := io.ReadAtLeast(p.src, p.buf[p.w:], 1)
	p.w += n
	return err
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
