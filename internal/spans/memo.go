package spans

import (
	"encoding/binary"
	"math/rand/v2"
)

// A memo maps pairs of byte strings to numbers, and forgets them all when it is full. It stands
// in for a Go map because it is asked several times for every span: it needs no joined key, holds no
// pointers, and is compact enough to stay in the CPU's cache.
type memo struct {
	slots []memoSlot
	text  []byte // each entry: its number and two lengths, four bytes each, then both strings
	count int
	seed  uint64
}

type memoSlot struct{ hash, at uint32 } // hash is never 0 in a slot that is taken

const (
	memoEntries = 1 << 16
	memoBytes   = 8 << 20
)

func (m *memo) hash(a, b []byte) uint32 {
	return uint32(hashBytes(a, m.seed)^hashBytes(b, ^m.seed)) | 1<<31
}

func hashBytes(b []byte, seed uint64) uint64 {
	le, n := binary.LittleEndian, len(b)
	h := seed + uint64(n)
	switch {
	case n >= 8:
		rest := b
		for ; len(rest) > 16; rest = rest[16:] {
			h = mix(le.Uint64(rest)^seed, le.Uint64(rest[8:])^h)
		}
		return mix(le.Uint64(b[max(n-16, 0):])^seed, le.Uint64(b[n-8:])^h)
	case n >= 4:
		return mix(uint64(le.Uint32(b))<<32|uint64(le.Uint32(b[n-4:]))^seed, h)
	case n > 0:
		return mix(uint64(b[0])<<16|uint64(b[n/2])<<8|uint64(b[n-1])^seed, h)
	}
	return 0
}

func (m *memo) get(a, b []byte) (uint32, bool) {
	if m.count == 0 {
		return 0, false
	}
	le := binary.LittleEndian
	hash := m.hash(a, b)
	mask := uint32(len(m.slots) - 1)
	for i := hash; m.slots[i&mask].hash != 0; i++ {
		if slot := m.slots[i&mask]; slot.hash == hash {
			e := m.text[slot.at:]
			if le.Uint64(e[4:]) == uint64(len(a))|uint64(len(b))<<32 &&
				string(e[12:][:len(a)]) == string(a) && string(e[12+len(a):][:len(b)]) == string(b) {
				return le.Uint32(e), true
			}
		}
	}
	return 0, false
}

func (m *memo) forget() { *m = memo{text: m.text[:0]} }

// put adds a pair that get did not find.
func (m *memo) put(a, b []byte, n uint32) {
	if m.count == memoEntries || len(m.text) > memoBytes {
		m.forget()
	}
	if m.count == 0 {
		m.seed = rand.Uint64()
	}
	if old := m.slots; 4*m.count >= len(old) {
		m.slots = make([]memoSlot, max(256, 2*len(old)))
		for _, slot := range old {
			if slot.hash != 0 {
				m.place(slot)
			}
		}
	}
	m.place(memoSlot{m.hash(a, b), uint32(len(m.text))})
	m.count++
	le := binary.LittleEndian
	m.text = append(append(le.AppendUint64(le.AppendUint32(m.text, n), uint64(len(a))|uint64(len(b))<<32), a...), b...)
}

func (m *memo) place(slot memoSlot) {
	i, mask := slot.hash, uint32(len(m.slots)-1)
	for m.slots[i&mask].hash != 0 {
		i++
	}
	m.slots[i&mask] = slot
}

// recentTexts stands before a memo. It has one place for each text, and compares before it hashes much.
type recentTexts [1 << 8]recentText

type recentText struct {
	text  []byte
	n     uint32
	taken bool
}

func (r *recentTexts) slot(b []byte) *recentText {
	h := uint64(len(b))
	if n := len(b); n >= 8 {
		h += binary.LittleEndian.Uint64(b)*31 + binary.LittleEndian.Uint64(b[n-8:])
	} else if n > 0 {
		h += uint64(b[0])<<8 | uint64(b[n/2])<<16 | uint64(b[n-1])<<24
	}
	return &r[(h^h>>29)*0x9e3779b97f4a7c15>>56]
}

func (r *recentText) holds(b []byte) bool { return r.taken && string(r.text) == string(b) }

func (r *recentText) set(b []byte, n uint32) { *r = recentText{append(r.text[:0], b...), n, true} }
