package target

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

type flusher interface {
	io.WriteCloser
	Flush() error
}

var compressors = map[string]func(io.Writer) flusher{
	"gzip":    func(w io.Writer) flusher { return gzip.NewWriter(w) },
	"deflate": func(w io.Writer) flusher { return zlib.NewWriter(w) },
	"Deflate": func(w io.Writer) flusher { f, _ := flate.NewWriter(w, 1); return f },
	"br":      func(w io.Writer) flusher { return brotli.NewWriter(w) },
	"zstd":    func(w io.Writer) flusher { z, _ := zstd.NewWriter(w); return z },
}

func TestEachCodingIsUndoneForABodyAndForAStreamThatStaysOpen(t *testing.T) {
	for coding, compress := range compressors {
		s := serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Encoding", coding)
			w.Header().Set("Content-Type", "application/json")
			z := compress(w)
			defer func() { _ = z.Close() }()
			fmt.Fprintln(z, `{"state":"in stock"}`)
			_ = z.Flush()
			_ = http.NewResponseController(w).Flush()
			if r.URL.Path == "/open" {
				<-r.Context().Done()
			}
		})
		for _, http2 := range []bool{false, true} {
			state := func(want string) Match { return Match{JSON: map[string]string{"state": want}} }
			for want, request := range map[string]HTTP{
				"": {URL: root, Expect: state("in stock")}, "state has another value": {URL: root, Expect: state("sold")},
				errLacksText.Error(): {URL: root + "open", Stream: &Stream{Until: state("in stock")}, Expect: Match{Contains: "sold"}},
			} {
				request.HTTP2 = http2
				if op, _, _ := s.measure(request, time.Minute); op.Error != want {
					t.Errorf("%s, HTTP/2 %v: %q, want %q", coding, http2, op.Error, want)
				}
			}
		}
	}
}

func TestADamagedOrUnknownCodingFailsACheck(t *testing.T) {
	var packed bytes.Buffer
	z := gzip.NewWriter(&packed)
	fmt.Fprint(z, "hello")
	_ = z.Close()
	for coding, want := range map[string]error{"gzip": errCompressed, "compress": errCoding} {
		s := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", coding)
			_, _ = w.Write(packed.Bytes()[:packed.Len()-3])
		})
		if err := s.send(Workload{Target: HTTP{URL: root, Expect: Match{Contains: "hello"}}}, 2); !errors.Is(err, want) {
			t.Errorf("%s: %v", coding, err)
		}
	}
}

func TestChecksSeeTheWholeReplyAsAClientWould(t *testing.T) {
	const sse, word = "text/event-stream", `data: {"choices":[{"delta":{"content":"hi"},"finish_reason":"stop"}]}` + "\n\n"
	noError, stop, greets := Match{Absent: []string{"error"}}, Match{JSON: map[string]string{"choices[0].finish_reason": "stop"}}, Match{Contains: "Grüße"}
	for name, c := range map[string]struct {
		kind, body string
		expect     Match
		err        string
	}{
		"an error event":          {sse, word + "event: error\ndata: no\n\n" + word, Match{}, errErrorEvent.Error()},
		"one that is cut off":     {sse, word + "event: error\n", Match{}, errErrorEvent.Error()},
		"an error in the middle":  {sse, word + `data: {"error":1}` + "\n\n" + word, noError, "the body has error"},
		"a broken message":        {sse, word + `data: {"err` + "\n\n" + word, noError, errNotJSON.Error()},
		"an error among lines":    {"application/x-ndjson", "{\"a\":1}\n{\"error\":\"x\"}\n{\"a\":2}", noError, "the body has error"},
		"marks after the answer":  {sse, word + "event: ping\ndata: {\"at\":1}\n\ndata: [DONE]\n\nevent: done\ndata: bye\n\n", stop, ""},
		"usage after the answer":  {sse, word + `data: {"choices":[],"usage":{}}` + "\n\n", stop, ""},
		"an error after it":       {sse, word + `data: {"id":2,"error":1}` + "\n\n", stop, "the body has no choices[0].finish_reason"},
		"no error after it":       {sse, word + `data: {"errors":0}` + "\n\n", stop, ""},
		"text among JSON":         {sse, word + "data: Internal Server Error\n\n" + word, noError, errNotJSON.Error()},
		"an unfinished error":     {sse, word + `data: {"error":1}` + "\n", noError, "the body has error"},
		"an answer at the end":    {sse, "event: complete\ndata: Grüße\n\n", greets, ""},
		"a batch":                 {"application/json", `[{"error":null},{"error":[1]},{"error":[ ]}]`, noError, "the body has error"},
		"a sound batch":           {"application/json", `[{"error":null},{"data":{"error":1}},{"error":[ ]}]`, noError, ""},
		"a batch within":          {"application/json", `{"items":[{},{"error":{}}]}`, Match{Absent: []string{"items.error"}}, "the body has items.error"},
		"a path and one below it": {"application/json", `{"a": {"b": 1}}`, Match{JSON: map[string]string{"a": `{"b":1}`, "a.b": "1"}}, ""},
		"JSON that goes on":       {"application/json", `{"a":1} {`, noError, errNotJSON.Error()},
		"Latin-1":                 {"text/html; charset=ISO-8859-1", "Gr\xfc\xdfe", greets, ""},
		"a page's own charset":    {"text/html", `<meta charset="koi8-r">` + "\xc4\xc1", Match{Contains: "да"}, ""},
		"JSON is UTF-8":           {"application/json;charset=ISO-8859-1", `"Grüße"`, greets, ""},
	} {
		for _, stream := range []*Stream{nil, {}} {
			request := HTTP{URL: root, Expect: c.expect, Stream: stream}
			if op, _, _ := serve(t, feed(c.kind, c.body, true)).measure(request, time.Minute); op.Error != c.err {
				t.Errorf("%s, as a stream %v: %q, want %q", name, stream != nil, op.Error, c.err)
			}
		}
	}
}

func TestAnEmptyOpeningIsNotTheFirstMessage(t *testing.T) {
	for message, opens := range map[string]bool{
		`{"id":"c","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}`: true,
		`{"choices":[],"prompt_filter_results":[{"index":0}]}`:                                              true, `{"type":"message_start","message":{"content":[],"usage":{"input_tokens":9}}}`: true,
		`{"type":"response.created"}`: true, `{"message":{"role":"assistant","content":""},"done":false}`: true,
		`{"choices":[{"delta":{"tool_calls":[{"function":{"name":"f"}}]}}]}`: false, `{"text":"a"}`: false, `{"price":0}`: false, "word": false,
	} {
		s := serve(t, feed("text/event-stream", "data: "+message+"\n\ndata: last\n\n", false))
		if _, parts, told := s.measure(HTTP{URL: root, Stream: &Stream{Until: Match{Contains: "last"}}}, time.Minute); (len(parts) == 1) != opens {
			t.Errorf("%s: %s", message, told)
		}
	}
	s := serve(t, feed("text/plain", "a\nb\nc\n", true))
	if _, _, told := s.measure(HTTP{URL: root, Stream: &Stream{Messages: 3, First: Match{Contains: "c"}}}, time.Minute); told != "first 1 ok" {
		t.Errorf("the user's first: %s", told)
	}
	if op, _, _ := s.measure(HTTP{URL: root, Stream: &Stream{First: Match{Contains: "d"}}}, time.Minute); op.Error != errNoFirst.Error() {
		t.Errorf("a first that never comes: %q", op.Error)
	}
}
