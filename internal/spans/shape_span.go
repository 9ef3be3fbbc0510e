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

// shapedPair is listEntry for a worker, by the shape of one entry with any key.
func (p *parser) shapedPair(use func(key, value []byte)) bool {
	if p.table != nil || p.chunk == nil || p.depth > MaxDepth-maxShapeDepth || p.peek() != '{' {
		return false
	}
	start := p.pos
	if v := p.follow(&p.pairShapes.root, &p.values); len(v) == 3 {
		key, value := p.textOf(&v[0]), p.textOf(&v[1])
		use(key[:min(len(key), MaxName+1)], value[:min(len(value), MaxName+1)])
		return true
	}
	if p.pos, p.err = start, nil; p.pairShapes.mayLearn() {
		t, h := newTracing(p.buf, start), hole{use: useAttribute}
		if t.enterPair() && t.scalarHole(h) && t.endPair(h) && t.ok() {
			p.pairShapes.learn(p.buf, start, t.pos, t.holes)
		}
	}
	return false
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
