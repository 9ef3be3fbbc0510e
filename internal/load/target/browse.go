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
	s := &browseSender{browseTransport: t, caller: c}
	if t.http2 {
		s.plain = &h2Sender{h2Transport: &h2Transport{httpRequest: &s.hop}, caller: c}
	} else {
		s.plain = &h1Sender{h1Transport: &h1Transport{httpRequest: &s.hop}, caller: c}
	}
	return s
}

type browseSender struct {
	*browseTransport
	caller *caller
	hop    httpRequest
	plain  sender // sends hop
}

func (s *browseSender) send(ctx context.Context, op *load.Op, v *fill.Values, keep keep) (reply, error) {
	keep.headers = true
	request := *s.httpRequest
	written := request.url.Fill(v)
	at, err := url.Parse(written)
	if err != nil {
		return reply{}, errURL
	}
	request.url = fill.Literal([]byte(written))
	jar := s.caller.jar()
	var earlier []string
	for followed := 0; ; followed++ {
		site := request.site(at, v)
		s.hop = request.with(jar.Cookies(site), v)
		r, err := s.plain.send(ctx, op, v, keep)
		if err != nil {
			return r, err
		}
		set := r.headers.Values("Set-Cookie")
		jar.SetCookies(site, s.caller.parseCookies(set))
		r.url, r.earlierCookies = at, earlier
		location := r.headers.Values("Location")
		if followed == s.redirects || len(location) == 0 || !slices.Contains([]int{301, 302, 303, 307, 308}, r.status) {
			return r, nil
		}
		next, err := at.Parse(location[0])
		if err != nil {
			return r, errURL
		}
		s.caller.transcript.received(&r)
		request.redirect(r.status, at, next)
		at, earlier = next, append(earlier, set...)
		if keep.body != nil {
			keep.body.reset()
		}
	}
}

// with returns the request with the cookies added to those that it has.
func (h *httpRequest) with(cookies []*http.Cookie, v *fill.Values) httpRequest {
	request := *h
	if len(cookies) == 0 {
		return request
	}
	var pairs []string
	request.headers = slices.DeleteFunc(slices.Clone(h.headers), func(field header) bool {
		own := strings.EqualFold(field.name, "Cookie")
		if own {
			pairs = append(pairs, field.value.Fill(v))
		}
		return own
	})
	for _, c := range cookies {
		pairs = append(pairs, c.Name+"="+c.Value)
	}
	request.headers = append(request.headers, header{"Cookie", fill.Literal([]byte(strings.Join(pairs, "; ")))})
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
