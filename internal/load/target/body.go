package target

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/load/fill"
	"github.com/perfcage/perfcage/internal/text"
)

// bodyKeys is those of the ways to give a body that the request uses.
func (spec httpSpec) bodyKeys() (keys []string) {
	for i, set := range []bool{spec.Body != "", spec.BodyFile != "", len(spec.Form) > 0, len(spec.Multipart) > 0} {
		if set {
			keys = append(keys, []string{"body", "body_file", "form", "multipart"}[i])
		}
	}
	return keys
}

var startsAsJSON = regexp.MustCompile(`^\s*[{\[]`)

func (b *builder) httpBody(path string, spec httpSpec, h *httpRequest, headers map[string]named) {
	keys := spec.bodyKeys()
	h.hasBody = len(keys) > 0 || slices.Contains([]string{http.MethodPost, http.MethodPut, http.MethodPatch}, h.method)
	if len(keys) > 1 {
		b.problems.Add(path+"."+keys[1], "cannot be used together with %s; keep one", keys[0])
	}
	switch {
	case len(spec.Form) > 0:
		h.body.tail = b.form(path+".form", spec.Form, headers)
	case len(spec.Multipart) > 0:
		h.body = b.multipart(path+".multipart", spec.Multipart, headers)
	default:
		b.textBody(path, spec, h, headers)
	}
}

func (b *builder) textBody(path string, spec httpSpec, h *httpRequest, headers map[string]named) {
	start := []byte(spec.Body)
	if spec.BodyFile != "" {
		start = b.addFile(&h.body, path+".body_file", spec.BodyFile)
	}
	contentType, stated := headers["Content-Type"]
	if !stated && startsAsJSON.Match(start) {
		contentType = named{"Content-Type", "application/json"}
		headers["Content-Type"] = contentType
	}
	if spec.BodyFile != "" {
		b.hideSent(path, string(start[:min(len(start), maxSearchedBody)]))
		return
	}
	place := fill.Plain
	switch mediaType, _, _ := strings.Cut(strings.ToLower(contentType.value), ";"); {
	case strings.Contains(mediaType, "json"):
		place = fill.JSON
	case strings.Contains(mediaType, "x-www-form-urlencoded"):
		place = fill.Form
	case strings.Contains(mediaType, "xml"):
		place = fill.XML
	case strings.HasPrefix(mediaType, "multipart/") && !strings.Contains(spec.Body, "\r"):
		spec.Body = strings.ReplaceAll(spec.Body, "\n", "\r\n") // a YAML block cannot hold the line ends that the format needs
	}
	h.body.tail = b.template(path+".body", spec.Body, place)
	// With a Content-Type of the user's, a body that is not JSON may be meant: JSON Lines, say.
	if !stated && place == fill.JSON {
		b.checkJSON(path+".body", &h.body.tail, "; to send it as it is, set a Content-Type header")
	}
}

func (b *builder) checkJSON(path string, body *fill.Template, advice string) {
	example, _ := body.Example()
	var value json.RawMessage
	if err := json.Unmarshal([]byte(example), &value); err != nil {
		b.problems.Add(path, "is not JSON: %s%s", text.Safe(err.Error()), advice)
	}
}
