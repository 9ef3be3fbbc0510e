package spans

import (
	"bytes"
	"slices"
	"strings"
)

// flatten appends the scalars of the value at hand, each under its dotted key. An object in an array is a
// record of its own, which goes to take.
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
		for n, open := 0, l.enter('['); open && l.element(n); n++ {
			switch {
			case n == 0 && strings.HasSuffix(key, "error.exception"), l.peek() == '"' && key == "attributes.tags": // Elastic's, and Datadog's
				into = l.flatten(into, key, take)
			case l.peek() == '{':
				if record := l.flatten(into[len(into):], "", take); l.err == nil {
					take(record)
				}
			case n == 0 || l.peek() == '[': // Elasticsearch gives each field as a list of one
				into = l.flatten(into, key, take)
			default:
				l.skip()
			}
		}
	default:
		if value, kind := l.scalar(); kind != null && len(into) < maxAttrsPerSpan {
			into = append(into, field{key, string(value)})
		}
	}
	return into
}

// rowObject reads an object that is a row, or holds some.
func (p *parser) rowObject() {
	rows := p.rows()
	p.fields = p.flatten(p.fields[:0], "", p.addRow)
	switch {
	case p.err != nil:
	case p.rows() > rows:
		if slices.Contains(p.fields, field{"timed_out", "true"}) {
			p.remarks = append(p.remarks, searchTimedOut)
		}
	case !p.addRow(p.fields):
		p.others++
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
