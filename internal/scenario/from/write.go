package from

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/perfcage/perfcage/internal/scenario/expand"
	"github.com/perfcage/perfcage/internal/text"
)

// maxScenario is the most that the reader of scenario files takes.
const maxScenario = 1 << 20

const processHint = `
# The load goes to a system that is already running. To have perfcage start and cap it,
# add a process, and write http://${app.addr} for the address in each URL:
# limits: {cpu: 100%, memory: 512M}
# processes:
#   - name: app
#     command: ./your-server --listen ${app.addr}

load:
`

// A writer turns a draft's texts into a scenario's, and keeps the first error.
type writer struct {
	strings.Builder
	variables []string
	err       error
}

func (d *draft) write() (Scenario, error) {
	w := &writer{}
	allowed := w.load(d)
	s := Scenario{Notes: d.notes, Files: d.files}
	head := "# A perfcage scenario, written from " + d.origin + ". Run it with: perfcage run FILE\n"
	for _, note := range d.notes {
		head += "# " + note + "\n"
	}
	for _, name := range w.variables {
		s.Variables = append(s.Variables, Variable{name, text.Safe(mark.ReplaceAllString(d.holds[name], "…"))})
	}
	if len(w.variables) > 0 {
		head += "# It reads these variables: " + strings.Join(w.variables, ", ") + "\n"
	}
	s.YAML = fmt.Appendf(nil, "%s%s%s\n# A starting point: perfcage check --suggest derives SLOs from a run. Any failed request fails the run.\nslos:\n  - p95 < %s\n",
		head, processHint, w.String(), allowed)
	if len(s.YAML) > maxScenario {
		return Scenario{}, errors.New("the scenario would pass the limit of 1 MiB; give fewer requests, or smaller bodies")
	}
	return s, w.err
}

// load returns the time that one operation is allowed to begin with.
func (w *writer) load(d *draft) time.Duration {
	const perRequest = 500 * time.Millisecond
	allowed, key := perRequest, "mix"
	var thinking time.Duration // no part of the latency, but it keeps a user busy
	if d.mix || len(d.requests) == 1 {
		w.WriteString("  rate: 10 # requests a second\n  warmup: 2s\n  duration: 10s\n")
	} else {
		allowed, key = 0, "flow"
		for _, r := range d.requests {
			allowed, thinking = allowed+perRequest, thinking+r.think
		}
		fmt.Fprintf(w, "  rate: 1 # flows a second\n  duration: 1m\n  timeout: %s\n", (30*time.Second + allowed + thinking).Round(time.Second))
	}
	if d.users { // enough that none is waited for while the SLO is met
		fmt.Fprintf(w, "  users: {count: %d} # each keeps its own cookies\n", 10+int((allowed+thinking).Seconds()))
	}
	if !d.mix && len(d.requests) == 1 {
		w.block("  ", put(mapping(), "http", w.http(d.requests[0])))
		return allowed
	}
	w.WriteString("  " + key + ":\n")
	taken := names{}
	for _, r := range d.requests {
		used, indent := len(w.variables), "    "
		step := w.step(r, taken.unique(cmp.Or(slug(r.name), r.shortName())))
		if r.disabled {
			w.variables, indent = w.variables[:used], "    # "
		}
		w.block(indent, &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{step}})
	}
	return allowed
}

func (w *writer) block(indent string, n *yaml.Node) {
	var b strings.Builder
	encoder := yaml.NewEncoder(&b)
	encoder.SetIndent(2)
	w.err = cmp.Or(w.err, encoder.Encode(n), encoder.Close())
	for line := range strings.Lines(b.String()) {
		w.WriteString(indent + line)
	}
}

func (w *writer) step(r *request, name string) *yaml.Node {
	step := put(put(mapping(), "name", scalar(name)), "http", w.http(r))
	captures := mapping()
	for _, o := range r.offers {
		if o.variable != "" {
			put(captures, o.variable, put(mapping(), o.place.name, scalar(o.place.value)))
		}
	}
	put(step, "capture", captures)
	if r.think > 0 {
		put(step, "think", scalar(r.think.String()))
	}
	return step
}

