package from

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"

	"github.com/perfcage/perfcage/internal/text"
)

// settle is the one place where a request is fitted to what a scenario can send. Readers keep all
// that they find, and whatever changes here is said.
func (d *draft) settle() {
	var left []string
	for _, r := range d.requests {
		if upper := strings.ToUpper(r.method); upper != r.method {
			d.notef("The method %s is sent as %s.", r.method, upper)
			r.method = upper
		}
		needsEncoding := func(c rune) bool { return c > '~' || strings.ContainsRune(` "<>`, c) }
		if _, query, _ := strings.Cut(r.url, "?"); strings.ContainsFunc(query, needsEncoding) {
			d.notef("Spaces, quotes, < > and text that is not ASCII are percent-encoded in a query.")
		}
		if r.streams() {
			d.notef("Server-sent events are read until the server closes. If it never does, write stream: {messages: N}.")
		}
		r.headers = slices.DeleteFunc(r.headers, func(h pair) bool {
			// The generator works out the first, and the second is how HTTP/1.1 behaves anyway.
			if strings.EqualFold(h.name, "Content-Length") || strings.EqualFold(h.name+h.value, "Connectionkeep-alive") {
				return true
			}
			unfit := !r.carries(h)
			if unfit && !slices.Contains(left, http.CanonicalHeaderKey(h.name)) {
				left = append(left, http.CanonicalHeaderKey(h.name))
			}
			return unfit
		})
		for _, name := range r.repeated {
			d.notef("The values of the repeated header %s are sent on one line.", name)
		}
		d.settleBody(r)
		d.settleParts(r)
	}
	if left != nil {
		d.notef("Left out the headers that cannot be sent again: %s.", text.List(left, len(left)))
	}
}

var (
	// These belong to one connection or one trace.
	passing   = regexp.MustCompile(`(?i)^(keep-alive|proxy-.*|trailer|transfer-encoding|upgrade|http2-settings|expect|traceparent|tracestate)$`)
	validator = regexp.MustCompile(`(?i)^if-(none-match|modified-since)$`)
)

// isValidator reports whether a header may turn the reply into a 304.
func isValidator(h pair) bool { return validator.MatchString(h.name) }

func (r *request) carries(h pair) bool {
	switch name := strings.ToLower(h.name); {
	case name == "connection":
		return strings.EqualFold(h.value, "close") && !r.http2
	case name == "te":
		return h.value == "trailers"
	case name == "accept-encoding" && r.streams(): // a compressed stream cannot be timed
		return false
	case isValidator(h) && slices.ContainsFunc(r.offers, func(o *offer) bool { return o.variable != "" }):
		return false // a 304 would hold nothing to capture
	}
	return !passing.MatchString(h.name) && httpguts.ValidHeaderFieldName(h.name) && httpguts.ValidHeaderFieldValue(h.value)
}

func (d *draft) settleBody(r *request) {
	if !r.sends("Content-Type") && startsAsJSON.MatchString(r.body+d.start(r.bodyFile)) {
		d.notef("A body that looks like JSON had no Content-Type, and is sent as application/json.")
	}
	if file := d.attach(r.body); file != "" {
		r.body, r.bodyFile = "", file
	}
}

// start is the first bytes of a file, or nothing if a run is to find out why there are none.
func (d *draft) start(name string) string {
	if info, err := os.Stat(d.inDir(name)); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(d.inDir(name))
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	start, _ := io.ReadAll(io.LimitReader(file, 512))
	return string(start)
}

const emptyFilename = "The part %s has an empty filename, which a scenario cannot send."

func (d *draft) settleParts(r *request) {
	seen := names{}
	for i := range r.parts {
		p := &r.parts[i]
		if seen[p.name] && r.parts[i-1].name != p.name {
			d.notef("The parts named %s are sent one after another, though others stood between them.", p.name)
		}
		seen[p.name] = true
		if p.filename != "" && p.contentType == "" && !d.mix {
			d.notef("The part %s had no Content-Type, and is sent with the one that its filename suggests.", p.name)
		}
		if file := d.attach(p.value); file != "" {
			p.value, p.file = "", file
			if p.filename == "" {
				d.notef("The part %s had no filename, and is sent with that of its file.", p.name)
			}
		}
	}
}

// maxInline is the longest body that is written into the scenario itself.
const maxInline = maxScenario / 4

// attach returns the name of a file for content that YAML cannot hold, or nothing. A file takes no variables.
func (d *draft) attach(content string) string {
	if utf8.ValidString(content) && !strings.Contains(content, "\x00") && len(content) <= maxInline || mark.MatchString(content) {
		return ""
	}
	sum := sha256.Sum256([]byte(content))
	name := fmt.Sprintf("body-%x.bin", sum[:6])
	d.files[name] = []byte(content)
	d.notef("A binary or long body is kept in %s. Check that it holds no credential.", name)
	return name
}
