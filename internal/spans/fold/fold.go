// Package fold takes the ids and literals out of names, paths and statements, so that calls which do the same have one name.
package fold

import (
	"bytes"
	"regexp"
	"strings"
)

// ids are UUIDs, long hex, and numbers that are a whole segment of a path or have three digits or more.
var ids = regexp.MustCompile(`(?i)\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b|\b[\da-f]{12,}\b|[/=:#]\d+\b|\b[a-z]{0,2}\d{3,}\b`)

// Name puts * for each id in a span's name or a path.
func Name(name string) string {
	if !strings.ContainsAny(name, "0123456789") {
		return name
	}
	var b strings.Builder
	done := 0
	for _, at := range ids.FindAllStringIndex(name, -1) {
		from, to := at[0], at[1]
		if strings.IndexByte("/=:#", name[from]) >= 0 {
			from++
		}
		if to-from < 4 && strings.HasPrefix(name[to:], ".") { // a version, as in HTTP/1.1
			continue
		}
		b.WriteString(name[done:from] + "*")
		done = to
	}
	return b.String() + name[done:]
}

// Path appends the path of a URL or a request target, without its query, and with * for each segment that looks like an id.
func Path(dst, url []byte) []byte {
	if end := bytes.IndexAny(url, "?#"); end >= 0 {
		url = url[:end]
	}
	if _, rest, found := bytes.Cut(url, []byte("://")); found {
		_, url, _ = bytes.Cut(rest, []byte("/"))
	}
	for segment := range bytes.SplitSeq(bytes.TrimPrefix(url, []byte("/")), []byte("/")) {
		digits := 0
		for _, c := range segment {
			if isDigit(c) {
				digits++
			}
		}
		if digits > 0 && (digits == len(segment) || digits >= 3 || len(segment) >= 10 && digits >= 2) {
			segment = []byte("*")
		}
		dst = append(append(dst, '/'), segment...)
	}
	return dst
}

func isDigit(c byte) bool { return c-'0' < 10 }

func isWord(c byte) bool { return isDigit(c) || c|0x20-'a' < 26 || c == '_' || c >= 0x80 }

// longColumns is how long a list of columns may be before it is left out, so that the table shows.
const longColumns = 40

// Statement appends a query on one line, without comments, with ? for each literal, parameter and list of them.
func Statement(dst, query []byte) []byte {
	start, columns := len(dst), -1
	until := func(from int, end string) int {
		if n := bytes.Index(query[from:], []byte(end)); n >= 0 {
			return from + n + len(end)
		}
		return len(query)
	}
	literal := func() {
		// "?, ?" becomes "?", so that lists of any length are alike.
		if before := bytes.TrimRight(dst[start:], " "); bytes.HasSuffix(before, []byte("?,")) {
			dst = dst[:start+len(before)-1]
		} else {
			dst = append(dst, '?')
		}
	}
	for i := 0; i < len(query); {
		c, rest := query[i], query[i+1:]
		switch {
		case c <= ' ':
			if i++; len(dst) > start && dst[len(dst)-1] != ' ' {
				dst = append(dst, ' ')
			}
		case c == '/' && bytes.HasPrefix(rest, []byte("*")):
			i = until(i+2, "*/")
		case c == '-' && bytes.HasPrefix(rest, []byte("- ")):
			i = until(i, "\n")
		case c == '\'':
			for i++; i < len(query) && (query[i] != '\'' || i+1 < len(query) && query[i+1] == '\''); i++ {
				if query[i] == '\\' || query[i] == '\'' {
					i++
				}
			}
			i++
			literal()
		case c == '"' && bytes.HasSuffix(bytes.TrimRight(dst[start:], " "), []byte(":")): // a value in JSON; in SQL it is a name
			i = until(i+1, `"`)
			literal()
		case isWord(c) || c == '$' || c == '?':
			from, digits := i, 0
			for i++; i < len(query) && (isWord(query[i]) || isDigit(c) && (query[i] == '.' || query[i] == '-')); i++ {
				if isDigit(query[i]) {
					digits++
				}
			}
			word := query[from:i]
			if isDigit(c) || c == '?' || c == '$' && digits == len(word)-1 || len(word) >= 8 && digits >= 3 && !bytes.Contains(word, []byte("_")) {
				literal()
				continue
			}
			if columns >= 0 && bytes.EqualFold(word, []byte("from")) {
				if len(dst)-columns > longColumns {
					dst = append(dst[:columns], " … "...)
				}
				columns = -1
			}
			dst = append(dst, word...)
			if columns < 0 && bytes.EqualFold(word, []byte("select")) {
				columns = len(dst)
			}
		default:
			dst, i = append(dst, c), i+1
			if bytes.HasSuffix(dst[start:], []byte("(?), (?)")) || bytes.HasSuffix(dst[start:], []byte("(?),(?)")) {
				dst = dst[:bytes.LastIndexByte(dst, ',')]
			}
		}
	}
	return append(dst[:start], bytes.TrimRight(dst[start:], " ;")...)
}
