package spans

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/perfcage/perfcage/internal/text/input"
	"github.com/perfcage/perfcage/internal/text/textfile"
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
	offset   int64    // of data in the stream
	file     *os.File // if not nil, data has yet to be read from it
	proto    bool
	unpacked bool
	layout   *layout // of an input with one span a row
	hint     string  // for an input in which no span is found
	consumed int64   // bytes of all inputs, for progress
	last     bool
	damage   error // why the stream ended early
	fatal    error
	warning  string        // of its encoding
	parsed   chan struct{} // gets one value when the worker is done

	batch
	runs    []run
	adopted int        // runs that the walker has passed
	broken  [][2]int64 // the offsets and sizes of protobuf records
	signals int
}

// A feeder cuts the inputs into chunks. Each goes to the workers and, in order, to the walker, which
// frees it; the fixed number of chunks bounds the memory.
type feeder struct {
	stdin               io.Reader
	columns             Columns
	size                int
	layout              *layout // of the input at hand
	hint                string
	free, work, ordered chan *chunk
	consumed            int64
}

func newFeeder(stdin io.Reader, size, chunks int) *feeder {
	f := &feeder{
		stdin:   stdin,
		size:    size,
		free:    make(chan *chunk, chunks),
		work:    make(chan *chunk, chunks),
		ordered: make(chan *chunk, chunks),
	}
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
	m.n += int64(n)
	if err != nil && !errors.Is(err, io.EOF) {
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
func (f *feeder) feed(ctx context.Context, in source) {
	counted := &meter{r: f.stdin}
	file := (*os.File)(nil)
	fatal := error(nil)
	if in.path != "-" {
		file, fatal = input.Open(in.path)
		counted.r, fatal = file, cmp.Or(errors.Unwrap(fatal), fatal)
	} else if f.stdin == nil {
		fatal = errors.New("there is none to read")
	}
	var s *stream
	var damage error
	if fatal == nil {
		s, damage = unwrap(counted)
		defer s.close()
	}
	f.layout, f.hint = nil, ""
	if fatal == nil && damage == nil && !s.proto {
		head, err := s.Peek(headSize) // the error comes again to whoever reads that far
		if errors.Is(err, textfile.ErrUnknownEncoding) {
			damage = err
		} else {
			f.layout, f.hint, fatal = learnLayout(head, f.columns)
		}
	}
	if fatal == nil && damage == nil && !s.proto && !s.unpacked && !s.text.Converted &&
		f.layout == nil && in.size > int64(max(f.size, sniffSize)) {
		f.feedPlain(ctx, file, in.size)
		return
	}
	defer closeRead(file)
	for offset, last := int64(0), false; !last; {
		c := f.take(ctx, offset)
		if c == nil {
			return
		}
		if fatal == nil && damage == nil {
			c.proto, c.unpacked = s.proto, s.unpacked
			damage = c.fill(s, f.size)
		}
		offset += int64(len(c.data))
		n, readErr := counted.status()
		last = fatal != nil || damage != nil
		if last {
			c.last, c.fatal = true, errors.Join(fatal, readErr)
			if !errors.Is(damage, io.EOF) {
				c.damage = damage
			}
			if s != nil && s.text != nil {
				c.warning = s.text.Warning(in.name())
			}
			f.consumed, n = f.consumed+n, 0
		}
		c.consumed = f.consumed + n
		f.work <- c
		f.ordered <- c
	}
}

// feedPlain sends the chunks of a plain text file unread. Each worker reads its own, so that reading
// is parallel too and the text is in the cache of the core that parses it. The walker closes the
// file at its last chunk, unless the reading ends first.
func (f *feeder) feedPlain(ctx context.Context, file *os.File, size int64) {
	context.AfterFunc(ctx, func() { closeRead(file) })
	for offset := int64(0); offset < size; {
		c := f.take(ctx, offset)
		if c == nil {
			return
		}
		n := min(int64(f.size), size-offset)
		offset, f.consumed = offset+n, f.consumed+n
		c.file = file
		c.data = c.data[:n]
		c.last = offset == size
		c.consumed = f.consumed
		f.work <- c
		f.ordered <- c
	}
}

// closeRead closes a file that was only read, and may be nil or closed already.
func closeRead(file *os.File) { _ = file.Close() }

// take returns an empty chunk, or nil once ctx is done.
func (f *feeder) take(ctx context.Context, offset int64) *chunk {
	select {
	case <-ctx.Done():
		return nil
	case c := <-f.free:
		if c.buf == nil {
			c.buf = make([]byte, headroom+f.size)
		}
		c.reset()
		*c = chunk{
			buf:    c.buf,
			data:   c.buf[headroom:headroom],
			offset: offset,
			parsed: c.parsed,
			batch:  c.batch,
			runs:   c.runs[:0],
			layout: f.layout,
			hint:   f.hint,
		}
		return c
	}
}

// load reads a chunk that feedPlain sent.
func (c *chunk) load() {
	n, err := c.file.ReadAt(c.data, c.offset)
	c.data, c.fatal = c.data[:n], err
	if errors.Is(err, io.EOF) {
		c.fatal = errors.New("the file shrank while it was being read")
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
	// The buffer grows only as the record comes, since its size may be a lie; and the chunk keeps it for the next time.
	data := c.data
	for left := 1 + n + int(size); left > 0; {
		if len(data) == cap(data) {
			c.buf = slices.Grow(c.buf[:headroom+len(data)], 1+len(data)/4)
			c.buf = c.buf[:cap(c.buf)]
			data = c.buf[headroom:][:len(data)]
		}
		n, err := io.ReadFull(s, data[len(data):min(cap(data), len(data)+left)])
		if err != nil {
			return cutRecord{offset}
		}
		data, left = data[:len(data)+n], left-n
	}
	c.data = data
	return nil
}
