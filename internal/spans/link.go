package spans

import (
	"cmp"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// findings is a linker's part of Quality.
type findings struct {
	duplicates, missing, reused, cycles, skewed int

	maxSkew   int64
	missingID uint64
	missingIn traceID
	lost      []row
}

// A node is a row of the trace at hand. Its links are indexes into linker.nodes, or -1.
type node struct {
	id, parentID        uint64
	start, dur          int64
	op, resource, attrs uint32
	flags               Flags

	sameID                 int32
	parent, child, sibling int32
	at                     int32 // place in the store
}

// A linker removes the duplicates of one trace after another and writes its trees to the store.
// Nothing here recurses, so a trace may be of any depth.
type linker struct {
	findings
	table *table
	store *Store
	seed  uint64
	nodes []node  // those that count, then those that are left out
	spare []node  // the other half of sort's double buffer
	keys  []int32 // for sort
	timed int     // how many count
	slots []int32 // by span id: index + 1 of the first node that has it
}

func newLinker(t *table, s *Store) *linker { return &linker{table: t, store: s, seed: rand.Uint64()} }

// trace writes the rows of one trace to the store from at onwards, and returns how many it kept.
func (l *linker) trace(id traceID, rows []int32, at int32) int32 {
	l.gather(rows)
	if l.table.flat {
		if l.index() > 0 {
			l.sortAndMerge()
			l.index()
			l.joinParts()
		}
		s := l.store
		for k := range l.nodes[:l.timed] {
			n, i := &l.nodes[k], int(at)+k
			s.Dur[i], s.Op[i], s.Flags[i] = n.dur, n.op, n.flags
		}
		return int32(l.timed)
	}
	l.sortAndMerge()
	if l.index() > 0 {
		l.countReused()
		l.joinParts()
	}
	l.noteLost(id)
	l.findParents(id)
	l.cutCycles()
	l.layOut(at)
	return int32(l.timed)
}

func (l *linker) gather(rows []int32) {
	l.nodes = slices.Grow(l.nodes[:0], len(rows))[:len(rows)]
	front, back := 0, len(rows)
	for _, i := range rows {
		pg, k := l.table.at(int(i))
		var n *node
		if pg.flags[k]&leftOut == 0 {
			n = &l.nodes[front]
			front++
		} else {
			back--
			n = &l.nodes[back]
		}
		n.id = pg.id[k]
		n.start = pg.start[k]
		n.dur = pg.dur[k]
		n.op = pg.name[k]
		n.resource = pg.resource[k]
		n.flags = pg.flags[k]
		if !l.table.flat {
			tp := l.table.treePages[i>>pageBits]
			n.parentID, n.attrs = tp.parent[k], tp.attrs[k]
		}
	}
	l.timed = front
}

// compareNodes orders by start, the longer first. It returns 0 for copies of one span.
func compareNodes(a, b *node) int {
	if a.start != b.start {
		return cmp.Compare(a.start, b.start)
	}
	return cmp.Or(cmp.Compare(b.dur, a.dur), cmp.Compare(a.op, b.op), cmp.Compare(a.id, b.id), cmp.Compare(a.flags&shared, b.flags&shared))
}

// sortAndMerge sorts the nodes that count and merges copies; one that failed makes the span fail.
func (l *linker) sortAndMerge() {
	l.keys = l.keys[:0]
	for k := range l.timed {
		l.keys = append(l.keys, int32(k))
	}
	nodes := l.nodes
	slices.SortFunc(l.keys, func(a, b int32) int {
		if c := compareNodes(&nodes[a], &nodes[b]); c != 0 {
			return c
		}
		return cmp.Compare(a, b)
	})
	out := slices.Grow(l.spare[:0], len(nodes))
	for _, k := range l.keys {
		n := &nodes[k]
		if last := len(out) - 1; last >= 0 && n.id != 0 && n.id == out[last].id && compareNodes(n, &out[last]) == 0 {
			out[last].flags |= n.flags & Failed
			out[last].flags &^= ^n.flags & (NoOutcome | collected)
			l.duplicates++
			continue
		}
		out = append(out, *n)
	}
	l.nodes, l.spare, l.timed = append(out, nodes[l.timed:]...), nodes, len(out)
}

// index fills slots, chaining nodes of one id in order, and returns how many share an earlier one's id.
func (l *linker) index() (repeats int) {
	size := 2 << bits.Len(uint(len(l.nodes)))
	l.slots = slices.Grow(l.slots[:0], size)[:size]
	clear(l.slots)
	for k := len(l.nodes) - 1; k >= 0; k-- {
		n := &l.nodes[k]
		n.sameID = -1
		if n.id == 0 {
			continue
		}
		slot := l.slot(n.id)
		if *slot != 0 {
			repeats++
		}
		n.sameID, *slot = *slot-1, int32(k+1)
	}
	return repeats
}

func (l *linker) slot(id uint64) *int32 {
	for h := mix(id, l.seed); ; h++ {
		slot := &l.slots[h&uint64(len(l.slots)-1)]
		if *slot == 0 || l.nodes[*slot-1].id == id {
			return slot
		}
	}
}

// countReused counts spans that share an id, other than as the two halves of a Zipkin span.
func (l *linker) countReused() {
	for _, slot := range l.slots {
		var halves [2]int
		for k := slot - 1; k >= 0 && int(k) < l.timed; k = l.nodes[k].sameID {
			halves[min(l.nodes[k].flags&shared, 1)]++
		}
		l.reused += max(halves[0]-1, 0) + max(halves[1]-1, 0)
	}
}

// joinParts gives a span the error that was sent after it, in a part with its id and no times, as Zipkin allows.
func (l *linker) joinParts() {
	resources := l.store.resources
	for _, part := range l.nodes[l.timed:] {
		if part.flags&(Failed|leftOut) != Failed|untimed || part.id == 0 {
			continue
		}
		for k, tries := *l.slot(part.id)-1, 0; k >= 0 && int(k) < l.timed && tries < maxCandidates; k, tries = l.nodes[k].sameID, tries+1 {
			if n := &l.nodes[k]; part.resource == 0 || resources[n.resource].service == resources[part.resource].service {
				n.flags |= Failed
				break
			}
		}
	}
}

// maxCandidates bounds the search among spans of one id and along untimed ancestors, so that no
// input makes linking quadratic.
const maxCandidates = 64

// holder returns the node with this id that is the likeliest parent of node k, or -1.
func (l *linker) holder(id uint64, k int32, clientHalfOnly bool) int32 {
	first := *l.slot(id) - 1
	if first < 0 || first != k && !clientHalfOnly && l.nodes[first].sameID < 0 {
		return first
	}
	n, best, bestScore := &l.nodes[k], int32(-1), -1
	for c, tries := first, 0; c >= 0 && tries < maxCandidates; c, tries = l.nodes[c].sameID, tries+1 {
		p, score := &l.nodes[c], 0
		if c == k || clientHalfOnly && (p.flags&shared != 0 || p.flags&leftOut != 0) {
			continue
		}
		if p.flags&leftOut == 0 {
			score = 8
			if l.store.Ops[p.op].Service == l.store.Ops[n.op].Service {
				score += 4
			}
			if p.flags&shared != 0 {
				score += 2
			}
			if p.start <= n.start && n.start < p.start+p.dur {
				score++
			}
		}
		if score > bestScore {
			best, bestScore = c, score
		}
	}
	return best
}

// findParents links each node to its nearest ancestor that counts.
func (l *linker) findParents(trace traceID) {
	for k := range int32(l.timed) {
		n := &l.nodes[k]
		n.parent, n.child, n.at = -1, -1, -1
		if n.flags&shared != 0 && n.id != 0 {
			n.parent = l.holder(n.id, k, true)
		}
		if n.parentID == 0 {
			continue
		}
		p := l.holder(n.parentID, k, false)
		switch {
		case p < 0 && n.parentID == n.id:
			l.cycles++
		case p < 0:
			l.missing++
			if l.missing == 1 {
				l.missingID, l.missingIn = n.parentID, trace
			}
		}
		if n.parent >= 0 {
			continue
		}
		for steps := 0; int(p) >= l.timed; steps++ {
			if up := l.nodes[p].parentID; up != 0 && steps < maxCandidates {
				p = l.holder(up, k, false)
			} else {
				p = -1
			}
		}
		n.parent = p
		if p < 0 {
			n.flags |= Orphan
		}
	}
}

// cutCycles makes a root of the earliest span of each cycle. It marks nodes in at, with the node
// whose climb reached them first.
func (l *linker) cutCycles() {
	nodes := l.nodes
	for k := range int32(l.timed) {
		c := k
		for c >= 0 && nodes[c].at < 0 {
			nodes[c].at = k
			c = nodes[c].parent
		}
		if c < 0 || nodes[c].at != k {
			continue
		}
		earliest := c
		for m := nodes[c].parent; m != c; m = nodes[m].parent {
			earliest = min(earliest, m)
		}
		nodes[earliest].parent = -1
		nodes[earliest].flags |= Orphan
		l.cycles++
	}
}

// layOut writes the trees in pre-order.
func (l *linker) layOut(at int32) {
	nodes, s := l.nodes, l.store
	k := int32(-1)
	for c := int32(l.timed) - 1; c >= 0; c-- {
		head := &k
		if p := nodes[c].parent; p >= 0 {
			head = &nodes[p].child
		}
		nodes[c].sibling, *head = *head, c
	}
	for k >= 0 {
		n := &nodes[k]
		n.at = at
		s.Start[at], s.Dur[at], s.Op[at], s.Flags[at] = n.start, n.dur, n.op, n.flags
		s.attrs[at], s.resource[at], s.Parent[at] = n.attrs, n.resource, -1
		if s.ids != nil {
			s.ids[at] = spanIDs{n.id, n.parentID}
		}
		if n.parent >= 0 {
			s.Parent[at] = nodes[n.parent].at
			l.noteSkew(n, &nodes[n.parent])
		}
		at++
		if n.child >= 0 {
			k = n.child
			continue
		}
		for s.After[n.at] = at; n.sibling < 0 && n.parent >= 0; s.After[n.at] = at {
			n = &nodes[n.parent]
		}
		k = n.sibling
	}
}

// noteSkew counts a child that cannot lie where its clock puts it. A child may well outlive its
// parent, but not as the shorter server side of a client's call.
func (l *linker) noteSkew(child, parent *node) {
	if (child.flags|parent.flags)&NoStart != 0 {
		return
	}
	skew := parent.start - child.start
	if skew <= 0 && child.flags.Kind() == Server && parent.flags.Kind() == Client && child.dur <= parent.dur {
		skew = child.start + child.dur - (parent.start + parent.dur)
	}
	if skew > 0 {
		l.skewed++
		l.maxSkew = max(l.maxSkew, skew)
	}
}
