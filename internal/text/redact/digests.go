package redact

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
)

const (
	// A shorter secret could be found again by trying words, so it gets no digest.
	shortestDigested = 16
	// A record is eight bits of a form's start, its length, and eight bytes of its SHA-256.
	recordSize = 1 + 4 + 8
)

// digests let another process blank a set's secrets without learning them.
type digests struct {
	keeping bool
	records []byte

	known   map[[8]byte]bool
	lengths map[uint8][]int
}

func digestOf(form string) [8]byte {
	sum := sha256.Sum256([]byte(form))
	return [8]byte(sum[:8])
}

func (d *digests) note(secret, form string) {
	if d.keeping && min(len(secret), len(form)) >= shortestDigested {
		digest := digestOf(form)
		d.records = append(binary.LittleEndian.AppendUint32(append(d.records, uint8(startOf(form))), uint32(len(form))), digest[:]...)
	}
}

func (d *digests) has(form string) bool { return d.known[digestOf(form)] }

// KeepDigests has the set keep one for each long secret that is added from now on.
func (s *Set) KeepDigests() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.digests.keeping = true
}

// Digests is those that were kept, for [Set.AddDigests].
func (s *Set) Digests() []byte {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Clone(s.digests.records)
}

// AddDigests has the set blank the secrets of another.
func (s *Set) AddDigests(records []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prepare()
	d := &s.digests
	for ; len(records) >= recordSize; records = records[recordSize:] {
		if d.known == nil {
			d.known, d.lengths = map[[8]byte]bool{}, map[uint8][]int{}
		}
		d.known[[8]byte(records[5:])] = true
		d.lengths[records[0]] = withLength(d.lengths[records[0]], int(binary.LittleEndian.Uint32(records[1:])))
		s.count++
	}
}
