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

// follow goes on from a step to the next whose value has a use, or returns nil if the text has no known shape.
// It needs a buffer that does not slide, and takes no record that ends in its last eight bytes.
func (l *lexer) follow(s *step) (_ *step, value []byte) {
	for s = s.next; ; {
		var from, to int
		if s, from, to = s.match(l.buf, l.pos); s == nil {
			return nil, nil
		}
		l.pos, value = to, l.buf[from:to]
		switch c := l.buf[to]; {
		case s.syntax == jsonString && c != '"':
			l.pos = from - 1
			if value = l.str(); l.err != nil {
				return nil, nil
			}
			l.pos--
		case s.syntax == jsonWord && (from == to || c != ',' && c != '}'):
			l.pos = from
			if value = l.word(); l.err != nil || string(value) == "null" {
				l.pos, l.err, s = from-len(s.literal), nil, s.other
				continue
			}
		}
		if s.use != unused {
			return s, value
		}
		s = s.next
	}
}

// wordAt is the one read whose bounds the caller checks.
func wordAt(text *byte, i int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(text), i))[:])
}

// match passes over the steps, from s or its alternatives on, whose values are plain and have no use. It returns the
// next, and how far its value is plain. Most of the time goes here, so it calls nothing and reads eight bytes at a time.
func (s *step) match(b []byte, i int) (_ *step, from, to int) {
	text, limit := unsafe.SliceData(b), len(b)-8
	for s != nil {
		n := len(s.literal)
		from = i + n
		if from > limit {
			s = s.other
			continue
		}
		differs := wordAt(text, max(i, from-8))&s.mask ^ s.last
		for k, literal := 0, unsafe.StringData(s.literal); k < n-8; k += 8 {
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
				if found = ((v ^ s.ends[0] - ones) | (v ^ s.ends[1] - ones) | (v ^ s.ends[2] - ones) | (v - ' '*ones)) &^ v & highs; found != 0 {
					break
				}
			}
		case jsonWord:
			for ; i <= min(limit, from+32); i += 8 {
				if found = notDigits(wordAt(text, i)); found != 0 {
					break
				}
			}
		default:
			return s, from, from
		}
		if found == 0 {
			break
		}
		i += bits.TrailingZeros64(found) >> 3
		if s.use != unused || s.syntax == jsonString && b[i] != '"' || s.syntax == jsonWord && (i == from || b[i] != ',') {
			return s, from, i
		}
		s = s.next
	}
	return nil, 0, 0
}

// cellEnd returns the index of the first control character or stop from i on, or len(b).
func cellEnd(b []byte, i int, stops [3]byte) int {
	for i < len(b) && b[i] >= ' ' && b[i] != stops[0] && b[i] != stops[1] && b[i] != stops[2] {
		i++
	}
	return i
}
