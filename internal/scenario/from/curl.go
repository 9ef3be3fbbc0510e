package from

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/perfcage/perfcage/internal/text/input"
)

// maxRedirects is the most that a scenario may follow.
const maxRedirects = 20

// curl is one request of a command while it is read.
type curl struct {
	*draft
	options
	request
	stdin  string
	upload string // the file that --upload-file pairs with this URL
	given  names  // the headers that --header sets or removes, in lower case
}

// command adds a request for each URL of a command.
func (d *draft) command(args []string, stdin string) error {
	all, err := d.parseOptions(args)
	if err != nil {
		return err
	}
	if !all.has("url") {
		return errors.New("the command has no URL")
	}
	uploads := all.values("upload-file")
	for i, pattern := range all.values("url") {
		urls, files := []string{pattern}, []string{""}
		if i < len(uploads) {
			files[0] = uploads[i]
		}
		if !all.has("globoff") {
			var badFile error
			urls, err = unglob(pattern)
			files, badFile = unglob(files[0])
			if err := cmp.Or(err, badFile); err != nil {
				return err
			}
		}
		for _, file := range files {
			for _, address := range urls {
				c := &curl{draft: d, options: all, stdin: stdin, upload: file, given: names{}}
				if err := cmp.Or(c.readHeaders(), c.readBody(), c.readRange(), c.readURL(address), c.readSettings()); err != nil {
					return err
				}
				d.requests = append(d.requests, &c.request)
			}
		}
	}
	return nil
}

func (c *curl) readSettings() error {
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
	if socket := c.last("unix-socket"); socket != "" {
		c.socket = c.path(socket)
	}
	c.readVersion()
	if c.has("head") {
		if c.method != "" {
			return errors.New("--head sends no body; remove one of the two")
		}
		c.method = http.MethodHead
	}
	c.readRedirects()
	c.method = cmp.Or(c.last("request"), c.method, http.MethodGet)
	if !httpguts.ValidHeaderFieldName(c.method) || mark.MatchString(c.method) {
		return errors.New("--request: write a method, such as POST")
	}
	return nil
}

func (c *curl) readVersion() {
	version := ""
	for _, o := range c.only("http1.1", "http2", "http2-prior-knowledge") {
		version = o.name
	}
	secure := strings.HasPrefix(strings.ToLower(c.url), "https://")
	c.http2 = version == "http2-prior-knowledge" || version == "http2" && secure
	if !c.http2 && (version == "http2" || version == "" && secure) {
		c.notef("HTTP/1.1 is used, where curl would offer HTTP/2; if the server takes that, add http2: true.")
	}
}

func (c *curl) readRedirects() {
	if !c.has("location") && !c.has("location-trusted") {
		return
	}
	c.redirects = maxRedirects
	if n, err := strconv.Atoi(c.last("max-redirs")); err == nil && n >= 0 {
		c.redirects = min(n, maxRedirects)
	}
	if !c.users {
		c.notef("A cookie that a redirect sets is sent on, as by a browser; curl does that only with a cookie file.")
	}
	forced := cmp.Or(c.last("request"), http.MethodGet) != http.MethodGet
	if forced || c.has("location-trusted") || strings.HasSuffix(c.last("referer"), ";auto") {
		c.notef("Redirects follow a browser's rules: --request, --location-trusted and a referer's ;auto do not apply to them.")
	}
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

// content is a file's bytes, which curl neither decodes nor gives other line ends.
func (c *curl) content(name string) (string, error) {
	switch {
	case name == "-" && c.stdin == "":
		return "", errors.New("it reads standard input; name a file, as in @body.json")
	case name == "-":
		return c.stdin, nil
	case mark.MatchString(name):
		return "", errors.New("the file has to be read now, so its name cannot hold a variable or ~; write it out")
	}
	file, err := input.Open(name)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(file, maxSource+1))
	if len(content) > maxSource {
		return "", fmt.Errorf("%s is larger than the limit of %d MiB", name, maxSource>>20)
	}
	return string(content), err
}
