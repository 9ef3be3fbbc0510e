package perf

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/text/redact"
)

// jobServer has a login, and jobs that are done at the third time of asking.
func jobServer(t *testing.T) (url string, logins *atomic.Int64) {
	logins = &atomic.Int64{}
	var polls sync.Map
	mux := http.NewServeMux()
	mux.HandleFunc("POST /login", func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "ann" || password != "p@ss/word" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		logins.Add(1)
		http.SetCookie(w, &http.Cookie{Name: "sid", Value: "cookie-1", HttpOnly: true})
		fmt.Fprint(w, `{"token": "token 1+"}`)
	})
	mux.HandleFunc("POST /jobs/{id}", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer token 1+" || r.Header.Get("Cookie") != "sid=cookie-1" {
			w.WriteHeader(http.StatusForbidden)
		}
		w.Header().Set("Location", "/jobs/"+r.PathValue("id")+"?full=1")
		fmt.Fprintf(w, "made job <%s>", r.PathValue("id"))
	})
	mux.HandleFunc("GET /jobs/{id}", func(w http.ResponseWriter, r *http.Request) {
		count, _ := polls.LoadOrStore(r.PathValue("id"), &atomic.Int64{})
		fmt.Fprintf(w, `{"id": %q, "done": %v}`, r.PathValue("id"), count.(*atomic.Int64).Add(1) == 3)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL, logins
}

func jobLogin(url string) Flow {
	return Flow{{
		Request: HTTP{Method: "post", URL: strings.Replace(url, "//", "//ann:${env.JOB_PASSWORD}@", 1) + "/login"},
		Capture: map[string]Capture{"token": {JSON: "token"}, "sid": {Cookie: "sid"}},
	}}
}

func TestAFlowCapturesAndPollsAfterOneLogin(t *testing.T) {
	t.Setenv("JOB_PASSWORD", "p@ss/word")
	url, logins := jobServer(t)
	wantLoad(t, "", Load{Name: "job", Count: 20, Concurrency: 4, Login: jobLogin(url), Target: Flow{{
		Request: HTTP{Method: "POST", URL: url + "/jobs/j${var.seq}",
			Headers: map[string]string{"Authorization": "Bearer ${var.token}", "Cookie": "sid=${var.sid}"}},
		Capture: map[string]Capture{"where": {Header: "location"}, "id": {Regexp: `<(\w+)>`}},
	}, {
		Request: HTTP{URL: url + "${var.where}", Expect: Match{Contains: `"j${var.seq}", "done": true`}},
		Until:   Match{JSON: map[string]string{"done": "true", "id": "${var.id}"}},
		Every:   time.Microsecond,
	}}}, map[string]int{"job ok": 20})
	if logins.Load() != 1 {
		t.Errorf("%d logins", logins.Load())
	}
}

func TestAFlowFailsAtItsFirstBadStep(t *testing.T) {
	url, _ := jobServer(t)
	good, never := FlowStep{Request: HTTP{URL: url + "/jobs/1"}}, Match{Contains: "never"}
	for want, second := range map[string]FlowStep{
		"step 2: capture x: the body has no nothing": {Request: good.Request, Capture: map[string]Capture{"x": {JSON: "nothing"}}},
		"step 2: status 404":                         {Request: HTTP{URL: url + "/none"}, Until: never},
	} {
		wantLoad(t, "", Load{Target: Flow{good, second, good}}, map[string]int{want: 1})
	}
	wantLoad(t, "", Load{Target: Flow{{Request: good.Request, Until: never}}, Timeout: 5 * time.Millisecond}, map[string]int{"timeout": 1})
}

func TestAFailedLoginStopsTheLoadAndASoundOneIsKeptSecret(t *testing.T) {
	url, _ := jobServer(t)
	l := Load{Count: 1, Login: jobLogin(url), Target: HTTP{
		URL: url + "/?t=${var.token}&api_key=literal-key", Headers: map[string]string{"Authorization": "Bearer literal-token"}}}
	t.Setenv("JOB_PASSWORD", "wrong")
	if _, err := openLoad(t, "", l); err == nil || err.Error() != "the login failed: status 401" {
		t.Errorf("with a wrong password: %v", err)
	}
	t.Setenv("JOB_PASSWORD", "p@ss/word")
	g, err := openLoad(t, "", l)
	if err != nil {
		t.Fatal(err)
	}
	for _, secret := range []string{"token 1+", "token%201%2B", "cookie-1", "literal-token", "literal-key", "YW5uOnBAc3Mvd29yZA=="} {
		if got := g.secrets.Text(secret); got != redact.Mark {
			t.Errorf("%q would be stored as %q", secret, got)
		}
	}
}

func TestAMixKeepsItsSharesOnOneConnectionForEachSlot(t *testing.T) {
	var conns atomic.Int64
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/write" {
			w.WriteHeader(http.StatusConflict)
		}
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			conns.Add(1)
		}
	}
	server.Start()
	defer server.Close()
	l := Load{Count: 200, Target: Mix{
		{Name: "read", Weight: 7, Target: HTTP{URL: server.URL + "/read"}},
		{Name: "write", Weight: 2, Target: Flow{{Request: HTTP{URL: server.URL + "/write"}}}},
		{Name: "go", Target: Func(func(context.Context, Op) error { return errors.New("no") })},
	}}
	g, err := openLoad(t, "", l)
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]int{}
	for range 5 {
		ctx, cancel := context.WithCancel(t.Context())
		err := g.Run(ctx, g.plan, func(batch []artifacts.Sample) {
			for _, s := range batch {
				got[s.Name+" "+s.Error]++
			}
		})
		cancel()
		if err != nil {
			t.Fatal(err)
		}
	}
	for key, want := range map[string]int{"read ": 700, "write status 409": 200, "go no": 100} {
		if got[key] < want-3 || got[key] > want+3 {
			t.Errorf("%q: %d of 1000, want %d", key, got[key], want)
		}
	}
	if conns.Load() != 1 {
		t.Errorf("%d connections over five runs", conns.Load())
	}
}

