package spans

import (
	"bytes"
	"slices"
)

// id reads a trace or span id of size bytes.
func (p *parser) id(f *fields, size int) traceID {
	text, kind := p.scalar()
	if kind == compound {
		f.flags |= malformed
	}
	if size == 8 {
		return traceID{lo: p.spanID(text)}
	}
	return p.traceID(text)
}

func (p *parser) traceID(text []byte) traceID {
	last := &p.lastTrace
	if len(text) == len(last.text) && string(text) == string(last.text[:]) && text[0] != 0 {
		return last.id
	}
	id, isText := parseID(text, 16)
	if isText {
		p.in.dict.textID(id, text)
	} else if len(text) == len(last.text) {
		last.text, last.id = [32]byte(text), id
	}
	return id
}

// spanID reads a span's id, whose text an export needs if it is no number.
func (p *parser) spanID(text []byte) uint64 {
	id, isText := parseID(text, 8)
	if isText && p.in.dict.wholeAll {
		p.in.dict.textID(traceID{lo: id.lo}, text)
	}
	return id.lo
}

// spanContext reads the pair of ids that Go, Python and JavaScript write.
func (p *parser) spanContext(f *fields) (trace traceID, id uint64) {
	if !p.enter('{') {
		return trace, 0
	}
	for n := 0; p.member(n); n++ {
		switch string(p.key) {
		case "TraceID", "trace_id", "traceId":
			trace = p.id(f, 16)
		case "SpanID", "span_id", "spanId":
			id = p.id(f, 8).lo
		default:
			p.skip()
		}
	}
	return trace, id
}

// push appends text to p.texts, or enough of it to show that it is too long for any use.
func (p *parser) push(text []byte) { p.texts = append(p.texts, text[:min(len(text), MaxName+1)]...) }

func (p *parser) stamp(parse func([]byte) stamp) stamp {
	text, kind := p.scalar()
	if kind == null || kind == compound {
		return stamp{bad: kind == compound}
	}
	return parse(text)
}

// nanos reads OTLP's times: a string, a number, or the {low, high} of one JavaScript release.
func (p *parser) nanos() stamp {
	whole := func(text []byte) stamp { return parseDecimal(text, 0) }
	if p.peek() != '{' || !p.enter('{') {
		return p.stamp(whole)
	}
	var low, high stamp
	for n := 0; p.member(n); n++ {
		switch string(p.key) {
		case "low":
			low = p.stamp(whole)
		case "high":
			high = p.stamp(whole)
		default:
			p.skip()
		}
	}
	return stamp{ns: high.ns<<32 | int64(uint32(low.ns)), known: true, bad: !low.known || !high.known}
}

// status reports whether a status is an error. Go numbers its codes the reverse of OTLP.
func (p *parser) status() (failed bool) {
	if !p.enter('{') {
		return false
	}
	for n := 0; p.member(n); n++ {
		switch string(p.key) {
		case "code":
			text, _ := p.scalar()
			failed = string(text) == "2" || len(text) > 1 && statusWord(string(text)) == "error"
		case "Code":
			text, _ := p.scalar()
			failed = string(text) == "1" || string(text) == "Error"
		case "status_code":
			text, _ := p.scalar()
			failed = string(text) == "ERROR"
		case "message", "description", "Description":
			text, _ := p.scalar()
			p.keepMessage(statusMessage, text)
		default:
			p.skip()
		}
	}
	return failed
}

// pairs reads attributes, as a map or as a list of keys and values, and hands each to use.
func (p *parser) pairs(use func(key, value []byte)) {
	if p.peek() == '{' {
		if p.enter('{') {
			for n := 0; p.member(n); n++ {
				p.mapEntry(use)
			}
		}
	} else if p.enter('[') {
		for n := 0; p.element(n); n++ {
			p.listEntry(use)
		}
	}
}

// mapEntry reads the value of p.key.
func (p *parser) mapEntry(use func(key, value []byte)) {
	from := len(p.texts)
	p.push(p.key)
	middle := len(p.texts)
	if p.value() && p.err == nil {
		use(p.texts[from:middle], p.texts[middle:])
	}
	p.texts = p.texts[:from]
}

func (p *parser) listEntry(use func(key, value []byte)) {
	if p.shapedPair(use) || !p.enter('{') {
		return
	}
	from := len(p.texts)
	var key, value [2]int
	var found bool
	for n := 0; p.member(n); n++ {
		at := len(p.texts)
		switch string(p.key) {
		case "key", "Key":
			text, _ := p.scalar()
			p.push(text)
			key = [2]int{at, len(p.texts)}
		case "value", "Value", "vStr", "vBool", "vInt64", "vFloat64", "vBinary":
			found = p.value()
			value = [2]int{at, len(p.texts)}
		default:
			p.skip()
		}
	}
	if found && p.err == nil {
		use(p.texts[key[0]:key[1]], p.texts[value[0]:value[1]])
	}
	p.texts = p.texts[:from]
}

