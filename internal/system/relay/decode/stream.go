package decode

import (
	"bufio"
	"errors"
	"io"
	"iter"
	"time"
)

const bufferSize = 4096

// errStopped unwinds a decoder, as a panic, when it cannot go on. So decoders need not check each read.
var errStopped = errors.New("decoding has stopped")

// A stream is one direction of a connection, as its decoder reads it. A read that needs more bytes suspends the decoder.
type stream struct {
	*bufio.Reader
	resume func() (struct{}, bool)
	stop   func()

	chunk []byte    // what has been fed and not yet buffered
	now   time.Time // when that passed
	ended bool      // nothing more will be fed
	fed   int64
	limit int64 // if not zero, decoding stops rather than buffer more than this many bytes in all

	taken int64     // how many bytes have been accounted for
	began time.Time // when the first byte after those passed, once begin has seen it
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(b []byte) (int, error) { return f(b) }

// start prepares decode to run as bytes are fed.
func (s *stream) start(decode func()) {
	s.resume, s.stop = iter.Pull(func(suspend func(struct{}) bool) {
		defer func() { _ = recover() }() // errStopped, or a message shorter than its kind should be
		s.Reader = bufio.NewReaderSize(readerFunc(func(b []byte) (int, error) {
			for len(s.chunk) == 0 {
				if s.ended {
					return 0, io.EOF
				}
				need(suspend(struct{}{}))
			}
			if s.limit > 0 {
				b = b[:min(int64(len(b)), s.limit-s.fed+int64(len(s.chunk)))]
				need(len(b) > 0)
			}
			n := copy(b, s.chunk)
			s.chunk = s.chunk[n:]
			return n, nil
		}), bufferSize)
		decode()
	})
}

// feed runs the decoder until it has used b up, and reports whether it wants more.
func (s *stream) feed(b []byte, now time.Time) bool {
	s.chunk, s.now = b, now
	s.fed += int64(len(b))
	_, alive := s.resume()
	return alive
}

func need(ok bool) {
	if !ok {
		panic(errStopped)
	}
}

// begin waits for the first byte of a message, and returns it unread.
func (s *stream) begin() byte {
	first := s.peek(1)[0]
	if s.began.IsZero() {
		s.began = s.now
	}
	return first
}

// position is how many bytes have been read.
func (s *stream) position() int64 { return s.fed - int64(len(s.chunk)+s.Buffered()) }

// take returns how many bytes have been read since it was last called.
func (s *stream) take() int64 {
	n := s.position() - s.taken
	s.taken, s.began = s.taken+n, time.Time{}
	return n
}

func (s *stream) peek(n int) []byte {
	b, err := s.Peek(n)
	need(err == nil)
	return b
}

func (s *stream) skip(n int) {
	_, err := s.Discard(n)
	need(err == nil)
}

// read passes over n bytes and returns the first of them, up to keep. They are valid until the next read.
func (s *stream) read(n, keep int) []byte {
	keep = min(n, keep)
	if n <= bufferSize {
		b := s.peek(n)
		s.skip(n)
		return b[:keep:keep]
	}
	b := make([]byte, keep)
	_, err := io.ReadFull(s, b)
	need(err == nil)
	s.skip(n - keep)
	return b
}
