// Package redact says what looks like a secret, and blanks secrets in text that is about to be stored or shown.
//
// A [Set] is the secrets known so far. Package store passes every file of a run through one, and package spans
// every text of a dump. These are secrets:
//
//   - values from ${env.*}, captured tokens, and whatever a request sends under a secret name;
//   - values under a secret name in an environment, a .env file, a compose file, a command's flags or a data file;
//   - passwords in URLs and DSNs.
//
// Names such as DB_PASSWORD, PGPASSWORD, apiToken, --client-secret, key, sig and Cookie are secret. Names such as
// monkey, KEYSPACE, MAX_TOKENS, PWD, sort_key, TOKEN_URL and PASSWORD_FILE are not.
//
// An echo is also found where it was escaped for a URL or JSON, and that of a variable or a command in base64, as
// Basic authentication sends it. None is looked for if the value is under four characters, or is part of a process's
// name or of an SLO. Unless it comes from ${env.*}, the same goes for a common word such as true or postgres, a number
// of up to five digits, a file's name, and the name of a user or database.
package redact

import (
	"encoding/binary"
	"hash/maphash"
	"slices"
	"strings"
	"sync"
)

// Mark stands where a secret was.
const Mark = "[redacted]"

const (
	// A shorter value, such as a count of workers, would match text that has nothing to do with it.
	shortest  = 4
	startBits = 22
	// Past so many forms, the set is a Bloom filter of 64 MiB. That never misses one, and takes other text
	// for a secret about once in ten million tries while it holds ten million.
	mostExact              = 1 << 20
	bloomBits, bloomHashes = 29, 8
)

// Set is the secrets known so far, of which it keeps only hashes. The zero value is empty, a nil one
// blanks nothing, and it is safe for concurrent use.
type Set struct {
	mu     sync.RWMutex
	spared []string
	count  int
	seed   maphash.Seed
	exact  map[uint64]struct{}
	bloom  bits
	// The index grows with each form and is never rebuilt: a flow may capture a token in every operation.
	starts  bits             // by the hash of a form's first four bytes
	lengths map[uint16][]int // ascending, by a part of that hash
	digests digests
}

type bits []uint64

func (b bits) set(i uint32)      { b[i/64] |= 1 << (i % 64) }
func (b bits) has(i uint32) bool { return b[i/64]&(1<<(i%64)) != 0 }

func startOf(text string) uint32 {
	return binary.LittleEndian.Uint32([]byte(text[:shortest])) * 0x9e3779b1 >> (32 - startBits)
}

func bloomBit(hash uint64, n uint32) uint32 {
	return (uint32(hash) + n*uint32(hash>>32|1)) >> (32 - bloomBits)
}

// Spare keeps a text whole: no part of it is taken for a secret from now on.
func (s *Set) Spare(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spared = append(s.spared, text)
}

// Add remembers a secret, as it is, line by line, and as a URL or JSON would spell it.
func (s *Set) Add(secret string) { s.add(secret, spellings) }

// AddPassword is Add for a secret that may also be sent in base64. It takes several times the room.
func (s *Set) AddPassword(secret string) {
	s.add(secret, func(string) []string { return append(spellings(secret), inBase64(secret)...) })
}

func (s *Set) add(secret string, spell func(string) []string) {
	if len(secret) < shortest {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prepare()
	if s.has(secret) || slices.ContainsFunc(s.spared, func(text string) bool { return strings.Contains(text, secret) }) {
		return
	}
	for _, form := range spell(secret) {
		form = strings.TrimSpace(form)
		if len(form) >= shortest && !s.has(form) {
			s.put(form)
			s.digests.note(secret, form)
		}
	}
}

func (s *Set) prepare() {
	if s.exact == nil {
		s.seed = maphash.MakeSeed()
		s.exact = map[uint64]struct{}{}
		s.starts = make(bits, 1<<startBits/64)
		s.lengths = map[uint16][]int{}
	}
}

func (s *Set) put(form string) {
	hash, start := maphash.String(s.seed, form), startOf(form)
	if s.count++; len(s.exact) < mostExact {
		s.exact[hash] = struct{}{}
	} else {
		if s.bloom == nil {
			s.bloom = make(bits, 1<<bloomBits/64)
		}
		for n := range uint32(bloomHashes) {
			s.bloom.set(bloomBit(hash, n))
		}
	}
	s.starts.set(start)
	s.lengths[uint16(start)] = withLength(s.lengths[uint16(start)], len(form))
}

func withLength(lengths []int, n int) []int {
	if at, known := slices.BinarySearch(lengths, n); !known {
		return slices.Insert(lengths, at, n)
	}
	return lengths
}

func (s *Set) has(form string) bool {
	if len(form) < shortest || !s.starts.has(startOf(form)) {
		return false
	}
	hash := maphash.String(s.seed, form)
	if _, found := s.exact[hash]; found || s.bloom == nil {
		return found
	}
	for n := range uint32(bloomHashes) {
		if !s.bloom.has(bloomBit(hash, n)) {
			return false
		}
	}
	_, found := slices.BinarySearch(s.lengths[uint16(startOf(form))], len(form))
	return found
}

// Len grows whenever the set does.
func (s *Set) Len() int {
	if s == nil {
		return 0
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.count
}

// Text is text without the secrets. Two that overlap go together.
func (s *Set) Text(text string) string {
	if s == nil {
		return text
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.count == 0 {
		return text
	}
	var b strings.Builder
	copied := 0
	for i := 0; i+shortest <= len(text); i++ {
		start, n := startOf(text[i:]), 0
		if s.starts.has(start) {
			n = longest(text[i:], s.lengths[uint16(start)], s.has)
		}
		if s.digests.known != nil {
			n = max(n, longest(text[i:], s.digests.lengths[uint8(start)], s.digests.has))
		}
		if n > 0 && i >= copied {
			b.WriteString(text[copied:i] + Mark)
		}
		if n > 0 {
			copied = max(copied, i+n)
		}
	}
	if copied == 0 {
		return text
	}
	return b.String() + text[copied:]
}

// longest is the length of the longest secret that text begins with, or 0.
func longest(text string, lengths []int, isSecret func(string) bool) int {
	for _, n := range slices.Backward(lengths) {
		if n <= len(text) && isSecret(text[:n]) {
			return n
		}
	}
	return 0
}
