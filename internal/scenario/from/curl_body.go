package from

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

func (c *curl) readBody() (err error) {
	upload := c.last("upload-file")
	switch {
	case c.parts != nil && c.data != nil, upload != "" && (c.parts != nil || c.data != nil):
		return errors.New("--data, --form and --upload-file each give the body; keep one")
	case upload != "":
		c.method, c.bodyFile = http.MethodPut, c.path(upload)
		return nil
	case c.parts != nil:
		c.method = http.MethodPost
		return nil
	case c.data == nil:
		return nil
	}
	c.method = http.MethodPost
	if c.has("json") {
		c.addDefault("Content-Type", "application/json")
		c.addDefault("Accept", "application/json")
	}
	c.addDefault("Content-Type", formType)
	// --data takes the line ends out of a file, which changes nothing in JSON.
	first := c.data[0]
	whole := first.name == "data-binary" || first.name == "json" || first.name == "data" && strings.HasSuffix(c.mediaType(), "/json")
	if file, ok := strings.CutPrefix(first.value, "@"); ok && whole && file != "-" && len(c.data) == 1 {
		c.bodyFile = c.path(file)
		return nil
	}
	c.body, err = c.joinData()
	if c.mediaType() == formType && startsAsJSON.MatchString(c.body) {
		c.notef("A JSON body is sent as a form, as curl does without a Content-Type; if the server takes JSON, set application/json.")
	}
	return err
}

func (c *curl) joinData() (string, error) {
	var all strings.Builder
	for i, o := range c.data {
		var err error
		piece := o.value
		if o.name == "data-urlencode" {
			piece, err = c.encoded(o.value)
		} else if file, ok := strings.CutPrefix(o.value, "@"); ok && o.name != "data-raw" {
			piece, err = c.content(file)
			if o.name == "data" || o.name == "data-ascii" {
				piece = strings.ReplaceAll(piece, "\n", "")
			}
		}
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

var partSetting = regexp.MustCompile(`(?s)^(.*);\s*(type|filename|headers|encoder)=(.*)$`)

func (c *curl) readPart(o pair) (err error) {
	name, value, ok := strings.Cut(o.value, "=")
	if !ok || name == "" {
		return errors.New("write name=value or name=@file")
	}
	p := part{name: name, value: value}
	if o.name == "form" {
		for m := partSetting.FindStringSubmatch(value); m != nil; m = partSetting.FindStringSubmatch(value) {
			switch value = m[1]; m[2] {
			case "type":
				p.contentType = unquoted(m[3])
			case "filename":
				p.filename = unquoted(m[3])
			default:
				return fmt.Errorf("a scenario has nothing like a part's %s; remove it", m[2])
			}
		}
		switch {
		case strings.HasPrefix(value, "@"):
			p.value, p.file = "", c.path(unquoted(value[1:]))
		case strings.HasPrefix(value, "<"):
			p.value, err = c.content(unquoted(value[1:]))
		default:
			p.value = unquoted(value)
		}
	}
	c.parts = append(c.parts, p)
	return err
}

// unquoted takes off curl's own quotes, which Postman puts around every value.
func unquoted(s string) string {
	if len(s) < 2 || s[0] != '"' || s[len(s)-1] != '"' {
		return s
	}
	return strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(s[1 : len(s)-1])
}
