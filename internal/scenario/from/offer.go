package from

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// An offer is a value in a recorded reply, which a later request may have sent back.
type offer struct {
	name, value string
	place       pair   // the kind of capture, and its argument
	token       bool   // it is captured wherever it comes back, and not only under a secret's name
	variable    string // set once a request uses it
}

// offers lists the body's first, since one place is chosen for a value that is in several.
func (e *entry) offers() (all []*offer) {
	add := func(name, value string, place pair, token bool) {
		if len(value) >= telling {
			all = append(all, &offer{name: name, value: value, place: place, token: token || secretField(name)})
		}
	}
	body := e.Response.Content.Text
	if e.Response.Content.Encoding == "base64" {
		decoded, _ := base64.StdEncoding.DecodeString(body) // as much as is sound
		body = string(decoded)
	}
	var document any
	writes := !strings.EqualFold(e.Request.Method, http.MethodGet)
	if json.Unmarshal([]byte(body), &document) == nil {
		eachString(document, "", "", func(path, key, value string) {
			// The id of what a request made is new in each replay.
			add(key, value, pair{"json", path}, writes && idKey.MatchString(key) && opaque(value))
		})
	} else if strings.Contains(e.Response.Content.MimeType, "html") {
		eachHidden(body, func(name, value, pattern string) { add(name, value, pair{"regexp", pattern}, opaque(value)) })
	}
	for _, h := range e.Response.Headers {
		if secretName(h.Name) && !strings.EqualFold(h.Name, "Set-Cookie") {
			add(h.Name, h.Value, pair{"header", h.Name}, true)
		}
	}
	for _, cookie := range e.setCookies() {
		add(cookie.name, cookie.value, pair{"cookie", cookie.name}, false)
	}
	return all
}

// opaque tells a value that a server made up from a hidden field's constant.
func opaque(value string) bool {
	return len(value) >= 2*telling && strings.ContainsAny(value, "0123456789") && !strings.Contains(value, " ")
}

var (
	plainKey = regexp.MustCompile(`^[\w-]+$`)
	idKey    = regexp.MustCompile(`(?i:(^|[_-])(id|uuid))$|[a-z](Id|ID|Uuid)$`)
)

func eachString(value any, path, key string, visit func(path, key, value string)) {
	switch value := value.(type) {
	case string:
		if path == "" {
			path = "$"
		}
		visit(strings.TrimPrefix(path, "."), key, value)
	case []any:
		for i, item := range value {
			eachString(item, fmt.Sprintf("%s[%d]", path, i), key, visit)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if plainKey.MatchString(key) {
				eachString(value[key], path+"."+key, key, visit)
			} else if !strings.Contains(key, `"`) {
				eachString(value[key], path+`["`+key+`"]`, key, visit)
			}
		}
	}
}

// eachHidden visits hidden inputs and meta tags, each with a pattern that was seen to find it.
func eachHidden(page string, visit func(name, value, pattern string)) {
	for z := html.NewTokenizer(strings.NewReader(page)); z.Next() != html.ErrorToken; {
		tag := z.Token()
		var attributes []pair
		for _, a := range tag.Attr {
			attributes = append(attributes, pair{a.Key, a.Val})
		}
		name, holder := valueOf(attributes, "name"), "value"
		if tag.Data == "meta" && secretField(name) {
			holder = "content"
		} else if tag.Data != "input" || name == "" || !strings.EqualFold(valueOf(attributes, "type"), "hidden") {
			continue
		}
		value := valueOf(attributes, holder)
		named, held := `name=["']?`+regexp.QuoteMeta(name), holder+`=["']?([^"'\s>]+)`
		for _, pattern := range []string{named + `["'\s][^>]*?` + held, held + `[^>]*?` + named + `["'\s/>]`} {
			finder, err := regexp.Compile(pattern)
			if err != nil || len(value) < telling {
				break
			}
			if m := finder.FindStringSubmatch(page); m != nil && html.UnescapeString(m[1]) == value {
				visit(name, value, pattern)
				break
			}
		}
	}
}
