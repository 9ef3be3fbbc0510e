package spans

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"hash/fnv"
	"math"
	"math/bits"
	"strconv"
	"time"
)

// hex16 decodes sixteen hex digits of either case, eight to a word.
func hex16(b []byte) (uint64, bool) {
	x := binary.BigEndian.Uint64(b)
	y := binary.BigEndian.Uint64(b[8:16])
	return nibbles(x)<<32 | nibbles(y), hexBytes(x)&hexBytes(y)&highs == highs
}

// hexBytes sets the high bit of each byte that is a hex digit. Adding 0x80-c to an ASCII byte sets
// that bit if the byte is at least c.
func hexBytes(v uint64) uint64 {
	folded := v | 0x20*ones
	return ((v+(0x80-'0')*ones)&^(v+(0x7f-'9')*ones) | (folded+(0x80-'a')*ones)&^(folded+(0x7f-'f')*ones)) &^ v
}

// nibbles packs eight hex digits. A letter has bit 6 set, and its low four bits are 9 short.
func nibbles(v uint64) uint64 {
	v = v&(0x0f*ones) + v>>6&ones*9
	v = (v | v>>4) & 0x00ff00ff00ff00ff
	v = (v | v>>8) & 0x0000ffff0000ffff
	return uint64(uint32(v | v>>16))
}

// parseID reads an id of size bytes from hex, with or without 0x and leading zeros, or from padded
// base64. Any other text stands for itself, through a hash.
func parseID(text []byte, size int) (id traceID, isText bool) {
	if len(text) == 2*size {
		var ok bool
		if id.lo, ok = hex16(text[len(text)-16:]); ok && size == 16 {
			id.hi, ok = hex16(text)
		}
		if ok {
			return id, false
		}
	}
	text = bytes.TrimPrefix(text, []byte("0x"))
	if len(text) <= 2*size {
		padded := [32]byte([]byte("00000000000000000000000000000000"))
		copy(padded[32-len(text):], text)
		hi, ok1 := hex16(padded[:])
		lo, ok2 := hex16(padded[16:])
		if ok1 && ok2 {
			return traceID{hi, lo}, false
		}
	}
	if len(text) <= 24 && text[len(text)-1] == '=' {
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
			var raw [18]byte
			if n, err := encoding.Decode(raw[:], text); err == nil && n <= size {
				return binaryID(raw[:n]), false
			}
		}
	}
	h := fnv.New128a()
	_, _ = h.Write(text) // a hash cannot fail
	id = binaryID(h.Sum(nil))
	return traceID{id.hi, mix(id.hi, id.lo) | 1}, true
}

// binaryID reads at most 16 bytes, big-endian.
func binaryID(b []byte) traceID {
	switch len(b) {
	case 8:
		return traceID{lo: binary.BigEndian.Uint64(b)}
	case 16:
		return traceID{binary.BigEndian.Uint64(b), binary.BigEndian.Uint64(b[8:])}
	}
	var padded [16]byte
	copy(padded[16-len(b):], b)
	return traceID{binary.BigEndian.Uint64(padded[:]), binary.BigEndian.Uint64(padded[8:])}
}

// A stamp is a time or a length in nanoseconds, as one field gave it.
type stamp struct {
	ns    int64
	known bool
	bad   bool // of the wrong type, or out of range
}

// parseDecimal returns text x 10^shift, rounded toward zero. No float is involved, so every digit counts.
func parseDecimal(text []byte, shift int) stamp {
	if s, ok := plainDecimal(text, shift); ok {
		return s
	}
	bad := stamp{bad: true}
	minus := len(text) > 0 && text[0] == '-'
	if minus {
		text = text[1:]
	}
	if e := bytes.IndexAny(text, "eE"); e >= 0 {
		exponent, err := strconv.ParseInt(string(text[e+1:]), 10, 8)
		if err != nil {
			return bad
		}
		text, shift = text[:e], shift+int(exponent)
	}
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	if len(whole) == 0 {
		return bad
	}
	var n uint64
	wanted := len(whole) + shift
	for i := range max(wanted, len(whole)+len(fraction)) {
		c := byte('0')
		if i < len(whole) {
			c = whole[i]
		} else if i-len(whole) < len(fraction) {
			c = fraction[i-len(whole)]
		}
		if !isDigit(c) {
			return bad
		}
		if i < wanted {
			over, tenfold := bits.Mul64(n, 10)
			if over != 0 || tenfold > math.MaxInt64-uint64(c-'0') {
				return bad
			}
			n = tenfold + uint64(c-'0')
		}
	}
	if minus {
		return stamp{ns: -int64(n), known: true}
	}
	return stamp{ns: int64(n), known: true}
}

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}

