package perf

import (
	"cmp"
	"compress/gzip"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/target"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/text/redact"
)

const testTracePrefix = 0xabc

// planOf resolves a load whose relative paths start at dir.
func planOf(t *testing.T, dir string, l Load) *scenario.Plan {
	t.Helper()
	plan, err := scenario.Resolve(Scenario{Dir: dir, Load: l}, scenario.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

// openedLoad is a load that is connected, with its schedule and the secrets that it has met.
type openedLoad struct {
	*load.Generator
	plan    load.Plan
	secrets redact.Set
}

func openLoad(t *testing.T, dir string, l Load) (*openedLoad, error) {
	t.Helper()
	plan := planOf(t, dir, l)
	g := &openedLoad{plan: plan.Load.Plan}
	opened, err := plan.Connect(t.Context(), target.System{Lookup: plan.Lookup, Secret: g.secrets.Add, Warn: func(string) {}})
	if err == nil {
		g.Generator = load.New(opened)
		t.Cleanup(g.Close)
	}
	return g, err
}

// wantLoad performs a traced load, and compares the counts by name and reason with want.
func wantLoad(t *testing.T, dir string, l Load, want map[string]int) {
	t.Helper()
	l.Count = cmp.Or(l.Count, 1)
	g, err := openLoad(t, dir, l)
	if err != nil {
		t.Fatal(err)
	}
	plan, got := g.plan, map[string]int{}
	plan.TracePrefix = testTracePrefix
	err = g.Run(t.Context(), plan, func(batch []artifacts.Sample) {
		for _, s := range batch {
			key := cmp.Or(s.Error, s.Outcome.String())
			if s.Name != "" {
				key = s.Name + " " + key
			}
			got[key]++
		}
	})
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("outcomes %v, %v; want %v", got, err, want)
	}
}

func loadFile(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// eachProtocol runs test against handler by HTTP/1.1 and HTTP/2, with and without TLS. Base has
// the server's URL.
func eachProtocol(t *testing.T, handler http.HandlerFunc, test func(t *testing.T, base HTTP)) {
	for _, proto := range []string{"HTTP/1.1", "HTTP/2.0"} {
		for _, secure := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s TLS %v", proto[5:], secure), func(t *testing.T) {
				server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if r.Proto != proto {
						t.Errorf("the request came by %s", r.Proto)
					}
					handler(w, r)
				}))
				defer server.Close()
				server.Config.ErrorLog, server.Config.Protocols = log.New(io.Discard, "", 0), &http.Protocols{}
				server.Config.Protocols.SetHTTP1(true)
				server.Config.Protocols.SetHTTP2(true)
				server.Config.Protocols.SetUnencryptedHTTP2(true)
				base := HTTP{HTTP2: proto == "HTTP/2.0"}
				if secure {
					server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
					server.StartTLS()
					ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
					base.TLS = &TLS{CA: loadFile(t, "ca.pem", string(ca))}
				} else {
					server.Start()
				}
				base.URL = server.URL
				test(t, base)
			})
		}
	}
}

func TestHTTPRequestsArriveAsDescribed(t *testing.T) {
	seen := make(chan []string, 1)
	eachProtocol(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		seen <- []string{r.Method, r.RequestURI, r.Host, r.UserAgent(), r.Header.Get("X-Name"), r.Header.Get("Content-Type"),
			r.Header.Get("Accept-Encoding"), r.Header.Get("Traceparent"), string(body)}
	}, func(t *testing.T, h HTTP) {
		h.URL += "/a/../%2F//${data.name}?n=${var.seq}#top"
		h.Headers = map[string]string{"x-name": "${data.name}", "Host": "shop.test", "Content-Length": "1"}
		h.Body = `{"name": "${data.name}", "age": ${data.age}}`
		wantLoad(t, "", Load{Target: &h, Data: loadFile(t, "d.csv", "name;age\n\"A \"\"B\"\"/\nC\";7\n")}, map[string]int{"ok": 1})
		want := []string{"POST", "/a/../%2F//A%20%22B%22%2F%0AC?n=0", "shop.test", "perfcage", `A "B"/%0AC`, "application/json",
			"", load.Op{TracePrefix: testTracePrefix}.Traceparent(), `{"name": "A \"B\"/\u000aC", "age": 7}`}
		if got := <-seen; !slices.Equal(got, want) {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	})
}