func TestConnectGivesAFunctionItsRowAndIsCleanedUp(t *testing.T) {
	var calls []string
	l := Load{Count: 3, Data: loadFile(t, "d.jsonl", `{"id":"a"}`+"\n"+`{"id":"b"}`)}
	l.Target = Connect(func(_ context.Context, sys *System) (Func, func(), error) {
		prefix, err := sys.Expand("${env.NO_SUCH_VARIABLE:-row}")
		return func(_ context.Context, op Op) error {
			calls = append(calls, fmt.Sprintf("%s%d=%s", prefix, op.Seq, op.Data["id"]))
			return nil
		}, func() { calls = append(calls, "cleanup") }, err
	})
	t.Run("load", func(t *testing.T) { wantLoad(t, "", l, map[string]int{"ok": 3}) })
	if got := strings.Join(calls, " "); got != "row0=a row1=b row2=a cleanup" {
		t.Errorf("calls: %s", got)
	}

	calls = nil
	l.Target = Mix{{Name: "a", Target: l.Target}, {Name: "b", Target: Connect(func(context.Context, *System) (Func, func(), error) {
		return nil, nil, errors.New("refused")
	})}}
	if _, err := openLoad(t, "", l); err == nil || err.Error() != "load.mix[1]: connect: refused" || len(calls) != 1 {
		t.Errorf("%v, after %v", err, calls)
	}
}

func TestTokensThatEachOperationCapturesOrReadsAreKeptSecret(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"access_token": "token-for-%s", "id": "id-of-%[1]s"}`, r.URL.Path[1:])
	}))
	defer server.Close()
	l := Load{Count: 2, Data: loadFile(t, "d.csv", "author,password\nanna,hunter2\nbert,hunter3\n"), Target: Flow{{
		Request: HTTP{URL: server.URL + "/${data.author}"}, Capture: map[string]Capture{"t": {JSON: "access_token"}, "id": {JSON: "id"}}}}}
	g, err := openLoad(t, "", l)
	if err == nil {
		err = g.Run(t.Context(), g.plan, func([]artifacts.Sample) {})
	}
	if got := g.secrets.Text("token-for-bert hunter3 id-of-bert"); err != nil || got != "[redacted] [redacted] id-of-bert" {
		t.Errorf("stored as %q, %v", got, err)
	}
}
