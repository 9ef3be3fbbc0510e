package target

import (
	"fmt"
	"io"
	"net/http"
	"testing"
)

func TestAbsent(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
	for reply, want := range map[string]string{
		`{"data":{"errors":1}}`:             "<nil>",
		`{"errors":null}`:                   "<nil>",
		`{"errors":[ ]}`:                    "<nil>",
		`{"errors":"null"}`:                 "the body has errors",
		`{"data":{},"errors":[{"path":1}]}`: "the body has errors",
		`<h1>Bad gateway</h1>`:              "the body is not JSON",
	} {
		err := s.send(Workload{Target: HTTP{URL: root, Body: reply, Expect: Match{Absent: []string{"errors"}}}}, 1)
		if fmt.Sprint(err) != want {
			t.Errorf("%s: got %v, want %s", reply, err, want)
		}
	}
}

func TestCapturesAreWhatABrowserWouldSend(t *testing.T) {
	for kind, want := range map[string]string{"text/html; charset=utf-8": `{"a":1} /go?a=1&b=/&copy=2`, "text/plain": `{"a":1} /go?a=1&amp;b=&#x2F;&copy=2`} {
		var got []byte
		s := serve(t, func(w http.ResponseWriter, r *http.Request) {
			got, _ = io.ReadAll(r.Body)
			w.Header().Set("Content-Type", kind)
			w.Header().Set("Set-Cookie", `prefs={"a":1}; Path=/`)
			_, _ = io.WriteString(w, `<form action="/go?a=1&amp;b=&#x2F;&copy=2">`)
		})
		err := s.send(Workload{Target: Flow{
			{Request: HTTP{URL: root}, Capture: map[string]Capture{"p": {Cookie: "prefs"}, "to": {Regexp: `action="(.*)"`}}},
			{Request: HTTP{URL: root, Body: "${var.p} ${var.to}"}},
		}}, 1)
		if err != nil || string(got) != want {
			t.Errorf("%s: got %s, %v", kind, got, err)
		}
	}
}
