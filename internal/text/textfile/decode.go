package textfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/wlynxg/chardet"
	"github.com/wlynxg/chardet/consts"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

const (
	headSize   = 16       // a byte order mark, or four characters of UTF-32
	sampleSize = 64 << 10 // from the first character that is not ASCII
)

// ErrUnknownEncoding is for text that is not Unicode, and whose encoding the library cannot tell.
var ErrUnknownEncoding = errors.New("the text is not Unicode, and its encoding cannot be told; save it as UTF-8")

// A Reader turns text in any usual encoding into UTF-8 without a byte order mark. ASCII is the same in
// all the narrow ones, so the library is asked only once something else has come.
type Reader struct {
	source  io.Reader // of raw
	raw     *bufio.Reader
	decoded io.Reader // nil while all has been ASCII
	// Converted says that offsets are not those of the input.
	Converted bool
	legacy    string // how it is read, if it is not Unicode
}

// NewReader reads r. Bytes that damage UTF-8 are passed on as they are.
func NewReader(r io.Reader) *Reader {
	t := &Reader{source: r, raw: bufio.NewReaderSize(r, sampleSize)}
	head, _ := t.raw.Peek(headSize) // an error comes again to whoever reads that far
	if decoder := unicodeDecoder(head); decoder != nil {
		t.decoded, t.Converted = transform.NewReader(t.raw, decoder), true
	}
	return t
}

// Unicode is NewReader for a stream that can only be Unicode. It never waits for more than its first bytes.
func Unicode(r io.Reader) io.Reader {
	t := NewReader(r)
	if t.decoded == nil {
		return t.raw
	}
	return t.decoded
}

// Unmarked is UTF-8 without the byte order mark that it may begin with.
func Unmarked(text []byte) []byte { return bytes.TrimPrefix(text, []byte(consts.UTF8BOM)) }

// unicodeDecoder is nil unless the first bytes show which Unicode a text is in.
func unicodeDecoder(head []byte) transform.Transformer {
	switch chardet.Detect(head).Encoding {
	case consts.UTF8SIG:
		return unicode.BOMOverride(transform.Nop)
	case consts.UTF16Le:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder()
	case consts.UTF16Be:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder()
	case consts.UTF32Le:
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM).NewDecoder()
	case consts.UTF32Be:
		return utf32.UTF32(utf32.BigEndian, utf32.UseBOM).NewDecoder()
	}
	return nil
}

func (t *Reader) Read(b []byte) (int, error) {
	if t.decoded != nil {
		return t.decoded.Read(b)
	}
	if t.raw.Buffered() == 0 && len(b) >= sampleSize { // which spares a copy, as long as all is ASCII
		n, err := t.raw.Read(b)
		ascii := leadingASCII(b[:n])
		if ascii == n {
			return n, err
		}
		t.raw.Reset(io.MultiReader(bytes.NewReader(bytes.Clone(b[ascii:n])), t.source))
		_, _ = t.raw.Peek(1) // it cannot fail, and the next reading goes by the buffer
		if ascii > 0 {
			return ascii, nil
		}
	}
	if _, err := t.raw.Peek(1); err != nil {
		return 0, err
	}
	ready, _ := t.raw.Peek(min(len(b), t.raw.Buffered()))
	if n := leadingASCII(ready); n > 0 || len(b) == 0 {
		return t.raw.Read(b[:n])
	}
	sample, _ := t.raw.Peek(sampleSize)
	if err := t.choose(sample); err != nil {
		return 0, err
	}
	return t.decoded.Read(b)
}

func leadingASCII(b []byte) (n int) {
	for le := binary.LittleEndian; n+32 <= len(b); n += 32 {
		if w := (*[32]byte)(b[n:]); (le.Uint64(w[:])|le.Uint64(w[8:])|le.Uint64(w[16:])|le.Uint64(w[24:]))&0x8080808080808080 != 0 {
			break
		}
	}
	for n < len(b) && b[n] < utf8.RuneSelf {
		n++
	}
	return n
}

// choose settles how the rest is read.
func (t *Reader) choose(sample []byte) error {
	if isMostlyUTF8(sample) {
		t.decoded = t.raw
		return nil
	}
	for _, guess := range chardet.DetectAll(sample) {
		// The library finds MacRoman as likely as Windows-1252 in much Western text, and few programs still write it.
		found, err := htmlindex.Get(guess.Charset)
		if err != nil || found == charmap.Macintosh {
			continue
		}
		// The sample may end within a character.
		if text, _ := found.NewDecoder().Bytes(sample); bytes.Contains(text[:max(0, len(text)-2*utf8.UTFMax)], []byte("\ufffd")) {
			continue
		}
		name, _ := htmlindex.Name(found)
		word, _ := found.NewDecoder().Bytes(sample[:min(len(sample), 8)])
		first, _ := utf8.DecodeRune(word)
		t.legacy = fmt.Sprintf("%s, in which its first character beyond ASCII is %q", name, first)
		t.decoded, t.Converted = found.NewDecoder().Reader(t.raw), true
		return nil
	}
	return ErrUnknownEncoding
}

// isMostlyUTF8 allows for a character that an exporter has cut in two.
func isMostlyUTF8(sample []byte) bool {
	balance := 0
	for len(sample) > 0 {
		r, size := utf8.DecodeRune(sample)
		if size > 1 {
			balance++
		} else if r == utf8.RuneError {
			balance--
		}
		sample = sample[size:]
	}
	return balance >= 0
}

// Warning is what to say of an input that has been read. It is empty for Unicode.
func (t *Reader) Warning(name string) string {
	if t.legacy == "" {
		return ""
	}
	return name + " is not Unicode and was read as " + t.legacy + "; if that is wrong, save it as UTF-8"
}
