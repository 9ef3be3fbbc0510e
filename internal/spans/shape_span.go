package spans

import "bytes"

// shapedSpan reads the object at pos if it is a span of a known shape. Otherwise it changes nothing and returns
// false, and the general reader takes the object. FuzzShapesAgree holds the two to the same result.
func (p *parser) shapedSpan(at place) (evident, ok bool) {
	if p.depth > MaxDepth-maxShapeDepth {
		return false, false
	}
	pos, depth, objects := p.pos, p.depth, p.objects
	attrs, texts, held := len(p.attrs), len(p.texts), len(p.in.held)
	p.depth, p.objects = depth+1, objects+1
	var f fields
	f.keys = hasAny
	if ok = p.followSpan(&f) && len(f.reply) == 0 && p.in.err == nil; ok {
		evident = p.conclude(&f, at, attrs)
		if p.in.err != nil {
			p.fail(p.in.err)
		}
	} else {
		p.pos, p.err = pos, nil
	}
	p.depth, p.objects, p.attrs, p.texts = depth, objects, p.attrs[:attrs], p.texts[:texts]
	p.in.release(held)
	return evident, ok
}

func (p *parser) followSpan(f *fields) bool {
	p.eventsAt = 0
	for s := &p.spanShapes.root; p.err == nil && s.use != useRecord; {
		values := p.follow(s, &p.values)
		if values == nil {
			return false
		}
		for n := range values {
			s = values[n].step
			if text := p.textOf(&values[n]); s.use.isScalar() {
				p.setScalar(f, s.use, text, quoted)
			} else if s.use != useRecord {
				p.useValue(f, s, text)
			}
		}
	}
	if end := p.pos; p.eventsAt != 0 && (f.failed || f.tagFailed) {
		p.pos = p.eventsAt
		p.events()
		p.pos = end
	}
	return p.err == nil
}

func (p *parser) useValue(f *fields, s *step, text []byte) {
	switch u := s.use; {
	case u == useAttribute:
		p.keepAttr(bytesOf(s.key), text[:min(len(text), MaxName+1)])
	case u == useTag, u == useZipkinTag:
		p.tag(f, bytesOf(s.key), text[:min(len(text), MaxName+1)], u == useZipkinTag)
	case u == useReference:
		f.reference = p.spanID(text)
	case u == useEndpoint:
		f.resource = p.repeated(u)
	case u == useEvents && p.in.dict.full(forEvents) && !p.in.dict.keepsWhole(): // only a failed span has room left for them
		p.eventsAt = p.pos
		p.skip()
	default:
		p.key = append(p.key[:0], s.key...)
		p.field(f)
	}
}

// learnSpan learns the shape of the span that the general reader has just read from start on.
func (p *parser) learnSpan(start int) {
	if !p.spanShapes.mayLearn() {
		return
	}
	t := newTracing(p.buf, start)
	met := map[use]bool{}
	for n, open := 0, t.enter('{'); open && t.member(n); n++ {
		key := string(t.key)
		u := useOf(t.key)
		if met[u] && u != unused && u != useField || u == useChildren { // a key that comes twice may undo itself
			return
		}
		met[u] = true
		if before := *t; !t.fieldHoles(u, p.flat) {
			*t = before
			t.valueHole(hole{use: useField, key: key})
		}
	}
	if t.ok() {
		p.spanShapes.learn(p.buf, start, t.pos, t.holes)
	}
}

// fieldHoles returns false for a value that only the general reader understands.
func (t *tracing) fieldHoles(u use, flat bool) bool {
	switch {
	case u == unused, flat && (u == useAttribute || u == useEvents):
		t.unusedHoles()
		return true
	case u == useParent && flat:
		return t.scalarHole(hole{})
	case u.isScalar():
		return t.scalarHole(hole{use: u})
	case u == useEndpoint:
		t.valueHole(hole{use: u})
		return true
	case u == useField:
		return false
	case t.isEmpty():
		return true
	case u == useEvents:
		t.valueHole(hole{use: u, key: string(t.key)})
		return true
	case u == useReference:
		return t.parentHole(flat)
	case u == useAttribute, u == useTag:
		return t.pairHoles(u, flat)
	}
	return false
}

// parentHole takes Jaeger's references if they are the parent alone.
func (t *tracing) parentHole(flat bool) bool {
	if !t.enter('[') || !t.element(0) || !t.enter('{') {
		return false
	}
	for n := 0; t.member(n); n++ {
		switch key := string(t.key); {
		case key == "refType":
			if text, _ := t.scalar(); string(text) != "CHILD_OF" {
				return false
			}
		case key != "spanID" && key != "traceID":
			return false
		case key == "spanID" && !flat:
			if !t.scalarHole(hole{use: useReference}) {
				return false
			}
		case !t.scalarHole(hole{}):
			return false
		}
	}
	return !t.element(1)
}

// pairHoles takes attributes or tags whose values are scalars. Their keys become part of the shape.
func (t *tracing) pairHoles(u use, flat bool) bool {
	valueOf := func(key []byte) hole {
		if flat && !isSpanTag(key) {
			return hole{}
		}
		return hole{use: u, key: string(key)}
	}
	if t.peek() == '{' {
		if u == useTag {
			u = useZipkinTag
		}
		for n, open := 0, t.enter('{'); open && t.member(n); n++ {
			if !t.scalarHole(valueOf(t.key)) {
				return false
			}
		}
		return true
	}
	if !t.enter('[') {
		return false
	}
	for n := 0; t.element(n); n++ {
		if !t.enter('{') || !t.member(0) || string(t.key) != "key" && string(t.key) != "Key" {
			return false
		}
		key, _ := t.scalar()
		h, more := valueOf(key[:min(len(key), MaxName+1)]), t.member(1)
		if more && string(t.key) == "type" {
			t.unusedHoles()
			more = t.member(2)
		}
		if !more || string(t.key) != "value" || !t.wrappedHole(h) || t.member(2) {
			return false
		}
	}
	return true
}

// wrappedHole takes a scalar, bare or in one of OTLP's wrappers.
func (t *tracing) wrappedHole(h hole) bool {
	return t.scalarHole(h) || t.enter('{') && t.member(0) && isWrapper(t.key) && t.scalarHole(h) && !t.member(1)
}

// A seenResource is text that a worker has read and expects again. Comparing is far cheaper than reading.
type seenResource struct {
	text  []byte
	use   use
	depth int
	id    uint32
}

// repeated reads a resource or an endpoint, of which many files have one with every few spans.
func (p *parser) repeated(u use) uint32 {
	read := (*parser).resource
	if u == useEndpoint {
		read = (*parser).endpoint
	}
	if c := p.peek(); p.table != nil || c != '{' && c != '[' {
		return read(p)
	}
	from := p.pos
	for n := range min(p.resourceCount, len(p.resources)) {
		if r := &p.resources[n]; r.use == u && r.depth >= p.depth && bytes.HasPrefix(p.buf[from:], r.text) {
			p.pos += len(r.text)
			return r.id
		}
	}
	id := read(p)
	if r := &p.resources[p.resourceCount%len(p.resources)]; p.err == nil && p.in.err == nil {
		*r = seenResource{append(r.text[:0], p.buf[from:p.pos]...), u, p.depth, id}
		p.resourceCount++
	}
	return id
}
