package h2

import (
	"bytes"
	"encoding/binary"
	"slices"

	"golang.org/x/net/http2/hpack"
)

const (
	tableSize    = 4096 // the protocol's default, which we leave
	staticFields = 61
	indexed      = 0x80
)

// encoder is hpack's, and reuses its last block when the same fields come again.
type encoder struct {
	hpack *hpack.Encoder
	block bytes.Buffer
	last  []Field // that block stands for; empty if sending it again would change the table
}

func (e *encoder) init() { e.hpack = hpack.NewEncoder(&e.block) }

func (e *encoder) limit(size uint32) {
	e.hpack.SetMaxDynamicTableSizeLimit(min(size, tableSize))
	e.last = e.last[:0]
}

func (e *encoder) encode(fields []Field) []byte {
	if slices.Equal(fields, e.last) {
		return e.block.Bytes()
	}
	e.block.Reset()
	for _, f := range fields {
		_ = e.hpack.WriteField(f) // a buffer takes everything
	}
	e.last = e.last[:0]
	if e.block.Len() == len(fields) { // one byte is an index, and nothing else
		e.last = append(e.last, fields...)
	}
	return e.block.Bytes()
}

// static is the protocol's fixed table, as hpack knows it.
var static = func() []Field {
	block := make([]byte, staticFields)
	for i := range block {
		block[i] = indexed | byte(i+1)
	}
	fields, _ := hpack.NewDecoder(0, nil).DecodeFull(block)
	return fields
}()

// decoder reads header blocks. A server such as nginx spells the same texts out in every reply,
// so it remembers them, where hpack's would decode and allocate each anew: see BenchmarkDecode.
type decoder struct {
	table     []Field // oldest first
	first     int     // the entries before it have been evicted
	size, max uint32
	texts     [64]knownText
	rest      []byte // of the block in hand
	bad       bool
}

type knownText struct{ encoded, text string }

const longestKnown = 256

func (d *decoder) init() { d.max = tableSize }

// decode appends the fields of a block.
func (d *decoder) decode(fields []Field, block []byte) ([]Field, error) {
	d.rest = block
	for total := uint32(0); len(d.rest) > 0 && !d.bad; {
		var f Field
		switch first := d.rest[0]; {
		case first&indexed != 0:
			f = d.at(d.number(7))
		case first&0x40 != 0:
			f = d.literal(6)
			d.table, d.size = append(d.table, f), d.size+f.Size()
			d.evict()
		case first&0x20 != 0:
			d.max = uint32(d.number(5))
			d.bad = d.bad || d.max > tableSize
			d.evict()
			continue
		default:
			f = d.literal(4)
		}
		total += f.Size()
		if total > maxHead {
			return fields, ErrHeadTooLarge
		}
		fields = append(fields, f)
	}
	if d.bad {
		return fields, ErrMalformed
	}
	return fields, nil
}

func (d *decoder) evict() {
	for ; d.size > d.max; d.first++ {
		d.size -= d.table[d.first].Size()
	}
	if d.first > tableSize/8 {
		d.table, d.first = slices.Delete(d.table, 0, d.first), 0
	}
}

func (d *decoder) at(index int) Field {
	if 0 < index && index <= staticFields {
		return static[index-1]
	}
	if i := len(d.table) - (index - staticFields); index > 0 && i >= d.first {
		return d.table[i]
	}
	d.bad = true
	return Field{}
}

func (d *decoder) literal(prefixBits uint) (f Field) {
	if index := d.number(prefixBits); index > 0 {
		f.Name = d.at(index).Name
	} else {
		f.Name = d.text()
	}
	f.Value = d.text()
	return f
}

// number reads an integer that starts in the low bits of the next byte, which must be there.
func (d *decoder) number(prefixBits uint) int {
	full := 1<<prefixBits - 1
	n := int(d.rest[0]) & full
	d.rest = d.rest[1:]
	if n < full {
		return n
	}
	more, length := binary.Uvarint(d.rest)
	if length <= 0 || more > maxHead {
		d.bad = true
		return 0
	}
	d.rest = d.rest[length:]
	return n + int(more)
}

func (d *decoder) text() string {
	whole := d.rest
	if len(whole) == 0 {
		d.bad = true
		return ""
	}
	n := d.number(7)
	if n > len(d.rest) {
		d.bad = true
		return ""
	}
	content, encoded := d.rest[:n], whole[:len(whole)-len(d.rest)+n]
	d.rest = d.rest[n:]
	known := &d.texts[(int(encoded[0])*7+int(encoded[len(encoded)/2])*3+int(encoded[len(encoded)-1]))%len(d.texts)]
	if known.encoded == string(encoded) {
		return known.text
	}
	text := string(content)
	if encoded[0]&0x80 != 0 {
		var err error
		text, err = hpack.HuffmanDecodeToString(content)
		d.bad = d.bad || err != nil
	}
	if n <= longestKnown {
		*known = knownText{string(encoded), text}
	}
	return text
}
