// Package textfile turns bytes into text, as editors, shells and spreadsheets save it.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"github.com/perfcage/perfcage/internal/text/input"
)

// Read returns the file at path, which may be a pipe, as UTF-8 with LF line ends and no byte order
// mark. The warning is empty unless the file was not Unicode. A file of more than limit bytes is
// refused without being read to its end. The warning and every error name the path.
func Read(path string, limit int64) (text []byte, warning string, err error) {
	file, err := input.Open(path)
	if err != nil {
		return nil, "", err
	}
	defer func() { _ = file.Close() }()
	var expected int64
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		expected = min(info.Size(), limit)
	}
	raw := &io.LimitedReader{R: file, N: limit + 1}
	in := NewReader(raw)
	// With room to grow a little when it is decoded, since a buffer that doubles leaves a copy behind.
	buffer := bytes.NewBuffer(make([]byte, 0, expected+expected/9+bytes.MinRead))
	_, err = buffer.ReadFrom(in)
	switch {
	case raw.N == 0:
		err = fmt.Errorf("larger than the limit of %s", size(limit))
	case errors.Is(err, ErrUnknownEncoding):
	case err != nil:
		return nil, "", err
	default:
		err = checkText(buffer.Bytes(), in)
	}
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", path, err)
	}
	return endLinesWithLF(Unmarked(buffer.Bytes())), in.Warning(path), nil
}

// checkText refuses what would be garbled.
func checkText(text []byte, in *Reader) error {
	switch {
	case bytes.IndexByte(text, 0) >= 0:
		return errors.New("not a text file: it holds NUL bytes; save it as plain UTF-8 text")
	case !utf8.Valid(text):
		_, bad, _ := transform.Bytes(encoding.UTF8Validator, text)
		line := 1 + bytes.Count(text[:bad], []byte("\n"))
		return fmt.Errorf("line %d is not UTF-8 (byte 0x%02X) though other text in the file is; save it as UTF-8", line, text[bad])
	case in.Converted && bytes.HasSuffix(text, []byte("\ufffd")):
		return errors.New("the text is cut off, or was appended to in another encoding; save it as UTF-8")
	}
	return nil
}

// endLinesWithLF works in place, and keeps the number of lines. A CRLF file that is written once
// more in Windows text mode ends its lines with CR CR LF.
func endLinesWithLF(text []byte) []byte {
	out := text[:0]
	for {
		line, rest, found := bytes.Cut(text, []byte("\r"))
		out = append(out, line...)
		if !found {
			return out
		}
		if !bytes.HasPrefix(rest, []byte("\n")) && !bytes.HasPrefix(rest, []byte("\r\n")) {
			out = append(out, '\n')
		}
		text = rest
	}
}

func size(n int64) string {
	if n%(1<<20) == 0 {
		return fmt.Sprintf("%d MiB", n>>20)
	}
	return fmt.Sprintf("%d bytes", n)
}
