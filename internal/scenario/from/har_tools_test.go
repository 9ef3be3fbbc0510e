package from

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"testing"
)

type record = map[string]any

// An original is a request as it was sent. Each tool below records it in its own way.
type original struct {
	method, target string
	headers        []string // "Name: value"
	body           string
}

func post(contentType, body string, headers ...string) original {
	return original{"POST", "/in", append(headers, "Content-Type: "+contentType, "Content-Length: "+strconv.Itoa(len(body))), body}
}

func fields(lines ...string) (all []record) {
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ": ")
		all = append(all, record{"name": name, "value": value})
	}
	return all
}

func (o original) header() http.Header {
	header := http.Header{}
	for _, field := range fields(o.headers...) {
		header.Add(field["name"].(string), field["value"].(string))
	}
	return header
}

// latin1 stores each byte as a character.
func latin1(s string) string {
	var runes []rune
	for _, b := range []byte(s) {
		runes = append(runes, rune(b))
	}
	return string(runes)
}

// tools give the request of an entry, but for its method and URL.
var tools = map[string]func(o original, host string) record{
	"Chrome": func(o original, host string) record {
		headers := fields(":authority: "+host, ":method: "+o.method, ":path: "+o.target, ":scheme: https")
		for _, field := range fields(o.headers...) {
			headers = append(headers, record{"name": strings.ToLower(field["name"].(string)), "value": field["value"]})
		}
		return record{"httpVersion": "http/2.0", "headers": headers, "headersSize": -1, "bodySize": len(o.body),
			"postData": record{"mimeType": o.header().Get("Content-Type"), "text": o.body}}
	},
	"Firefox": func(o original, host string) record {
		text := o.body
		if !json.Valid([]byte(text)) {
			text = latin1(text)
		}
		return record{"httpVersion": "HTTP/1.1", "bodySize": len(o.body),
			"headers":  append(fields("Host: "+host, "Connection: keep-alive"), fields(o.headers...)...),
			"postData": record{"mimeType": o.header().Get("Content-Type"), "params": []record{}, "text": text}}
	},
	"a proxy": func(o original, host string) record {
		return record{"httpVersion": "HTTP/1.1", "headers": append(fields("Host: "+host), fields(o.headers...)...), "bodySize": -1,
			"postData": record{"mimeType": "", "text": base64.StdEncoding.EncodeToString([]byte(o.body)), "encoding": "base64"}}
	},
}

// recording is a HAR file of one request, with changes to what the tool would write.
func recording(w *witness, tool string, o original, changes record) (har, sent string) {
	server, version := w.plain, " HTTP/1.1"
	if tool == "Chrome" {
		server, version = w.secure, " HTTP/2.0"
	}
	host := server.Listener.Addr().String()
	request := tools[tool](o, host)
	request["method"], request["url"] = o.method, server.URL+o.target
	if o.body == "" {
		delete(request, "postData")
	}
	maps.Copy(request, changes)
	entry := record{"startedDateTime": "2026-01-05T10:00:00.000+01:00", "time": 12.5, "request": request,
		"response": record{"status": 200, "content": record{"size": 0, "mimeType": "text/html"}}}
	header := o.header()
	header.Set("Host", host)
	return toJSON(record{"log": record{"version": "1.2", "creator": record{"name": tool}, "entries": []record{entry}}}),
		described(o.method+" "+o.target+version, header, o.body)
}

const boundary = multipartType + "; boundary=----B"

func upload(content string) original {
	return post(boundary, "------B\r\nContent-Disposition: form-data; name=\"note\"\r\n\r\na\r\nb\r\n"+
		"------B\r\nContent-Disposition: form-data; name=\"doc\"; filename=\"a/b.dat\"\r\nContent-Type: image/png\r\n\r\n"+content+"\r\n------B--\r\n")
}

