package from

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

// imply adds a header that curl works out, unless --header sets or removes it.
func (c *curl) imply(name, value string) {
	if value != "" && !c.given[strings.ToLower(name)] {
		c.addDefault(name, value)
	}
}

func (c *curl) readHeaders() error {
	for _, value := range c.values("header") {
		if err := c.readHeader(value); err != nil {
			return fmt.Errorf("--header: %w", err)
		}
	}
	if c.has("json") {
		c.imply("Content-Type", "application/json")
		c.imply("Accept", "application/json")
	}
	c.imply("Accept", "*/*")
	c.imply("User-Agent", c.last("user-agent"))
	if (c.given["user-agent"] || c.has("user-agent")) && !c.sends("User-Agent") {
		c.notef("A request cannot go without a User-Agent, so perfcage's own is sent.")
	}
	c.imply("Referer", strings.TrimSuffix(c.last("referer"), ";auto"))
	if token := c.last("oauth2-bearer"); token != "" {
		c.imply("Authorization", "Bearer "+token)
	}
	if c.has("compressed") {
		c.imply("Accept-Encoding", "deflate, gzip, br, zstd")
	}
	c.readCookies()
	return c.readCondition()
}

func (c *curl) readHeader(argument string) (err error) {
	lines := []string{argument}
	if file, ok := strings.CutPrefix(argument, "@"); ok {
		if argument, err = c.content(file); err != nil {
			return err
		}
		lines = strings.FieldsFunc(argument, func(r rune) bool { return r == '\r' || r == '\n' })
	}
	for _, line := range lines {
		name, value, ok := strings.Cut(line, ":")
		removes := ok && strings.TrimSpace(value) == ""
		if !ok {
			name, ok = strings.CutSuffix(line, ";") // curl's way to send an empty one
		}
		if !ok || !httpguts.ValidHeaderFieldName(name) || mark.MatchString(name) || !httpguts.ValidHeaderFieldValue(value) {
			return errors.New("write each header on one line, as 'Name: value'")
		}
		c.given[strings.ToLower(name)] = true
		if !removes {
			c.add(name, value)
		}
	}
	return nil
}

func (c *curl) readCookies() {
	var cookies []string
	for _, value := range c.values("cookie") {
		if strings.Contains(value, "=") || mark.MatchString(value) {
			cookies = append(cookies, value)
		} else {
			c.users = true
			c.notef("No cookie file is read: each user starts with no cookies, and keeps those that replies set.")
		}
	}
	c.users = c.users || c.has("cookie-jar")
	c.imply("Cookie", strings.Join(cookies, "; "))
}

func (c *curl) readCondition() error {
	if !c.has("time-cond") {
		return nil
	}
	name, date := "If-Modified-Since", strings.TrimPrefix(c.last("time-cond"), "+")
	if rest, ok := strings.CutPrefix(date, "-"); ok {
		name, date = "If-Unmodified-Since", rest
	}
	for _, layout := range []string{http.TimeFormat, time.RFC1123Z, time.ANSIC, "2 Jan 2006 15:04:05", "2 Jan 2006", "Jan 2 2006", "20060102"} {
		if when, err := time.Parse(layout, date); err == nil {
			c.imply(name, when.UTC().Format(http.TimeFormat))
			return nil
		}
	}
	return errors.New("--time-cond: write the date as 'Wed, 01 Jan 2025 00:00:00 GMT'; a file's time is not read")
}

var firstNumber = regexp.MustCompile(`^\d+`)

// readRange asks for a part of the reply, or with a body, says which part that is.
func (c *curl) readRange() error {
	span := c.last("range")
	if first := firstNumber.FindString(span); first != "" && !strings.Contains(span, "-") {
		span = first + "-"
	}
	if offset := c.last("continue-at"); offset != "" && offset != "0" {
		if _, err := strconv.ParseUint(offset, 10, 63); err != nil || c.method != "" {
			return errors.New("--continue-at: only a download from a stated offset can be converted; write the Range or Content-Range header")
		}
		span = offset + "-"
	}
	size := int64(len(c.body))
	switch {
	case span == "":
		return nil
	case c.method == "":
		c.imply("Range", "bytes="+span)
		return nil
	case c.parts != nil || mark.MatchString(c.body+c.bodyFile):
		return errors.New("--range: the size of the body is not known; write the Content-Range header")
	case c.bodyFile != "":
		info, err := os.Stat(c.inDir(c.bodyFile))
		if err != nil {
			return fmt.Errorf("--range needs the size of the body: %w", err)
		}
		size = info.Size()
	}
	c.imply("Content-Range", fmt.Sprintf("bytes %s/%d", span, size))
	return nil
}
