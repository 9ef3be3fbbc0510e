package target

import (
	"bytes"
	"encoding/base64"
	"errors"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/idna"

	"github.com/perfcage/perfcage/internal/text/redact"
)

// These errors do not quote the URL, which may hold a password.
var (
	errScheme = errors.New("the URL's scheme is neither http nor https")
	errHost   = errors.New("the URL's host or port is not valid")
)

// origin is the part of a URL before its path.
type origin struct {
	text                    string // as written, to see whether the next URL starts the same
	secure                  bool
	host                    string // for the Host header
	addr                    string // to dial
	password, authorization string
}

// splitURL parses the origin of a URL, and returns the rest without its fragment, as written.
func splitURL(raw string) (o origin, rest string, err error) {
	scheme, after, _ := strings.Cut(raw, "://")
	port := "80"
	o.secure = strings.EqualFold(scheme, "https")
	if o.secure {
		port = "443"
	} else if !strings.EqualFold(scheme, "http") || scheme == raw {
		return o, "", errScheme
	}
	if end := strings.IndexAny(after, "/?#"); end >= 0 {
		rest = after[end:]
	}
	o.text = raw[:len(raw)-len(rest)]
	u, err := url.Parse(o.text)
	if err != nil || u.Hostname() == "" {
		return o, "", errHost
	}
	o.host, err = idna.ToASCII(u.Host)
	if err != nil {
		return o, "", errHost
	}
	if u.Port() != "" {
		port = u.Port()
	}
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return o, "", errHost
	}
	o.addr = net.JoinHostPort((&url.URL{Host: o.host}).Hostname(), port)
	if u.User != nil {
		o.password, _ = u.User.Password()
		o.authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+o.password))
	}
	rest, _, _ = strings.Cut(rest, "#")
	return o, rest, nil
}

// follow makes o the URL's origin, which it parses only when it has moved, and returns the path and query.
func (o *origin) follow(url []byte) (target []byte, err error) {
	n := len(o.text)
	moved := n == 0 || len(url) < n || string(url[:n]) != o.text || len(url) > n && url[n] != '/' && url[n] != '?'
	if moved {
		next, _, err := splitURL(string(url))
		if err != nil {
			return nil, err
		}
		*o = next
	}
	target, _, _ = bytes.Cut(url[len(o.text):], []byte("#"))
	return target, nil
}

var (
	userinfo      = regexp.MustCompile(`^([^/?#]*//)?[^/?#]*@`)
	parameter     = regexp.MustCompile(`[?&#]([^=&?#]*)=([^&#]+)`)
	onlyReference = regexp.MustCompile(`^\$\{[^{}:]+(:-)?\}$`)
)

// PublicURL returns an unexpanded URL without its user and password, and without the values of
// the query parameters whose names suggest secrets.
func PublicURL(raw string) string {
	raw = userinfo.ReplaceAllString(strings.TrimSpace(raw), "$1")
	return parameter.ReplaceAllStringFunc(raw, func(pair string) string {
		name, value, _ := strings.Cut(pair, "=")
		if redact.Name(name) && !onlyReference.MatchString(value) {
			return name + "=" + redact.Mark
		}
		return name + "=" + redact.Blank(value)
	})
}
