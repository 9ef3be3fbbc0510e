package target

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"slices"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/perfcage/perfcage/internal/load/h1"
)

type decompressor interface {
	io.Reader
	Reset(io.Reader) error
}

// maxZstdWindow is well above the 8 MiB that RFC 9659 allows a server.
const maxZstdWindow = 32 << 20

var (
	gzips         = &sync.Pool{New: func() any { return new(gzip.Reader) }}
	decompressors = map[string]*sync.Pool{
		"gzip": gzips, "x-gzip": gzips,
		"deflate": {New: func() any { return new(deflate) }},
		"br":      {New: func() any { return brotli.NewReader(nil) }},
		"zstd": {New: func() any {
			d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow)) // the options are valid
			return d
		}},
	}
)

// deflate reads zlib's format, which the name stands for, and the bare one that some servers send and browsers accept.
type deflate struct{ io.Reader }

func (d *deflate) Reset(from io.Reader) (err error) {
	in := bufio.NewReader(from)
	if start, _ := in.Peek(2); len(start) == 2 && start[0]&0x0f == 8 && binary.BigEndian.Uint16(start)%31 == 0 {
		d.Reader, err = zlib.NewReader(in)
	} else {
		d.Reader = flate.NewReader(in)
	}
	return err
}

var (
	errCoding     = errors.New("the body is compressed, and not by gzip, deflate, br or zstd; change Accept-Encoding to check it")
	errCompressed = errors.New("the compressed body is damaged or cut short")
)

// decompress undoes codings, which are listed in the order in which they were applied.
func decompress(to io.Writer, from io.Reader, codings []string, limit int) error {
	for _, coding := range slices.Backward(codings) {
		pool := decompressors[coding]
		if pool == nil {
			return errCoding
		}
		d := pool.Get().(decompressor)
		defer pool.Put(d)
		if d.Reset(from) != nil {
			return errCompressed
		}
		from = d
	}
	buffer := blocks.Get().(*[blockSize]byte)
	defer blocks.Put(buffer)
	for {
		n, readErr := from.Read(buffer[:])
		if limit -= n; limit < 0 {
			return h1.ErrBodyTooLarge
		}
		switch _, err := to.Write(buffer[:n]); {
		case err != nil:
			return err
		case errors.Is(readErr, io.EOF):
			return nil
		case readErr != nil:
			return errCompressed
		}
	}
}

// streamDecompressor decodes a body as its pieces are written, so that a message is timed when it arrives. The
// libraries want to read, so they run as a coroutine, which hands back whenever it has used a piece up.
type streamDecompressor struct {
	piece  []byte
	ended  bool
	resume func() (struct{}, bool)
	stop   func()
	yield  func(struct{}) bool
	err    error
}

func newStreamDecompressor(to io.Writer, codings []string, limit int) *streamDecompressor {
	f := &streamDecompressor{}
	f.resume, f.stop = iter.Pull(func(yield func(struct{}) bool) {
		f.yield = yield
		f.err = decompress(to, f, codings, limit)
	})
	return f
}

func (f *streamDecompressor) Write(p []byte) (int, error) {
	f.piece = p
	f.resume()
	return len(p), f.err
}

func (f *streamDecompressor) Read(p []byte) (int, error) {
	for len(f.piece) == 0 {
		if f.ended = f.ended || !f.yield(struct{}{}); f.ended {
			return 0, io.EOF
		}
	}
	n := copy(p, f.piece)
	f.piece = f.piece[n:]
	return n, nil
}

// Close ends the body.
func (f *streamDecompressor) Close() error {
	f.stop()
	return f.err
}
