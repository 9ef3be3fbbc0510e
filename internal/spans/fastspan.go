package spans

import (
	"encoding/binary"
	"math"
)

// slack is how many bytes must follow a key's first for fastSpan to look at it: more than any key
// and fixed-size value need.
const slack = 64

// fastSpan reads the object at pos if it is an OTLP span as exporters write it: camelCase keys in
// any order, hex ids, times of 19 digits and a name without escapes. Otherwise it changes nothing
// and returns false, and the general reader takes the object. FuzzScannerAgrees holds the two to the
// same result. It needs a buffer that does not slide.
func (p *parser) fastSpan() bool {
	pos := p.pos
	depth := p.depth
	objects := p.objects
	attrs := len(p.attrs)
	held := len(p.in.held)
	var r row
	ok := depth+4 < MaxDepth && p.scanSpan(&r) && p.in.err == nil
	if ok {
		p.emit(&r, attrs)
	} else {
		p.pos, p.err = pos, nil
	}
	p.in.release(held)
	p.depth, p.objects, p.attrs = depth, objects, p.attrs[:attrs]
	return ok
}

// scanSpan tries the fields in the order of the OTLP schema, so one round of its loop reads a span
// as most exporters write it, and any other order takes further rounds.
func (p *parser) scanSpan(r *row) bool {
	b := p.buf
	p.depth++
	p.objects++
	p.eventsAt = 0
	var start, end int64
	var name []byte
	for w, i := atKey(b, p.pos+1); w != &refused; {
		round := i
		if string(w[:10]) == `"traceId":` {
			k := 10 + oneSpace(w[10])
			if !p.scanTraceID((*[32]byte)(w[k+1:])) || w[k] != '"' || w[k+33] != '"' {
				return false
			}
			r.trace = p.lastTrace.id
			w, i = nextKey(b, i+k+34)
		}
		if string(w[:9]) == `"spanId":` {
			k := 9 + oneSpace(w[9])
			id, ok := hex16(w[k+1:])
			r.id = id
			if !ok || w[k] != '"' || w[k+17] != '"' {
				return false
			}
			w, i = nextKey(b, i+k+18)
		}
		if string(w[:15]) == `"parentSpanId":` {
			k := 15 + oneSpace(w[15])
			ok, size := w[k] == '"' && w[k+17] == '"', 18
			if string(w[k:k+2]) == `""` {
				r.parent, ok, size = 0, true, 2
			} else if p.flat {
				ok = ok && stops(w[k+1:])|stops(w[k+9:]) == 0
			} else if ok {
				r.parent, ok = hex16(w[k+1:])
			}
			if !ok {
				return false
			}
			w, i = nextKey(b, i+k+size)
		}
		if string(w[:8]) == `"flags":` && isDigit(w[8]) {
			k := 9
			for k < slack-1 && isDigit(w[k]) {
				k++
			}
			w, i = nextKey(b, i+k)
		}
		if string(w[:7]) == `"name":` {
			k := 7 + oneSpace(w[7])
			stop := stringStop(b, i+k+1)
			if w[k] != '"' || stop == len(b) || b[stop] != '"' {
				return false
			}
			name = b[i+k+1 : stop]
			w, i = nextKey(b, stop+1)
		}
		if string(w[:7]) == `"kind":` && w[7]-'0' <= byte(Consumer) && w[8] == ',' {
			r.flags = r.flags&^kindMask | Flags(w[7]-'0')
			w, i = nextKey(b, i+8)
		}
		if string(w[:16]) == `"startTimeUnixNa` && string(w[16:20]) == `no":` {
			var n int
			start, n = scanTime(w[20:])
			if n == 0 {
				return false
			}
			w, i = nextKey(b, i+20+n)
		}
		if string(w[:16]) == `"endTimeUnixNano` && string(w[16:18]) == `":` {
			var n int
			end, n = scanTime(w[18:])
			if n == 0 {
				return false
			}
			w, i = nextKey(b, i+18+n)
		}
		if string(w[:13]) == `"attributes":` {
			i = p.scanAttributes(i + 13)
			if p.err != nil {
				return false
			}
			w, i = nextKey(b, i)
		}
		if string(w[:11]) == `"status":{}` {
			r.flags &^= Failed
			w, i = nextKey(b, i+11)
		}
		if i == round {
			if !p.scanOther(r, w, i) {
				return false
			}
			w, i = nextKey(b, p.pos)
		}
		if w == &closed && start != 0 && end != 0 {
			r.setEnds(stamp{ns: start}, stamp{ns: end})
			if p.eventsAt != 0 && r.flags&Failed != 0 {
				p.pos = p.eventsAt
				p.events()
			}
			r.name, p.pos = p.in.name(name, true), i
			return true
		}
	}
	return false
}

