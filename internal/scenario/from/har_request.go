package from

import (
	"cmp"
	"net/http"
	"strings"
)

// recorded is an entry's request, but for its cookies.
func (d *draft) recorded(e *entry) (*request, error) {
	r := &request{method: cmp.Or(e.Request.Method, http.MethodGet), url: e.Request.URL, offers: e.offers()}
	if !strings.Contains(r.url, "?") {
		r.addQuery(encode(e.Request.QueryString.pairs()))
	}
	for _, h := range e.Request.Headers {
		switch name := strings.ToLower(h.Name); {
		case name == "host" || name == ":authority": // a proxy may record the address that it dialled
			if !strings.EqualFold(withoutUsualPort(h.Value), withoutUsualPort(e.url.Host)) {
				r.addDefault("Host", h.Value)
			}
		case name != "cookie" && !strings.HasPrefix(name, ":"): // the other pseudo-headers repeat the method and the URL
			r.add(h.Name, h.Value)
		}
	}
	if version := strings.TrimLeft(strings.ToLower(e.Request.HTTPVersion), "htp/"); version >= "2" && version < "4" {
		r.http2 = e.url.Scheme == "https"
		if !r.http2 || version >= "3" {
			d.notef("What was recorded as HTTP/3 is sent as HTTP/2, and what has an http:// URL as HTTP/1.1.")
		}
	}
	if status := e.Response.Status; status >= 300 && status != http.StatusNotModified {
		r.status = status
	}
	return r, d.recordedBody(r, e)
}

func withoutUsualPort(host string) string {
	return strings.TrimSuffix(strings.TrimSuffix(host, ":443"), ":80")
}
