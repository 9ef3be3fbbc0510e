package from

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/perfcage/perfcage/internal/text/redact"
)

var (
	startsAsJSON = regexp.MustCompile(`^\s*[{\[]`)
	jsonToken    = regexp.MustCompile(`"(?:[^"\\]|\\.)*"(?:\s*:)?|[\[\]{}]|[\w.+-]+`)
)

// json goes by tokens, not by a decoder, so that all but the secrets stays byte for byte, and so
// that JSON Lines and a body with a variable outside quotes are read too.
func (c *concealer) json(body string) string {
	var key string
	var outer []string // the keys of the open objects and arrays
	return c.patterns(jsonToken.ReplaceAllStringFunc(body, func(token string) string {
		var value string
		switch {
		case token == "{" || token == "[":
			outer = append(outer, key)
		case token == "}" || token == "]":
			if last := len(outer) - 1; last >= 0 {
				key, outer = outer[last], outer[:last]
			}
		case strings.HasSuffix(token, ":"):
			_ = json.Unmarshal([]byte(token[:len(token)-1]), &key) // under a broken key, the one before it decides
		case json.Unmarshal([]byte(token), &value) == nil && token != "null":
			// As in {"password": {"value": "..."}}.
			inherited := len(outer) > 0 && secretField(outer[len(outer)-1]) && redact.Name(outer[len(outer)-1]+"_"+key)
			if changed := c.field(key, value, secretField(key) || inherited); changed != value {
				return toJSON(changed)
			}
		case secretField(key) && len(token) >= 4 && strings.Trim(token, "0123456789") == "": // a shorter number is a count
			return c.hide(key, token)
		}
		return token
	}))
}

func toJSON(value any) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(value) != nil {
		return "null" // YAML's .nan and .inf
	}
	return strings.TrimSuffix(b.String(), "\n")
}

var (
	// Each has a name and a value as its groups: an XML element, and an argument as GraphQL has them.
	namedValues = []*regexp.Regexp{
		regexp.MustCompile(`<(?:\w+:)?([\w.-]+)(?:\s[^<>]*)?>(?:<!\[CDATA\[)?([^<]+?)(?:\]\]>)?</`),
		regexp.MustCompile(`(?:^|[\s(,{])(\w+)\s*:\s*"([^"]+)"`),
		regexp.MustCompile(`'(\w+)'\s*:\s*'([^']+)'`),
	}
	webToken = regexp.MustCompile(`eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`)
	lastWord = regexp.MustCompile(`([\w-]+)\W*$`)
)

// patterns conceals what has the shape of a credential.
func (c *concealer) patterns(text string) string {
	for _, pattern := range namedValues {
		text = pattern.ReplaceAllStringFunc(text, func(match string) string {
			m := pattern.FindStringSubmatchIndex(match)
			if name := match[m[2]:m[3]]; secretField(name) {
				return match[:m[4]] + c.hide(name, match[m[4]:m[5]]) + match[m[5]:]
			}
			return match
		})
	}
	return webToken.ReplaceAllStringFunc(text, func(token string) string { return c.hide("token", token) })
}

// prose conceals the secrets in text of no known form, such as a DSN: those that a log would lose.
func (c *concealer) prose(text string) string {
	text = c.patterns(text)
	if strings.Contains(text, redact.Mark) {
		return text
	}
	kept := strings.Split(redact.Blank(text), redact.Mark)
	out, rest := kept[0], text[len(kept[0]):]
	for i, after := range kept[1:] {
		end := len(rest) - len(after)
		if i < len(kept)-2 {
			end = 1 + strings.Index(rest[1:], after)
		}
		name := "password"
		if m := lastWord.FindStringSubmatch(kept[i]); m != nil && redact.Name(m[1]) {
			name = m[1]
		}
		out, rest = out+c.hide(name, rest[:end])+after, rest[end+len(after):]
	}
	return out
}