// A window is the text at a key. Two that match no key stand for the object's end and for text that
// the scanner refuses; only their addresses matter.
type window = [slack]byte

var closed, refused window

// atKey returns the first key from i on.
func atKey(b []byte, i int) (*window, int) {
	i = afterSpace(b, i)
	if i+slack > len(b) {
		return &refused, i
	}
	return (*window)(b[i:]), i
}

// nextKey returns the key after the value that ends at i, or where the object ends.
func nextKey(b []byte, i int) (*window, int) {
	if rest := b[i:]; len(rest) > slack && string(rest[:2]) == `,"` {
		return (*window)(rest[1:]), i + 1
	}
	i = afterSpace(b, i)
	switch {
	case i < len(b) && b[i] == '}':
		return &closed, i + 1
	case i < len(b) && b[i] == ',':
		return atKey(b, i+1)
	}
	return &refused, i
}

// scanOther has the general reader read the value of the key at i, if that cannot change what the
// object is.
func (p *parser) scanOther(r *row, w *window, i int) bool {
	switch n := unusedKey(w); {
	case n > 0:
		p.pos = i + n
		p.skip()
	case string(w[:7]) == `"kind":`:
		p.pos = i + 7
		text, _ := p.scalar()
		r.flags = r.flags&^kindMask | Flags(parseKind(text))
	case string(w[:9]) == `"events":`:
		p.pos = i + 9
		if p.onlyFailedEvents() {
			p.eventsAt = p.pos
			p.skip()
		} else {
			p.events()
		}
	case string(w[:8]) == `"links":`:
		p.pos = i + 8
		p.links()
	case string(w[:9]) == `"status":`:
		p.pos = i + 9
		if p.peek() != '{' {
			return false
		}
		r.flags &^= Failed
		if p.status() {
			r.flags |= Failed
		}
	default:
		return false
	}
	return p.err == nil
}

// scanTraceID leaves the id in p.lastTrace.
func (p *parser) scanTraceID(text *[32]byte) bool {
	last := &p.lastTrace
	if string(text[16:]) == string(last.text[16:]) && string(text[:16]) == string(last.text[:16]) && text[0] != 0 {
		return true
	}
	hi, ok1 := hex16(text[:])
	lo, ok2 := hex16(text[16:])
	if ok1 && ok2 {
		last.text, last.id = *text, traceID{hi, lo}
	}
	return ok1 && ok2
}

var unusedKeys = []string{`"flags":`, `"traceState":`, `"droppedAttributesCount":`, `"droppedEventsCount":`, `"droppedLinksCount":`}

// unusedKey returns the length of a key, with its colon, whose value nothing reads; or 0.
func unusedKey(w *window) int {
	for _, key := range unusedKeys {
		if w[1] == key[1] && string(w[:len(key)]) == key {
			return len(key)
		}
	}
	return 0
}

func oneSpace(c byte) int {
	if c == ' ' {
		return 1
	}
	return 0
}

func afterSpace(b []byte, i int) int {
	for i < len(b) && b[i] <= ' ' && isSpace(b[i]) {
		i++
	}
	return i
}

// scanTime reads 19 digits, quoted or bare, and returns how many bytes that took; or 0. If more of a
// number follows bare digits, the caller meets it where it wants a comma.
func scanTime(b []byte) (ns int64, n int) {
	n = oneSpace(b[0])
	b = b[n : n+21]
	if b[0] == '"' && b[20] == '"' {
		b, n = b[1:], n+2
	}
	// The three words overlap: the last holds digits 11 to 18, of which only three are new.
	x := binary.LittleEndian.Uint64(b)
	y := binary.LittleEndian.Uint64(b[8:])
	z := binary.LittleEndian.Uint64(b[11:])
	if notDigits(x)|notDigits(y)|notDigits(z) != 0 {
		return 0, 0
	}
	v := (eightDigits(x)*1e8+eightDigits(y))*1000 + (z>>40&15)*100 + (z>>48&15)*10 + z>>56&15
	if v > math.MaxInt64 {
		return 0, 0
	}
	return int64(v), n + 19
}

func notDigits(v uint64) uint64 { return ((v + (0x7f-'9')*ones) | (v - '0'*ones) | v) & highs }

// eightDigits joins neighbouring digits into pairs, pairs into fours, and those into one number.
func eightDigits(v uint64) uint64 {
	v &= 0x0f * ones
	v = (v*10 + v>>8) & 0x00ff00ff00ff00ff
	v = (v*100 + v>>16) & 0x0000ffff0000ffff
	return (v*10000 + v>>32) & 0xffffffff
}
