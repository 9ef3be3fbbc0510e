package target

import (
	"encoding/base64"
	"errors"
	"fmt"
	"html"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/load/fill"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/text/redact"
)

// capturer takes one value from a reply.
type capturer struct {
	name      string
	slot      int // in Values.Vars
	take      func(*reply) (string, error)
	hide      func(string) // told each value, if they are credentials; else nil
	link      linkUse
	readsBody bool
}

var variableName = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)

// capturers also gives their names to whatever is built after them.
func (b *builder) capturers(path string, specs map[string]schema.Capture) (all []capturer) {
	for _, name := range slices.Sorted(maps.Keys(specs)) {
		at, from := path+".capture."+name, specs[name]
		if name == SeqVar {
			b.problems.Add(at, "${var.%s} is the operation's sequence number; choose another name", SeqVar)
		} else if !variableName.MatchString(name) {
			b.problems.Add(at, "a name may hold letters, digits, _ and - only, and not start with a digit")
		}
		if !slices.Contains(b.captured, name) {
			b.captured = append(b.captured, name)
		}
		c := capturer{name: name, slot: slices.Index(b.captured, name), take: b.capture(at, from)}
		c.readsBody = from.JSON != "" || from.Regexp != ""
		if from.Cookie != "" || redact.InData(name+" "+from.JSON+" "+from.Header+" "+from.Query) {
			c.hide = b.system.Secret
		} else if from.Query == "code" { // OAuth's
			c.hide = b.hideToken
		}
		all = append(all, c)
	}
	b.capturing = append(b.capturing, all)
	return all
}

// capture keeps the values that r gives.
func (c *caller) capture(all []capturer, r *reply, page *fill.Template) error {
	for i := range all {
		capture := &all[i]
		if capture.link != notALink && r.url == nil && page != nil {
			r.url, _ = url.Parse(page.Fill(&c.values)) // without it the link stays as it is
		}
		value, err := capture.take(r)
		if err != nil {
			return fmt.Errorf("capture %s: %w", capture.name, err)
		}
		if capture.link != notALink {
			value = capture.link.resolve(value, r.url)
		}
		c.values.Vars[capture.slot] = value
		if capture.hide != nil {
			capture.hide(value)
		}
	}
	return nil
}

var decodings = map[string]func(string) (string, error){
	"url":  url.PathUnescape, // as decodeURIComponent, which leaves + alone
	"html": func(s string) (string, error) { return html.UnescapeString(s), nil },
	"base64": func(s string) (string, error) {
		plain, err := base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/", "=", "").Replace(s))
		return string(plain), err
	},
}

func (b *builder) capture(path string, spec schema.Capture) func(*reply) (string, error) {
	find, decode := b.place(path, spec), decodings[spec.Decode]
	if spec.Decode != "" && decode == nil {
		b.problems.Add(path+".decode", "%q is none of url, base64 and html", spec.Decode)
	}
	return func(r *reply) (string, error) {
		value, err := find(r)
		if err == nil && spec.Query != "" {
			value, err = queryParameter(value, spec.Query)
		}
		if err != nil || decode == nil {
			return value, err
		}
		if value, err = decode(value); err != nil {
			return "", fmt.Errorf("the value cannot be decoded as %s", spec.Decode)
		}
		return value, nil
	}
}

func queryParameter(link, name string) (string, error) {
	link, fragment, _ := strings.Cut(link, "#")
	_, query, _ := strings.Cut(link, "?")
	// OAuth may answer in the fragment.
	values, _ := url.ParseQuery(strings.ReplaceAll(query+"&"+fragment, ";", "%3B")) // another parameter may be malformed
	if !values.Has(name) {
		return "", fmt.Errorf("the URL has no parameter %s", name)
	}
	return values.Get(name), nil
}

// place returns what finds the text that a value is taken from.
func (b *builder) place(path string, spec schema.Capture) func(*reply) (string, error) {
	set := slices.DeleteFunc([]string{spec.JSON, spec.Header, spec.Cookie, spec.Regexp}, func(s string) bool { return s == "" })
	switch {
	case len(set) == 0 && spec.Query != "":
		return func(r *reply) (string, error) {
			if r.url == nil {
				return "", errors.New("query alone reads the URL that redirects led to; for a Location, add header: Location")
			}
			return r.url.String(), nil
		}
	case len(set) != 1:
		b.problems.Add(path, "needs exactly one of json, header, cookie and regexp")
		return nil
	case spec.JSON != "":
		return b.jsonPath(path+".json", spec.JSON).capture
	case spec.Header != "":
		return func(r *reply) (string, error) {
			if values := r.headers.Values(spec.Header); len(values) > 0 {
				return values[0], nil
			}
			return "", fmt.Errorf("the reply has no header %s", spec.Header)
		}
	case spec.Cookie != "":
		return func(r *reply) (string, error) { return cookie(r, spec.Cookie) }
	}
	re := b.regexp(path+".regexp", spec.Regexp)
	return func(r *reply) (string, error) {
		if groups := re.FindSubmatch(r.body); groups != nil {
			return r.decodeEntities(string(groups[min(1, len(groups)-1)])), nil
		}
		return "", errNoMatch
	}
}

// cookie returns the last value that the reply gives a cookie, as a browser would keep it.
func cookie(r *reply, name string) (string, error) {
	for _, line := range slices.Backward(slices.Concat(r.earlierCookies, r.headers.Values("Set-Cookie"))) {
		if c := parseCookie(line); c != nil && c.Name == name {
			return c.Value, nil
		}
	}
	return "", fmt.Errorf("the reply sets no cookie %s", name)
}
