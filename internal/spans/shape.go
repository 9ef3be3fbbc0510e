package spans

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// A shape is the text of a record without its values. Exporters write few shapes, so a worker learns them from the
// records that it meets, and then only compares the text between the values. Shapes that begin alike share steps.
type shapes struct {
	root    step
	steps   int
	lessons int // left in this chunk
}

// These bound what an input costs in which no two records are alike.
const (
	lessonsPerChunk = 16
	maxSteps        = 1 << 15
	maxBranches     = 64
	maxShapeValues  = 400
	maxShapeDepth   = 12
	maxLiteral      = 1 << 10
)

// A step is a piece of fixed text and the value after it.
type step struct {
	literal     string
	next, other *step // the first that may follow it, and the next that may stand in its place
	hole
}

// A hole is where a shape has a value, and what that value is for.
type hole struct {
	syntax   syntax
	use      use
	stops    [3]byte // which end a cell, as any control character does
	key      string
	column   *column
	from, to int // in the text from which it was learnt
}

type syntax uint8

const (
	recordEnd syntax = iota // no value follows
	jsonString
	jsonWord  // a number or a truth value
	jsonValue // anything, which the general reader reads
	cellText
)

// learn adds the shape of text[from:to], which has these holes.
func (s *shapes) learn(text []byte, from, to int, holes []hole) {
	at := &s.root
	for _, h := range append(holes, hole{from: to, use: useRecord}) {
		literal := text[from:h.from]
		from = h.to
		// The longest comes first, since it may begin with another.
		link, branches := &at.next, 0
		for ; *link != nil && len((*link).literal) >= len(literal); link, branches = &(*link).other, branches+1 {
			if (*link).literal == string(literal) && (*link).syntax == h.syntax && (*link).use == h.use {
				break
			}
		}
		if *link == nil || len((*link).literal) < len(literal) {
			for rest := *link; rest != nil; rest = rest.other {
				branches++
			}
			if branches == maxBranches || len(literal) > maxLiteral {
				return
			}
			*link = &step{literal: string(literal), other: *link, hole: h}
			s.steps++
		}
		at = *link
	}
}

// mayLearn counts a lesson, if one is left.
func (s *shapes) mayLearn() bool {
	s.lessons--
	return s.lessons >= 0 && s.steps < maxSteps
}

// follow goes on from a step to the next whose value has a use, or returns nil if the text has no known shape.
// It needs a buffer that does not slide.
func (l *lexer) follow(s *step) (_ *step, value []byte) {
	b, i := l.buf, l.pos
	for s = s.next; s != nil; {
		from := i + len(s.literal)
		if from > len(b) || string(b[i:from]) != s.literal {
			s = s.other
			continue
		}
		i = from
		switch s.syntax {
		case jsonString:
			for ; i+8 <= len(b); i += 8 {
				if m := stops(b[i : i+8 : i+8]); m != 0 {
					i += bits.TrailingZeros64(m) >> 3
					break
				}
			}
			if i == len(b) || b[i] != '"' {
				l.pos = from - 1
				if value = l.str(); l.err != nil {
					return nil, nil
				}
				if i = l.pos - 1; s.use != unused {
					l.pos = i
					return s, value
				}
			}
		case jsonWord:
			if i = l.wordEnd(from); i == from {
				i, s = from-len(s.literal), s.other
				continue
			}
		case cellText:
			i = cellEnd(b, i, s.stops)
		}
		if s.use != unused {
			l.pos = i
			return s, b[from:i]
		}
		s = s.next
	}
	return nil, nil
}

// wordEnd returns i if no number or truth value stands there.
func (l *lexer) wordEnd(i int) int {
	b, end := l.buf, i
	for ; end+8 <= len(b) && end < i+32; end += 8 {
		if m := notDigits(binary.LittleEndian.Uint64(b[end:])); m != 0 {
			end += bits.TrailingZeros64(m) >> 3
			if b[end] == ',' || b[end] == '}' {
				return end
			}
			break
		}
	}
	l.pos = i
	if w := l.word(); l.err == nil && string(w) != "null" {
		return l.pos
	}
	l.err = nil
	return i
}

// cellEnd returns the index of the first control character or stop from i on, or len(b).
func cellEnd(b []byte, i int, stops [3]byte) int {
	x, y, z := uint64(stops[0])*ones, uint64(stops[1])*ones, uint64(stops[2])*ones
	for ; i+8 <= len(b); i += 8 {
		v := binary.LittleEndian.Uint64(b[i : i+8 : i+8])
		if m := ((v ^ x - ones) | (v ^ y - ones) | (v ^ z - ones) | (v - ' '*ones)) &^ v & highs; m != 0 {
			return i + bits.TrailingZeros64(m)>>3
		}
	}
	for i < len(b) && b[i] >= ' ' && b[i] != stops[0] && b[i] != stops[1] && b[i] != stops[2] {
		i++
	}
	return i
}

// A tracing finds the holes of a JSON value.
type tracing struct {
	lexer
	holes []hole
}

// scalarHole makes a hole of the string, number or truth value at hand, and reports whether there is one.
func (t *tracing) scalarHole(h hole) bool {
	c := t.peek()
	if c == '{' || c == '[' || c == 'n' {
		return false
	}
	h.syntax, h.from = jsonWord, t.pos
	t.skip()
	h.to = t.pos
	if c == '"' {
		h.syntax, h.from, h.to = jsonString, h.from+1, h.to-1
	}
	t.holes = append(t.holes, h)
	return true
}

// valueHole leaves the value at hand to the general reader.
func (t *tracing) valueHole(h hole) {
	t.peek()
	h.syntax, h.from = jsonValue, t.pos
	t.skip()
	h.to = t.pos
	t.holes = append(t.holes, h)
}

// unusedHoles makes a hole of each scalar in the value at hand.
func (t *tracing) unusedHoles() {
	switch c := t.peek(); {
	case t.scalarHole(hole{}):
	case c == '{':
		for n, open := 0, t.enter('{'); open && t.member(n); n++ {
			t.unusedHoles()
		}
	case c == '[':
		for n, open := 0, t.enter('['); open && t.element(n); n++ {
			t.unusedHoles()
		}
	default:
		t.skip()
	}
}

// isEmpty passes over null, {} or [], and reports whether that is the value at hand.
func (t *tracing) isEmpty() bool {
	c, next := t.peek(), afterSpace(t.buf, t.pos+1)
	if c != 'n' && (c != '{' && c != '[' || next >= len(t.buf) || t.buf[next] != c+2) {
		return false
	}
	t.skip()
	return true
}

func newTracing(text []byte, pos int) *tracing {
	return &tracing{lexer: lexer{buf: text, pos: pos, depth: MaxDepth - maxShapeDepth}}
}

func (t *tracing) ok() bool { return t.err == nil && len(t.holes) <= maxShapeValues }

func afterSpace(b []byte, i int) int {
	for i < len(b) && isSpace(b[i]) {
		i++
	}
	return i
}

// view and bytesOf spare a copy of every value. What view returns must not outlive b, nor what bytesOf returns be changed.
func view(b []byte) string    { return unsafe.String(unsafe.SliceData(b), len(b)) }
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
