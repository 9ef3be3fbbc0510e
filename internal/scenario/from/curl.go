package from

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/perfcage/perfcage/internal/text/textfile"
)

// maxRedirects is the most that a scenario may follow.
const maxRedirects = 20

// curl is one command while it is read.
type curl struct {
	*draft
	request
	stdin   string
	options []pair
	data    []pair // the options that make up the body
}

func (c *curl) last(name string) (value string) {
	for _, o := range c.options {
		if o.name == name {
			value = o.value
		}
	}
	return value
}

func (c *curl) has(name string) bool { return c.last(name) != "" }

func (c *curl) read(args []string) (err error) {
	if c.options, err = parseOptions(args); err != nil {
		return err
	}
	var query []string
	for _, o := range c.options {
		switch o.name {
		case "header":
			err = c.readHeader(o.value)
		case "data", "data-ascii", "data-raw", "data-binary", "data-urlencode", "json":
			c.data = append(c.data, o)
		case "form", "form-string":
			err = c.readPart(o)
		case "url-query":
			var field string
			field, err = c.encoded(o.value)
			query = append(query, field)
		case "cookie":
			if strings.Contains(o.value, "=") || mark.MatchString(o.value) {
				c.add("Cookie", o.value)
			} else {
				c.users = true
				c.notef("No cookie file is read: each user starts with no cookies, and keeps those that replies set.")
			}
		case "cookie-jar":
			c.users = true
		}
		if err != nil {
			return fmt.Errorf("--%s: %w", o.name, err)
		}
	}
	if c.has("get") {
		fields, err := c.joinData()
		if err != nil {
			return err
		}
		c.data, query = nil, append(query, fields)
	}
	if err := cmp.Or(c.readBody(), c.readSettings()); err != nil {
		return err
	}
	return c.addRequests(query)
}

func (c *curl) readHeader(line string) error {
	name, value, ok := strings.Cut(line, ":")
	if !ok {
		name, ok = strings.CutSuffix(line, ";") // curl's way to send an empty one
	} else if strings.TrimSpace(value) == "" {
		return nil // and to send none
	}
	if !ok || !httpguts.ValidHeaderFieldName(name) || mark.MatchString(name) || !httpguts.ValidHeaderFieldValue(value) {
		return errors.New("write each header on one line, as 'Name: value'")
	}
	c.add(name, value)
	return nil
}

func (c *curl) readSettings() error {
	for _, h := range []struct{ name, prefix, value string }{
		{"User-Agent", "", c.last("user-agent")}, {"Referer", "", strings.TrimSuffix(c.last("referer"), ";auto")},
		{"Range", "bytes=", c.last("range")}, {"Authorization", "Bearer ", c.last("oauth2-bearer")},
	} {
		if h.value != "" {
			c.addDefault(h.name, h.prefix+h.value)
		}
	}
	if c.has("compressed") {
		c.headers = append(c.headers, pair{"Accept-Encoding", "gzip"})
	}
	if strings.Contains(c.last("cert"), ":") {
		return errors.New("--cert: a certificate with a password cannot be used; give PEM files without one")
	}
	for _, file := range []pair{{"ca", c.last("cacert")}, {"cert", c.last("cert")}, {"key", cmp.Or(c.last("key"), c.last("cert"))}} {
		if file.value != "" {
			c.tls = append(c.tls, pair{file.name, c.path(file.value)})
		}
	}
	if c.has("insecure") {
		c.tls = append(c.tls, pair{"insecure", "yes"})
	}
	if c.has("location") || c.has("location-trusted") {
		c.redirects = maxRedirects
		if n, err := strconv.Atoi(c.last("max-redirs")); err == nil && n >= 0 {
			c.redirects = min(n, maxRedirects)
		}
	}
	if c.has("head") {
		c.method = http.MethodHead
	}
	c.method = strings.ToUpper(cmp.Or(c.last("request"), c.method, http.MethodGet))
	if !httpguts.ValidHeaderFieldName(c.method) || mark.MatchString(c.last("request")) {
		return errors.New("--request: write a method, such as POST")
	}
	return nil
}

var webURL = regexp.MustCompile(`^(?i:https?)://[^/?#\s]+(?:[/?].*)?$`)

func (c *curl) addRequests(query []string) error {
	if !c.has("url") {
		return errors.New("the command has no URL")
	}
	for _, o := range c.options {
		if o.name != "url" {
			continue
		}
		r := c.request
		r.headers, r.parts = slices.Clone(r.headers), slices.Clone(r.parts)
		r.url, _, _ = strings.Cut(o.value, "#")
		if !strings.HasPrefix(r.url, markStart) {
			if host, _, _ := strings.Cut(r.url, "?"); !strings.Contains(host, "://") {
				r.url = "http://" + r.url
			}
			if !webURL.MatchString(r.url) {
				return errors.New("a URL must start with http:// or https://, and name a host")
			}
		}
		if c.has("upload-file") && strings.HasSuffix(r.url, "/") {
			r.url += url.PathEscape(filepath.Base(r.bodyFile))
		}
		for _, field := range query {
			r.addQuery(field)
		}
		r.http2 = c.has("http2-prior-knowledge") || c.has("http2") && strings.HasPrefix(r.url, "https://")
		if user, password, ok := strings.Cut(c.last("user"), ":"); ok {
			c.login(&r, url.PathEscape(user)+":"+url.PathEscape(password))
		} else if user != "" { // curl would ask for it
			c.login(&r, url.PathEscape(user)+":"+c.env("API_PASSWORD", "the password of the user"))
		}
		c.requests = append(c.requests, &r)
	}
	return nil
}

// path is a file of the command's, as seen from the scenario's folder.
func (c *curl) path(name string) string {
	if filepath.IsAbs(name) || strings.HasPrefix(name, markStart) {
		return name
	}
	file, _ := filepath.Abs(name) // without a working folder, Rel fails too
	dir, _ := filepath.Abs(c.dir)
	if relative, err := filepath.Rel(dir, file); err == nil {
		return relative
	}
	return name
}

func (c *curl) content(name string) (string, error) {
	if name == "-" && c.stdin == "" {
		return "", errors.New("the body comes from standard input; name a file, as in @body.json")
	} else if name == "-" {
		return c.stdin, nil
	}
	content, warning, err := textfile.Read(name, maxScenario)
	if warning != "" {
		c.notef("%s", warning)
	}
	return string(content), err
}
