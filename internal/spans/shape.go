package spans

import (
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
	ends        [3]uint64 // the hole's stops, in every byte
	last, mask  uint64    // the literal's last word, or all of a short one
	next, other *step     // the first that may follow it, and the next that may stand in its place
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
			*link = newStep(string(literal), h, *link)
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

func afterSpace(b []byte, i int) int {
	for i < len(b) && isSpace(b[i]) {
		i++
	}
	return i
}

// view and bytesOf spare a copy of every value. What view returns must not outlive b, nor what bytesOf returns be changed.
func view(b []byte) string    { return unsafe.String(unsafe.SliceData(b), len(b)) }
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
