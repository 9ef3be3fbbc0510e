package names

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/perfcage/perfcage/internal/text/sqltext"
)

const (
	maxCached = 4 << 20  // bytes of statements, after which the cache starts afresh
	maxText   = 16 << 10 // of a statement without its literals
	maxName   = 2 << 10
)

// A Dialect says how a session quotes text. Its zero value is PostgreSQL's default.
type Dialect struct {
	MySQL        bool // comments begin with # too, names are in backticks, and there are no dollar quotes
	Backslashes  bool // a backslash escapes within text
	DoubleQuotes bool // they hold text, not a name
}

// generated finds the names that drivers make up, of savepoints, prepared statements and cursors.
var generated = regexp.MustCompile(`(?i)(\b(?:savepoint|deallocate(?: prepare)?) )[^\s;]+|"?\w*\d{9}\w*"?`)

// Statement names a query, and returns the traceparent in its comments, if any. An empty query has no name.
//
// The literals are taken out here, before sqltext sees it: the dialect is known, where sqltext has to guess it, and
// queries that differ only in their literals then share an entry in the cache.
func (t *Table) Statement(query []byte, d Dialect) (name, traceparent string) {
	text, traceparent := d.strip(make([]byte, 0, 512), query)
	if text = bytes.Trim(text, " ;"); len(text) == 0 {
		return "", ""
	}
	t.mu.Lock()
	name, known := t.statements[string(text)]
	t.mu.Unlock()
	if known {
		return name, traceparent
	}
	name = sqltext.Statement(generated.ReplaceAllString(string(text), "$1?"))
	if len(name) > maxName {
		name = strings.ToValidUTF8(name[:maxName], "") + " …"
	}
	name = t.Plain([]byte(name))

	t.mu.Lock()
	defer t.mu.Unlock()
	if t.statements == nil || t.cached > maxCached {
		t.statements, t.cached = map[string]string{}, 0
	}
	t.statements[string(text)] = name
	t.cached += len(text) + 64 // and the entry itself
	return name, traceparent
}

// strip appends q to out, without comments and with ? for each literal. One that is never closed runs to the end.
func (d Dialect) strip(out, q []byte) (_ []byte, traceparent string) {
	for len(q) > 0 && len(out) < maxText {
		c, n := q[0], 1
		switch {
		case c <= ' ':
			out = appendSpace(out)
		case c == '\'' || c == '"' && d.DoubleQuotes:
			out, n = appendValue(out), quoted(q, d.Backslashes)
		case c == '"' || c == '`' && d.MySQL:
			n = quoted(q, false)
			out = append(out, q[:n]...)
		case isDigit(c) || c == '.' && len(q) > 1 && isDigit(q[1]):
			out, n = appendValue(withoutSign(out)), number(q)
		case c == '?':
			out = appendValue(out)
		case c == '$' && !d.MySQL:
			out, n = appendValue(out), dollarQuoted(q)
		case isLetter(c):
			if n = word(q); n == 1 && len(q) > 1 && q[1] == '\'' { // E'', X'', B'' or N''
				out, n = appendValue(out), 1+quoted(q[1:], d.Backslashes || !d.MySQL && c|0x20 == 'e')
			} else {
				out = append(out, q[:n]...)
			}
		case c == ')':
			out = withoutRepeat(append(out, c), "(?)")
		default:
			if n = d.comment(q); n == 0 {
				out, n = append(out, c), 1
				break
			}
			if _, rest, found := bytes.Cut(q[:n], []byte("traceparent")); found {
				rest = bytes.TrimLeft(rest, `='": `)
				traceparent = string(rest[:min(len(rest), 55)])
			}
			out = appendSpace(out)
		}
		q = q[n:]
	}
	return out, traceparent
}

// comment is the length of the comment that q begins with, or 0. Of MySQL's /*!40101 code */, only the marks are one.
func (d Dialect) comment(q []byte) int {
	begins := func(s string) bool { return bytes.HasPrefix(q, []byte(s)) }
	switch {
	case begins("--") && (!d.MySQL || len(q) == 2 || q[2] <= ' '), d.MySQL && begins("#"):
		return through(q, 1, []byte("\n"))
	case d.MySQL && (begins("/*!") || begins("/*M!")):
		return len(q) - len(bytes.TrimLeft(q[bytes.IndexByte(q, '!')+1:], "0123456789"))
	case d.MySQL && begins("*/") && !begins("*/*"):
		return 2
	case !begins("/*"):
		return 0
	}
	for i, depth := 2, 1; i+1 < len(q); i++ {
		if q[i] == '/' && q[i+1] == '*' && !d.MySQL {
			i, depth = i+1, depth+1
		} else if q[i] == '*' && q[i+1] == '/' {
			if i, depth = i+1, depth-1; depth == 0 {
				return i + 1
			}
		}
	}
	return len(q)
}

// quoted is the length of what begins with the quote at q[0].
func quoted(q []byte, backslashes bool) int {
	for i := 1; i < len(q); i++ {
		switch {
		case q[i] == '\\' && backslashes, q[i] == q[0] && i+1 < len(q) && q[i+1] == q[0]:
			i++
		case q[i] == q[0]:
			return i + 1
		}
	}
	return len(q)
}

// dollarQuoted is the length of $1, or of $tag$text$tag$.
func dollarQuoted(q []byte) int {
	n := 1
	for n < len(q) && (isLetter(q[n]) || isDigit(q[n])) {
		n++
	}
	if n == len(q) || q[n] != '$' || isDigit(q[1]) {
		return n
	}
	return through(q, n+1, q[:n+1])
}

// through is the length of q up to the end of the first mark at or after from.
func through(q []byte, from int, mark []byte) int {
	if at := bytes.Index(q[from:], mark); at >= 0 {
		return from + at + len(mark)
	}
	return len(q)
}

func word(q []byte) (n int) {
	for n < len(q) && (isLetter(q[n]) || isDigit(q[n]) || q[n] == '$') {
		n++
	}
	return n
}

func number(q []byte) int {
	n := word(q)
	for n < len(q) && (q[n] == '.' || (q[n] == '-' || q[n] == '+') && q[n-1]|0x20 == 'e') {
		n += 1 + word(q[n+1:])
	}
	return n
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 || c == '_' || c >= 0x80 }

func appendSpace(out []byte) []byte {
	if len(out) == 0 || out[len(out)-1] == ' ' {
		return out
	}
	return append(out, ' ')
}

func appendValue(out []byte) []byte { return withoutRepeat(append(out, '?'), "?") }

// withoutRepeat drops the item that out ends with, if it follows the same and a comma.
func withoutRepeat(out []byte, item string) []byte {
	before, ends := bytes.CutSuffix(out, []byte(item))
	before, listed := bytes.CutSuffix(bytes.TrimSuffix(before, []byte(" ")), []byte(","))
	if ends && listed && bytes.HasSuffix(before, []byte(item)) {
		return before
	}
	return out
}

// withoutSign drops a minus that out ends with, if it cannot be a subtraction.
func withoutSign(out []byte) []byte {
	rest, signed := bytes.CutSuffix(out, []byte("-"))
	if before := bytes.TrimSuffix(rest, []byte(" ")); signed && len(before) > 0 && strings.IndexByte("(,=<>+-*/[", before[len(before)-1]) >= 0 {
		return rest
	}
	return out
}
