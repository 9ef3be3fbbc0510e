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
	pos, depth, objects, attrs := p.pos, p.depth, p.objects, len(p.attrs)
	var r row
	ok := depth+4 < MaxDepth && p.scanSpan(&r) && p.in.err == nil
	if ok {
		p.emit(&r, attrs)
	} else {
		p.pos, p.err = pos, nil
	}
	p.depth, p.objects, p.attrs = depth, objects, p.attrs[:attrs]
	return ok
}

func (p *parser) scanSpan(r *row) bool {
	b, i := p.buf, p.pos+1
	p.depth++
	p.objects++
	var start, end int64
	var name []byte
	for {
		if i = afterSpace(b, i); i+slack > len(b) {
			return false
		}
		w := (*[slack]byte)(b[i:])
		ok := true
		switch {
		case string(w[:10]) == `"traceId":`:
			k := 10 + oneSpace(w[10])
			r.trace, ok = p.scanTraceID((*[32]byte)(w[k+1:]))
			ok, i = ok && w[k] == '"' && w[k+33] == '"', i+k+34
		case string(w[:9]) == `"spanId":`:
			k := 9 + oneSpace(w[9])
			r.id, ok = hex16(w[k+1:])
			ok, i = ok && w[k] == '"' && w[k+17] == '"', i+k+18
		case string(w[:15]) == `"parentSpanId":`:
			if k := 15 + oneSpace(w[15]); string(w[k:k+2]) == `""` {
				r.parent, i = 0, i+k+2
			} else if ok, i = w[k] == '"' && w[k+17] == '"', i+k+18; p.flat {
				ok = ok && stops(w[k+1:])|stops(w[k+9:]) == 0
			} else if ok {
				r.parent, ok = hex16(w[k+1:])
			}
		case string(w[:7]) == `"name":`:
			k := 7 + oneSpace(w[7])
			stop := stringStop(b, i+k+1)
			name = b[i+k+1 : stop]
			ok, i = w[k] == '"' && stop < len(b) && b[stop] == '"', stop+1
		case string(w[:7]) == `"kind":`:
			kind := Kind(w[7] - '0')
			if kind <= Consumer && w[8] == ',' {
				i += 8
			} else {
				p.pos = i + 7
				text, _ := p.scalar()
				kind, i = parseKind(text), p.pos
			}
			r.flags = r.flags&^kindMask | Flags(kind)
		case string(w[:16]) == `"startTimeUnixNa` && string(w[16:20]) == `no":`:
			var n int
			start, n = scanTime(w[20:])
			ok, i = n > 0, i+20+n
		case string(w[:16]) == `"endTimeUnixNano` && string(w[16:18]) == `":`:
			var n int
			end, n = scanTime(w[18:])
			ok, i = n > 0, i+18+n
		case string(w[:13]) == `"attributes":`:
			i = p.scanAttributes(i + 13)
		case string(w[:11]) == `"status":{}`:
			r.flags, i = r.flags&^Failed, i+11
		case string(w[:9]) == `"status":`:
			p.pos = i + 9
			if r.flags &^= Failed; p.status() {
				r.flags |= Failed
			}
			i = p.pos
		case string(w[:8]) == `"flags":` && isDigit(w[8]):
			k := 9
			for k < slack-1 && isDigit(w[k]) {
				k++
			}
			i += k
		default:
			n := unusedKey(w)
			if n == 0 {
				return false
			}
			p.pos = i + n
			p.skip()
			i = p.pos
		}
		if i = afterSpace(b, i); !ok || p.err != nil || i >= len(b) {
			return false
		}
		if i++; b[i-1] == ',' {
			continue
		}
		if b[i-1] != '}' || start == 0 || end == 0 {
			return false
		}
		r.setEnds(stamp{ns: start}, stamp{ns: end})
		r.name, p.pos = p.in.name(name, true), i
		return true
	}
}

func (p *parser) scanTraceID(text *[32]byte) (traceID, bool) {
	last := &p.lastTrace
	if *text == last.text && text[0] != 0 {
		return last.id, true
	}
	hi, ok1 := hex16(text[:])
	lo, ok2 := hex16(text[16:])
	if ok1 && ok2 {
		last.text, last.id = *text, traceID{hi, lo}
	}
	return last.id, ok1 && ok2
}

var unusedKeys = []string{`"flags":`, `"traceState":`, `"events":`, `"links":`, `"droppedAttributesCount":`, `"droppedEventsCount":`, `"droppedLinksCount":`}

// unusedKey returns the length of a key, with its colon, whose value nothing reads; or 0.
func unusedKey(w *[slack]byte) int {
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
	x, y, z := binary.LittleEndian.Uint64(b), binary.LittleEndian.Uint64(b[8:]), binary.LittleEndian.Uint64(b[11:])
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

// scanAttributes reads the attributes at i and returns where they end. What is not in the compact
// form goes to the general reader, one attribute at a time.
func (p *parser) scanAttributes(i int) int {
	b := p.buf
	if p.pos = i; b[i] != '[' || b[i+1] != '{' {
		p.spanAttributes()
		return p.pos
	}
	p.enter('[')
	for n := 1; ; n++ {
		if !p.scanAttribute() {
			if p.flat {
				p.skip()
			} else {
				p.listEntry(p.keepAttr)
			}
		}
		if p.err == nil && p.pos < len(b) && b[p.pos] == ',' {
			p.pos++
		} else if !p.element(n) {
			return p.pos
		}
	}
}

// scanAttribute reads {"key":"K","value":{"typeValue":V}} with no spaces or escapes.
func (p *parser) scanAttribute() bool {
	b, i := p.buf, p.pos
	if i+8 > len(b) || string(b[i:i+8]) != `{"key":"` {
		return false
	}
	keyEnd := stringStop(b, i+8)
	if keyEnd+slack > len(b) {
		return false
	}
	w := (*[slack]byte)(b[keyEnd:])
	if string(w[:12]) != `","value":{"` {
		return false
	}
	from := keyEnd + 12
	switch {
	case string(w[12:25]) == `stringValue":`, string(w[12:25]) == `doubleValue":`:
		from += 13
	case string(w[12:22]) == `intValue":`:
		from += 10
	case string(w[12:23]) == `boolValue":`:
		from += 11
	default:
		return false
	}
	to, quote := from, 0
	switch c := b[from]; {
	case c == '"':
		from, quote = from+1, 1
		if to = stringStop(b, from); to == len(b) || b[to] != '"' {
			return false
		}
	case isDigit(c):
		for to < keyEnd+slack && (isDigit(b[to]) || b[to] == '.') {
			to++
		}
	case string(b[from:from+4]) == "true":
		to += 4
	case string(b[from:from+5]) == "false":
		to += 5
	default:
		return false
	}
	end := to + quote + 2
	if end > len(b) || string(b[end-2:end]) != "}}" {
		return false
	}
	if !p.flat {
		p.attrs = p.in.attr(p.attrs, b[i+8:keyEnd], b[from:to])
	}
	p.pos = end
	return true
}
