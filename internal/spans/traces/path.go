package traces

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfcage/perfcage/internal/spans"
)

// A Piece is a stretch of a critical path, in Unix nanoseconds, spent in Span itself and in none
// of its children.
type Piece struct {
	Span       int32
	Start, End int64
}

// A Walker finds critical paths. It reuses its memory, so each goroutine needs its own; the zero
// value is ready.
type Walker struct {
	pieces   []Piece
	stack    []step
	children []child
}

// A step is a piece that is ready, or a clipped span that has yet to be divided among its children.
type step struct {
	Piece
	ready bool
}

type child struct {
	Piece
	before, after int64 // the starts of its neighbours in order of start
}

// Path returns the critical path under root, in time order. No piece is empty, and together they
// cover the root exactly. The slice is valid until the next call.
//
// The path is inferred from timing. Each child is clipped to its parent, and one that is not
// awaited is left out. Going back from the parent's end, the child
// that ends last at or before the current time is on the path.
func (w *Walker) Path(s *spans.Store, root int32) []Piece {
	w.pieces = w.pieces[:0]
	w.stack = append(w.stack[:0], step{Piece: Piece{root, s.Start[root], s.End(root)}})
	for len(w.stack) > 0 {
		top := w.stack[len(w.stack)-1]
		w.stack = w.stack[:len(w.stack)-1]
		switch {
		case top.Start == top.End:
		case top.ready || s.After[top.Span] == top.Span+1:
			w.pieces = append(w.pieces, top.Piece)
		default:
			w.clipChildren(s, top.Piece)
			w.divide(top.Piece)
		}
	}
	return w.pieces
}

// clipChildren lists what lies within parent of each child, in order of end. Of two that end
// together, the one that started first comes last, and so wins.
func (w *Walker) clipChildren(s *spans.Store, parent Piece) {
	kids, sorted := w.children[:0], true
	for c := parent.Span + 1; c < s.After[parent.Span]; c = s.After[c] {
		k := child{Piece{c, max(s.Start[c], parent.Start), min(s.End(c), parent.End)}, -1, math.MaxInt64}
		if k.Start >= k.End || !s.Flags[parent.Span].Awaits(s.Flags[c]) {
			continue
		}
		if len(kids) > 0 {
			last := &kids[len(kids)-1]
			last.after, k.before = k.Start, last.Start
			sorted = sorted && last.End < k.End
		}
		kids = append(kids, k)
	}
	if !sorted {
		slices.SortFunc(kids, func(a, b child) int { return cmp.Or(cmp.Compare(a.End, b.End), cmp.Compare(b.Span, a.Span)) })
	}
	w.children = kids
}

// divide pushes the parts of parent, the latest first, so that they come off the stack in time order.
func (w *Walker) divide(parent Piece) {
	now := parent.End
	var later *child
	for i := len(w.children) - 1; i >= 0; i-- {
		c := &w.children[i]
		if c.End > now && !w.barelyOverlaps(i, later, parent.End-parent.Start) {
			continue
		}
		end := min(c.End, now)
		w.stack = append(w.stack, step{Piece{parent.Span, end, now}, true}, step{Piece: Piece{c.Span, c.Start, end}})
		now, later = c.Start, c
	}
	w.stack = append(w.stack, step{Piece{parent.Span, parent.Start, now}, true})
}

// barelyOverlaps reports whether child i runs before later but for the slack of recorded times: it
// starts and ends first, they overlap by under 1% of the parent, and no other sibling starts or
// ends in the overlap.
func (w *Walker) barelyOverlaps(i int, later *child, parentLength int64) bool {
	c := &w.children[i]
	return c.Start < later.Start && c.End < later.End && c.End-later.Start <= (parentLength-1)/100 &&
		later.before < later.Start && later.after > c.End &&
		w.children[i+1].End > c.End && (i == 0 || w.children[i-1].End < later.Start)
}

// Own returns the part of span i that none of its children covers.
func Own(s *spans.Store, i int32) int64 {
	own, covered, end := s.Dur[i], s.Start[i], s.End(i)
	for c := i + 1; c < s.After[i]; c = s.After[c] {
		if from, to := max(s.Start[c], covered), min(s.End(c), end); from < to && s.Flags[c]&spans.Detached == 0 {
			own -= to - from
			covered = to
		}
	}
	return own
}
