package spans

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
)

const (
	// defaultChunk is small enough to stay in a core's cache between being read and being parsed.
	defaultChunk = 256 << 10
	// headroom lies before a chunk's text, for the end of the chunk before it.
	headroom = 4 << 10
)

// A chunk is a piece of one input's stream, and what a worker made of it.
type chunk struct {
	buf      []byte // headroom, then data
	data     []byte
	offset   int64 // of data in the stream
	proto    bool
	unpacked bool
	consumed int64 // bytes of all inputs, for progress
	last     bool
	damage   error // why the stream ended early
	fatal    error
	parsed   chan struct{} // gets one value when the worker is done

	batch
	runs    []run
	adopted int     // runs that the walker has passed
	broken  []int64 // offsets of protobuf records
	signals int
}

// A feeder cuts the inputs into chunks. Each goes to the workers and, in order, to the walker, which
// frees it; the fixed number of chunks bounds the memory.
type feeder struct {
	stdin               io.Reader
	size                int
	free, work, ordered chan *chunk
	consumed            int64
}

func newFeeder(stdin io.Reader, size, chunks int) *feeder {
	f := &feeder{stdin: stdin, size: size, free: make(chan *chunk, chunks), work: make(chan *chunk, chunks), ordered: make(chan *chunk, chunks)}
	for range chunks {
		f.free <- &chunk{parsed: make(chan struct{}, 1)}
	}
	return f
}

// A meter counts the bytes of a file, and keeps the file's errors apart from those of its content.
// A decompressor may read it on a goroutine of its own.
type meter struct {
	r   io.Reader
	mu  sync.Mutex
	n   int64
	err error
}

func (m *meter) Read(b []byte) (int, error) {
	n, err := m.r.Read(b)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.n += int64(n); err != nil && !errors.Is(err, io.EOF) {
		m.err = err
	}
	return n, err
}

func (m *meter) status() (int64, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.n, m.err
}

// feed sends one input as chunks, of which the final one is marked last.
func (f *feeder) feed(ctx context.Context, in input) {
	file := &meter{r: f.stdin}
	var s *stream
	var fatal, damage error
	if in.path != "-" {
		opened, err := os.Open(in.path)
		if fatal = errors.Unwrap(err); err == nil {
			defer func() { _ = opened.Close() }() // it was only read
		}
		file.r = opened
	} else if f.stdin == nil {
		fatal = errors.New("there is none to read")
	}
	if fatal == nil {
		s, damage = unwrap(file)
		defer s.close()
	}
	for offset, last := int64(0), false; !last; {
		var c *chunk
		select {
		case c = <-f.free:
		case <-ctx.Done():
			return
		}
		if c.buf == nil {
			c.buf = make([]byte, headroom+f.size)
		}
		c.reset()
		*c = chunk{buf: c.buf, data: c.buf[headroom:headroom], offset: offset, parsed: c.parsed, batch: c.batch, runs: c.runs[:0]}
		if fatal == nil && damage == nil {
			c.proto, c.unpacked = s.proto, s.unpacked
			damage = c.fill(s, f.size)
		}
		offset += int64(len(c.data))
		n, readErr := file.status()
		if last = fatal != nil || damage != nil; last {
			c.last, c.fatal = true, errors.Join(fatal, readErr)
			if !errors.Is(damage, io.EOF) {
				c.damage = damage
			}
			f.consumed, n = f.consumed+n, 0
		}
		c.consumed = f.consumed + n
		f.work <- c
		f.ordered <- c
	}
}

// fill reads size bytes of text, or whole protobuf records of about that size. At the stream's
// end it returns io.EOF.
func (c *chunk) fill(s *stream, size int) error {
	for len(c.data) < size {
		var err error
		if c.proto {
			err = c.addRecord(s)
		} else {
			var n int
			n, err = s.Read(c.data[len(c.data):size])
			c.data = c.data[:len(c.data)+n]
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *chunk) addRecord(s *stream) error {
	offset := c.offset + int64(len(c.data))
	header, err := s.Peek(1 + binary.MaxVarintLen32)
	if len(header) == 0 {
		return err
	}
	size, n := binary.Uvarint(header[1:])
	switch {
	case header[0] != '\n' || n <= 0 && err == nil:
		return fmt.Errorf("the protobuf is broken at byte %d; the rest is skipped", offset)
	case n <= 0:
		return cutRecord{offset}
	case size > MaxRecord:
		return fmt.Errorf("the record at byte %d claims %d bytes: %w", offset, size, errTooLong)
	}
	data := bytes.NewBuffer(c.data)
	if _, err := io.CopyN(data, s, int64(1+n)+int64(size)); err != nil {
		return cutRecord{offset}
	}
	c.data = data.Bytes()
	return nil
}
