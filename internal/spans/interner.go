package spans

import (
	"encoding/binary"

	"github.com/perfcage/perfcage/internal/text/fold"
	"github.com/perfcage/perfcage/internal/text/sqltext"
)

// An interner is one goroutine's view of a dictionary: it remembers answers, so that the lock is
// taken only for what is new.
type interner struct {
	dict                                     *dictionary
	names, attrs, closed, resources, details memo
	recentNames, recentServices              recentTexts
	held                                     [][]byte // the details of the spans at hand
	queries                                  map[string]query
	queryBytes                               int
	key, folded                              []byte
	err                                      error // a limit that was passed
}

func newInterner(d *dictionary) *interner { return &interner{dict: d} }

func (in *interner) name(b []byte, ofSpan bool) uint32 {
	recent := in.recentNames.slot(b)
	if recent.holds(b) {
		return recent.n
	}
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
	recent.set(b, id)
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
	if len(attrs) > 0 {
		return in.anyResource(service, attrs)
	}
	recent := in.recentServices.slot(service)
	if !recent.holds(service) {
		recent.set(service, in.anyResource(service, nil))
	}
	return recent.n
}

func (in *interner) anyResource(service []byte, attrs []AttrID) uint32 {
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
