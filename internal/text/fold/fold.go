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
