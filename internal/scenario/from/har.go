package from

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"

	"github.com/perfcage/perfcage/internal/text"
)

// A shorter gap is the browser's own work, and a longer one is somebody's distraction.
const minThink, maxThink = 100 * time.Millisecond, 5 * time.Second

type harField struct{ Name, Value, FileName, ContentType, Encoding string }

type harFields []harField

func (fields harFields) get(name string) string {
	for _, f := range fields {
		if strings.EqualFold(f.Name, name) {
			return f.Value
		}
	}
	return ""
}

func (fields harFields) pairs() (pairs []pair) {
	for _, f := range fields {
		pairs = append(pairs, pair{f.Name, f.Value})
	}
	return pairs
}

type entry struct {
	StartedDateTime string
	Time            float64 // milliseconds
	Kind            string  `json:"_resourceType"`
	Request         struct {
		Method, URL, HTTPVersion      string
		Headers, Cookies, QueryString harFields
		BodySize                      float64 // -1 if it is not known
		PostData                      postData
	}
	Response struct {
		Status           int
		Headers, Cookies harFields
		Content          struct{ MimeType, Text, Encoding string }
	}
	start time.Time
	url   url.URL
}

func (d *draft) readHAR(source string) error {
	d.origin = "a HAR recording"
	var har struct{ Log struct{ Entries []*entry } }
	if err := json.Unmarshal([]byte(source), &har); err != nil {
		return fmt.Errorf("not a HAR recording: %w", err)
	}
	entries := d.ownEntries(slices.DeleteFunc(har.Log.Entries, func(e *entry) bool { return e == nil }))
	if len(entries) == 0 {
		return errors.New(strings.TrimSpace("the recording has no request of the page's own. " + strings.Join(d.notes, " ")))
	}
	// Chrome leaves cookies out of a recording unless asked, so a flow may need them though it shows none.
	d.users = len(entries) > 1
	setAt := map[string]int{} // the first entry whose reply sets each cookie
	for i, e := range slices.Backward(entries) {
		for _, cookie := range e.setCookies() {
			setAt[cookie.name] = i
		}
	}
	var busyUntil time.Time
	early := names{}
	for i, e := range entries {
		if gap := e.start.Sub(busyUntil); i > 0 && !busyUntil.IsZero() && gap >= minThink {
			d.requests[i-1].think = min(gap, maxThink).Round(10 * time.Millisecond)
		}
		if end := e.start.Add(time.Duration(e.Time * float64(time.Millisecond))); !e.start.IsZero() && end.After(busyUntil) {
			busyUntil = end
		}
		r, err := d.recorded(e)
		if err != nil {
			return fmt.Errorf("the request %s: %w", r.shortName(), err)
		}
		for _, cookie := range e.sentCookies() {
			if at, set := setAt[cookie.name]; !set {
				r.add("Cookie", strings.TrimPrefix(cookie.name+"="+cookie.value, "="))
			} else if at >= i {
				early[cookie.name] = true
			}
		}
		d.requests = append(d.requests, r)
	}
	if len(early) > 0 {
		d.notef("Users start without the cookies that were sent before a reply set them: %s. If one holds a login, record that login too.",
			text.List(slices.Sorted(maps.Keys(early)), 5))
	}
	return nil
}

// ownEntries is the requests that the page made to its own site, in order of time.
func (d *draft) ownEntries(all []*entry) []*entry {
	left := map[string]int{}
	var kept []*entry
	for _, e := range all {
		e.start = d.started(e.StartedDateTime)
		if u, err := url.Parse(e.Request.URL); err == nil {
			e.url = *u
		}
		if reason := e.unfit(); reason != "" {
			left[reason]++
		} else {
			kept = append(kept, e)
		}
	}
	if !slices.ContainsFunc(kept, func(e *entry) bool { return e.start.IsZero() }) {
		slices.SortStableFunc(kept, func(a, b *entry) int { return a.start.Compare(b.start) })
	}
	own, others := ownSite(kept), names{}
	kept = slices.DeleteFunc(kept, func(e *entry) bool {
		if site(&e.url) == own {
			return false
		}
		left["to other sites"]++
		others[site(&e.url)] = true
		return true
	})
	var counts []string
	for _, reason := range slices.Sorted(maps.Keys(left)) {
		counts = append(counts, fmt.Sprintf("%d %s", left[reason], reason))
	}
	if counts != nil {
		d.notef("Left out %d of %d requests: %s.", len(all)-len(kept), len(all), strings.Join(counts, ", "))
	}
	if len(others) > 0 {
		d.notef("The page's own site is taken to be %s, and not %s.", own, text.List(slices.Sorted(maps.Keys(others)), 5))
	}
	return kept
}

