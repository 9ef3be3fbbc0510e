package spans

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
)

// mostListed is how many elements of a list are kept in its record.
const mostListed = 32

// flatten appends the scalars of the value at hand, each under its dotted key. An object in an array goes to
// take, as a record of its own, and stays if that refuses it.
func (l *lexer) flatten(into []field, key string, take func([]field) bool) []field {
	switch l.peek() {
	case '{':
		if key != "" {
			key = Shorten(key) + "."
		}
		for n, open := 0, l.enter('{'); open && l.member(n); n++ {
			into = l.flatten(into, key+string(l.key), take)
		}
	case '[':
		into = l.flattenList(into, key, take)
	default:
		if value, kind := l.scalar(); kind != null {
			into = addField(into, key, string(value))
		}
	}
	return into
}

// leftOutField stands in a record for what it has no room for.
var leftOutField = field{leftOutKey, leftOutKey}

const leftOutKey = "…"

func addField(into []field, key, value string) []field {
	switch {
	case len(into) < maxAttrsPerSpan/2:
		return append(into, field{key, value})
	case into[len(into)-1] != leftOutField:
		return append(into, leftOutField)
	}
	return into
}

func (l *lexer) flattenList(into []field, key string, take func([]field) bool) []field {
	isHits := strings.HasSuffix(key, "hits.hits")
	first := len(into)
	n := 0
	for open := l.enter('['); open && l.element(n); n++ {
		switch c := l.peek(); {
		case n == 0 && strings.HasSuffix(key, "error.exception"), // Elastic's
			c == '"' && key == "attributes.tags", // Datadog's
			c == '[':
			into = l.flatten(into, key, take)
		case c == '{':
			if record := l.flatten(into[len(into):], "", take); l.err == nil && !take(record) && !isHits {
				into = addRecord(into, key, n, record)
			}
		case len(into) != first+1 || n == 0: // Elasticsearch gives each field as a list of one
			into = l.flatten(into, key, take)
		default:
			value, _ := l.scalar()
			if list := &into[first].value; n == 1 {
				*list = "[" + *list + "," + string(value) + "]"
			} else if len(*list) <= maxWholeLen/8 {
				*list = strings.TrimSuffix(*list, "]") + "," + string(value) + "]"
			}
		}
	}
	if isHits {
		return addField(into, key+".#", strconv.Itoa(n))
	}
	return into
}

// addRecord keeps the n-th object of a list: as one field if it is a key with its value, and else each field under its number.
func addRecord(into []field, key string, n int, record []field) []field {
	name := valueOf(record, "key")
	if i := slices.IndexFunc(record, func(f field) bool { return strings.HasPrefix(f.key, "value") }); name != "" && i >= 0 {
		return addField(into, key+"."+name, record[i].value)
	}
	if n > mostListed {
		return into
	} else if n == mostListed {
		return append(into, leftOutField)
	}
	for _, f := range record {
		into = addField(into, key+"."+strconv.Itoa(n)+"."+f.key, f.value)
	}
	return into
}

// rowObject reads an object that is a row, or holds some.
func (p *parser) rowObject() {
	rows, events := p.rows(), p.eventsRead
	p.fields = p.flatten(p.fields[:0], "", func(record []field) bool {
		if p.addRow(record) {
			return true
		}
		p.noteReply(record)
		return false
	})
	switch {
	case p.err != nil:
	case p.rows() > rows || p.eventsRead > events:
		p.noteReply(p.fields)
	case !p.addRow(p.fields):
		p.others++
		if valueOf(p.fields, "meta.request_id")+valueOf(p.fields, hitCount) != "" { // a page with nothing on it
			p.noteReply(p.fields)
		}
	}
	if p.in.err != nil {
		p.fail(p.in.err)
	}
}

// sampleJSON returns the records in the head that may be spans or, if none may, the first.
func (l *layout) sampleJSON(head []byte) (sample [][]field) {
	var first []field
	roleOf := map[string]role{}
	take := func(record []field) bool {
		record = l.respell(record)
		if len(first) < 4 {
			first = slices.Clone(record)
		}
		var has [roles]bool
		for _, f := range record {
			if _, known := roleOf[f.key]; !known {
				roleOf[f.key] = l.guess(f.key).role
			}
			has[roleOf[f.key]] = true
		}
		if has[traceRole] && (has[nameRole] || has[startRole]) {
			sample = append(sample, slices.Clone(record))
		}
		return true
	}
	for in := (lexer{buf: head}); ; in = (lexer{buf: head, pos: in.pos}) {
		next := bytes.IndexByte(head[in.pos:], '{')
		if next < 0 {
			break
		}
		start := in.pos + next
		in.pos = start
		if record := in.flatten(nil, "", take); in.err == nil {
			take(record)
		}
		in.pos = max(in.pos, start+1)
	}
	if len(sample) == 0 && first != nil {
		return [][]field{first}
	}
	return sample
}
