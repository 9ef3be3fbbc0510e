package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/wlynxg/chardet"
	"github.com/wlynxg/chardet/consts"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// HeadSize is how much of a text Wide looks at: a mark, or four characters of UTF-32.
const HeadSize = 16

// Wide returns the UTF-16 or UTF-32 that a text with this beginning is in, or nil. The library's
// other answers are guesses from letter counts, which take a UTF-8 file with one accent for Latin-1.
func Wide(head []byte) encoding.Encoding {
	return map[string]encoding.Encoding{
		consts.UTF16Le: unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		consts.UTF16Be: unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		consts.UTF32Le: utf32.UTF32(utf32.LittleEndian, utf32.UseBOM),
		consts.UTF32Be: utf32.UTF32(utf32.BigEndian, utf32.UseBOM),
	}[chardet.Detect(head[:min(len(head), HeadSize)]).Encoding]
}

// Narrow converts text that is not Wide to UTF-8. What is not UTF-8 already is legacy text, and is
// read as Windows-1252. A mixture is refused, since either reading would garble a part of it.
func Narrow(raw []byte) (text []byte, legacy bool, err error) {
	if utf8.Valid(raw) {
		return raw, false, nil
	}
	if bytes.ContainsFunc(raw, isMultibyte) || bytes.Contains(raw, []byte("\ufffd")) {
		_, bad, _ := transform.Bytes(encoding.UTF8Validator, raw)
		line := 1 + bytes.Count(raw[:bad], []byte("\n"))
		return nil, false, fmt.Errorf("line %d is not UTF-8 (byte 0x%02X) though other text in the file is; save it as UTF-8", line, raw[bad])
	}
	text, err = convert(charmap.Windows1252, raw)
	return text, true, err
}

// isMultibyte leaves out U+FFFD, which also stands for each byte that is not UTF-8.
func isMultibyte(r rune) bool { return r >= utf8.RuneSelf && r != utf8.RuneError }

// convert decodes raw. It measures a long text first, since a buffer that grows leaves copies behind.
func convert(from encoding.Encoding, raw []byte) ([]byte, error) {
	size := int64(len(raw))
	if size > 64<<10 {
		size, _ = io.Copy(io.Discard, from.NewDecoder().Reader(bytes.NewReader(raw))) // Append meets the same error
	}
	text, _, err := transform.Append(from.NewDecoder(), make([]byte, 0, size+utf8.UTFMax), raw)
	return text, err
}

// LegacyWarning is what to say, once, of an input that held legacy text.
func LegacyWarning(name string) string {
	return name + " is not Unicode and was read as Windows-1252, which garbles other alphabets such as Cyrillic; save it as UTF-8"
}

// decode converts a whole file to UTF-8 without a mark, and CRLF or CR to LF. Line numbers are preserved.
// It may overwrite raw.
func decode(raw []byte) (text []byte, legacy bool, err error) {
	if wide := Wide(raw); wide != nil {
		if len(raw)%2 != 0 {
			return nil, false, errors.New("UTF-16 text that is cut off or was appended to in another encoding; save it as UTF-8")
		}
		raw, _ = convert(wide, raw) // it replaces what it cannot read
	}
	if bytes.IndexByte(raw, 0) >= 0 {
		return nil, false, errors.New("not a text file: it holds NUL bytes; save it as plain UTF-8 text")
	}
	text, legacy, err = Narrow(raw)
	if bytes.IndexByte(text, '\r') >= 0 {
		// A CRLF file written once more in Windows text mode ends its lines with CR CR LF.
		for _, end := range []string{"\r\r\n", "\r\n", "\r"} {
			text = endLinesWithLF(text, []byte(end))
		}
	}
	return bytes.TrimLeft(text, "\ufeff"), legacy, err
}

// endLinesWithLF is bytes.ReplaceAll(text, end, LF) without the copy.
func endLinesWithLF(text, end []byte) []byte {
	out := text[:0]
	for {
		line, rest, found := bytes.Cut(text, end)
		out = append(out, line...)
		if !found {
			return out
		}
		out, text = append(out, '\n'), rest
	}
}
