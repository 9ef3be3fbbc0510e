package judge

import (
	"sort"
	"time"

	"github.com/perfcage/perfcage/artifacts"
)

// stalls is the stretches in which the harness did not run. Each begins at the last sign of life,
// so its first moments may have been healthy.
type stalls struct {
	list   []artifacts.Window
	totals []time.Duration // of those before each, and last of all
}

func newStalls(list []artifacts.Window) stalls {
	s := stalls{list, make([]time.Duration, len(list)+1)}
	for i, w := range list {
		s.totals[i+1] = s.totals[i] + w.End - w.Start
	}
	return s
}

// next is the index of the first that ends after t.
func (s stalls) next(t time.Duration) int {
	return sort.Search(len(s.list), func(i int) bool { return s.list[i].End > t })
}

// before is the time lost until t.
func (s stalls) before(t time.Duration) time.Duration {
	i := s.next(t)
	if i == len(s.list) {
		return s.totals[i]
	}
	return s.totals[i] + max(0, t-s.list[i].Start)
}

func (s stalls) between(from, to time.Duration) time.Duration { return s.before(to) - s.before(from) }

// resuming is how long the harness may take, after a stall, to notice what ended in it.
const resuming = 20 * time.Millisecond

// hid reports whether an operation ended as the harness came back, so that its reply may have been waiting.
func (s stalls) hid(o Operation) bool {
	i := s.next(o.Done() - resuming)
	return i < len(s.list) && o.Due() < s.list[i].End && 2*o.Done() > s.list[i].Start+s.list[i].End
}

// A catchUp is a stretch in which what fell due may have been delayed by a stall, by at most so much.
type catchUp struct {
	artifacts.Window
	delay time.Duration
	burst bool // it is the stall itself, whose operations were all sent at once
}

// catchUps follows each stall at a fixed rate until its backlog has gone. To send operations up to d
// late delays none in a queue by more than d. Those that fall due while the burst is served wait
// for that at most, and so on for as long as each such wait is shorter than the last.
func (s stalls) catchUps(ops *Operations) (catchUps []catchUp) {
	for i, stall := range s.list {
		w := catchUp{stall, stall.End - stall.Start, true}
		for {
			catchUps = append(catchUps, w)
			due, served := ops.Between(w.Start, w.End), w.End
			for j := range due.Len() {
				served = max(served, due.At(j).Done())
			}
			next := catchUp{Window: artifacts.Window{Start: w.End, End: served}, delay: served - w.End}
			if w.burst && next.delay >= w.delay {
				next.End, next.delay = w.End+w.delay-1, w.delay-1
			}
			if i+1 < len(s.list) {
				next.End = min(next.End, s.list[i+1].Start)
			}
			if next.End <= next.Start || next.delay >= w.delay {
				break
			}
			w = next
		}
	}
	return catchUps
}
