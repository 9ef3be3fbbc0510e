package spans

import (
	"encoding/binary"
	"math/rand/v2"

	"github.com/perfcage/perfcage/internal/text/fold"
	"github.com/perfcage/perfcage/internal/text/sqltext"
)

// An interner is one goroutine's view of a dictionary: it remembers answers, so that the lock is
// taken only for what is new.
type interner struct {
	dict                                     *dictionary
	names, attrs, closed, resources, details memo
	held                                     [][]byte // the details of the spans at hand
	queries                                  map[string]query
	queryBytes                               int
	key, folded                              []byte
	err                                      error // a limit that was passed
}

func newInterner(d *dictionary) *interner { return &interner{dict: d} }

func (in *interner) name(b []byte, ofSpan bool) uint32 {
	id, ok := in.names.get(b, nil)
	if !ok {
		var err error
		id, err = in.dict.name(b, ofSpan)
		if err != nil {
			in.err = err
			return 0
		}
		in.names.put(b, nil, id)
	}
	return id
}

// The attributes that reading adds. They are made before a value is shortened, or its key is taken for an id.
const (
	StatementKey = "perfcage.statement" // a query without its literals
	PathKey      = "perfcage.path"      // a URL's path without its ids
)

// attr appends the id of an attribute to list, and of one that is made from it.
func (in *interner) attr(list []AttrID, key, value []byte) []AttrID {
	switch string(key) {
	case "db.statement", "db.query.text", "sql.query":
		q := in.query(value)
		list, value = in.plainAttr(list, []byte(StatementKey), q.statement), q.text
	case "url.full", "url.path", "http.url", "http.target", "http.path":
		in.folded = fold.Path(in.folded[:0], value)
		list = in.plainAttr(list, []byte(PathKey), in.folded)
	case "error.type", "exception.type":
		list = in.hold(list, errorType, value)
	case leftOutKey:
		in.dict.dropped.Store(true)
		return list
	case "otel.status_description":
		list = in.hold(list, statusMessage, value)
	case "exception.message", "error.message", "error.msg", "error":
		if saysMore(value) {
			list = in.hold(list, tagMessage, value)
		}
	}
	if in.dict.keepsWhole() {
		list = in.hold(list, wholeAttribute, key, value)
	}
	return in.plainAttr(list, key, value)
}

// A query is a statement without its literals, as it is shown and as it is grouped.
type query struct{ text, statement []byte }

const mostQueries = 4096

// query remembers those that it has met, with their literals or without.
func (in *interner) query(raw []byte) query {
	if q, known := in.queries[string(raw)]; known {
		return q
	}
	if in.queries == nil || in.queryBytes > memoBytes {
		in.queries, in.queryBytes = map[string]query{}, 0
	}
	source := string(raw)
	text := sqltext.Query(source)
	q, known := in.queries[text]
	if !known {
		q = query{[]byte(text), []byte(sqltext.Statement(text))}
		in.queries[text], in.queryBytes = q, in.queryBytes+3*len(text)+detailOverhead
	}
	if len(in.queries) < mostQueries {
		in.queries[source], in.queryBytes = q, in.queryBytes+len(source)
	}
	return q
}

// plainAttr appends nothing for an attribute that is not kept.
func (in *interner) plainAttr(list []AttrID, key, value []byte) []AttrID {
	key, value = head(key), head(value)
	if id, ok := in.attrs.get(key, value); ok {
		return append(list, AttrID(id))
	}
	if _, ok := in.closed.get(key, nil); ok {
		return list
	}
	id, closed := in.dict.attr(key, value)
	if closed {
		in.closed.put(key, nil, 0)
		if in.closed.count <= 64 {
			in.attrs.forget() // most of it is this key's values, which crowd the others out of the CPU's cache
		}
	}
	if id == noAttr {
		return list
	}
	in.attrs.put(key, value, uint32(id))
	return append(list, id)
}

