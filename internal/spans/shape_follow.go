package spans

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

func newStep(literal string, h hole, other *step) *step {
	s := &step{literal: literal, other: other, hole: h}
	var last, mask [8]byte
	for n := range copy(last[:], literal[max(0, len(literal)-8):]) {
		mask[n] = 0xff
	}
	s.last, s.mask = binary.LittleEndian.Uint64(last[:]), binary.LittleEndian.Uint64(mask[:])
	for n, stop := range h.stops {
		s.ends[n] = uint64(stop) * ones
	}
	return s
}

// A value is where the text of a step's hole lies.
type value struct {
	*step
	from, to int
}

// follow goes on from a step, and returns the next values that have a use; or none, if the text has no known shape.
// The last may be one for the general reader, at pos, or a string with escapes: see textOf.
// It needs a buffer that does not slide, and takes no record that ends in its last eight bytes.
func (l *lexer) follow(s *step, values *[16]value) []value {
	for n, s := 0, s.next; ; {
		if n = s.match(l.buf, l.pos, values, n); n < 0 {
			return nil
		}
		v := &values[n]
		s, l.pos = v.step, v.to
		switch c := l.buf[v.to]; {
		case s.syntax == jsonString && c != '"':
			l.pos = v.from - 1
			if l.unescaped = l.str(); l.err != nil {
				return nil
			}
			if l.pos, v.from = l.pos-1, -1; s.use != unused {
				return values[:n+1]
			}
		case s.syntax == jsonWord && (v.from == v.to || c != ',' && c != '}'):
			l.pos = v.from
			if word := l.word(); l.err != nil || string(word) == "null" {
				l.pos, l.err, s = v.from-len(s.literal), nil, s.other
				continue
			}
			v.to = l.pos
		}
		if s.use != unused {
			if n++; n == len(values) || s.syntax == recordEnd || s.syntax == jsonValue {
				return values[:n]
			}
		}
		s = s.next
	}
}

func (l *lexer) textOf(v *value) []byte {
	if v.from < 0 {
		return l.unescaped
	}
	return l.buf[v.from:v.to]
}

// wordAt is the one read whose bounds the caller checks.
func wordAt(text *byte, i int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(text), i))[:])
}

// falseWord is "false," in the upper six bytes of a word.
const falseWord = ('f' | 'a'<<8 | 'l'<<16 | 's'<<24 | 'e'<<32 | ','<<40) << 16

// notNumber is notDigits, but lets a point pass.
func notNumber(v uint64) uint64 {
	const lows = 0x7f * ones
	low := v & lows
	return (v | (low + (0x7f-'9')*ones) | ^(low+(0x80-'0')*ones)&((low^'.'*ones)+lows)) & highs
}

// match passes over plain values, from s or its alternatives on, and puts those with a use in values from the n-th on.
// It returns the index of one more, which is plain as far as it is given; or -1.
// Most of the time goes here, so it calls nothing and reads eight bytes at a time.
func (s *step) match(b []byte, i int, values *[16]value, n int) int {
	text, limit := unsafe.SliceData(b), len(b)-8
	for s != nil {
		from := i + len(s.literal)
		if from > limit {
			s = s.other
			continue
		}
		differs := wordAt(text, max(i, from-8))&s.mask ^ s.last
		for k, literal := 0, unsafe.StringData(s.literal); k < len(s.literal)-8; k += 8 {
			differs |= wordAt(text, i+k) ^ wordAt(literal, k)
		}
		if differs != 0 {
			s = s.other
			continue
		}
		var found uint64
		switch i = from; s.syntax {
		case jsonString:
			for ; i <= limit; i += 8 {
				if found = stopsIn(wordAt(text, i)); found != 0 {
					break
				}
			}
		case cellText:
			for ; i <= limit; i += 8 {
				v := wordAt(text, i)
				found = (v ^ s.ends[0] - ones) | (v ^ s.ends[1] - ones) | (v ^ s.ends[2] - ones) | (v - ' '*ones)
				if found &= highs &^ v; found != 0 {
					break
				}
			}
		case jsonWord:
			if v := wordAt(text, i); v<<16 == falseWord {
				found = 0x80 << (8 * len("false"))
				break
			} else if !isDigit(byte(v)) {
				found = 0x80
				break
			}
			for ; i <= min(limit, from+32); i += 8 {
				if found = notNumber(wordAt(text, i)); found != 0 {
					break
				}
			}
		default:
			values[n] = value{s, from, from}
			return n
		}
		if found == 0 {
			break
		}
		i += bits.TrailingZeros64(found) >> 3
		odd := s.syntax == jsonString && b[i] != '"' || s.syntax == jsonWord && (i == from || b[i] != ',')
		if odd || s.use != unused {
			if values[n] = (value{s, from, i}); odd || n == len(values)-1 {
				return n
			}
			n++
		}
		s = s.next
	}
	return -1
}

// cellEnd returns the index of the first control character or stop from i on, or len(b).
func cellEnd(b []byte, i int, stops [3]byte) int {
	for i < len(b) && b[i] >= ' ' && b[i] != stops[0] && b[i] != stops[1] && b[i] != stops[2] {
		i++
	}
	return i
}