func TestHTTPIsNeverRetriedOrRedirected(t *testing.T) {
	var requests atomic.Int64
	eachProtocol(t, func(w http.ResponseWriter, r *http.Request) {
		switch requests.Add(1) {
		case 2: // on a connection that has been used, which is where clients retry
			panic(http.ErrAbortHandler)
		case 3:
			http.Redirect(w, r, "/elsewhere", http.StatusFound)
		case 4:
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}, func(t *testing.T, h HTTP) {
		requests.Store(0)
		dropped := "reused connection closed without a reply"
		if h.HTTP2 {
			dropped = "HTTP/2 stream reset: INTERNAL_ERROR"
		}
		wantLoad(t, "", Load{Target: h, Count: 5}, map[string]int{"ok": 2, dropped: 1, "status 302": 1, "status 503": 1})
		if requests.Load() != 5 {
			t.Errorf("the server saw %d requests for 5 operations", requests.Load())
		}
	})
}

func TestAServerThatRetiresConnectionsCausesNoErrors(t *testing.T) {
	var requests atomic.Int64
	eachProtocol(t, func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1)%40 == 0 {
			w.Header().Set("Connection", "close") // by HTTP/2, a GOAWAY
		}
	}, func(t *testing.T, h HTTP) {
		requests.Store(0)
		wantLoad(t, "", Load{Target: h, Count: 200, Concurrency: 4}, map[string]int{"ok": 200})
		if requests.Load() != 200 {
			t.Errorf("the server saw %d requests for 200 operations", requests.Load())
		}
	})
}

func TestRepliesAreHeldToExpect(t *testing.T) {
	const body = `{"order": {"items": [{"id": 7}, {"id": "x", "price": 2.50}], "a.b": true}}`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/gone":
			w.WriteHeader(http.StatusGone)
		case "/cut":
			fmt.Fprint(w, body[:40])
		case "/huge":
			w.Header().Set("Content-Length", "70000000")
		case "/gzip":
			w.Header().Set("Content-Encoding", "gzip")
			z := gzip.NewWriter(w)
			fmt.Fprint(z, body)
			_ = z.Close()
		default:
			fmt.Fprint(w, body)
		}
	}))
	defer server.Close()
	for _, c := range []struct {
		path   string
		expect Match
		want   string
	}{
		{"/gone", Match{Status: []int{410}}, "ok"},
		{"", Match{Status: []int{201}}, "status 200"},
		{"/gzip", Match{Contains: "items", Regexp: `"id": \d`}, "ok"},
		{"", Match{Contains: "${var.seq}th"}, "the body lacks the expected text"},
		{"", Match{Regexp: `^\[`}, "the body does not match the regexp"},
		{"", Match{JSON: map[string]string{"$.order.items[1].id": "x", "order.items.1.price": "2.5", `.order["a.b"]`: "true"}}, "ok"},
		{"", Match{JSON: map[string]string{"order.items[0].id": "8"}}, "order.items[0].id has another value"},
		{"", Match{JSON: map[string]string{"order.items[2]": ""}}, "the body has no order.items[2]"},
		{"/cut", Match{JSON: map[string]string{"order.items[0].id": "7"}}, "the body is not JSON"},
		{"/huge", Match{Contains: "x"}, "reply over 64 MiB"},
	} {
		wantLoad(t, "", Load{Target: HTTP{URL: server.URL + c.path, Expect: c.expect}}, map[string]int{c.want: 1})
	}
}

func TestConnectionFailuresHaveShortReasons(t *testing.T) {
	secure := httptest.NewUnstartedServer(http.NotFoundHandler())
	secure.Config.ErrorLog, secure.TLS = log.New(io.Discard, "", 0), &tls.Config{NextProtos: []string{}}
	secure.StartTLS()
	defer secure.Close()
	plain := httptest.NewServer(http.NotFoundHandler())
	defer plain.Close()
	// The near end of a connection is a port of ours on which nothing listens.
	held, err := (&net.Dialer{}).DialContext(t.Context(), "tcp", plain.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = held.Close() }()
	for want, target := range map[string]HTTP{
		"connection refused": {URL: "http://" + held.LocalAddr().String()},
		"TLS certificate from an unknown authority; set tls.ca": {URL: secure.URL},
		"the server does not speak TLS":                         {URL: "https://" + plain.Listener.Addr().String()},
		"the server does not offer HTTP/2":                      {URL: secure.URL, HTTP2: true, TLS: &TLS{Insecure: true}},
		"status 404":                                            {URL: secure.URL, TLS: &TLS{Insecure: true}},
	} {
		wantLoad(t, "", Load{Target: target, Count: 2}, map[string]int{want: 2})
	}
	wantLoad(t, "", Load{Target: HTTP{URL: plain.URL, HTTP2: true}}, map[string]int{"the server does not offer HTTP/2": 1})
}

func TestHTTP2AddsConnectionsWhenTheServerAllowsFewStreams(t *testing.T) {
	const inFlight = 12
	var arrived atomic.Int64
	all := make(chan struct{})
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if arrived.Add(1) == inFlight {
			close(all)
		}
		select {
		case <-all:
		case <-r.Context().Done():
		}
	}))
	server.Config.Protocols, server.Config.HTTP2 = &http.Protocols{}, &http.HTTP2Config{MaxConcurrentStreams: 4}
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	defer server.Close()
	wantLoad(t, "", Load{Target: HTTP{URL: server.URL, HTTP2: true}, Count: inFlight, Concurrency: inFlight, Timeout: 3 * time.Second}, map[string]int{"ok": inFlight})
}