// value appends an attribute's value to p.texts, out of whatever wraps it. A list becomes [a,b], and a
// map [k=v,l=w]. It returns false for null, which has no text.
func (p *parser) value() (found bool) {
	switch p.peek() {
	case '{':
		from, entries := len(p.texts), 0
		for n, open := 0, p.enter('{'); open && p.member(n); n++ {
			switch {
			case isWrapper(p.key):
				found = p.value() || found
			case string(p.key) == "key": // of an entry in OTLP's map
				key, _ := p.scalar()
				p.texts = slices.Insert(p.texts, from, append(slices.Clone(head(key)), '=')...)
			case string(p.key) == "Type":
				p.skip()
			default:
				if len(p.texts)-from > MaxValueLen {
					p.skip()
					continue
				}
				p.texts = append(append(append(p.texts, "[,"[min(entries, 1)]), p.key...), '=')
				p.value()
				entries++
			}
		}
		if entries > 0 {
			p.texts = append(p.texts, ']')
		}
		return found || entries > 0
	case '[':
		if !p.enter('[') {
			return false
		}
		from := len(p.texts)
		p.texts = append(p.texts, '[')
		for n := 0; p.element(n); n++ {
			if len(p.texts)-from > MaxValueLen {
				p.skip()
				continue
			}
			if n > 0 {
				p.texts = append(p.texts, ',')
			}
			p.value()
		}
		p.texts = append(p.texts, ']')
		return true
	}
	text, kind := p.scalar()
	p.push(text)
	return kind != null
}

func isWrapper(key []byte) bool {
	switch string(key) {
	case "stringValue", "intValue", "boolValue", "doubleValue", "bytesValue", "arrayValue", "kvlistValue", "values", "Value", "value",
		"string_value", "int_value", "bool_value", "double_value", "bytes_value", "array_value", "kvlist_value":
		return true
	}
	return false
}

func (p *parser) keepAttr(key, value []byte) {
	if !p.flat {
		p.attrs = p.in.attr(p.attrs, key, value)
	}
}

func (p *parser) spanAttributes() {
	if p.flat {
		p.skip()
	} else {
		p.pairs(p.keepAttr)
	}
}

// tags reads Jaeger's list or Zipkin's map, which also hold the status and, in Jaeger, the kind.
// In Elasticsearch Jaeger has a map too, whose keys are stored with @ for each point.
func (p *parser) tags(f *fields, zipkin, stored bool) {
	p.pairs(func(key, value []byte) {
		if stored {
			key = bytes.ReplaceAll(key, []byte("@"), []byte("."))
		}
		p.tag(f, key, value, zipkin)
	})
}

// isSpanTag reports whether a tag is more than an attribute.
func isSpanTag(key []byte) bool {
	return string(key) == "error" || string(key) == "otel.status_code" || string(key) == "span.kind"
}

func (p *parser) tag(f *fields, key, value []byte, zipkin bool) {
	switch string(key) {
	case "error":
		f.tagFailed = f.tagFailed || zipkin || string(value) == "true"
	case "otel.status_code":
		f.tagFailed = f.tagFailed || !zipkin && string(value) == "ERROR"
	case "span.kind":
		f.kind = parseKind(value)
	}
	p.keepAttr(key, value)
}

// resource reads the resource of OTLP, Go or Python. Older Python wrote the attributes bare.
func (p *parser) resource() uint32 {
	attrs := len(p.attrs)
	var service []byte
	use := func(key, value []byte) {
		if string(key) == serviceKey {
			service = append(service[:0], value...)
		} else {
			p.keepAttr(key, value)
		}
	}
	if p.peek() == '[' {
		p.pairs(use)
	} else if p.enter('{') {
		for n := 0; p.member(n); n++ {
			switch {
			case string(p.key) == "attributes":
				p.pairs(use)
			case bytes.IndexByte(p.key, '.') >= 0:
				p.mapEntry(use)
			default:
				p.skip()
			}
		}
	}
	return p.takeResource(service, attrs)
}

// endpoint reads a Jaeger process or a Zipkin endpoint.
func (p *parser) endpoint() uint32 {
	if !p.enter('{') {
		return 0
	}
	attrs := len(p.attrs)
	var service []byte
	for n := 0; p.member(n); n++ {
		switch string(p.key) {
		case "serviceName":
			text, _ := p.scalar()
			service = append(service[:0], text...)
		case "tags":
			p.spanAttributes()
		case "tag":
			p.tags(new(fields), false, true)
		case "ipv4", "ipv6":
			p.mapEntry(p.keepAttr)
		default:
			p.skip()
		}
	}
	return p.takeResource(service, attrs)
}

// takeResource numbers the resource whose attributes are p.attrs[attrs:], and pops them.
func (p *parser) takeResource(service []byte, attrs int) (id uint32) {
	if p.err == nil {
		id = p.in.resource(service, withoutDetails(p.attrs[attrs:]))
	}
	p.attrs = p.attrs[:attrs]
	if attrs == 0 {
		p.in.held = p.in.held[:0]
	}
	return id
}

func withoutDetails(list []AttrID) []AttrID {
	return slices.DeleteFunc(list, func(id AttrID) bool { return id&detailBit != 0 })
}
