package yaml

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"google.golang.org/grpc/codes"

	"github.com/perfcage/perfcage/internal/load/target"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/text/yamlfile"
)

// requests is the kinds of request, by their keys.
var requests = []requestKind{
	{"http", func(v yamlfile.Value) schema.Request { return readHTTP(v) }},
	{"grpc", func(v yamlfile.Value) schema.Request { return readGRPC(v) }},
	{"websocket", func(v yamlfile.Value) schema.Request { return readWebSocket(v) }},
}

type requestKind struct {
	key  string
	read func(yamlfile.Value) schema.Request
}

// requestsAnd is the keys of the requests, and then others.
func requestsAnd(others ...string) (keys []string) {
	for _, r := range requests {
		keys = append(keys, r.key)
	}
	return append(keys, others...)
}

// readRequest reads the request under the key kind, or returns nil if there is none.
func readRequest(f yamlfile.Fields, kind string) schema.Request {
	for _, r := range requests {
		if r.key == kind {
			return r.read(f.Get(kind))
		}
	}
	return nil
}

const besideRequest = "it belongs one level up, beside the request, in a step of flow or login"

var requestHints = map[string]string{
	"json": "body", "data": "body", "payload": "body", "address": "addr", "proto": "descriptors", "protoset": "descriptors",
	"status":  "it belongs under expect, as in expect: {status: 201}",
	"capture": besideRequest, "until": besideRequest,
}

func readHTTP(v yamlfile.Value) schema.HTTP {
	if !v.IsMap() {
		return schema.HTTP{URL: v.String()}
	}
	f := v.FieldsWithHints(requestHints, "url", "method", "headers", "body", "body_file", "form", "multipart", "redirects", "http2", "socket", "tls", "expect", "stream")
	h := schema.HTTP{
		URL:       f.Get("url").String(),
		Method:    strings.ToUpper(f.Get("method").String()),
		Headers:   mapOf(f.Get("headers"), yamlfile.Value.String),
		BodyFile:  f.Get("body_file").String(),
		Form:      readForm(f.Get("form")),
		Multipart: readParts(f.Get("multipart")),
		Redirects: f.Get("redirects").Int(),
		Socket:    f.Get("socket").String(),
		HTTP2:     f.Get("http2").Bool(),
		TLS:       readTLS(f.Get("tls")),
		Stream:    readStream(f.Get("stream")),
	}
	if body := f.Get("body"); body.IsMap() && h.Form == nil && saysForm(h.Headers) {
		h.Form = readForm(body)
	} else {
		h.Body = readBody(body)
	}
	h.Expect = readMatch(f.Get("expect"), "http")
	return h
}

func saysForm(headers map[string]string) bool {
	for name, value := range headers {
		if strings.EqualFold(name, "Content-Type") {
			return strings.Contains(strings.ToLower(value), target.FormType)
		}
	}
	return false
}

// readForm keeps the order of the fields, and repeats a name for each item of a list.
func readForm(v yamlfile.Value) (fields []schema.Field) {
	eachField(v, func(name string, value yamlfile.Value) {
		fields = append(fields, schema.Field{Name: name, Value: value.String()})
	})
	return fields
}

func readParts(v yamlfile.Value) (parts []schema.Part) {
	eachField(v, func(name string, value yamlfile.Value) {
		if !value.IsMap() {
			parts = append(parts, schema.Part{Name: name, Value: value.String()})
			return
		}
		f := value.FieldsWithHints(map[string]string{"path": "file", "type": "content_type"}, "file", "value", "filename", "content_type")
		parts = append(parts, schema.Part{Name: name, Value: f.Get("value").String(), File: f.Get("file").String(),
			Filename: f.Get("filename").String(), ContentType: f.Get("content_type").String()})
	})
	return parts
}

func eachField(v yamlfile.Value, visit func(name string, value yamlfile.Value)) {
	for _, entry := range v.Entries() {
		if !entry.Value.IsList() {
			visit(entry.Key, entry.Value)
			continue
		}
		for _, item := range entry.Value.List() {
			visit(entry.Key, item)
		}
	}
}

func readGRPC(v yamlfile.Value) schema.GRPC {
	f := v.FieldsWithHints(requestHints, "addr", "method", "body", "send", "metadata", "descriptors", "import_paths", "socket", "tls", "expect", "stream")
	return schema.GRPC{
		Addr:        f.Get("addr").String(),
		Method:      f.Get("method").String(),
		Body:        readBody(f.Get("body")),
		Metadata:    mapOf(f.Get("metadata"), yamlfile.Value.String),
		Send:        readMessages(f.Get("send")),
		Socket:      f.Get("socket").String(),
		Descriptors: f.Get("descriptors").String(),
		ImportPaths: f.Get("import_paths").Strings(),
		Stream:      readStream(f.Get("stream")),
		TLS:         readTLS(f.Get("tls")),
		Expect:      readMatch(f.Get("expect"), "grpc"),
	}
}

func readWebSocket(v yamlfile.Value) schema.WebSocket {
	if !v.IsMap() {
		return schema.WebSocket{URL: v.String()}
	}
	f := v.FieldsWithHints(map[string]string{"body": "send", "message": "send", "messages": "send"}, "url", "headers", "send", "flow", "socket", "tls", "expect", "stream")
	w := schema.WebSocket{
		Flow:    readTurns(f.Get("flow")),
		Socket:  f.Get("socket").String(),
		URL:     f.Get("url").String(),
		Headers: mapOf(f.Get("headers"), yamlfile.Value.String),
		Send:    readMessages(f.Get("send")),
		TLS:     readTLS(f.Get("tls")),
		Expect:  readMatch(f.Get("expect"), "http"),
	}
	if stream := readStream(f.Get("stream")); stream != nil {
		w.Stream = *stream
		w.Stream.UntilClosed = stream.Messages == 0 && reflect.ValueOf(stream.Until).IsZero()
	}
	return w
}

