package spans

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

var (
	errCut    = errors.New("cut short")
	errSyntax = errors.New("not valid JSON")
)

// A lexer reads JSON from a window that slides over a stream. It differs from a library's in three
// ways that the readers depend on: it knows its offset and can jump, it takes the NaN and Infinity
// that Python writes, and it notices when a broken record runs into the next one.
//
// After the first error, member and element return false, so every loop ends. A slice that it
// returns is valid until the next call.
type lexer struct {
	buf  []byte
	pos  int
	base int64 // the offset of buf[0]
	// more extends buf, keeping at least what follows pos-lookBehind. It is nil for a fixed buffer.
	more func() bool
	err  error

	depth   int // open objects and arrays
	objects int // open objects
	sawKey  bool
	text    []byte
	key     []byte

	unescaped []byte // see follow
}

const lookBehind = 2

func (l *lexer) offset() int64 { return l.base + int64(l.pos) }

func (l *lexer) fail(err error) {
	if l.err == nil {
		l.err = err
	}
}

// have reports whether n bytes lie at pos, reading more if need be.
func (l *lexer) have(n int) bool {
	for len(l.buf)-l.pos < n {
		if l.more == nil || !l.more() {
			return false
		}
	}
	return true
}

// peek skips white space and returns the next byte, or 0 if it failed.
func (l *lexer) peek() byte {
	if l.pos < len(l.buf) && l.buf[l.pos] > ' ' {
		return l.buf[l.pos]
	}
	return l.skipSpace()
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

func (l *lexer) skipSpace() byte {
	var last byte
	for l.have(1) {
		b, i := l.buf, l.pos
		for i < len(b) && isSpace(b[i]) {
			last = b[i]
			for i++; i+8 <= len(b) && string(b[i:i+8]) == "        "; i += 8 {
				last = ' '
			}
		}
		l.pos = i
		if i == len(b) {
			continue
		}
		c := b[i]
		if c == '{' && last == '\n' && l.objects > 0 && l.atRecord() {
			l.fail(errCut)
			return 0
		}
		return c
	}
	l.fail(errCut)
	return 0
}

var recordStarts = []string{`{"resourceSpans"`, `{"resource_spans"`, `{"resourceMetrics"`, `{"resourceLogs"`, `{"batches"`, `{"Name"`}

// atRecord reports whether the text at pos is the unmistakable beginning of a record.
func (l *lexer) atRecord() bool {
	l.have(len(`{"resourceMetrics"`))
	rest := l.buf[l.pos:]
	for _, start := range recordStarts {
		if len(rest) >= len(start) && string(rest[:len(start)]) == start {
			return true
		}
	}
	return false
}

// enter opens the object or array that bracket begins. It skips any other value and returns false.
func (l *lexer) enter(bracket byte) bool {
	if l.peek() != bracket {
		l.skip()
		return false
	}
	if l.depth == MaxDepth {
		l.fail(errTooDeep)
		return false
	}
	l.pos++
	l.depth++
	if bracket == '{' {
		l.objects++
	}
	return true
}

// element reports whether the open array has an n-th element, and closes the array if not.
func (l *lexer) element(n int) bool { return l.next(n, ']') }

// next lets a comma stand before the closer, as it does after an edit by hand.
func (l *lexer) next(n int, closer byte) bool {
	if l.err != nil {
		return false
	}
	c := l.peek()
	if n > 0 && c == ',' {
		l.pos++
		c = l.peek()
	} else if n > 0 && c != closer {
		l.fail(errSyntax)
	}
	if c != closer {
		return l.err == nil
	}
	l.pos++
	l.depth--
	if closer == '}' {
		l.objects--
	}
	return false
}

// member reads the n-th key of the open object into l.key, or closes the object.
func (l *lexer) member(n int) bool {
	if !l.next(n, '}') {
		return false
	}
	if l.peek() != '"' {
		l.fail(errSyntax)
		return false
	}
	l.sawKey = true
	l.key = append(l.key[:0], head(l.str())...)
	if l.err != nil || l.peek() != ':' {
		l.fail(errSyntax)
		return false
	}
	l.pos++
	return true
}

// skip passes over one value.
func (l *lexer) skip() {
	switch l.peek() {
	case '"':
		l.rawString()
	case '{':
		if l.enter('{') {
			for n := 0; l.member(n); n++ {
				l.skip()
			}
		}
	case '[':
		if l.enter('[') {
			for n := 0; l.element(n); n++ {
				l.skip()
			}
		}
	default:
		l.word()
	}
}

// valueType is what scalar found.
type valueType uint8

const (
	null valueType = iota
	quoted
	bare
	compound
)

// scalar returns the text of a string, number or boolean. It skips an object or array.
func (l *lexer) scalar() ([]byte, valueType) {
	switch l.peek() {
	case '"':
		return l.str(), quoted
	case '{', '[':
		l.skip()
		return nil, compound
	}
	if w := l.word(); len(w) > 0 && string(w) != "null" {
		return w, bare
	}
	return nil, null
}

func isDigit(c byte) bool { return c-'0' < 10 }

// word reads a number or a literal.
func (l *lexer) word() []byte {
	if l.err != nil {
		return nil
	}
	const longest = 1024
	n := 0
	for ; n < longest; n++ {
		if l.pos+n == len(l.buf) && !l.have(n+1) {
			l.pos += n
			l.fail(errCut)
			return nil
		}
		if c := l.buf[l.pos+n]; !isDigit(c) && c|0x20-'a' >= 26 && c != '.' && c != '-' && c != '+' {
			break
		}
	}
	w := l.buf[l.pos : l.pos+n]
	switch string(w) {
	case "null", "true", "false", "NaN", "Infinity":
	default:
		if n == 0 || n == longest || !isDigit(w[0]) && w[0] != '-' {
			l.fail(errSyntax)
			return nil
		}
	}
	l.pos += n
	return w
}

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// stopsIn looks at eight bytes. Its lowest set bit is in the first that is a quote, backslash or newline.
func stopsIn(v uint64) uint64 {
	return ((v ^ '"'*ones - ones) | (v ^ '\\'*ones - ones) | (v ^ '\n'*ones - ones)) &^ v & highs
}

// stringStop returns the index of the first quote, backslash or newline from i on, or len(b).
func stringStop(b []byte, i int) int {
	for ; i+8 <= len(b); i += 8 {
		if m := stopsIn(binary.LittleEndian.Uint64(b[i : i+8 : i+8])); m != 0 {
			return i + bits.TrailingZeros64(m)>>3
		}
	}
	for i < len(b) && b[i] != '"' && b[i] != '\\' && b[i] != '\n' {
		i++
	}
	return i
}

// rawString reads the string at pos, as it is written. A line end within it means a cut record.
func (l *lexer) rawString() (raw []byte, escaped bool) {
	for n := 1; ; {
		n = stringStop(l.buf, l.pos+n) - l.pos
		switch rest := l.buf[l.pos+n:]; {
		case n > MaxRecord:
			l.fail(errTooLong)
			return nil, false
		case len(rest) == 0 || len(rest) == 1 && rest[0] == '\\':
			if !l.have(n + len(rest) + 1) {
				l.pos = len(l.buf)
				l.fail(errCut)
				return nil, false
			}
		case rest[0] == '"':
			raw = l.buf[l.pos+1 : l.pos+n]
			l.pos += n + 1
			return raw, escaped
		case rest[0] == '\\' && rest[1] != '\n':
			n, escaped = n+2, true
		default:
			l.pos += n
			l.fail(errCut)
			return nil, false
		}
	}
}

func (l *lexer) str() []byte {
	raw, escaped := l.rawString()
	if !escaped {
		return raw
	}
	l.text = unescape(l.text[:0], raw)
	return l.text
}

// unescape appends raw with its escapes undone. An unknown escape stays as it is written.
func unescape(dst, raw []byte) []byte {
	for {
		i := bytes.IndexByte(raw, '\\')
		if i < 0 {
			return append(dst, raw...)
		}
		dst, raw = append(dst, raw[:i]...), raw[i:]
		size := 2
		if k := bytes.IndexByte([]byte(`"\/bfnrt`), raw[1]); k >= 0 {
			dst = append(dst, "\"\\/\b\f\n\r\t"[k])
		} else if r := codeUnit(raw); r < 0 {
			dst = append(dst, raw[:2]...)
		} else if pair := utf16.DecodeRune(r, codeUnit(raw[6:])); pair != utf8.RuneError {
			dst, size = utf8.AppendRune(dst, pair), 12
		} else {
			dst, size = utf8.AppendRune(dst, r), 6
		}
		raw = raw[size:]
	}
}

// codeUnit reads \uXXXX, or returns -1.
func codeUnit(b []byte) rune {
	if len(b) < 6 || b[0] != '\\' || b[1] != 'u' {
		return -1
	}
	n, err := strconv.ParseUint(string(b[2:6]), 16, 16)
	if err != nil {
		return -1
	}
	return rune(n)
}