func (in *interner) resource(service []byte, attrs []AttrID) uint32 {
	name := uint32(1)
	if len(service) > 0 {
		name = in.name(service, false)
	}
	in.key = binary.LittleEndian.AppendUint32(in.key[:0], name)
	for _, a := range attrs {
		in.key = binary.LittleEndian.AppendUint32(in.key, uint32(a))
	}
	id, ok := in.resources.get(in.key, nil)
	if !ok {
		id = in.dict.resource(in.key, name, attrs)
		in.resources.put(in.key, nil, id)
	}
	return id
}

// A memo maps pairs of byte strings to numbers, and forgets them all when it is full. It stands
// in for a Go map because it is asked several times for every span: it needs no joined key, holds no
// pointers, and is compact enough to stay in the CPU's cache.
type memo struct {
	slots []memoSlot
	text  []byte // each entry: its number and two lengths, four bytes each, then both strings
	count int
	seed  uint64
}

type memoSlot struct{ hash, at uint32 } // hash is never 0 in a slot that is taken

const (
	memoEntries = 1 << 16
	memoBytes   = 8 << 20
)

func (m *memo) hash(a, b []byte) uint32 {
	return uint32(hashBytes(a, m.seed)^hashBytes(b, ^m.seed)) | 1<<31
}

func hashBytes(b []byte, seed uint64) uint64 {
	le, n := binary.LittleEndian, len(b)
	h := seed + uint64(n)
	switch {
	case n >= 8:
		rest := b
		for ; len(rest) > 16; rest = rest[16:] {
			h = mix(le.Uint64(rest)^seed, le.Uint64(rest[8:])^h)
		}
		return mix(le.Uint64(b[max(n-16, 0):])^seed, le.Uint64(b[n-8:])^h)
	case n >= 4:
		return mix(uint64(le.Uint32(b))<<32|uint64(le.Uint32(b[n-4:]))^seed, h)
	case n > 0:
		return mix(uint64(b[0])<<16|uint64(b[n/2])<<8|uint64(b[n-1])^seed, h)
	}
	return 0
}

func (m *memo) get(a, b []byte) (uint32, bool) {
	if m.count == 0 {
		return 0, false
	}
	le := binary.LittleEndian
	hash := m.hash(a, b)
	mask := uint32(len(m.slots) - 1)
	for i := hash; m.slots[i&mask].hash != 0; i++ {
		if slot := m.slots[i&mask]; slot.hash == hash {
			e := m.text[slot.at:]
			if le.Uint64(e[4:]) == uint64(len(a))|uint64(len(b))<<32 &&
				string(e[12:][:len(a)]) == string(a) && string(e[12+len(a):][:len(b)]) == string(b) {
				return le.Uint32(e), true
			}
		}
	}
	return 0, false
}

func (m *memo) forget() { *m = memo{text: m.text[:0]} }

// put adds a pair that get did not find.
func (m *memo) put(a, b []byte, n uint32) {
	if m.count == memoEntries || len(m.text) > memoBytes {
		m.forget()
	}
	if m.count == 0 {
		m.seed = rand.Uint64()
	}
	if old := m.slots; 4*m.count >= len(old) {
		m.slots = make([]memoSlot, max(256, 2*len(old)))
		for _, slot := range old {
			if slot.hash != 0 {
				m.place(slot)
			}
		}
	}
	m.place(memoSlot{m.hash(a, b), uint32(len(m.text))})
	m.count++
	le := binary.LittleEndian
	m.text = append(append(le.AppendUint64(le.AppendUint32(m.text, n), uint64(len(a))|uint64(len(b))<<32), a...), b...)
}

func (m *memo) place(slot memoSlot) {
	i, mask := slot.hash, uint32(len(m.slots)-1)
	for m.slots[i&mask].hash != 0 {
		i++
	}
	m.slots[i&mask] = slot
}
