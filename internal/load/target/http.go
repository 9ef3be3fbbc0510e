package target

import (
	"crypto/tls"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/perfcage/perfcage/internal/load/fill"
	"github.com/perfcage/perfcage/internal/load/socket"
	"github.com/perfcage/perfcage/internal/scenario/schema"
)

// httpSpec is a [protocol].
type httpSpec schema.HTTP

// verb returns the method that is sent.
func (spec httpSpec) verb() string {
	switch {
	case spec.Method != "":
		return strings.ToUpper(spec.Method)
	case len(spec.bodyKeys()) > 0:
		return http.MethodPost
	}
	return http.MethodGet
}

// httpRequest is what HTTP/1.1 and HTTP/2 have in common.
type httpRequest struct {
	method  string
	url     fill.Template
	host    *fill.Template // nil to use the URL's
	headers []header
	hasAuth bool // an Authorization header, which wins over a password in the URL
	closes  bool // Connection: close
	body    body
	hasBody bool // even an empty one, for the methods that expect a length
	tls     *tls.Config
	socket  string
}

type header struct {
	name  string
	value fill.Template
}

func (spec httpSpec) describe() string { return spec.verb() + " " + PublicURL(spec.URL) }

func (spec httpSpec) bodies(path func(string) string) []string {
	all := []string{spec.Body, fileContent(path(spec.BodyFile)), formText(spec.Form)}
	for _, part := range spec.Multipart {
		all = append(all, part.Name+"="+part.Value+fileContent(path(part.File)))
	}
	return all
}

func (spec httpSpec) build(b *builder, path string) *request {
	path += ".http"
	h := b.httpRequest(path, spec)
	r := b.newRequest(path, spec.Expect, httpStatuses)
	r.url, r.stream = &h.url, b.streamEnd(path+".stream", spec.Stream)
	b.multiplexes = b.multiplexes || spec.HTTP2
	switch {
	case b.hasUsers || spec.Redirects > 0:
		r.transport = &browseTransport{httpRequest: h, redirects: spec.Redirects, http2: spec.HTTP2}
	case spec.HTTP2:
		r.transport = &h2Transport{httpRequest: h}
	default:
		r.transport = newH1Transport(h)
	}
	return r
}

func (b *builder) httpRequest(path string, spec httpSpec) *httpRequest {
	h := &httpRequest{method: spec.verb(), socket: b.unixSocket(path, spec.Socket)}
	if !httpguts.ValidHeaderFieldName(h.method) || h.method == http.MethodConnect {
		b.problems.Add(path+".method", "%q is not a method that can be sent; write GET, POST, PUT or the like", spec.Method)
	}
	h.url = b.template(path+".url", strings.TrimSpace(spec.URL), fill.URL)
	b.checkURL(path, spec, &h.url)
	b.noteLink(strings.TrimSpace(spec.URL))
	if spec.Redirects < 0 || spec.Redirects > maxRedirects {
		b.problems.Add(path+".redirects", "%d is outside 0 to %d", spec.Redirects, maxRedirects)
	}
	var security schema.TLS
	if spec.TLS != nil {
		security = *spec.TLS
	}
	h.tls = b.tlsConfig(path+".tls", security)

	headers := b.distinct(path+".headers", spec.Headers)
	if _, ok := headers["User-Agent"]; !ok {
		headers["User-Agent"] = named{"User-Agent", userAgent}
	}
	b.httpBody(path, spec, h, headers)
	for _, key := range slices.Sorted(maps.Keys(headers)) {
		b.httpHeader(path+".headers."+headers[key].name, key, headers[key], h)
	}
	return h
}

// static reports whether the request is the same for every untraced operation.
func (h *httpRequest) static() bool {
	return h.url.Static() && h.body.static() && (h.host == nil || h.host.Static()) && allStatic(h.headers)
}

func allStatic(headers []header) bool {
	return !slices.ContainsFunc(headers, func(h header) bool { return !h.value.Static() })
}

func (b *builder) checkURL(path string, spec httpSpec, url *fill.Template) {
	example, open := url.Example()
	if open {
		return
	}
	o, _, err := splitURL(example)
	if spec.Socket == "" {
		b.addresses = append(b.addresses, o.addr)
	}
	switch {
	case example == "":
		b.problems.Add(path+".url", "is missing; write one such as http://${api.addr}/")
	case errors.Is(err, errScheme) && !strings.Contains(example, "://"):
		b.problems.Add(path+".url", "must start with http:// or https://")
	case err != nil:
		b.problems.Check(path+".url", err)
	case spec.TLS != nil && !o.secure:
		b.problems.Add(path+".tls", "is set, but the URL does not start with https://")
	case o.authorization != "":
		b.hide("password", o.password)
		b.system.Secret(strings.TrimPrefix(o.authorization, "Basic "))
	}
	for _, pair := range parameter.FindAllStringSubmatch(example, -1) {
		b.hide(pair[1], pair[2])
	}
}

// named is a header as the user spelt it.
type named struct{ name, value string }

// distinct checks headers or metadata, and keys them by their canonical names.
func (b *builder) distinct(path string, fields map[string]string) map[string]named {
	byKey := map[string]named{}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		key, value := http.CanonicalHeaderKey(name), strings.TrimSpace(fields[name])
		switch other, twice := byKey[key]; {
		case !httpguts.ValidHeaderFieldName(name):
			b.problems.Add(path+"."+name, "%q is not a valid name: it may hold no space, colon or accent", name)
		case twice:
			b.problems.Add(path+"."+name, "is also given as %q; keep one", other.name)
		case !httpguts.ValidHeaderFieldValue(value):
			b.problems.Add(path+"."+name, "the value must be one line, without control characters")
		default:
			byKey[key] = named{name, value}
		}
	}
	return byKey
}

func (b *builder) httpHeader(path, key string, field named, h *httpRequest) {
	place := fill.Header
	if key == "Cookie" {
		place = fill.Cookie
	}
	value := b.template(path, field.value, place)
	b.hideCredential(key, &value)
	switch key {
	case "Host":
		h.host = &value
		return
	case "Content-Length": // often copied along with the rest, and worked out for each body
		return
	case "Transfer-Encoding":
		b.problems.Add(path, "cannot be set: a body is sent with its length")
	case "Authorization":
		h.hasAuth = true
	case "Connection":
		h.closes = strings.EqualFold(field.value, "close")
	}
	h.headers = append(h.headers, header{field.name, value})
}

// hideCredential marks as secret the value of a header whose name says that it is one, as it is once its settings are filled in.
func (b *builder) hideCredential(name string, value *fill.Template) {
	if value.Static() {
		b.hide(name, value.Fill(nil))
	}
}

func (h *httpRequest) endpoint(o origin) endpoint {
	e := endpoint{Address: socket.Address{HostPort: o.addr, File: h.socket}}
	if o.secure {
		e.tls = h.tls
	}
	return e
}