func readTurns(v yamlfile.Value) (turns []schema.Turn) {
	for _, item := range v.List() {
		f := item.FieldsWithHints(map[string]string{"expect": "until", "wait": "until", "binary": "send_base64"}, "send", "send_base64", "send_file", "until", "capture")
		turns = append(turns, schema.Turn{
			Send: readBody(f.Get("send")), SendBase64: f.Get("send_base64").String(), SendFile: f.Get("send_file").String(),
			Until: readMessageMatch(f.Get("until")), Capture: mapOf(f.Get("capture"), readCapture),
		})
	}
	return turns
}

func readMessages(v yamlfile.Value) (messages []string) {
	for _, item := range v.List() {
		messages = append(messages, readBody(item))
	}
	return messages
}

// readStream takes true for one that is read until it closes.
func readStream(v yamlfile.Value) *schema.Stream {
	if !v.IsMap() {
		if v.Bool() {
			return &schema.Stream{}
		}
		return nil
	}
	f := v.FieldsWithHints(map[string]string{"count": "messages", "match": "until", "send": "it belongs one level up, beside stream"}, "messages", "until", "first")
	return &schema.Stream{
		Messages: positive(f.Get("messages"), yamlfile.Value.Int),
		Until:    readMessageMatch(f.Get("until")),
		First:    readMessageMatch(f.Get("first")),
	}
}

// readMessageMatch takes a text for what the message contains.
func readMessageMatch(v yamlfile.Value) schema.Match {
	if v.IsMap() {
		return readMatch(v, "http")
	}
	return schema.Match{Contains: v.String()}
}

// mayBeNumber leaves out the likes of ${gen.port}, which belong to a process of that name.
var mayBeNumber = regexp.MustCompile(`^\$\{(data\.|var\.|gen\.(int\(|choice\(|unix(_ms)?\}))`)

// readBody takes text as it is, and turns a mapping or a list into JSON. There an unquoted
// ${data.x} or ${var.x} stays unquoted, so that a number in the data is sent as a number.
func readBody(v yamlfile.Value) string {
	if !v.IsMap() && !v.IsList() {
		return v.String()
	}
	return v.JSON(func(s string) bool {
		return isReference(s) && mayBeNumber.MatchString(s)
	})
}

func readTLS(v yamlfile.Value) *schema.TLS {
	if !v.IsMap() {
		if v.Bool() {
			return &schema.TLS{}
		}
		return nil
	}
	f := v.Fields("ca", "cert", "key", "server_name", "insecure")
	return &schema.TLS{
		CA:         f.Get("ca").String(),
		Cert:       f.Get("cert").String(),
		Key:        f.Get("key").String(),
		ServerName: f.Get("server_name").String(),
		Insecure:   f.Get("insecure").Bool(),
	}
}

// readMatch reads a condition on the reply to a request of the given kind. Anything but a mapping
// is short for its status.
func readMatch(v yamlfile.Value, kind string) schema.Match {
	if !v.IsMap() {
		return schema.Match{Status: readStatuses(v, kind)}
	}
	f := v.FieldsWithHints(map[string]string{"body": "contains", "code": "status"}, "status", "contains", "regexp", "json", "absent")
	return schema.Match{
		Status:   readStatuses(f.Get("status"), kind),
		Contains: f.Get("contains").String(),
		Regexp:   f.Get("regexp").String(),
		Absent:   f.Get("absent").Strings(),
		JSON: mapOf(f.Get("json"), func(want yamlfile.Value) string {
			if want.IsMap() || want.IsList() || want.IsBlank() {
				return want.JSON(nil)
			}
			return want.String()
		}),
	}
}

func readStatuses(v yamlfile.Value, kind string) []int {
	parse := parseHTTPStatus
	switch kind {
	case "grpc":
		parse = parseGRPCCode
	case "command":
		return listOf(v, yamlfile.Value.Int)
	}
	var all []int
	for _, item := range v.List() {
		all = append(all, yamlfile.As(item, parse)...)
	}
	return all
}

var statusClass = regexp.MustCompile(`^[1-5](xx|XX)$`)

func parseHTTPStatus(s string) ([]int, error) {
	if statusClass.MatchString(s) {
		class := make([]int, 100)
		for i := range class {
			class[i] = int(s[0]-'0')*100 + i
		}
		return class, nil
	}
	status, err := strconv.Atoi(s)
	if err != nil {
		return nil, fmt.Errorf("%q is not an HTTP status; write 200, 2xx or [200, 404]", s)
	}
	return []int{status}, nil
}

func parseGRPCCode(s string) ([]int, error) {
	if code, err := strconv.Atoi(s); err == nil {
		return []int{code}, nil
	}
	// The specification writes NOT_FOUND and CANCELLED where Go writes NotFound and Canceled.
	name := strings.NewReplacer("_", "", "CANCELLED", "CANCELED").Replace(strings.ToUpper(s))
	for code := codes.OK; code <= codes.Unauthenticated; code++ {
		if strings.EqualFold(name, code.String()) {
			return []int{int(code)}, nil
		}
	}
	return nil, fmt.Errorf("%q is not a gRPC code; write OK, NOT_FOUND or a number", s)
}
