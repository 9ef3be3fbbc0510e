package from

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

func (c *curl) data() options {
	return c.only("data", "data-ascii", "data-raw", "data-binary", "data-urlencode", "json")
}

// readBody sets the method too, if there is a body.
func (c *curl) readBody() (err error) {
	data, form := c.data(), c.only("form", "form-string")
	switch {
	case len(data) > 0 && len(form) > 0, c.upload != "" && len(data)+len(form) > 0:
		return errors.New("--data, --form and --upload-file each give the body; keep one")
	case c.upload == "-" || c.upload == ".":
		return errors.New("--upload-file: it reads standard input; name a file")
	case c.upload != "":
		c.method, c.bodyFile = http.MethodPut, c.path(c.upload)
		return nil
	case len(form) > 0:
		c.method = http.MethodPost
		return c.readForm(form)
	case len(data) == 0 || c.has("get"):
		return nil
	}
	c.method = http.MethodPost
	c.imply("Content-Type", formType)
	file, fromFile := strings.CutPrefix(data[0].value, "@")
	if fromFile && file != "-" && len(data) == 1 && (data[0].name == "data-binary" || data[0].name == "json") {
		c.bodyFile = c.path(file)
		return nil
	}
	c.body, err = c.join(data)
	if c.mediaType() == formType && startsAsJSON.MatchString(c.body) {
		c.notef("A JSON body is sent as a form, as curl does without a Content-Type; if the server takes JSON, set application/json.")
	}
	if c.sends("Content-Length") && c.header("Content-Length") != strconv.Itoa(len(c.body)) {
		c.notef("The command's Content-Length is not that of its body; the whole body is sent, with its own length.")
	}
	return err
}

// join makes one text of the options that give data or a query.
func (c *curl) join(pieces options) (string, error) {
	var all strings.Builder
	for i, o := range pieces {
		piece, err := c.piece(o)
		if err != nil {
			return "", fmt.Errorf("--%s: %w", o.name, err)
		}
		if i > 0 && o.name != "json" {
			all.WriteByte('&')
		}
		all.WriteString(piece)
	}
	return all.String(), nil
}

func (c *curl) piece(o pair) (string, error) {
	file, fromFile := strings.CutPrefix(o.value, "@")
	switch {
	case o.name == "url-query" && strings.HasPrefix(o.value, "+"):
		return o.value[1:], nil
	case o.name == "url-query" || o.name == "data-urlencode":
		return c.encoded(o.value)
	case o.name == "data-raw" || !fromFile:
		return o.value, nil
	case o.name == "data" || o.name == "data-ascii":
		content, err := c.content(file)
		return strings.NewReplacer("\r", "", "\n", "", "\x00", "").Replace(content), err
	}
	return c.content(file)
}

// encoded reads content, =content, name=content, @file and name@file.
func (c *curl) encoded(argument string) (_ string, err error) {
	name, value, ok := strings.Cut(argument, "=")
	if !ok {
		name, value, ok = strings.Cut(argument, "@")
		if !ok {
			return url.QueryEscape(argument), nil
		}
		value, err = c.content(value)
	}
	return strings.TrimPrefix(name+"="+url.QueryEscape(value), "="), err
}
