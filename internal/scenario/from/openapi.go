package from

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

func (d *draft) readOpenAPI(source string) error {
	d.origin, d.mix = "an OpenAPI description", true
	root, err := decodeSpec(source)
	if err != nil {
		return err
	}
	s := &spec{draft: d, root: root}
	changing := 0
	for _, path := range root.object("paths").keys() {
		if !strings.HasPrefix(path, "/") {
			continue
		}
		item := s.resolve(root.object("paths")[path])
		for method := range strings.FieldsSeq("get head post put patch delete") {
			if item[method] == nil {
				continue
			}
			r := s.operation(strings.ToUpper(method), path, item, s.resolve(item[method]))
			if r.method != http.MethodGet && r.method != http.MethodHead {
				r.disabled = true
				changing++
			}
			d.requests = append(d.requests, r)
		}
	}
	switch {
	case len(d.requests) == 0:
		return errors.New(strings.TrimSpace("the description has no operation under paths. " + strings.Join(d.notes, " ")))
	case changing == len(d.requests):
		for _, r := range d.requests {
			r.disabled = false
		}
		d.notef("Every operation may change data, and all are in the mix. Run it against a system that you can restore.")
	case changing > 0:
		d.notef("Operations that may change data are commented out: %d of %d.", changing, len(d.requests))
	}
	d.notef("Values come from the description's examples and types; put in ids that exist.")
	return nil
}

var placeholder = regexp.MustCompile(`\{([^{}]*)\}`)

func (s *spec) operation(method, path string, item, op object) *request {
	r := &request{method: method, name: cmp.Or(slug(op.text("operationId")), slug(strings.ToLower(method)+path))}
	var query, form []pair
	inPath := map[string]string{}
	for _, p := range s.parameters(item, op) {
		name, in := p.text("name"), p.text("in")
		if p["required"] != true && in != "path" && in != "body" && in != "formData" {
			continue
		}
		value := s.example(p)
		switch in {
		case "path":
			inPath[name] = url.PathEscape(plain(value, ","))
			if secretField(name) {
				inPath[name] = s.env(variableName(name), "the path parameter "+name)
			}
		case "query":
			query = append(query, spread(p, value)...)
		case "header":
			if httpguts.ValidHeaderFieldValue(plain(value, ",")) {
				r.add(name, plain(value, ","))
			}
		case "cookie":
			r.add("Cookie", name+"="+url.QueryEscape(plain(value, ",")))
		case "body":
			s.setBody(r, preferred(s.consumes(op)), value)
		case "formData":
			form = append(form, spread(p, value)...)
		}
	}
	if form != nil && slices.Contains(s.consumes(op), multipartType) {
		setForm(r, multipartType, form)
	} else if form != nil {
		setForm(r, formType, form)
	}
	if content := s.resolve(op["requestBody"]).object("content"); len(content) > 0 {
		mediaType := preferred(content.keys())
		s.setBody(r, mediaType, s.example(content.object(mediaType)))
	}
	path, _, _ = strings.Cut(path, "#")
	r.url = s.server(op, item) + placeholder.ReplaceAllStringFunc(path, func(m string) string { return cmp.Or(inPath[m[1:len(m)-1]], "1") })
	r.addQuery(encode(query))
	s.secure(r, op)
	if slices.Equal(s.resolve(op.object("responses")["200"]).object("content").keys(), []string{eventsType}) {
		r.addDefault("Accept", eventsType)
	}
	// An operation that only redirects would fail the default check.
	codes := op.object("responses").keys()
	if len(codes) > 0 && strings.HasPrefix(codes[0], "30") && codes[0] != "304" {
		r.status, _ = strconv.Atoi(codes[0])
	}
	return r
}

// parameters is the operation's own, and those of its path that it does not replace.
func (s *spec) parameters(item, op object) (all []object) {
	for _, p := range slices.Concat(op.list("parameters"), item.list("parameters")) {
		p := s.resolve(p)
		if !slices.ContainsFunc(all, func(q object) bool { return q.text("name") == p.text("name") && q.text("in") == p.text("in") }) {
			all = append(all, p)
		}
	}
	return all
}

// spread is the fields that a query or a form has for one parameter.
func spread(p object, value any) (fields []pair) {
	name := p.text("name")
	exploded := p["schema"] != nil && p["explode"] != false || p.text("collectionFormat") == "multi"
	switch value := value.(type) {
	case []any:
		if exploded {
			for _, item := range value {
				fields = append(fields, pair{name, plain(item, ",")})
			}
			return fields
		}
	case map[string]any:
		if exploded {
			for _, key := range object(value).keys() {
				field := pair{key, plain(value[key], ",")}
				if p.text("style") == "deepObject" {
					field.name = name + "[" + key + "]"
				}
				fields = append(fields, field)
			}
			return fields
		}
	}
	separators := map[string]string{"ssv": " ", "spaceDelimited": " ", "pipes": "|", "pipeDelimited": "|", "tsv": "\t"}
	return []pair{{name, plain(value, cmp.Or(separators[p.text("collectionFormat")+p.text("style")], ","))}}
}

func (s *spec) consumes(op object) (types []string) {
	for _, t := range nearest("consumes", op, s.root) {
		types = append(types, plain(t, ""))
	}
	return types
}

func preferred(types []string) string {
	for _, wanted := range []string{"application/json", "json", formType, multipartType, "text/"} {
		if i := slices.IndexFunc(types, func(t string) bool { return strings.Contains(t, wanted) && !strings.Contains(t, "*") }); i >= 0 {
			return types[i]
		}
	}
	if len(types) == 0 || strings.Contains(types[0], "*") {
		return "application/json"
	}
	return types[0]
}

func (s *spec) setBody(r *request, mediaType string, value any) {
	r.drop("Content-Type")
	r.add("Content-Type", mediaType)
	written, isText := value.(string)
	switch kind := r.mediaType(); {
	case isText && (!strings.Contains(kind, "json") || startsAsJSON.MatchString(written)):
		r.body = written
	case strings.Contains(kind, "json"):
		r.body = toJSON(value)
	case kind == formType || kind == multipartType:
		var fields []pair
		for _, key := range asObject(value).keys() {
			fields = append(fields, pair{key, plain(asObject(value)[key], ",")})
		}
		setForm(r, kind, fields)
	default:
		s.notef("A body of type %s has no example, and was left out.", kind)
	}
}

func setForm(r *request, mediaType string, fields []pair) {
	if mediaType == formType {
		r.addDefault("Content-Type", formType)
		r.body = encode(fields)
		return
	}
	for _, f := range fields {
		p := part{name: f.name, value: f.value}
		if f.value == sampleFile {
			p.filename = "sample.txt"
		}
		r.parts = append(r.parts, p)
	}
}
