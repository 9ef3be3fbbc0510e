package perf

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/study"
	"github.com/perfcage/perfcage/internal/system/proc/fake"
)

func TestAnSLOOnAStepOrAStreamNeedsOne(t *testing.T) {
	flow := Flow{{Name: "look", Request: HTTP{URL: "http://x/"}}, {Name: "feed", Request: HTTP{URL: "http://x/", Stream: &Stream{}}}}
	for _, c := range []struct {
		target    Target
		slo, want string
	}{
		{flow, "step(feed).gap.p95 < 1s", "<nil>"},
		{flow, "first_message.max < 1s", "<nil>"},
		{flow, "step(lok).p95 < 1s", `no step is named "lok"; there are: look, feed`},
		{flow, "step(look).first_message.p95 < 1s", `no stream is named "look"`},
		{flow, "gap < 1s", "as in gap.p95"},
		{flow, "gap.errors < 1%", "as in gap.p95"},
		{flow[0].Request, "gap.p95 < 1s", "the load has no stream"},
		{flow[0].Request, "step(1).p95 < 1s", "the load has no steps"},
	} {
		if err := Validate(Scenario{Load: Load{Count: 1, Target: c.target}, SLOs: []string{c.slo}}); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: %v", c.slo, err)
		}
	}
}

func TestOnceShowsBothDirectionsWithoutSecrets(t *testing.T) {
	paths := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		paths <- r.URL.Path
		if r.URL.Path == "/bad" {
			w.WriteHeader(http.StatusTeapot)
		}
		fmt.Fprint(w, "{\"ticket\": \"a-long-ticket\", \"note\": \"\x1b[2J\"}")
	}))
	defer server.Close()
	s := Scenario{Load: Load{Count: 100,
		Users: &Users{Count: 9, Login: Flow{{
			Request: HTTP{URL: server.URL + "/login", Form: []Field{{Name: "user", Value: "ann"}, {Name: "password", Value: "hunter2!"}}}, Capture: map[string]Capture{"t": {Regexp: `a-\w+-\w+`}},
		}}},
		Target: Mix{{Name: "good", Target: HTTP{URL: server.URL + "/good?t=${var.t}"}}, {Name: "bad", Weight: 0.001, Target: HTTP{URL: server.URL + "/bad"}}},
	}}
	var out strings.Builder
	verdict, err := Once(t.Context(), s, study.Scripted(Options{Lock: t.TempDir()}, &fake.Runtime{}), &out)
	if verdict != analyze.Fail || fmt.Sprint(err) != "bad failed: status 418" || len(paths) != 3 {
		t.Errorf("%s after %d requests: %v", verdict, len(paths), err)
	}
	for text, shown := range map[string]bool{
		"> POST /login HTTP/1.1": true, "> user=ann&password=": true, "< 418 I'm a teapot": true, `< {"ticket": `: true, "good succeeded": true,
		"hunter2": false, "a-long-ticket": false, "\x1b": false,
	} {
		if strings.Contains(out.String(), text) != shown {
			t.Errorf("%q shown: %v\n%s", text, !shown, &out)
		}
	}
}
