package from

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
)

func (c *curl) readForm(form options) error {
	if c.given["content-type"] && c.mediaType() != multipartType {
		return errors.New("--form can be converted only as multipart/form-data; remove the Content-Type header")
	}
	for _, o := range form {
		name, value, ok := strings.Cut(o.value, "=")
		if !ok || name == "" {
			return fmt.Errorf("--%s: write name=value or name=@file", o.name)
		}
		p := part{name: name, value: value}
		if o.name == "form" {
			if err := c.readPart(&p); err != nil {
				return fmt.Errorf("--form: %w", err)
			}
		}
		c.parts = append(c.parts, p)
	}
	return nil
}

// readPart reads a value of the form [@<]word[;type=...][;filename=word].
func (c *curl) readPart(p *part) (err error) {
	source, rest := "", p.value
	if strings.HasPrefix(rest, "@") || strings.HasPrefix(rest, "<") {
		source, rest = rest[:1], rest[1:]
	}
	quoted := strings.HasPrefix(rest, `"`)
	word, rest := formWord(rest)
	if !quoted && (source == "@" && strings.Contains(word, ",") || source == "" && strings.HasPrefix(word, "(")) {
		return errors.New("a scenario has no nested parts; give each file a --form of its own, and text a --form-string")
	}
	filename, err := c.readPartSettings(p, rest)
	if err != nil {
		return err
	}
	p.value = word
	if source == "@" && word != "-" {
		p.value, p.file = "", c.path(word)
	} else if source != "" {
		p.value, err = c.content(word)
	}
	if source == "@" && word == "-" && !filename {
		p.filename = word
	}
	if filename && p.filename == "" {
		c.notef(emptyFilename, p.name)
	}
	p.contentType = cmp.Or(p.contentType, curlType(p.filename))
	if source == "@" {
		p.contentType = cmp.Or(p.contentType, curlType(word), "application/octet-stream")
	} else if guess := curlType(word); source == "<" && guess != "text/plain" {
		p.contentType = cmp.Or(p.contentType, guess)
	}
	return err
}

// readPartSettings reports whether a filename is among them.
func (c *curl) readPartSettings(p *part, rest string) (filename bool, err error) {
	for inType := false; rest != ""; {
		setting := strings.TrimLeft(rest[1:], " \t")
		key, value, _ := strings.Cut(setting, "=")
		switch key = strings.ToLower(key); {
		case key == "headers" || key == "encoder":
			return false, fmt.Errorf("a scenario has nothing like a part's %s; remove it", key)
		case key == "filename":
			p.filename, rest = formWord(value)
			filename, inType = true, false
		case key == "type" && !inType:
			p.contentType, rest = formWord(value)
			inType = true
		case inType: // a parameter of the type
			parameter, _, _ := strings.Cut(rest[1:], ";")
			p.contentType, rest = p.contentType+";"+parameter, rest[1+len(parameter):]
		default:
			_, rest = formWord(setting)
			c.notef("As in curl, the part %s ends at its first semicolon; --form-string sends all of it.", p.name)
		}
	}
	return filename, nil
}

var formToken = regexp.MustCompile(`(?s)^\s*(?:"((?:[^"\\]|\\.)*)"[^;]*|([^;]*))`)

// formWord reads up to a semicolon outside curl's own quotes, which Postman puts around every value.
func formWord(s string) (word, rest string) {
	m := formToken.FindStringSubmatch(s)
	return strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(m[1]) + strings.TrimSpace(m[2]), s[len(m[0]):]
}

// curlType knows the few extensions that curl does.
func curlType(filename string) string {
	return map[string]string{
		".gif": "image/gif", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".png": "image/png", ".svg": "image/svg+xml",
		".txt": "text/plain", ".htm": "text/html", ".html": "text/html", ".pdf": "application/pdf", ".xml": "application/xml",
	}[strings.ToLower(filepath.Ext(filename))]
}