// plainDecimal is parseDecimal for digits with at most a point among them, as nearly all numbers are.
func plainDecimal(text []byte, shift int) (_ stamp, ok bool) {
	n, i := digits(text)
	if i == 0 || uint(shift) >= uint(len(powersOfTen)) || i+shift > 19 {
		return stamp{}, false
	}
	n *= powersOfTen[shift]
	if i < len(text) {
		fraction, k := digits(text[i+1:])
		if text[i] != '.' || i+1+k < len(text) || k > shift {
			return stamp{}, false
		}
		n += fraction * powersOfTen[shift-k]
	}
	return stamp{ns: int64(n), known: true}, n <= math.MaxInt64
}

// digits reads those that b begins with, and says how many they are. More than 19 overflow.
func digits(b []byte) (n uint64, i int) {
	for ; i+8 <= len(b); i += 8 {
		v := binary.LittleEndian.Uint64(b[i:])
		if notDigits(v) != 0 {
			break
		}
		n = n*1e8 + eightDigits(v)
	}
	if rest := len(b) - i; i >= 8 && rest < 8 { // the last word overlaps those before it
		if v := binary.LittleEndian.Uint64(b[len(b)-8:]); notDigits(v) == 0 {
			return n*powersOfTen[rest] + eightDigits(v&^(math.MaxUint64>>(8*rest))), len(b)
		}
	}
	for ; i < len(b) && isDigit(b[i]); i++ {
		n = n*10 + uint64(b[i]-'0')
	}
	return n, i
}

// notDigits looks at eight bytes. Its lowest set bit is in the first that is no digit.
func notDigits(v uint64) uint64 { return ((v + (0x7f-'9')*ones) | (v - '0'*ones) | v) & highs }

// eightDigits joins neighbouring digits into pairs, pairs into fours, and those into one number.
func eightDigits(v uint64) uint64 {
	v &= 0x0f * ones
	v = (v*10 + v>>8) & 0x00ff00ff00ff00ff
	v = (v*100 + v>>16) & 0x0000ffff0000ffff
	return (v*10000 + v>>32) & 0xffffffff
}

// parseMicros reads microseconds. Jaeger writes a negative length as a number near 2^64.
func parseMicros(text []byte) stamp {
	s := parseDecimal(text, 3)
	if s.bad {
		if n, err := strconv.ParseUint(string(text), 10, 64); err == nil && n > math.MaxInt64 {
			return stamp{ns: -1, known: true}
		}
	}
	return s
}

// parseClock reads RFC 3339. Go's zero time stands for none.
func parseClock(text []byte) stamp {
	if len(text) == 0 || bytes.HasPrefix(text, []byte("0001-01-01")) {
		return stamp{}
	}
	var t time.Time
	if err := t.UnmarshalText(text); err != nil {
		return stamp{bad: true}
	}
	return stampOf(t)
}

func stampOf(t time.Time) stamp {
	if t.Unix() < 0 || t.Unix() >= math.MaxInt64/int64(time.Second) {
		return stamp{bad: true}
	}
	return stamp{ns: t.UnixNano(), known: true}
}

// setEnds gives r its times from a start and an end, in which zero means unknown.
func (r *row) setEnds(start, end stamp) {
	switch {
	case start.bad || end.bad || start.ns < 0 || end.ns < 0:
		r.flags |= malformed
	case start.ns == 0 || end.ns == 0:
		r.flags |= untimed
	case end.ns < start.ns:
		r.flags |= negative
	default:
		r.start, r.dur = start.ns, end.ns-start.ns
	}
}

// setLength gives r its times from a start and a length.
func (r *row) setLength(start, length stamp) {
	switch {
	case start.bad || length.bad || start.ns < 0 || length.ns > math.MaxInt64-start.ns:
		r.flags |= malformed
	case !length.known:
		r.flags |= untimed
	case length.ns < 0:
		r.flags |= negative
	default:
		r.start, r.dur = start.ns, length.ns
		if !start.known {
			r.flags |= NoStart
		}
	}
}

var kindNames = [...]string{Internal: "INTERNAL", Server: "SERVER", Client: "CLIENT", Producer: "PRODUCER", Consumer: "CONSUMER"}

// parseKind takes 2, SPAN_KIND_SERVER, SpanKind.SERVER and server. An unknown kind is unspecified.
func parseKind(text []byte) Kind {
	if len(text) == 1 && text[0]-'0' <= byte(Consumer) {
		return Kind(text[0] - '0')
	}
	switch string(text) {
	case "":
		return Unspecified
	case "server", "Server", "SERVER", "SPAN_KIND_SERVER":
		return Server
	case "client", "Client", "CLIENT", "SPAN_KIND_CLIENT":
		return Client
	case "internal", "Internal", "INTERNAL", "SPAN_KIND_INTERNAL":
		return Internal
	}
	text = text[bytes.LastIndexAny(text, "_.")+1:]
	for kind, name := range kindNames {
		if len(text) == len(name) && bytes.EqualFold(text, []byte(name)) {
			return Kind(kind)
		}
	}
	return Unspecified
}
