package spans

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
)

// nodeLog converts what the JavaScript SDK's ConsoleSpanExporter prints: an object of util.inspect, with a brace on a line at each end.
type nodeLog struct{ object strings.Builder }

const longestNodeObject = 16 << 20

func (n *nodeLog) line(line string, out *bytes.Buffer) bool {
	inside := n.object.Len() > 0 && n.object.Len() < longestNodeObject && (line == "}" || strings.HasPrefix(line, " "))
	if !inside {
		n.flush(out)
	}
	if !inside && line != "{" {
		return false
	}
	n.object.WriteString(line + "\n")
	if line == "}" {
		n.flush(out)
	}
	return true
}

func (n *nodeLog) flush(out *bytes.Buffer) {
	object := n.object.String()
	n.object.Reset()
	switch whole := strings.HasSuffix(object, "\n}\n"); {
	case whole && strings.Contains(object, "\n  traceId: ") && strings.Contains(object, "\n  duration: "):
		out.Write(append(appendInspected(out.AvailableBuffer(), object), '\n'))
	case !whole && (strings.Contains(object, "\n  traceId: ") || strings.HasPrefix(object, "{\n  resource: ")):
		out.Write(append(appendInspected(out.AvailableBuffer(), object), cutJSON...))
	default:
		out.WriteString(object)
	}
}

var (
	// What inspect prints in place of a value that lies too deep, and of the end of a long list.
	elided = regexp.MustCompile(`^(\[[A-Z][^\]\n]*\]|\.\.\. \d+ more items?|<\d+ empty items?>)`)
	// What it prints between the lines of a string, and after a long one.
	continued = regexp.MustCompile(`^ \+\n +`)
	shortened = regexp.MustCompile(`^\.\.\. \d+ more characters?`)
)

// appendInspected converts an object of util.inspect to JSON on one line.
func appendInspected(out []byte, s string) []byte {
	for s != "" {
		c := s[0]
		word := s[:strings.IndexAny(s, " ,:\n{}[]'\"`")+1]
		if strings.IndexByte("[.<", c) >= 0 && elided.MatchString(s) {
			word = elided.FindString(s)
		} else if len(word) > 1 {
			word = word[:len(word)-1]
		}
		rest := s[len(word):]
		switch {
		case word == "":
			return out
		case c == '\'' || c == '"' || c == '`':
			word, rest = cutInspectedString(s)
			out = appendJSON(out, word)
		case c == ' ' || c == '\n':
		case len(word) == 1 && strings.Contains(",:{}[]", word), c == '-' || isDigit(c), word == "true", word == "false":
			out = append(out, word...)
		case strings.HasPrefix(rest, ":"):
			out = appendJSON(out, word)
		case word == "=>": // in a Map
			out = append(out, ':')
		case strings.HasPrefix(rest, " {") || strings.HasPrefix(rest, " ["): // the name of a class
		case word == "undefined" || word == "null":
			out = append(out, "null"...)
		default:
			out = appendJSON(out, word)
		}
		s = rest
	}
	return out
}

func appendJSON(out []byte, v any) []byte {
	encoded, _ := json.Marshal(v) // strings and maps of them always encode
	return append(out, encoded...)
}

// cutInspectedString reads the string that s begins with.
func cutInspectedString(s string) (value, rest string) {
	var b strings.Builder
	for quote, s := s[0], s[1:]; s != "" && s[0] != '\n'; {
		switch s[0] {
		case quote:
			gap := continued.FindString(s[1:])
			if rest := s[1+len(gap):]; gap != "" && rest != "" {
				quote, s = rest[0], rest[1:]
				continue
			}
			return b.String(), s[1+len(shortened.FindString(s[1:])):]
		case '\\':
			if r, _, tail, err := strconv.UnquoteChar(s, quote); err == nil {
				b.WriteRune(r)
				s = tail
				continue
			}
		}
		b.WriteByte(s[0])
		s = s[1:]
	}
	return b.String(), ""
}
