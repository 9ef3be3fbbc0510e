package from

import (
	"cmp"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"
)

type postData struct {
	MimeType, Text string
	Params         harFields
}

// browserOnly headers follow from the URL, or describe the browser and would triple the file's length.
var browserOnly = regexp.MustCompile(`(?i)^(host|cookie|sec-ch-.*|priority|dnt|sec-gpc|upgrade-insecure-requests|pragma|cache-control)$`)

// recorded is an entry's request, but for its cookies.
func (d *draft) recorded(e *entry) *request {
	r := &request{method: strings.ToUpper(cmp.Or(e.Request.Method, http.MethodGet)), url: e.Request.URL, offers: e.offers()}
	for _, h := range e.Request.Headers {
		if !browserOnly.MatchString(h.Name) && httpguts.ValidHeaderFieldValue(h.Value) {
			r.add(h.Name, h.Value)
		}
	}
	// Without its validators, a request that got a 304 gets the page.
	if status := e.Response.Status; status >= 300 && status != http.StatusNotModified {
		r.status = status
	}
	data := e.Request.PostData
	if data.MimeType != "" {
		r.addDefault("Content-Type", data.MimeType)
	}
	switch {
	case r.mediaType() == multipartType:
		r.parts = d.recordedParts(data, r.header("Content-Type"))
	case data.Text == "" && data.Params != nil:
		var fields []pair
		for _, p := range data.Params { // Chrome leaves them encoded
			fields = append(fields, pair{unescaped(p.Name, url.QueryUnescape), unescaped(p.Value, url.QueryUnescape)})
		}
		r.body = encode(fields)
	case binary(data.Text):
		d.notef("A binary body is not recorded faithfully and was left out; give its request a body_file.")
	default:
		r.body = data.Text
	}
	return r
}

func binary(s string) bool {
	return !utf8.ValidString(s) || strings.ContainsAny(s, "\x00\x01\x02\x03\x08\ufffd")
}

func (d *draft) recordedParts(data postData, contentType string) (parts []part) {
	_, parameters, _ := mime.ParseMediaType(contentType) // without a boundary, the listed parameters serve
	reader := multipart.NewReader(strings.NewReader(data.Text), parameters["boundary"])
	for p, err := reader.NextRawPart(); err == nil; p, err = reader.NextRawPart() {
		value, _ := io.ReadAll(p) // a browser cuts a long body short
		parts = append(parts, part{name: p.FormName(), value: string(value), filename: p.FileName(), contentType: p.Header.Get("Content-Type")})
	}
	if parts == nil {
		for _, p := range data.Params {
			parts = append(parts, part{name: p.Name, value: p.Value, filename: p.FileName, contentType: p.ContentType})
		}
	}
	if parts == nil {
		d.notef("A multipart body was not recorded; give its request a multipart.")
	}
	for i, p := range parts {
		if p.value == "(binary)" || binary(p.value) || p.filename != "" && p.value == "" {
			parts[i].value = ""
			d.notef("The upload %s was not recorded and is sent empty; give that part a file.", p.name)
		}
	}
	return parts
}
