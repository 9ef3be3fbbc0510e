package spans

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/perfcage/perfcage/internal/text/textfile"
)

const (
	sniffSize   = 4096
	maxWrappers = 6
	zstdMagic   = "\x28\xb5\x2f\xfd"
)

// A stream is an input with its compression, framing and text encoding taken off.
type stream struct {
	*bufio.Reader
	proto    bool // ResourceSpans, one after another; otherwise text
	text     *textfile.Reader
	unpacked bool // offsets are not those of the file
	closers  []func()
}

func (s *stream) close() {
	for _, f := range s.closers {
		f()
	}
}

// unwrap takes off one wrapper after another, telling each from its first bytes. The stream is to
// be closed even after an error.
func unwrap(r io.Reader) (*stream, error) {
	s := new(stream)
	for range maxWrappers {
		s.Reader = bufio.NewReaderSize(&stickyReader{r: r}, sniffSize)
		b, _ := s.Peek(sniffSize) // the sticky reader repeats the error to whoever reads that far
		has := func(magic string) bool { return bytes.HasPrefix(b, []byte(magic)) }
		switch {
		case has("\x1f\x8b"):
			z, err := gzip.NewReader(bufio.NewReaderSize(s.Reader, 1<<16))
			if err != nil {
				return s, fmt.Errorf("gzip header: %w", err)
			}
			r = z
		case has(zstdMagic), len(b) > 4 && b[0]&0xf0 == 0x50 && string(b[1:4]) == "\x2a\x4d\x18":
			z, err := zstd.NewReader(s.Reader, zstd.WithDecoderMaxWindow(MaxRecord))
			if err != nil {
				return s, err
			}
			r, s.closers = z, append(s.closers, z.Close)
		case has("BZh") && len(b) > 10 && string(b[4:10]) == "1AY&SY":
			r = bzip2.NewReader(s.Reader)
		case has("PK\x03\x04"), has("\xfd7zXZ\x00"), has("7z\xbc\xaf"), len(b) > 262 && string(b[257:262]) == "ustar":
			return s, errors.New("this is a zip, tar, xz or 7z archive; unpack it first")
		case isFramed(b):
			r = &deframer{r: s.Reader}
		case isProto(b):
			s.proto = true
			return s, nil
		default:
			s.readAsText()
			return s, nil
		}
		s.unpacked = true
	}
	return s, fmt.Errorf("compressed or framed more than %d times over", maxWrappers-1)
}

// readAsText decodes the stream, and makes JSON of spans that were printed for people. It leaves the head in the buffer.
func (s *stream) readAsText() {
	s.text = textfile.NewReader(s.Reader)
	s.Reader = bufio.NewReaderSize(&stickyReader{r: s.text}, headSize)
	head, _ := s.Peek(headSize)
	if newConverter := converterFor(head); newConverter != nil {
		s.Reader = bufio.NewReaderSize(newConvertedLog(s.Reader, newConverter), headSize)
		s.unpacked = true
	}
}

// A stickyReader repeats its first error, which bufio would hand out only once.
type stickyReader struct {
	r   io.Reader
	err error
}

func (s *stickyReader) Read(b []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.r.Read(b)
	}
	return n, s.err
}

// isProto tells field 1 from a line end, which is the same byte: a resource or a scope must follow
// the length, and text never holds the tag of field 2.
func isProto(b []byte) bool {
	if len(b) < 3 || b[0] != '\n' {
		return false
	}
	_, n := binary.Uvarint(b[1:])
	return n > 0 && 1+n < len(b) && (b[1+n] == '\n' || b[1+n] == 0x12 || b[1+n] == 0x1a) && bytes.IndexByte(b, 0x12) >= 0
}

// isFramed recognises the Collector's four-byte length by what follows it.
func isFramed(b []byte) bool {
	return len(b) > 8 && (string(b[4:8]) == zstdMagic || isProto(b[4:]) && b[0] < '\t' || b[0] < '\t' && string(b[4:6]) == `{"`)
}

// A deframer joins the payloads of the Collector's frames. It hands out only whole ones.
type deframer struct {
	r      io.Reader
	frame  bytes.Buffer
	offset int64
}

func (d *deframer) Read(b []byte) (int, error) {
	for d.frame.Len() == 0 {
		var header [4]byte
		_, err := io.ReadFull(d.r, header[:])
		if errors.Is(err, io.EOF) {
			return 0, io.EOF
		}
		size := int64(binary.BigEndian.Uint32(header[:]))
		if err == nil && size > MaxRecord {
			return 0, fmt.Errorf("the frame at byte %d claims %d bytes: %w", d.offset, size, errTooLong)
		}
		if err == nil {
			_, err = io.CopyN(&d.frame, d.r, size)
		}
		if err != nil {
			d.frame.Reset()
			return 0, cutRecord{d.offset}
		}
		d.offset += 4 + size
	}
	return d.frame.Read(b)
}

// A cutRecord is a frame or a protobuf record that the input ends in.
type cutRecord struct{ offset int64 }

func (c cutRecord) Error() string {
	return fmt.Sprintf("the record at byte %d is cut short; it is left out", c.offset)
}
