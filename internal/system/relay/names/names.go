// Package names names calls by their statements, paths and keys, without the values in them.
//
// A statement's literals are known by its syntax. A path or a key has none to go by, so a segment is kept only if it
// reads as a word, does not follow a word such as "token", and stands in a place that has had few different values.
// A value that reads as a word, such as a user's name, is therefore kept until its place has had many.
package names

import (
	"bytes"
	"regexp"
	"strings"
	"sync"

	"github.com/perfcage/perfcage/internal/text/fold"
)

const (
	maxNames  = 2000 // any more are all named "other"
	maxPlaces = 4096
	// maxValues is how many different segments may follow one prefix. The first segment may have four times as
	// many, since all of a service's routes begin there.
	maxValues   = 50
	maxSegments = 12
	maxWord     = 32
)

// A Table names the calls of one relay. Its zero value is ready, and it is safe for concurrent use.
type Table struct {
	mu         sync.Mutex
	names      map[string]string
	places     map[string]map[string]bool // by prefix, the segments that have followed it; nil once they are many
	statements map[string]string          // by text without literals
	cached     int                        // the bytes in statements
}

// Plain returns a name that has no value in it, or "other" if there have been too many.
func (t *Table) Plain(name []byte) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if known, ok := t.names[string(name)]; ok {
		return known
	}
	if len(t.names) >= maxNames {
		return "other"
	}
	if t.names == nil {
		t.names = map[string]string{}
	}
	s := strings.ToValidUTF8(string(name), "?")
	t.names[string(name)] = s
	return s
}

// Route names an HTTP request, as in "GET /items/*".
func (t *Table) Route(method, target string) string {
	if len(method) > maxWord {
		method = "*"
	}
	name := append(make([]byte, 0, 128), method...)
	if method == "CONNECT" {
		return t.Plain(name)
	}
	name = append(name, ' ')
	target, _, _ = strings.Cut(target, "?")
	if at := strings.Index(target, "://"); at >= 0 && target[0] == '/' {
		target = target[:at] + "*" // a URL within the path, which fold.Path would take for the whole
	}
	var previous []byte
	for i, segment := range bytes.SplitN(fold.Path(nil, []byte(target))[1:], []byte("/"), maxSegments) {
		name = append(name, '/')
		name = t.appendSegment(name, len(method), segment, i == 0, isWord(segment) && !precedesSecret(previous))
		previous = segment
	}
	return t.Plain(name)
}

var grpcMethod = regexp.MustCompile(`^/[A-Za-z_][\w.]{0,200}/[A-Za-z_]\w{0,100}$`)

// Method names a gRPC call by its path, as in "pkg.Service/Method".
func (t *Table) Method(path string) string {
	if !grpcMethod.MatchString(path) {
		return t.Route("POST", path)
	}
	return t.Plain([]byte(path[1:]))
}

// Key names a Redis command with the shape of its key, as in "GET user:*". The last of several segments is taken for
// an id, unless it follows one, as in "user:*:cart".
func (t *Table) Key(command string, key []byte) string {
	name := append(append(make([]byte, 0, 128), command...), ' ')
	segments := bytes.SplitN(key, []byte(":"), maxSegments)
	var previous []byte
	for i, segment := range segments {
		if i > 0 {
			name = append(name, ':')
		}
		segment = bytes.Trim(segment, "{}") // a cluster's hash tag
		isID := i > 0 && i == len(segments)-1 && !bytes.HasSuffix(name, []byte("*:"))
		keep := isWord(segment) && !isID && !precedesSecret(previous)
		if prefix, _, cut := bytes.Cut(segment, []byte("_")); cut && i == 0 && (!keep || precedesSecret(prefix)) {
			if len(prefix) >= 4 && isWord(prefix) && !bytes.Contains(segment, []byte("@")) {
				segment, keep = append(bytes.Clone(prefix), "_*"...), true
			}
		}
		name, previous = t.appendSegment(name, len(command), segment, i == 0, keep), segment
	}
	return t.Plain(name)
}

// appendSegment appends the segment, or *. Its place is the name so far, without the verb before from.
func (t *Table) appendSegment(name []byte, from int, segment []byte, first, keep bool) []byte {
	limit := maxValues
	if first {
		limit *= 4
	}
	if len(segment) == 0 || keep && t.hasFew(name[from:], segment, limit) {
		return append(name, segment...)
	}
	return append(name, '*')
}

// hasFew notes a value in a place, and reports whether the place has had no more than limit.
func (t *Table) hasFew(place, value []byte, limit int) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	values, known := t.places[string(place)]
	if !known && len(t.places) < maxPlaces {
		if t.places == nil {
			t.places = map[string]map[string]bool{}
		}
		values = map[string]bool{}
		t.places[string(place)] = values
	}
	switch {
	case values == nil:
		return false
	case values[string(value)]:
		return true
	case len(values) == limit:
		t.places[string(place)] = nil
		return false
	}
	values[string(value)] = true
	return true
}

// isWord accepts "items", "v2", "lineItems", "order-lines" and "index.html". It refuses what has inner digits, a
// slug's many hyphens, or a token's length, changes of case or run of consonants.
func isWord(s []byte) bool {
	if len(s) > maxWord || bytes.Count(s, []byte("-")) > 1 {
		return false
	}
	var letters, consonants, digits, humps int // each but the last counts a run
	for i, c := range s {
		switch lower := c | 0x20; {
		case c == '-' || c == '_' || c == '.':
			letters, consonants, digits = 0, 0, 0
		case isDigit(c) && letters > 0:
			digits++
		case lower < 'a' || lower > 'z' || digits > 0:
			return false
		default:
			if c != lower && letters > 0 && s[i-1] >= 'a' {
				if humps++; letters < 2 {
					return false
				}
				letters, consonants = 0, 0
			}
			if letters, consonants = letters+1, consonants+1; strings.IndexByte("aeiouy", lower) >= 0 {
				consonants = 0
			}
		}
		if letters > 15 || consonants > 5 || digits > 2 || humps > 3 {
			return false
		}
	}
	return true
}

var beforeSecrets = strings.Fields("token session sess sid secret password key apikey otp nonce invite reset verify confirm")

// precedesSecret reports whether a segment is, or ends in, a word that a credential follows.
func precedesSecret(segment []byte) bool {
	word := bytes.TrimSuffix(segment[bytes.LastIndexAny(segment, "-_.")+1:], []byte("s"))
	for _, known := range beforeSecrets {
		if known = strings.TrimSuffix(known, "s"); len(word) == len(known) && strings.EqualFold(string(word), known) {
			return true
		}
	}
	return false
}

func isDigit(c byte) bool { return c-'0' < 10 }
