package spans

import "bytes"

// seen is text that a worker has read and expects again, since neighbouring spans have much in
// common. Comparing is far cheaper than reading. The slices point into the chunk.
type seen struct {
	heads     [32]attrHead
	lastTrace struct {
		text [32]byte
		id   traceID
	}
	resources     [16]seenResource
	resourceCount int
}

type seenResource struct {
	text  []byte
	depth int
	id    uint32
}

// repeatedResource is resource for files that repeat theirs with every few spans.
func (p *parser) repeatedResource() uint32 {
	if c := p.peek(); p.table != nil || c != '{' && c != '[' {
		return p.resource()
	}
	from := p.pos
	for _, r := range p.resources[:min(p.resourceCount, len(p.resources))] {
		if r.depth == p.depth && bytes.HasPrefix(p.buf[from:], r.text) {
			p.pos += len(r.text)
			return r.id
		}
	}
	id := p.resource()
	if p.err == nil {
		p.resources[p.resourceCount%len(p.resources)] = seenResource{p.buf[from:p.pos], p.depth, id}
		p.resourceCount++
	}
	return id
}

// scanAttributes reads the attributes at i and returns where they end. What is not in the compact
// form {"key":"K","value":{"typeValue":V}} goes to the general reader, one attribute at a time.
func (p *parser) scanAttributes(i int) int {
	b := p.buf
	if b[i] != '[' || b[i+1] != '{' {
		p.pos = i
		p.spanAttributes()
		return p.pos
	}
	p.depth++
	for n := 0; ; n++ {
		i++
		// The n-th attribute mostly has the key and type that it had in the span before.
		known := &p.heads[n%len(p.heads)]
		from := i + len(known.text)
		if from == i || from > len(b) || string(b[i:from]) != string(known.text) {
			*known = scanHead(b, i)
			from = i + len(known.text)
		}
		if value, end := scanValue(b, from); from > i && end > 0 {
			i = end
			if !p.flat {
				p.attrs = p.in.attr(p.attrs, known.key, value)
			}
		} else {
			i = p.oddAttribute(i)
			if p.err != nil {
				return i
			}
		}
		i = afterSpace(b, i)
		if i < len(b) && b[i] == ']' {
			p.depth--
			return i + 1
		}
		if i == len(b) || b[i] != ',' {
			p.fail(errSyntax)
			return i
		}
	}
}

func (p *parser) oddAttribute(i int) (end int) {
	p.pos = i
	if p.flat {
		p.skip()
	} else {
		p.listEntry(p.keepAttr)
	}
	return p.pos
}

// An attrHead is the text of a compact attribute up to its value, and the key within that.
type attrHead struct{ text, key []byte }

func scanHead(b []byte, i int) attrHead {
	if i+8 > len(b) || string(b[i:i+8]) != `{"key":"` {
		return attrHead{}
	}
	keyEnd := stringStop(b, i+8)
	if keyEnd+slack > len(b) || string(b[keyEnd:keyEnd+12]) != `","value":{"` {
		return attrHead{}
	}
	end := keyEnd + 12
	switch w := b[end : end+13]; {
	case string(w) == `stringValue":`, string(w) == `doubleValue":`:
		end += 13
	case string(w[:10]) == `intValue":`:
		end += 10
	case string(w[:11]) == `boolValue":`:
		end += 11
	default:
		return attrHead{}
	}
	return attrHead{b[i:end], b[i+8 : keyEnd]}
}

// scanValue reads a plain value and the two braces after it. If there is none, end is 0.
func scanValue(b []byte, i int) (value []byte, end int) {
	if i+slack > len(b) {
		return nil, 0
	}
	w, n := (*window)(b[i:]), 0
	switch {
	case w[0] == '"':
		to := stringStop(b, i+1)
		if to+3 > len(b) || string(b[to:to+3]) != `"}}` {
			return nil, 0
		}
		return b[i+1 : to], to + 3
	case isDigit(w[0]):
		for n < slack-2 && (isDigit(w[n]) || w[n] == '.') {
			n++
		}
	case string(w[:4]) == "true":
		n = 4
	case string(w[:5]) == "false":
		n = 5
	}
	if n == 0 || string(w[n:n+2]) != "}}" {
		return nil, 0
	}
	return w[:n], i + n + 2
}
