package spans

// A tracing finds the holes of a JSON value.
type tracing struct {
	lexer
	holes []hole
}

// scalarHole makes a hole of the string, number or truth value at hand, and reports whether there is one.
func (t *tracing) scalarHole(h hole) bool {
	c := t.peek()
	if c == '{' || c == '[' || c == 'n' {
		return false
	}
	h.syntax, h.from = jsonWord, t.pos
	t.skip()
	h.to = t.pos
	if c == '"' {
		h.syntax, h.from, h.to = jsonString, h.from+1, h.to-1
	}
	t.holes = append(t.holes, h)
	return true
}

// valueHole leaves the value at hand to the general reader.
func (t *tracing) valueHole(h hole) {
	t.peek()
	h.syntax, h.from = jsonValue, t.pos
	t.skip()
	h.to = t.pos
	t.holes = append(t.holes, h)
}

// unusedHoles makes a hole of each scalar in the value at hand.
func (t *tracing) unusedHoles() {
	switch c := t.peek(); {
	case t.scalarHole(hole{}):
	case c == '{':
		for n, open := 0, t.enter('{'); open && t.member(n); n++ {
			t.unusedHoles()
		}
	case c == '[':
		for n, open := 0, t.enter('['); open && t.element(n); n++ {
			t.unusedHoles()
		}
	default:
		t.skip()
	}
}

// isEmpty passes over null, {} or [], and reports whether that is the value at hand.
func (t *tracing) isEmpty() bool {
	c, next := t.peek(), afterSpace(t.buf, t.pos+1)
	if c != 'n' && (c != '{' && c != '[' || next >= len(t.buf) || t.buf[next] != c+2) {
		return false
	}
	t.skip()
	return true
}

func newTracing(text []byte, pos int) *tracing {
	return &tracing{lexer: lexer{buf: text, pos: pos, depth: MaxDepth - maxShapeDepth}}
}

func (t *tracing) ok() bool { return t.err == nil && len(t.holes) <= maxShapeValues }
