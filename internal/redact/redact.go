// Package redact blanks known secrets in text that is about to be stored.
package redact

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// Mark stands where a secret was.
const Mark = "[redacted]"

const (
	// A shorter value, such as a count of workers, would match text that has nothing to do with it.
	shortest = 4
	most     = 20_000 // forms remembered
)

// Set is the secrets known so far. The zero value is empty, and it is safe for concurrent use.
type Set struct {
	mu       sync.Mutex
	forms    map[string]bool
	replacer *strings.Replacer // nil after a change
}

// Add remembers a secret, as it is, line by line, and as a URL or JSON would spell it.
func (s *Set) Add(secret string) {
	if len(secret) < shortest {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.forms[secret] || len(s.forms) >= most {
		return
	}
	if s.forms == nil {
		s.forms = map[string]bool{}
	}
	quoted, _ := json.Marshal(secret)
	forms := append(strings.Split(secret, "\n"), secret, url.QueryEscape(secret), url.PathEscape(secret), string(quoted[1:len(quoted)-1]))
	for _, form := range forms {
		if form = strings.TrimSpace(form); len(form) >= shortest {
			s.forms[form] = true
		}
	}
	s.replacer = nil
}

// Len grows whenever the set does.
func (s *Set) Len() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.forms)
}

// Text is text without the secrets.
func (s *Set) Text(text string) string {
	if len(text) < shortest {
		return text
	}
	s.mu.Lock()
	if s.replacer == nil && len(s.forms) > 0 {
		// Longest first, so that a secret which begins with another goes whole.
		var pairs []string
		for _, form := range slices.SortedFunc(maps.Keys(s.forms), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
			pairs = append(pairs, form, Mark)
		}
		s.replacer = strings.NewReplacer(pairs...)
	}
	replacer := s.replacer
	s.mu.Unlock()
	if replacer == nil {
		return text
	}
	return replacer.Replace(text)
}
