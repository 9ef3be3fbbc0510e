package target

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/fill"
)

// maxRedirects is as many as a browser follows.
const maxRedirects = 20

var errURL = errors.New("the URL or the Location is not valid")

// browseTransport sends a request as a browser would: with its user's cookies, and on through redirects.
type browseTransport struct {
	*httpRequest
	redirects int
	http2     bool
}

func (t *browseTransport) prepare(context.Context) error { return nil }

func (t *browseTransport) newSender(c *caller) sender {
	if c.browser == nil {
		c.browser = &browser{caller: c}
		c.browser.h1 = h1Sender{h1Transport: &h1Transport{httpRequest: &c.browser.hop}, caller: c}
		c.browser.h2 = h2Sender{h2Transport: &h2Transport{httpRequest: &c.browser.hop}, caller: c}
	}
	if t.http2 {
		return &browseSender{t, c.browser, &c.browser.h2}
	}
	return &browseSender{t, c.browser, &c.browser.h1}
}

type browseSender struct {
	*browseTransport
	*browser
	plain sender // sends hop
}

// browser serves all of a caller's steps, so that with many callers what they touch still fits the CPU's cache.
type browser struct {
	caller *caller
	hop    httpRequest
	h1     h1Sender
	h2     h2Sender
	// Buffers that are reused.
	written, cookies []byte
	fields           []header
}

func (s *browseSender) send(ctx context.Context, op *load.Op, v *fill.Values, keep keep) (reply, error) {
	keep.headers = true
	request := s.httpRequest
	s.written = request.url.Append(s.written[:0], v)
	jar := s.caller.jar()
	var at *url.URL // parsed only when it is needed
	var earlier []string
	for followed := 0; ; followed++ {
		s.cookies = jar.appendCookies(s.cookies[:0], s.written, request.hostName(v))
		s.hop = request.with(s.fields[:0], s.cookies, v)
		s.hop.url, s.fields = fill.Literal(s.written), s.hop.headers
		r, err := s.plain.send(ctx, op, v, keep)
		if err != nil {
			return r, err
		}
		set := r.headers.Values("Set-Cookie")
		jar.set(s.written, request.hostName(v), s.caller.parseCookies(set))
		r.url, r.earlierCookies = at, earlier
		if followed == s.redirects || !slices.Contains([]int{301, 302, 303, 307, 308}, r.status) || len(r.headers.Values("Location")) == 0 {
			return r, nil
		}
		from, err := url.Parse(string(s.written))
		if err == nil {
			at, err = from.Parse(r.headers.Values("Location")[0])
		}
		if err != nil {
			return r, errURL
		}
		s.caller.transcript.received(&r)
		request = new(*request)
		request.redirect(r.status, from, at)
		s.written, earlier = request.url.Append(s.written[:0], v), append(earlier, set...)
		if keep.body != nil {
			keep.body.reset()
		}
	}
}

// with returns the request with the cookies added to those that it has. Its headers are appended to fields.
func (h *httpRequest) with(fields []header, cookies []byte, v *fill.Values) httpRequest {
	request := *h
	for _, field := range h.headers {
		if len(cookies) > 0 && strings.EqualFold(field.name, "Cookie") {
			cookies = append(append(field.value.Append(nil, v), "; "...), cookies...)
		} else {
			fields = append(fields, field)
		}
	}
	if len(cookies) > 0 {
		fields = append(fields, header{"Cookie", fill.Literal(cookies)})
	}
	request.headers = fields
	return request
}

// redirect turns the request into the next, by the rules of the Fetch standard.
func (h *httpRequest) redirect(status int, from, to *url.URL) {
	var dropped []string
	if status == http.StatusSeeOther && h.method != http.MethodHead || status <= http.StatusFound && h.method == http.MethodPost {
		h.method, h.body, h.hasBody = http.MethodGet, body{}, false
		dropped = []string{"Content-Type", "Content-Encoding", "Content-Language", "Content-Location"}
	}
	if from.Scheme != to.Scheme || !strings.EqualFold(from.Host, to.Host) {
		h.host, h.hasAuth = nil, false
		dropped = append(dropped, "Authorization", "Cookie")
	}
	h.url = fill.LiteralURL(to.String())
	h.headers = slices.DeleteFunc(slices.Clone(h.headers), func(field header) bool {
		return slices.Contains(dropped, http.CanonicalHeaderKey(field.name))
	})
}

// linkUse is how a later step's URL uses a captured value.
type linkUse int

const (
	notALink linkUse = iota
	wholeLink
	linkAfterHost
)

var usesLink = regexp.MustCompile(`^(https?://[^/?#]*(?:\.addr\}|:\d+|\.port\}))?\$\{var\.([\w-]+)\}$`)

// noteLink records a URL that is a captured value, alone or straight after the host and port.
func (b *builder) noteLink(source string) {
	if parts := usesLink.FindStringSubmatch(source); parts != nil && parts[1] == "" {
		b.links[parts[2]] = wholeLink
	} else if parts != nil {
		b.links[parts[2]] = linkAfterHost
	}
}

// resolve gives a link the form that its use needs, reading it as relative to the page that gave it.
func (use linkUse) resolve(link string, page *url.URL) string {
	to, err := url.Parse(link)
	switch {
	case err != nil, page == nil, link == "", use == wholeLink && to.IsAbs(), use == linkAfterHost && to.Host == "" && link[0] == '/':
		return link
	case use == wholeLink:
		return page.ResolveReference(to).String()
	}
	return page.ResolveReference(to).RequestURI()
}
