package fill

import (
	"encoding/json"
	"html"
	"strings"
	"unicode/utf8"
)

// Place is the kind of text that values are put into.
type Place int

// The places. Only Plain takes values as they are.
const (
	Plain Place = iota
	URL
	Header
	Cookie   // the value of a Cookie header
	Metadata // a value of gRPC metadata, which must be ASCII
	JSON
	Form
	XML
	PartHeader // the headers of one part of a multipart body
)

// An escaper appends a value to b.
type escaper func(b []byte, value string) []byte

func verbatim(b []byte, value string) []byte { return append(b, value...) }

// percent returns an escaper that percent-encodes every byte for which keep is false.
func percent(keep func(c byte) bool) escaper {
	var kept [256]bool
	for c := range kept {
		kept[c] = keep(byte(c))
	}
	return func(b []byte, value string) []byte {
		for i := range len(value) {
			if c := value[i]; kept[c] {
				b = append(b, c)
			} else {
				b = append(b, '%', "0123456789ABCDEF"[c>>4], "0123456789ABCDEF"[c&15])
			}
		}
		return b
	}
}

func unreserved(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte("-._~", c) >= 0
}

func control(c byte) bool { return c < ' ' || c == 0x7f }

var (
	component = percent(unreserved)
	// wholeURL leaves the structure of a URL alone, and encodes only what cannot stand in one.
	wholeURL      = percent(func(c byte) bool { return ' ' < c && c < 0x7f && strings.IndexByte(`"<>`, c) < 0 })
	hostAndPort   = percent(func(c byte) bool { return unreserved(c) || strings.IndexByte(":[]", c) >= 0 })
	headerValue   = percent(func(c byte) bool { return !control(c) || c == '\t' })
	cookieValue   = percent(func(c byte) bool { return !control(c) && c != ';' })
	metadataValue = percent(func(c byte) bool { return ' ' <= c && c < 0x7f })
	partHeader    = percent(func(c byte) bool { return c != '"' && c != '\r' && c != '\n' })
)

// InPartHeader escapes a field's or a file's name as a browser does.
func InPartHeader(name string) string { return string(partHeader(nil, name)) }

// hostOrPath is for a value next to the host: a part of its name, or a whole path and query.
func hostOrPath(b []byte, value string) []byte {
	if strings.HasPrefix(value, "/") {
		return wholeURL(b, value)
	}
	return hostAndPort(b, value)
}

func xmlText(b []byte, value string) []byte { return append(b, html.EscapeString(value)...) }

func inJSONString(b []byte, value string) []byte {
	for _, r := range value {
		switch {
		case r == '"' || r == '\\':
			b = append(b, '\\', byte(r))
		case r < ' ':
			b = append(b, '\\', 'u', '0', '0', '0'+byte(r>>4), "0123456789abcdef"[r&15])
		default:
			b = utf8.AppendRune(b, r)
		}
	}
	return b
}

// jsonValue appends exactly one JSON value: the text itself if it is one, or else a string.
func jsonValue(b []byte, value string) []byte {
	if with := append(b, value...); json.Valid(with[len(b):]) && utf8.ValidString(value) {
		return with
	}
	return append(inJSONString(append(b, '"'), value), '"')
}

// literal is how the text around the values is written.
func (p Place) literal() escaper {
	if p == URL {
		return wholeURL
	}
	return verbatim
}

// cursor moves through a text, to say how a value at its position is escaped.
type cursor struct {
	place               Place
	text                string
	at                  int
	inString, afterBack bool // in JSON: inside a string, and just after its backslash
}

func (c *cursor) advance(n int) {
	for _, ch := range []byte(c.text[c.at : c.at+n]) {
		if ch == '"' && !c.afterBack {
			c.inString = !c.inString
		}
		c.afterBack = ch == '\\' && !c.afterBack
	}
	c.at += n
}

func (c *cursor) escaper(setting bool) escaper {
	switch c.place {
	case URL:
		return urlEscaper(c.text[:c.at], c.text[c.at:], setting)
	case Header:
		return headerValue
	case Cookie:
		if setting {
			return headerValue
		}
		return cookieValue
	case Metadata:
		return metadataValue
	case JSON:
		if c.inString {
			return inJSONString
		}
		return jsonValue
	case Form:
		return component
	case XML:
		return xmlText
	case PartHeader:
		return partHeader
	}
	return verbatim
}

func urlEscaper(before, after string, setting bool) escaper {
	if before == "" {
		return wholeURL
	}
	if strings.ContainsAny(before, "?&") {
		return component
	}
	if _, rest, ok := strings.Cut(before, "://"); ok {
		before = rest
	}
	inPath := strings.Contains(before, "/")
	restOfHost, _, _ := strings.Cut(after, "/")
	switch {
	case !inPath && strings.Contains(restOfHost, "@"): // a user's name or password
		return component
	case setting:
		return wholeURL
	case inPath:
		return component
	}
	return hostOrPath
}
