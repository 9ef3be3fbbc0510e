package from

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/internal/text"
)

// A draft is a scenario on its way. Its texts are literal, but for the marks that ref makes.
type draft struct {
	dir      string
	origin   string // the kind of source, in words
	requests []*request
	mix      bool // or else a flow
	users    bool // whether replies may set cookies
	notes    []string
	holds    map[string]string // what each variable stands for
	files    map[string][]byte // to be written beside the scenario
}

type request struct {
	name, method, url string
	headers           []pair
	repeated          []string // the headers whose values were joined
	body, bodyFile    string
	socket            string
	parts             []part
	tls               []pair
	redirects, status int
	http2             bool
	disabled          bool          // written as a comment
	think             time.Duration // the pause that follows it
	offers            []*offer      // the values in its reply
}

type pair struct{ name, value string }

type part struct{ name, value, file, filename, contentType string }

const (
	formType      = "application/x-www-form-urlencoded"
	multipartType = "multipart/form-data"
	eventsType    = "text/event-stream"
)

// A mark is letters and digits, so that it survives the encodings of URLs and JSON. It starts with
// a random text, so that no source can forge one and have a variable's value sent to its server.
var (
	markStart = "ref" + rand.Text()
	mark      = regexp.MustCompile(markStart + `([0-9a-f]+)z`)
)

// ref is the mark that is written as ${name}.
func ref(name string) string { return markStart + hex.EncodeToString([]byte(name)) + "z" }

// env is the mark of a variable. The first description of a variable stands.
func (d *draft) env(name, holds string) string {
	d.holds[name] = cmp.Or(d.holds[name], holds)
	return ref("env." + name)
}

func (d *draft) notef(format string, args ...any) {
	if note := text.Safe(mark.ReplaceAllString(fmt.Sprintf(format, args...), "…")); !slices.Contains(d.notes, note) {
		d.notes = append(d.notes, note)
	}
}

// inDir is where a path of the scenario's leads.
func (d *draft) inDir(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(d.dir, name)
}

func (r *request) sends(name string) bool {
	return slices.ContainsFunc(r.headers, func(h pair) bool { return strings.EqualFold(h.name, name) })
}

func (r *request) header(name string) string { return valueOf(r.headers, name) }

func valueOf(pairs []pair, name string) string {
	for _, p := range pairs {
		if strings.EqualFold(p.name, name) {
			return p.value
		}
	}
	return ""
}

func (r *request) drop(name string) {
	r.headers = slices.DeleteFunc(r.headers, func(p pair) bool { return strings.EqualFold(p.name, name) })
}

// add joins the values of a repeated header, since a scenario names each once.
func (r *request) add(name, value string) {
	value = strings.TrimSpace(value)
	for i, h := range r.headers {
		if strings.EqualFold(h.name, name) {
			separator := ", "
			if strings.EqualFold(name, "Cookie") {
				separator = "; "
			} else {
				r.repeated = append(r.repeated, h.name)
			}
			r.headers[i].value += separator + value
			return
		}
	}
	r.headers = append(r.headers, pair{name, value})
}

func (r *request) addDefault(name, value string) {
	if !r.sends(name) {
		r.add(name, value)
	}
}

func (r *request) addQuery(query string) {
	switch {
	case query == "":
	case strings.HasSuffix(r.url, "?"), strings.HasSuffix(r.url, "&"):
		r.url += query
	case strings.Contains(r.url, "?"):
		r.url += "&" + query
	default:
		r.url += "?" + query
	}
}

// login puts a user and a password in the URL, where the generator encodes them. A URL that starts
// with a variable has no such place.
func (d *draft) login(r *request, userinfo string) {
	if scheme, rest, ok := strings.Cut(r.url, "://"); ok {
		r.url = scheme + "://" + userinfo + "@" + rest
	} else {
		r.addDefault("Authorization", "Basic "+d.env("BASIC_AUTH", "user:password in base64"))
	}
}

// streams reports whether the request accepts server-sent events and nothing else.
func (r *request) streams() bool { return strings.EqualFold(r.header("Accept"), eventsType) }

func (r *request) mediaType() string {
	kind, _, _ := strings.Cut(r.header("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(kind))
}

func encode(fields []pair) string {
	var all []string
	for _, f := range fields {
		all = append(all, url.QueryEscape(f.name)+"="+url.QueryEscape(f.value))
	}
	return strings.Join(all, "&")
}

var (
	notInName = regexp.MustCompile(`[^A-Za-z0-9_]+`)
	pathOf    = regexp.MustCompile(`^(?:[^/?]*//)?[^/?]*([^?]*)`)
	plainWord = regexp.MustCompile(`^[A-Za-z][A-Za-z_.-]{0,23}\d?$`)
)

// slug is a name that op(NAME) and ${var.NAME} can hold.
func slug(s string) string {
	s = notInName.ReplaceAllString(mark.ReplaceAllString(s, ""), "_")
	return strings.Trim(s[:min(len(s), 60)], "_")
}

// shortName is the method and the last word of the path, as in get_orders for /orders/17.
func (r *request) shortName() string {
	word := "root"
	for segment := range strings.SplitSeq(pathOf.FindStringSubmatch(r.url)[1], "/") {
		if plainWord.MatchString(segment) {
			word = strings.TrimSuffix(segment, path.Ext(segment))
		}
	}
	return slug(strings.ToLower(r.method) + "_" + word)
}

// names hands out each name once.
type names map[string]bool

func (taken names) unique(name string) string {
	free := name
	for n := 2; taken[free]; n++ {
		free = fmt.Sprintf("%s_%d", name, n)
	}
	taken[free] = true
	return free
}
