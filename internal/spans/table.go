package spans

import (
	"math/bits"
	"math/rand/v2"
	"runtime/debug"
	"slices"
)

type traceID struct{ hi, lo uint64 }

// A row is one span record as a reader found it.
type row struct {
	trace      traceID
	id, parent uint64
	start, dur int64
	name       uint32
	resource   uint32 // 0 until the enclosing object names one; or byProcess
	attrsAt    uint32 // into the batch's attrs
	attrCount  uint16
	flags      Flags
}

// byProcess marks a resource that is still the name of a Jaeger process.
const byProcess = 1 << 31

// A batch is a run of rows with their attributes.
type batch struct {
	rows  []row
	attrs []AttrID
}

func (b *batch) reset() { b.rows, b.attrs = b.rows[:0], b.attrs[:0] }

// add appends r, whose attributes are those appended since b.attrs had the length from.
func (b *batch) add(r *row, from int) {
	b.rows = append(b.rows, *r)
	added := &b.rows[len(b.rows)-1]
	added.attrsAt, added.attrCount = uint32(from), uint16(min(len(b.attrs)-from, maxAttrsPerSpan))
}

const (
	pageBits = 12
	pageSize = 1 << pageBits
)

// A page holds rows as columns. Tables grow by pages, so that growing copies nothing.
type page struct {
	id         [pageSize]uint64
	start, dur [pageSize]int64
	trace      [pageSize]uint32
	name       [pageSize]uint32
	resource   [pageSize]uint32
	flags      [pageSize]Flags
}

// A treePage holds the columns that a flat store does without.
type treePage struct {
	parent [pageSize]uint64
	attrs  [pageSize]uint32
}

// A table collects rows in the order of the input.
type table struct {
	flat       bool
	n          int
	pages      []*page
	treePages  []*treePage
	spare      slab[page]
	spareTrees slab[treePage]
	traces     traceIndex
	lists      attrLists
	lost       []row   // of broken records
	released   []int32 // rows of each page
}

// A slab is pages that were allocated together, so that the system can back them with large ones of its own.
type slab[P any] []P

// take returns the n-th page of a table.
func (s *slab[P]) take(n int) *P {
	const smallTable, slabPages = 16, 128
	if n < smallTable {
		return new(P)
	}
	if len(*s) == 0 {
		*s = makeColumn[P](slabPages)
	}
	p := &(*s)[0]
	*s = (*s)[1:]
	return p
}

func (t *table) add(rows []row, attrs []AttrID) {
	for i := range rows {
		r := &rows[i]
		p, k := t.n>>pageBits, t.n&(pageSize-1)
		if p == len(t.pages) {
			t.pages = append(t.pages, t.spare.take(p))
			if !t.flat {
				t.treePages = append(t.treePages, t.spareTrees.take(p))
			}
		}
		pg := t.pages[p]
		pg.id[k], pg.start[k], pg.dur[k] = r.id, r.start, r.dur
		pg.trace[k] = t.traces.number(r.trace)
		pg.name[k] = r.name
		pg.resource[k] = r.resource
		pg.flags[k] = r.flags
		if !t.flat {
			tp := t.treePages[p]
			tp.parent[k], tp.attrs[k] = r.parent, t.lists.add(attrs[r.attrsAt:][:r.attrCount])
		}
		t.n++
	}
}

// release says that these rows will not be read again, and returns the pages that have no others to the system.
func (t *table) release(rows []int32) {
	if t.released == nil {
		t.released = make([]int32, len(t.pages))
	}
	for _, i := range rows {
		p := i >> pageBits
		t.released[p]++
		if t.released[p] == pageSize {
			t.pages[p] = nil
			if !t.flat {
				t.treePages[p] = nil
			}
		}
	}
	debug.FreeOSMemory()
}

func (t *table) at(i int) (*page, int) { return t.pages[i>>pageBits], i & (pageSize - 1) }

// mix hashes two words. Tables seed it at random, so that no file can be made to collide.
func mix(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a^0x9e3779b97f4a7c15, b^0xd1b54a32d192ed03)
	return hi ^ lo
}

// A traceIndex numbers trace ids in order of appearance, by open addressing.
type traceIndex struct {
	ids   []traceID
	slots []uint32 // number + 1
	seed  uint64
	last  uint32
}

func (x *traceIndex) number(id traceID) uint32 {
	// A row is mostly of the same trace as the one before it or, as services report traces in much
	// the same order, of the next.
	for n := x.last; n <= x.last+1 && int(n) < len(x.ids); n++ {
		if x.ids[n] == id {
			x.last = n
			return n
		}
	}
	if 2*len(x.ids) >= len(x.slots) {
		x.slots = makeColumn[uint32](max(64, 4*len(x.slots)))
		x.seed = rand.Uint64()
		x.ids = slices.Grow(x.ids, len(x.ids))
		for n, known := range x.ids {
			*x.slot(known) = uint32(n + 1)
		}
	}
	slot := x.slot(id)
	if *slot == 0 {
		x.ids = append(x.ids, id)
		*slot = uint32(len(x.ids))
	}
	x.last = *slot - 1
	return x.last
}

func (x *traceIndex) slot(id traceID) *uint32 {
	for h := mix(id.hi^x.seed, id.lo+x.seed); ; h++ {
		slot := &x.slots[h&uint64(len(x.slots)-1)]
		if *slot == 0 || x.ids[*slot-1] == id {
			return slot
		}
	}
}

const listPageBits = 16

// attrLists holds lists of attributes, each as its length and then its ids. A list equal to a recent
// one is stored once, which is most of them. Reference 0 is the empty list.
type attrLists struct {
	pages  [][]AttrID
	recent []recentList
}

type recentList struct{ hash, ref uint32 }

func (l *attrLists) add(list []AttrID) uint32 {
	if len(list) == 0 {
		return 0
	}
	if l.pages == nil {
		l.pages = [][]AttrID{make([]AttrID, 1, 1<<listPageBits)}
		l.recent = make([]recentList, 1<<13)
	}
	var h uint64
	for _, a := range list {
		h = (h + uint64(a) + 1) * 0x9e3779b97f4a7c15
	}
	recent := &l.recent[h>>51]
	if recent.hash == uint32(h>>19) && slices.Equal(l.at(recent.ref), list) {
		return recent.ref
	}
	p := len(l.pages) - 1
	if len(l.pages[p])+1+len(list) > 1<<listPageBits {
		l.pages = append(l.pages, make([]AttrID, 0, 1<<listPageBits))
		p++
	}
	*recent = recentList{uint32(h >> 19), uint32(p<<listPageBits | len(l.pages[p]))}
	l.pages[p] = append(append(l.pages[p], AttrID(len(list))), list...)
	return recent.ref
}

func (l *attrLists) at(ref uint32) []AttrID {
	if ref == 0 {
		return nil
	}
	list := l.pages[ref>>listPageBits][ref&(1<<listPageBits-1):]
	return list[1 : 1+list[0] : 1+list[0]]
}

// rewrite replaces each list by what change makes of it in place. change may shorten a list only
// in the last rewrite, since the gap that it leaves hides the next list.
func (l *attrLists) rewrite(change func([]AttrID) []AttrID) {
	for _, p := range l.pages {
		for at := 0; at < len(p); {
			n := int(p[at])
			p[at] = AttrID(len(change(p[at+1 : at+1+n])))
			at += 1 + n
		}
	}
}
