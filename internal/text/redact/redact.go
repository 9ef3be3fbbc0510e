// Package redact says what looks like a secret, and blanks secrets in text that is about to be stored.
package redact

import (
	"slices"
	"strings"
	"sync"
)

// Mark stands where a secret was.
const Mark = "[redacted]"

const (
	// A shorter value, such as a count of workers, would match text that has nothing to do with it.
	shortest   = 4
	entryBytes = 64       // what the maps take for each form
	mostBytes  = 32 << 20 // of all the forms that are remembered
)

// Set is the secrets known so far. The zero value is empty, and it is safe for concurrent use.
type Set struct {
	mu     sync.RWMutex
	forms  map[string]bool
	bytes  int
	spared []string
	// The index grows with each form and is never rebuilt: a flow may capture a token in every operation.
	starts  *[256][256]bool  // by a form's first two bytes
	lengths map[string][]int // ascending, of the forms that begin with these bytes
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
	if s.forms[secret] || s.bytes >= mostBytes || slices.ContainsFunc(s.spared, func(text string) bool { return strings.Contains(text, secret) }) {
		return
	}
	if s.forms == nil {
		s.forms, s.starts, s.lengths = map[string]bool{}, new([256][256]bool), map[string][]int{}
	}
	for _, form := range spell(secret) {
		form = strings.TrimSpace(form)
		if len(form) >= shortest && !s.forms[form] {
			s.forms[form], s.starts[form[0]][form[1]] = true, true
			s.bytes += len(form) + entryBytes
			lengths := s.lengths[form[:shortest]]
			if at, known := slices.BinarySearch(lengths, len(form)); !known {
				s.lengths[form[:shortest]] = slices.Insert(lengths, at, len(form))
			}
		}
	}
}

// Len grows whenever the set does.
func (s *Set) Len() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.forms)
}

// Text is text without the secrets.
func (s *Set) Text(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if len(s.forms) == 0 {
		return text
	}
	var b strings.Builder
	copied := 0
	for i := 0; i+shortest <= len(text); i++ {
		if !s.starts[text[i]][text[i+1]] {
			continue
		}
		// Longest first, so that a secret which begins with another goes whole.
		for _, n := range slices.Backward(s.lengths[text[i:i+shortest]]) {
			if i+n <= len(text) && s.forms[text[i:i+n]] {
				b.WriteString(text[copied:i])
				b.WriteString(Mark)
				copied, i = i+n, i+n-1
				break
			}
		}
	}
	if copied == 0 {
		return text
	}
	return b.String() + text[copied:]
}

// Full reports whether the set has stopped taking secrets.
func (s *Set) Full() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.bytes >= mostBytes
}
