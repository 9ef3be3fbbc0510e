package scrape

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestFetch(t *testing.T) {
	var reached bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached = true }))
	defer other.Close()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/metrics/":
			_, _ = io.WriteString(w, "up 1")
		case "/metrics":
			http.Redirect(w, r, "/metrics/", http.StatusTemporaryRedirect)
		case "/elsewhere":
			http.Redirect(w, r, other.URL, http.StatusFound)
		case "/page":
			_, _ = io.WriteString(w, "<!doctype html>")
		case "/huge":
			_, _ = w.Write(bytes.Repeat([]byte("\n"), mostBytes+1))
		case "/cut":
			w.Header().Set("Content-Length", "100")
			_, _ = io.WriteString(w, "requests_total 12")
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	for path, want := range map[string]string{
		"/metrics": "<nil>", "/elsewhere": "status 302", "/page": "not in Prometheus' text format", "/huge": "over 8M",
		"/cut": "unexpected EOF", "/absent?token=hunter2222": "GET /absent: status 404",
	} {
		page := Fetch(t.Context(), "api", server.URL+path, time.Minute)
		if got := fmt.Sprint(page.Err); !strings.Contains(got, want) ||
			(page.Err == nil) != (page.families["up"] != nil) {
			t.Errorf("%s: %s; want %q", path, got, want)
		}
	}
	if reached {
		t.Error("a redirect led to another server")
	}
}