func TestAnImportSendsWhatWasRecorded(t *testing.T) {
	w := newWitness(t)
	for name, o := range map[string]original{
		"a page": {"GET", "/?q=a%20b&q=c+d&e", []string{"User-Agent: Mozilla/5.0", "Accept: text/html", "Accept-Encoding: gzip, br, zstd",
			"Cache-Control: no-cache", "Pragma: no-cache", `Sec-Ch-Ua: "A";v="1"`, "Priority: u=0, i", "Dnt: 1", "Te: trailers"}, ""},
		"validators":       {"GET", "/a", []string{`If-None-Match: W/"v1"`, "If-Modified-Since: Wed, 01 Jan 2025 10:00:00 GMT"}, ""},
		"a range":          {"GET", "/a", []string{"Range: bytes=5-", `If-Range: "v1"`}, ""},
		"credentials":      {"GET", "/a", []string{"Cookie: a=1", "Cookie: b=2", "Authorization: Bearer t0ken"}, ""},
		"repeated headers": {"DELETE", "/a/../b", []string{"X-A: 1", "X-A: 2", "X-Empty: "}, ""},
		"an empty POST":    post("application/json", ""),
		"JSON":             post("application/json", "{\"é\": \"${env.HOME}\",\r\n \"password\": \"s3cret\"} "),
		"a form":           post(formType, "a=b%20c&d=%2f*&a=2&password=s3cret"),
		"text as base64":   post("text/plain", "bGFtcA=="),
		"control bytes":    post("application/x-protobuf", "\x08\x01\x12\x00\r"),
		"bytes":            post("application/octet-stream", "\x1f\x8b\x08\x00\xff", "Content-Encoding: gzip"),
		"a long body":      post("text/plain", strings.Repeat("a,b\n", maxInline/3)),
		"an upload":        upload("text"),
		"a binary upload":  upload("\x89PNG\x00\xff"),
	} {
		for tool := range tools {
			t.Run(name+" by "+tool, func(t *testing.T) {
				har, want := recording(w, tool, o, nil)
				if tool == "Chrome" && strings.Contains(o.body, "\xff") { // it loses such bytes
					written, _ := loaded(t, har)
					holds(t, strings.Join(written.Notes, ""), "not recorded faithfully")
					return
				}
				lacks(t, w.replay(t, har), "recorded", "Left out")
				same(t, w.take(), want)
			})
		}
	}
}

func TestAnImportSendsWhatARecordingOnlyLists(t *testing.T) {
	w := newWitness(t)
	listed := func(params ...record) record { return record{"postData": record{"params": params}} }
	for name, c := range map[string]struct {
		original
		record
	}{
		"encoded fields": {post(formType, "a=b%20c&d=1%2B1"), listed(fields("a: b%20c", "d: 1%2B1")...)},
		"decoded fields": {post(formType, "a=b+c&d=1%2B1%2541"), listed(fields("a: b c", "d: 1+1%41")...)},
		"parts": {upload("text"), listed(record{"name": "note", "value": "a\r\nb"},
			record{"name": "doc", "value": "text", "fileName": "a/b.dat", "contentType": "image/png"})},
		"cookies": {original{"GET", "/", []string{"Cookie: a=1; b=2"}, ""}, record{"headers": nil, "cookies": fields("a: 1", "b: 2")}},
		"a query": {original{"GET", "/?a=b+c", nil, ""}, record{"url": w.plain.URL + "/", "queryString": fields("a: b c")}},
	} {
		t.Run(name, func(t *testing.T) {
			har, want := recording(w, "a proxy", c.original, c.record)
			w.replay(t, har)
			same(t, w.take(), want)
		})
	}
}

func TestWhatARecordingLostIsSaid(t *testing.T) {
	w := newWitness(t)
	order, none := post("application/json", `{"a": 1}`), record{"postData": nil}
	kept := func(text string) record { return record{"postData": record{"text": text}} }
	for name, c := range map[string]struct {
		original
		record
		want string
	}{
		"no body":           {order, none, "body of post_in was not recorded"},
		"only its size":     {original{"PUT", "/in", nil, "a"}, record{"postData": nil, "bodySize": 1}, "was not recorded"},
		"a chunked body":    {original{"POST", "/in", []string{"Transfer-Encoding: chunked"}, "a"}, none, "was not recorded"},
		"a cut body":        {order, kept(`{"a`), "8 bytes were sent, and 3 kept"},
		"a decoded body":    {post("text/plain", "\x1f\x8b", "Content-Encoding: gzip"), kept("text"), "without its Content-Encoding"},
		"no file's content": {upload("text"), kept(upload("").body), "upload doc was not recorded"},
		"no parts":          {upload("text"), kept(strings.Repeat("-", len(upload("text").body))), "could not be read as parts"},
		"headers": {original{"GET", "/", []string{"traceparent: 00", "Proxy-Connection: close", "X-A: a\nb"}, ""}, nil,
			"Traceparent, Proxy-Connection"},
		"HTTP/3":           {order, record{"httpVersion": "h3"}, "HTTP/3"},
		"another host":     {order, record{"headers": fields("Host: shop.test")}, "Host: shop.test"},
		"bad base64":       {order, record{"postData": record{"text": "{}", "encoding": "base64"}}, "marked as base64"},
		"another encoding": {order, record{"postData": record{"text": "7b", "encoding": "hex"}}, "only base64"},
	} {
		t.Run(name, func(t *testing.T) {
			har, _ := recording(w, "a proxy", c.original, c.record)
			written, err := convert(har, t.TempDir())
			if err != nil {
				written.YAML = []byte(err.Error())
			}
			holds(t, string(written.YAML), c.want)
		})
	}
}
