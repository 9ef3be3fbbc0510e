package from

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

type postData struct {
	MimeType, Text, Encoding string
	OwnEncoding              string `json:"_encoding"` // the field is not in the standard
	Params                   harFields
}

func decoded(text, encoding string) (string, error) {
	switch strings.ToLower(encoding) {
	case "", "utf-8", "utf8":
		return text, nil
	case "base64":
		if content, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "=\r\n")); err == nil {
			return string(content), nil
		}
		return "", errors.New("its body is marked as base64, but is not")
	}
	return "", fmt.Errorf("its body has the encoding %q, and only base64 is known", encoding)
}

// recordedBody holds whatever the recording kept against the size that was sent, since every tool
// cuts, omits or decodes some bodies, and few say so.
func (d *draft) recordedBody(r *request, e *entry) error {
	data := e.Request.PostData
	body, err := decoded(data.Text, cmp.Or(data.Encoding, data.OwnEncoding))
	if err != nil {
		return err
	}
	size, err := strconv.Atoi(r.header("Content-Length"))
	stated := err == nil
	if !stated {
		size = int(e.Request.BodySize) // some tools count characters here, so it serves only as a least size
	}
	if data.MimeType != "" && (body != "" || len(data.Params) > 0) {
		r.addDefault("Content-Type", data.MimeType)
	}
	if bytes, err := charmap.ISO8859_1.NewEncoder().String(body); err == nil && stated && len(bytes) == size {
		body = bytes // each byte was stored as a character
	}
	label := r.shortName()
	inParts := r.mediaType() == multipartType
	if inParts && !d.recordedParts(r, body) && (body != "" || len(data.Params) > 0) {
		d.notef("The body of %s could not be read as parts; only those that the recording lists are sent.", label)
		return d.listedParts(r, data.Params)
	}
	if body == "" && len(data.Params) > 0 {
		if body = listedForm(data.Params.pairs(), size); len(body) != size {
			d.notef("The body of %s is rebuilt from its listed fields, which may have been spelt otherwise.", label)
		}
	}
	switch {
	case body == "" && (size > 0 || !stated && (r.sends("Transfer-Encoding") || size < 0 && r.sends("Content-Type"))):
		d.notef("The body of %s was not recorded, and none is sent; give that request a body, a body_file or a multipart.", label)
	case body != "" && r.sends("Content-Encoding") && utf8.ValidString(body) && len(body) != size && !garbled(body):
		r.drop("Content-Encoding")
		d.notef("The body of %s was recorded decompressed, and is sent so, without its Content-Encoding.", label)
	case len(body) < size || stated && len(body) > size:
		d.notef("The body of %s was not recorded faithfully: %d bytes were sent, and %d kept. Correct it, or give a body_file.", label, size, len(body))
	case !stated && garbled(body):
		d.notef("The body of %s is binary, and was not recorded faithfully; give that request a body_file.", label)
	}
	if !inParts {
		r.body = body
	}
	return nil
}

// garbled reports whether bytes were lost to a decoder of text.
func garbled(s string) bool { return utf8.ValidString(s) && strings.Contains(s, "\ufffd") }

// listedForm rebuilds a form. Chrome and Safari list the fields encoded and others decoded, and the size tells which.
func listedForm(fields []pair, size int) string {
	var asListed []string
	var plain []pair
	for _, f := range fields {
		asListed = append(asListed, f.name+"="+f.value)
		plain = append(plain, pair{unescaped(f.name, url.QueryUnescape), unescaped(f.value, url.QueryUnescape)})
	}
	for _, body := range []string{encode(fields), strings.Join(asListed, "&"), strings.ReplaceAll(encode(fields), "+", "%20")} {
		if len(body) == size {
			return body
		}
	}
	return encode(plain)
}

// recordedParts reports whether the body could be read as parts, so that each can be concealed or given a file.
func (d *draft) recordedParts(r *request, body string) bool {
	_, parameters, _ := mime.ParseMediaType(r.header("Content-Type")) // without a boundary there is no part
	reader := multipart.NewReader(strings.NewReader(body), parameters["boundary"])
	for p, err := reader.NextRawPart(); err == nil; p, err = reader.NextRawPart() {
		value, cut := io.ReadAll(p)
		_, disposition, _ := mime.ParseMediaType(p.Header.Get("Content-Disposition"))
		name := cmp.Or(disposition["name"], "unnamed")
		if filename, ok := disposition["filename"]; ok && filename == "" {
			d.notef(emptyFilename, name)
		}
		d.addPart(r, part{name: name, value: string(value), filename: disposition["filename"], contentType: p.Header.Get("Content-Type")})
		p.Header.Del("Content-Type")
		if cut != nil || len(p.Header) > 1 || disposition["name"] == "" {
			d.notef("The part %s is cut short, or has headers that a scenario cannot send.", name)
		}
	}
	return r.parts != nil
}

func (d *draft) listedParts(r *request, listed harFields) error {
	for _, p := range listed {
		value, err := decoded(p.Value, p.Encoding)
		if err != nil {
			return err
		}
		d.addPart(r, part{name: p.Name, value: value, filename: p.FileName, contentType: p.ContentType})
	}
	return nil
}

func (d *draft) addPart(r *request, p part) {
	if p.value == "(binary)" || p.filename != "" && (p.value == "" || garbled(p.value)) {
		p.value = ""
		d.notef("The upload %s was not recorded and is sent empty; give that part a file.", p.name)
	}
	r.parts = append(r.parts, p)
}
