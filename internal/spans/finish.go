package spans

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/perfcage/perfcage/internal/text"
)

// stageRows is how many rows are moved to the store before the table's memory is given back, so that
// a large input is never held twice.
const stageRows = 1 << 20

// finish turns the table into a store, and uses the table up. q holds what the readers counted.
func finish(t *table, d *dictionary, q Quality) (*Store, error) {
	s := &Store{Quality: q, textIDs: d.textIDs, lists: &t.lists, resources: d.resources, details: d.details, redactor: d.redactor}
	if d.wholeAll {
		s.ids = []spanIDs{}
	}
	d.detailIDs = nil
	s.Quality.DetailsCut = d.dropped.Load()
	for budget := range detailBudgets {
		s.Quality.DetailsCut = s.Quality.DetailsCut || d.full(budget)
	}
	t.traces.slots, t.lists.recent, t.spare, t.spareTrees = nil, nil, nil, nil
	counts, earliest, err := s.countTraceRows(t, d)
	if err != nil {
		return nil, err
	}
	s.redactMessages()
	s.resolveLinks(t)
	traces := make([]uint32, 0, len(counts))
	for n, c := range counts {
		if c > 0 {
			traces = append(traces, uint32(n))
		}
	}
	if !t.flat {
		slices.SortFunc(traces, func(a, b uint32) int {
			if earliest[a] != earliest[b] {
				return cmp.Compare(earliest[a], earliest[b])
			}
			x, y := t.traces.ids[a], t.traces.ids[b]
			return cmp.Or(cmp.Compare(x.hi, y.hi), cmp.Compare(x.lo, y.lo))
		})
	}

	// A counting sort: the rows of the k-th trace are order[first[k]:first[k+1]].
	first, next := make([]int32, len(traces)+1), counts
	for k, n := range traces {
		first[k+1] = first[k] + counts[n]
		next[n] = first[k]
	}
	order := makeColumn[int32](t.n)
	for i := range t.n {
		pg, k := t.at(i)
		order[next[pg.trace[k]]] = int32(i)
		next[pg.trace[k]]++
	}

	s.allocate(t.n, t.flat)
	kept := make([]int32, len(traces))
	linkers := make([]*linker, runtime.GOMAXPROCS(0))
	for w := range linkers {
		linkers[w] = newLinker(t, s)
	}
	var renumbering sync.WaitGroup
	if !t.flat {
		renumbering.Go(func() { s.renumberAttributes(d) })
	}
	stages := 1 + t.n/stageRows
	for stage := range stages {
		// boundary is the first trace of a linker's part.
		boundary := func(w int) int {
			k, _ := slices.BinarySearch(first[:len(traces)], int32(t.n*(stage*len(linkers)+w)/(stages*len(linkers))))
			return k
		}
		var linking sync.WaitGroup
		for w, l := range linkers {
			linking.Go(func() {
				for k, hi := boundary(w), boundary(w+1); k < hi; k++ {
					kept[k] = l.trace(t.traces.ids[traces[k]], order[first[k]:first[k+1]], first[k])
				}
			})
		}
		linking.Wait()
		if stages > 1 {
			t.release(order[first[boundary(0)]:first[boundary(len(linkers))]])
		}
	}
	renumbering.Wait()
	for _, l := range linkers {
		s.addFindings(&l.findings)
		t.lost = append(t.lost, l.lost...)
	}
	s.addLost(t.lost, d)

	// Close the gaps that duplicates and untimed rows have left.
	s.first = append(make([]int32, 0, len(first)), 0)
	s.traceIDs = make([]traceID, 0, len(traces))
	var at int32
	for k, n := range kept {
		if n == 0 {
			continue
		}
		if at != first[k] {
			s.copySpans(at, s, first[k], n)
		}
		at += n
		s.first = append(s.first, at)
		s.traceIDs = append(s.traceIDs, t.traces.ids[traces[k]])
	}
	s.truncate(at)
	t.pages, t.treePages, t.traces = nil, nil, traceIndex{}
	return s, nil
}