func (d *draft) started(written string) time.Time {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05"} {
		if start, err := time.Parse(layout, strings.Replace(written, " ", "T", 1)); err == nil {
			return start
		}
	}
	d.notef("A startedDateTime is missing or not in ISO 8601, so the pause before that request is left out.")
	return time.Time{}
}

var (
	staticKind = regexp.MustCompile(`^(image|script|style|stylesheet|font|media|audio|video|manifest|texttrack)$`)
	staticType = regexp.MustCompile(`^(image|font|audio|video)/|css|javascript|ecmascript|font|wasm`)
	staticPath = regexp.MustCompile(`(?i)\.(m?js|css|map|png|jpe?g|gif|svg|ico|webp|avif|woff2?|ttf|otf|eot|mp[34]|webm|wasm|webmanifest)$`)
)

// unfit says why an entry has no place in a flow, or nothing.
func (e *entry) unfit() string {
	kind, mediaType := cmp.Or(e.Kind, e.Request.Headers.get("Sec-Fetch-Dest")), e.Response.Content.MimeType
	switch {
	case e.url.Scheme != "http" && e.url.Scheme != "https" || e.url.Host == "":
		return "not HTTP"
	case e.Response.Status == http.StatusSwitchingProtocols || strings.HasPrefix(mediaType, eventsType):
		return "streaming"
	case e.Request.Method == http.MethodOptions && (kind == "preflight" || e.Request.Headers.get("Access-Control-Request-Method") != ""):
		return "preflight"
	case e.Response.Status < 200 || e.Response.Status > 599 || e.Request.Method == http.MethodConnect:
		return "failed"
	case e.Request.Method == http.MethodGet &&
		(staticKind.MatchString(kind) || staticType.MatchString(mediaType) || staticPath.MatchString(e.url.Path)):
		return "static"
	}
	return ""
}

// ownSite is that of the first request. A recording may start on an open page, with a call to
// anywhere, and then the page that made the call decides.
func ownSite(entries []*entry) string {
	if len(entries) == 0 {
		return ""
	}
	first := entries[0]
	if first.Kind != "document" && !strings.HasPrefix(first.Request.Headers.get("Accept"), "text/html") {
		page, err := url.Parse(cmp.Or(first.Request.Headers.get("Origin"), first.Request.Headers.get("Referer")))
		if err == nil && slices.ContainsFunc(entries, func(e *entry) bool { return site(&e.url) == site(page) }) {
			return site(page)
		}
	}
	return site(&first.url)
}

// site is the domain that somebody registered, so that www and api belong together.
func site(u *url.URL) string {
	host := strings.ToLower(u.Hostname())
	if domain, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil && net.ParseIP(host) == nil {
		return domain
	}
	return host
}

func (e *entry) sentCookies() (cookies []pair) {
	for _, h := range e.Request.Headers {
		if strings.EqualFold(h.Name, "Cookie") {
			cookies = append(cookies, splitCookies(h.Value)...)
		}
	}
	if cookies == nil {
		return e.Request.Cookies.pairs()
	}
	return cookies
}

func (e *entry) setCookies() (cookies []pair) {
	cookies = e.Response.Cookies.pairs()
	for _, h := range e.Response.Headers {
		if strings.EqualFold(h.Name, "Set-Cookie") {
			for line := range strings.Lines(h.Value) { // Firefox joins them
				first, _, _ := strings.Cut(line, ";")
				cookies = append(cookies, splitCookies(first)...)
			}
		}
	}
	return cookies
}