func (w *writer) http(r *request) *yaml.Node {
	n := put(mapping(), "url", w.text(r.url))
	if r.method != http.MethodGet || r.body != "" || r.bodyFile != "" || r.parts != nil {
		put(n, "method", scalar(r.method))
	}
	if r.socket != "" {
		put(n, "socket", w.text(r.socket))
	}
	form := formFields(r)
	if r.parts != nil || form != nil && r.header("Content-Type") == formType {
		r.drop("Content-Type")
	}
	put(n, "headers", w.fields(r.headers))
	switch {
	case r.parts != nil:
		put(n, "multipart", w.parts(r.parts))
	case form != nil:
		put(n, "form", w.fields(form))
	case r.bodyFile != "":
		put(n, "body_file", w.text(r.bodyFile))
	case r.body != "":
		put(n, "body", w.text(r.body))
	}
	if r.redirects > 0 {
		put(n, "redirects", bare(strconv.Itoa(r.redirects)))
	}
	if r.http2 {
		put(n, "http2", bare("true"))
	}
	if !strings.HasPrefix(r.url, "http://") {
		put(n, "tls", w.fields(r.tls))
	}
	if r.streams() {
		put(n, "stream", bare("true"))
	}
	if r.status != 0 {
		put(n, "expect", put(mapping(), "status", bare(strconv.Itoa(r.status))))
	} else if (r.method == http.MethodGet || r.method == http.MethodHead) && slices.ContainsFunc(r.headers, isValidator) {
		put(n, "expect", put(put(mapping(), "status", bare("2xx")), "status", bare("304")))
	}
	return n
}

// formFields is nil unless a mapping gives the same bytes.
func formFields(r *request) (fields []pair) {
	if r.mediaType() != formType || startsAsJSON.MatchString(r.body) {
		return nil
	}
	seen := names{}
	for field := range strings.SplitSeq(r.body, "&") {
		name, value, ok := strings.Cut(field, "=")
		name, badName := url.QueryUnescape(name)
		value, badValue := url.QueryUnescape(value)
		wellFormed := ok && name != "" && badName == nil && badValue == nil && utf8.ValidString(name+value)
		if !wellFormed || seen[name] && fields[len(fields)-1].name != name {
			return nil
		}
		fields, seen[name] = append(fields, pair{name, value}), true
	}
	if encode(fields) != r.body {
		return nil
	}
	return fields
}

func (w *writer) fields(fields []pair) *yaml.Node {
	n := mapping()
	for _, f := range fields {
		put(n, w.text(f.name).Value, w.text(f.value))
	}
	return n
}

func (w *writer) parts(parts []part) *yaml.Node {
	n := mapping()
	for _, p := range parts {
		value := w.text(p.value)
		if p.file != "" || p.filename != "" || p.contentType != "" {
			all := []pair{{"file", p.file}, {"value", p.value}, {"filename", p.filename}, {"content_type", p.contentType}}
			value = w.fields(slices.DeleteFunc(all, func(f pair) bool { return f.value == "" }))
		}
		put(n, w.text(p.name).Value, value)
	}
	return n
}

var braced = regexp.MustCompile(`\$\{[^{}$\n]+\}`)

// text escapes what only looks like a reference, and writes marks as references.
func (w *writer) text(s string) *yaml.Node {
	if strings.Contains(s, "$"+markStart) {
		w.err = errors.New("a $ stands straight before a variable, which a scenario cannot spell; move it into the variable")
	}
	if !utf8.ValidString(s) {
		w.err = errors.New("a request holds bytes that are not UTF-8 in its URL, in a header, or in a body with a credential or a variable; percent-encode them, or send a file")
	}
	s = braced.ReplaceAllStringFunc(s, func(match string) string {
		if expand.Parse(match)[0].Ref != "" && !mark.MatchString(match) {
			return "$" + match
		}
		return match
	})
	return scalar(mark.ReplaceAllStringFunc(s, func(match string) string {
		name, _ := hex.DecodeString(match[len(markStart) : len(match)-1]) // ref wrote it
		if variable, ok := strings.CutPrefix(string(name), "env."); ok && !slices.Contains(w.variables, variable) {
			w.variables = append(w.variables, variable)
		}
		return "${" + string(name) + "}"
	}))
}

// scalar escapes whatever could end a comment, or be changed by the indenting of a block.
func scalar(s string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s}
	if s == "<<" || s != strings.TrimSpace(s) || strings.ContainsFunc(s, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

func bare(s string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: s} }

func mapping() *yaml.Node { return &yaml.Node{Kind: yaml.MappingNode} }

// put leaves out an empty mapping, and makes a list of the values of a repeated key.
func put(n *yaml.Node, key string, value *yaml.Node) *yaml.Node {
	if value.Kind == yaml.MappingNode && len(value.Content) == 0 {
		return n
	}
	for i := 1; i < len(n.Content); i += 2 {
		if n.Content[i-1].Value == key {
			if n.Content[i].Kind != yaml.SequenceNode {
				n.Content[i] = &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{n.Content[i]}}
			}
			n.Content[i].Content = append(n.Content[i].Content, value)
			return n
		}
	}
	n.Content = append(n.Content, scalar(key), value)
	return n
}