// countTraceRows counts the rows of each trace and finds its earliest start. It also fills s.Ops, and
// replaces the name of each row that counts by its operation.
func (s *Store) countTraceRows(t *table, d *dictionary) (counts []int32, earliest []int64, err error) {
	counts = make([]int32, len(t.traces.ids))
	earliest = make([]int64, len(t.traces.ids))
	for n := range earliest {
		earliest[n] = math.MaxInt64
	}
	var ops []Operation
	numbers := map[uint64]uint32{}
	var recent [1 << 10]struct { // spares most rows the map
		key uint64
		n   uint32
	}
	q := &s.Quality
	q.Records = t.n
	for i := range t.n {
		pg, k := t.at(i)
		counts[pg.trace[k]]++
		if pg.resource[k]&byProcess != 0 {
			pg.resource[k] = 0
		}
		switch f := pg.flags[k]; {
		case f&malformed != 0:
			q.Malformed++
			continue
		case f&untimed != 0:
			q.Untimed++
			continue
		case f&negative != 0:
			q.Negative++
			continue
		case f&NoStart == 0:
			earliest[pg.trace[k]] = min(earliest[pg.trace[k]], pg.start[k])
		}
		if pg.flags[k]&NoOutcome != 0 {
			q.NoOutcome++
		}
		service := d.resources[pg.resource[k]].service // never 0, so no key is
		key := uint64(service)<<32 | uint64(pg.name[k])
		r := &recent[key*0x9e3779b97f4a7c15>>54]
		if r.key != key {
			n, ok := numbers[key]
			if !ok {
				if len(ops) == MaxOperations {
					return nil, nil, errOperations
				}
				n = uint32(len(ops))
				numbers[key] = n
				ops = append(ops, Operation{d.names[service], d.names[pg.name[k]]})
			}
			r.key, r.n = key, n
		}
		pg.name[k] = r.n
	}
	unifySpellings(ops)
	s.Ops = slices.Compact(slices.SortedFunc(slices.Values(ops), compareOps))
	rank := make([]uint32, len(ops))
	for n, op := range ops {
		at, _ := slices.BinarySearchFunc(s.Ops, op, compareOps)
		rank[n] = uint32(at)
	}
	for i := range t.n {
		if pg, k := t.at(i); pg.flags[k]&leftOut == 0 {
			pg.name[k] = rank[pg.name[k]]
		}
	}
	return counts, earliest, nil
}

func compareOps(a, b Operation) int {
	return cmp.Or(strings.Compare(a.Service, b.Service), strings.Compare(a.Name, b.Name))
}

// unifySpellings gives one spelling to the services, and then to the names in each, that differ only in what does not show.
// One that has no twin stays as it was recorded.
func unifySpellings(ops []Operation) {
	join := func(part func(*Operation) (scope string, name *string)) {
		spellings := map[[2]string]string{}
		for i := range ops {
			scope, name := part(&ops[i])
			key := [2]string{scope, text.Visible(*name)}
			if first, known := spellings[key]; !known {
				spellings[key] = *name
			} else if first != *name {
				spellings[key] = key[1]
			}
		}
		for i := range ops {
			scope, name := part(&ops[i])
			*name = spellings[[2]string{scope, text.Visible(*name)}]
		}
	}
	join(func(op *Operation) (string, *string) { return "", &op.Service })
	join(func(op *Operation) (string, *string) { return op.Service, &op.Name })
}

// renumberAttributes sorts the attributes that are in use, and drops those of id-like keys.
func (s *Store) renumberAttributes(d *dictionary) {
	used := make([]bool, len(d.attrs))
	each := func(change func([]AttrID) []AttrID) {
		s.lists.rewrite(change)
		for i := range s.resources {
			s.resources[i].attrs = change(s.resources[i].attrs)
		}
	}
	each(func(list []AttrID) []AttrID {
		for _, a := range list {
			if a&detailBit == 0 {
				used[a] = true
			}
		}
		return list
	})
	var ids []AttrID
	renumbered := make([]AttrID, len(d.attrs))
	for id, a := range d.attrs {
		renumbered[id] = noAttr
		k := d.keys[a.Key]
		if _, pinned := k.pinned[a.Value]; used[id] && (pinned || !k.idLike) {
			ids = append(ids, AttrID(id))
		}
	}
	slices.SortFunc(ids, func(a, b AttrID) int {
		return cmp.Or(strings.Compare(d.attrs[a].Key, d.attrs[b].Key), strings.Compare(d.attrs[a].Value, d.attrs[b].Value))
	})
	s.Attributes = make([]Attribute, len(ids))
	for n, id := range ids {
		s.Attributes[n], renumbered[id] = d.attrs[id], AttrID(n)
	}
	each(func(list []AttrID) []AttrID {
		kept := list[:0]
		for _, a := range list {
			if a&detailBit != 0 {
				kept = append(kept, a)
			} else if renumbered[a] != noAttr {
				kept = append(kept, renumbered[a])
			}
		}
		return kept
	})
	for key, k := range d.keys {
		if k.idLike {
			s.Quality.IDLikeKeys = append(s.Quality.IDLikeKeys, key)
		}
	}
	slices.Sort(s.Quality.IDLikeKeys)
	s.Quality.TooManyKeys = d.tooManyKeys
}

func (s *Store) addFindings(f *findings) {
	q := &s.Quality
	if q.MissingParents == 0 && f.missing > 0 {
		if text, ok := s.textIDs[f.missingIn]; ok {
			q.MissingExample = "a span of trace " + text // its span ids are likely text too, and only hashes are kept
		} else {
			q.MissingExample = fmt.Sprintf("span %016x of trace %016x%016x", f.missingID, f.missingIn.hi, f.missingIn.lo)
		}
	}
	q.Duplicates += f.duplicates
	q.MissingParents += f.missing
	q.ReusedIDs += f.reused
	q.Cycles += f.cycles
	q.Skewed += f.skewed
	q.MaxSkew = max(q.MaxSkew, f.maxSkew)
}
