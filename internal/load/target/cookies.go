package target

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/net/publicsuffix"

	"github.com/perfcage/perfcage/internal/load/fill"
)

// jar is one user's cookies. Asking the library for each request cost a fifth of a journey's CPU (see
// scripts/bench-load), so the last answer is kept for as long as it must be the same.
type jar struct {
	all       *cookiejar.Jar // nil while it is empty
	pathsVary bool           // a cookie has had a path other than /
	soonest   time.Time      // at which one expires, or zero. Past that, the library is asked each time

	header    []byte
	url, host string // that header is for: with pathsVary the whole URL, and else its origin
}

var originOf = regexp.MustCompile(`^[^/]*//[^/?#]*`)

// jar is the user's cookies. Without users, cookies last for one chain of redirects.
func (c *caller) jar() *jar {
	if c.user != nil {
		return &c.user.jar
	}
	return &jar{}
}

// appendCookies appends the value of the Cookie header of a request to this URL, with this Host header or none.
func (j *jar) appendCookies(b, written []byte, host string) []byte {
	if j.all == nil {
		return b
	}
	n := len(j.url)
	extends := n > 0 && host == j.host && len(written) >= n && string(written[:n]) == j.url
	same := extends && (len(written) == n || !j.pathsVary && written[n] == '/')
	if !same || !j.soonest.IsZero() && time.Until(j.soonest) < time.Second {
		at := cookieSite(written, host)
		j.header, j.url, j.host = j.header[:0], string(written), host
		for i, c := range j.all.Cookies(at) {
			if i > 0 {
				j.header = append(j.header, "; "...)
			}
			j.header = append(append(append(j.header, c.Name...), '='), c.Value...)
		}
		if !j.pathsVary {
			j.url = j.url[:len(originOf.FindString(j.url))]
		}
	}
	return append(b, j.header...)
}

func (j *jar) set(written []byte, host string, cookies []*http.Cookie) {
	if len(cookies) == 0 {
		return
	}
	if j.all == nil {
		j.all, _ = cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // it cannot fail
	}
	j.all.SetCookies(cookieSite(written, host), cookies)
	j.url = ""
	now := time.Now()
	for _, c := range cookies {
		j.pathsVary = j.pathsVary || c.Path != "/"
		ends := c.Expires
		if c.MaxAge != 0 {
			ends = now.Add(time.Duration(c.MaxAge) * time.Second)
		}
		if ends.After(now) && (j.soonest.IsZero() || ends.Before(j.soonest)) {
			j.soonest = ends
		}
	}
}

// cookieSite is the URL by which cookies are kept and sent. As for curl, a Host header names it.
func cookieSite(written []byte, host string) *url.URL {
	at, err := url.Parse(string(written))
	if err != nil { // a path is sent as written, even with a stray percent sign
		origin, _, _ := splitURL(string(written))
		at = &url.URL{Scheme: map[bool]string{false: "http", true: "https"}[origin.secure], Host: origin.host}
	}
	at.Host = cmp.Or(host, at.Host)
	return at
}

func (c *caller) parseCookies(lines []string) (cookies []*http.Cookie) {
	for _, line := range lines {
		if cookie := parseCookie(line); cookie != nil {
			cookies = append(cookies, cookie)
			if c.user != nil && c.user.loggingIn {
				c.mix.users.hide(cookie.Value)
			}
		}
	}
	return cookies
}

// parseCookie follows RFC 6265, 5.2, and the jar does the rest. The parser of net/http follows the stricter rules for
// servers: it refuses a value that holds quotes, Max-Age=00, and most spellings of a date.
func parseCookie(line string) *http.Cookie {
	pair, attributes, _ := strings.Cut(line, ";")
	name, value, ok := strings.Cut(pair, "=")
	cookie := &http.Cookie{Name: strings.TrimSpace(name), Value: strings.TrimSpace(value)}
	if !ok || cookie.Name == "" {
		return nil
	}
	for attribute := range strings.SplitSeq(attributes, ";") {
		name, value, _ := strings.Cut(attribute, "=")
		switch name, value = strings.TrimSpace(name), strings.TrimSpace(value); {
		case strings.EqualFold(name, "expires"):
			if date, ok := cookieDate(value); ok {
				cookie.Expires = date
			}
		case strings.EqualFold(name, "max-age"):
			if seconds, err := strconv.ParseInt(value, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
				cookie.MaxAge = cmp.Or(int(seconds), -1)
			}
		case strings.EqualFold(name, "domain"):
			cookie.Domain = value
		case strings.EqualFold(name, "path"):
			cookie.Path = value
		case strings.EqualFold(name, "secure"):
			cookie.Secure = true
		}
	}
	return cookie
}

func (h *httpRequest) hostName(v *fill.Values) string {
	if h.host == nil {
		return ""
	}
	return h.host.Fill(v)
}

// The tokens of a date, in the order in which RFC 6265, 5.1.1 tries them: the time, the day, the month and the year.
var dateTokens = [4]*regexp.Regexp{
	regexp.MustCompile(`^(\d\d?:\d\d?:\d\d?)(?:\D|$)`), regexp.MustCompile(`^(\d\d?)(?:\D|$)`),
	regexp.MustCompile(`(?i)^(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)`), regexp.MustCompile(`^(\d{2,4})(?:\D|$)`),
}

func cookieDate(text string) (time.Time, bool) {
	if date, err := time.Parse(http.TimeFormat, text); err == nil && date.Year() > 1600 {
		return date, true
	}
	var found [4]string
	isDelimiter := func(r rune) bool { return r < 0x7f && r != ':' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for token := range strings.FieldsFuncSeq(text, isDelimiter) {
		for i, pattern := range dateTokens {
			if match := pattern.FindStringSubmatch(token); match != nil && found[i] == "" {
				found[i] = match[1]
				break
			}
		}
	}
	year, err := strconv.Atoi(found[3])
	if year < 70 {
		year += 2000
	} else if year < 100 {
		year += 1900
	}
	date, invalid := time.Parse("15:4:5 2 Jan 2006", fmt.Sprintf("%s %s %s %d", found[0], found[1], found[2], year))
	return date, err == nil && invalid == nil && year > 1600
}
