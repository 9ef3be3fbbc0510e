package from

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

var webURL = regexp.MustCompile(`^(?i:https?)://[^/?#\s]+(?:[/?].*)?$`)

func (c *curl) readURL(address string) error {
	address, _, _ = strings.Cut(address, "#")
	if !strings.HasPrefix(address, markStart) {
		if host, _, _ := strings.Cut(address, "?"); !strings.Contains(host, "://") {
			address = "http://" + address
		}
		if !webURL.MatchString(address) {
			return errors.New("a URL must start with http:// or https://, and name a host")
		}
	}
	m := urlParts.FindStringSubmatch(address)
	scheme, userinfo, host, path, query := m[1], m[2], m[3], m[4], m[5]+m[6]
	if !c.has("path-as-is") {
		path = withoutDots(path)
	}
	// A URL that is one variable may hold a path.
	if c.upload != "" && (strings.HasSuffix(path, "/") || path == "" && scheme != "") {
		if mark.MatchString(filepath.Base(c.upload)) {
			return errors.New("--upload-file: the file's name is a variable, so end the URL with the name to upload it under")
		}
		path = cmp.Or(path, "/") + strings.ReplaceAll(url.QueryEscape(filepath.Base(c.upload)), "+", "%20")
	}
	c.url = scheme + host + path + query
	fields, err := c.queryFields()
	if err != nil {
		return err
	}
	c.addQuery(strings.ReplaceAll(fields, "#", "%23"))
	if target := c.last("request-target"); strings.HasPrefix(target, "/") && !strings.Contains(target, "#") {
		c.url = scheme + host + target
	} else if target != "" {
		return errors.New("--request-target: only a path and a query can be sent")
	}
	if _, query, _ := strings.Cut(c.url, "?"); mark.MatchString(query) || c.mediaType() == formType && mark.MatchString(c.body) {
		c.notef("A variable in a query or a form is percent-encoded when it is sent, so set it to one plain value.")
	}

	if user, password, ok := strings.Cut(c.last("user"), ":"); ok {
		userinfo = url.PathEscape(user) + ":" + url.PathEscape(password)
	} else if user != "" { // curl would ask for it
		userinfo = url.PathEscape(user) + ":" + c.env("API_PASSWORD", "the password of the user")
	}
	if userinfo != "" && !c.given["authorization"] {
		c.login(&c.request, userinfo)
	}
	return nil
}

// queryFields is what the options add to the query. As in curl, --get's data displaces --url-query.
func (c *curl) queryFields() (string, error) {
	if data := c.data(); c.has("get") && len(data) > 0 {
		return c.join(data)
	}
	return c.join(c.only("url-query"))
}

// withoutDots resolves the segments . and .., and unlike path.Clean keeps empty ones.
func withoutDots(path string) string {
	var kept []string
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		if segment == ".." && len(kept) > 1 {
			kept = kept[:len(kept)-1]
		}
		if segment != "." && segment != ".." {
			kept = append(kept, segment)
		} else if i == len(segments)-1 {
			kept = append(kept, "")
		}
	}
	return strings.Join(kept, "/")
}

// maxGlob is the most requests that one pattern may become.
const maxGlob = 100

var (
	// In order: an escape, a list, a range of numbers, the brackets that are text ([] and IPv6), and any other character.
	globToken = regexp.MustCompile(`(?s)\\([][{}])|\{([^][{}\\]+)\}|\[(\d{1,9})-(\d{1,9})(?::([1-9]\d{0,8}))?\]|` +
		`\[(?:[[:xdigit:]]*:[[:xdigit:]:.]+(?:%\w+)?)?\]|.`)
	errGlob = fmt.Errorf("curl reads { } and [ ] as a pattern, and only lists and ranges of numbers, for up to %d requests, "+
		"can be converted; if they are text, add --globoff", maxGlob)
)

// unglob expands curl's patterns, such as {a,b} and [01-10].
func unglob(pattern string) ([]string, error) {
	all := []string{""}
	for _, m := range globToken.FindAllStringSubmatch(pattern, -1) {
		choices := []string{cmp.Or(m[1], m[0])}
		switch {
		case m[2] != "":
			choices = strings.Split(m[2], ",")
		case m[3] != "":
			choices = numbers(m[3], m[4], cmp.Or(m[5], "1"))
		case len(m[0]) == 1 && strings.ContainsAny(m[0], "[]{}"):
			return nil, errGlob
		}
		if choices == nil || len(all)*len(choices) > maxGlob {
			return nil, errGlob
		}
		var longer []string
		for _, start := range all {
			for _, choice := range choices {
				longer = append(longer, start+choice)
			}
		}
		all = longer
	}
	return all, nil
}

// numbers are as wide as the first. It stops once there are too many.
func numbers(first, last, step string) (all []string) {
	n, _ := strconv.Atoi(first) // globToken lets through only what parses
	end, _ := strconv.Atoi(last)
	by, _ := strconv.Atoi(step)
	for ; n <= end && len(all) <= maxGlob; n += by {
		all = append(all, fmt.Sprintf("%0*d", len(first), n))
	}
	return all
}
