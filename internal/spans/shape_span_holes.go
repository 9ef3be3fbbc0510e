package spans

// variedSteps is the size of the shapes from which attributes are left out of them, since spans have too many sets of keys.
const variedSteps = 512

// learnSpan learns the shape of the span that the general reader has just read from start on.
func (p *parser) learnSpan(start int) {
	if !p.spanShapes.mayLearn() {
		return
	}
	if !p.varied && p.spanShapes.steps > variedSteps {
		p.varied, p.spanShapes = true, shapes{lessons: p.spanShapes.lessons}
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
		apart := p.varied && (u == useTag || u == useAttribute && !p.flat || u == useEvents && p.flat)
		if before := *t; apart || !t.fieldHoles(u, p.flat) {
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
		if !t.enterPair() {
			return false
		}
		if key, _ := t.scalar(); !t.endPair(valueOf(key[:min(len(key), MaxName+1)])) {
			return false
		}
	}
	return true
}

// enterPair goes as far as the key of an object with a key and a value.
func (t *tracing) enterPair() bool {
	return t.enter('{') && t.member(0) && (string(t.key) == "key" || string(t.key) == "Key")
}

// endPair takes the rest, if the value is a scalar.
func (t *tracing) endPair(h hole) bool {
	more := t.member(1)
	if more && string(t.key) == "type" {
		t.unusedHoles()
		more = t.member(2)
	}
	return more && string(t.key) == "value" && t.wrappedHole(h) && !t.member(2)
}

// wrappedHole takes a scalar, bare or in one of OTLP's wrappers.
func (t *tracing) wrappedHole(h hole) bool {
	return t.scalarHole(h) || t.enter('{') && t.member(0) && isWrapper(t.key) && t.scalarHole(h) && !t.member(1)
}
