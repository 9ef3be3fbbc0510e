package traces

import (
	"cmp"
	"slices"

	"github.com/perfcage/perfcage/internal/spans"
)

// An Entry is an entry point: an operation at which requests start. A request is a root span with
// everything under it, and is named by that span's index. A trace usually holds one.
type Entry struct {
	Op uint32
	// Orphans says that these roots name a parent which is not in the store, so they may be mere
	// parts of requests. An operation with roots of both sorts has two entries.
	Orphans bool
	// Roots is in the store's order, which is that of the traces' starts.
	Roots []int32
}

// Entries returns the entry points: those with true roots first, and the busier first.
func Entries(s *spans.Store) []Entry {
	var entries []Entry
	number := make([]int32, 2*len(s.Ops)) // index + 1
	for root := int32(0); int(root) < s.Len(); root = s.After[root] {
		orphan := s.Flags[root]&spans.Orphan != 0
		key := 2 * s.Op[root]
		if orphan {
			key++
		}
		if number[key] == 0 {
			entries = append(entries, Entry{Op: s.Op[root], Orphans: orphan})
			number[key] = int32(len(entries))
		}
		e := &entries[number[key]-1]
		e.Roots = append(e.Roots, root)
	}
	slices.SortFunc(entries, func(a, b Entry) int {
		if a.Orphans != b.Orphans {
			if a.Orphans {
				return 1
			}
			return -1
		}
		return cmp.Or(cmp.Compare(len(b.Roots), len(a.Roots)), cmp.Compare(a.Op, b.Op))
	})
	return entries
}

// ByLength returns a copy of roots, the shortest first and equals in the store's order.
func ByLength(s *spans.Store, roots []int32) []int32 {
	type keyed struct {
		dur  int64
		root int32
	}
	keys := make([]keyed, len(roots))
	for i, root := range roots {
		keys[i] = keyed{s.Dur[root], root}
	}
	slices.SortFunc(keys, func(a, b keyed) int {
		if a.dur != b.dur {
			return cmp.Compare(a.dur, b.dur)
		}
		return cmp.Compare(a.root, b.root)
	})
	sorted := make([]int32, len(roots))
	for i, k := range keys {
		sorted[i] = k.root
	}
	return sorted
}

// Bands returns the typical and the tail requests among roots sorted by ByLength. Typical is the
// middle half. The tail is the slowest 1%, widened to five requests while that is at most a tenth,
// and never empty.
func Bands(sorted []int32) (typical, tail []int32) {
	n := len(sorted)
	slow := min(max((n+99)/100, min(5, n/10)), n)
	return sorted[n/4 : max(n-(n+3)/4, min(n, 1))], sorted[n-slow:]
}
