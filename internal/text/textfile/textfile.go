// Package textfile reads small text files as editors, shells and spreadsheets save them, and
// hands back UTF-8 with LF line ends and no byte order mark.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

const byteOrderMark = "\xef\xbb\xbf"

// Read returns the decoded text of the file at path, which may be a pipe. A file of more than
// limit bytes is refused without being read to its end. Every error names the path.
func Read(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	raw, err := io.ReadAll(io.LimitReader(file, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(raw)) > limit {
		return nil, fmt.Errorf("%s: larger than the limit of %s", path, size(limit))
	}
	text, err := Decode(raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

func size(n int64) string {
	if n%(1<<20) == 0 {
		return fmt.Sprintf("%d MiB", n>>20)
	}
	return fmt.Sprintf("%d bytes", n)
}

// Decode converts UTF-8 or UTF-16, with or without a byte order mark, or else Windows-1252, to
// UTF-8, and CRLF or CR to LF. Line numbers are preserved. The result may share raw's memory.
func Decode(raw []byte) ([]byte, error) {
	from, err := detect(raw)
	if err != nil {
		return nil, err
	}
	text := raw
	if from != nil {
		if text, err = from.NewDecoder().Bytes(raw); err != nil {
			return nil, err
		}
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, errNotText
	}
	for bytes.HasPrefix(text, []byte(byteOrderMark)) {
		text = text[len(byteOrderMark):]
	}
	if bytes.IndexByte(text, '\r') >= 0 {
		// A CRLF file written once more in Windows text mode ends its lines with CR CR LF.
		for _, end := range []string{"\r\r\n", "\r\n", "\r"} {
			text = bytes.ReplaceAll(text, []byte(end), []byte("\n"))
		}
	}
	return text, nil
}

var errNotText = errors.New("not a text file: it holds NUL bytes; save it as plain UTF-8 text")

// detect returns raw's encoding, or nil for UTF-8.
func detect(raw []byte) (encoding.Encoding, error) {
	if order, ok := utf16Order(raw); ok {
		if len(raw)%2 != 0 {
			return nil, errors.New("UTF-16 text that is cut off or was appended to in another encoding; save it as UTF-8")
		}
		return unicode.UTF16(order, unicode.IgnoreBOM), nil
	}
	if utf8.Valid(raw) {
		return nil, nil
	}
	if bytes.IndexByte(raw, 0) >= 0 {
		return nil, errNotText
	}
	// Reading damaged UTF-8 as Windows-1252 would garble its sound characters without a word.
	firstBad, multibyte := -1, false
	for i := 0; i < len(raw); {
		r, n := utf8.DecodeRune(raw[i:])
		if r == utf8.RuneError && n == 1 && firstBad < 0 {
			firstBad = i
		}
		multibyte = multibyte || n > 1
		i += n
	}
	if multibyte {
		line := 1 + bytes.Count(raw[:firstBad], []byte("\n"))
		return nil, fmt.Errorf("line %d is not UTF-8 (byte 0x%02X) though other text in the file is; save it as UTF-8", line, raw[firstBad])
	}
	return charmap.Windows1252, nil
}

// utf16Order recognises UTF-16 by its mark, or by the zero halves of its ASCII characters, which
// all fall on the same side of their pairs.
func utf16Order(raw []byte) (unicode.Endianness, bool) {
	switch {
	case bytes.HasPrefix(raw, []byte{0xff, 0xfe}):
		return unicode.LittleEndian, true
	case bytes.HasPrefix(raw, []byte{0xfe, 0xff}):
		return unicode.BigEndian, true
	}
	head := raw[:min(len(raw), 4096)]
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	most, fewest := max(zeros[0], zeros[1]), min(zeros[0], zeros[1])
	if most*8 <= len(head) || most <= 4*fewest {
		return unicode.LittleEndian, false
	}
	if zeros[0] > zeros[1] {
		return unicode.BigEndian, true
	}
	return unicode.LittleEndian, true
}
