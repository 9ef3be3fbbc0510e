package target

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
)

func TestRedirectsChangeTheRequestAsBrowsersDo(t *testing.T) {
	var got atomic.Value // two servers write it
	end := func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got.Store(fmt.Sprintf("%s %s|%s|%s|%s|%s", r.Method, r.RequestURI, body, r.Header.Get("Content-Type"), r.Header.Get("Authorization"), r.Header.Get("Cookie")))
		_, _ = io.WriteString(w, "arrived")
	}
	elsewhere, _ := serve(t, end).Lookup("api.addr")
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		status, err := strconv.Atoi(r.URL.Query().Get("status"))
		if err != nil {
			end(w, r)
			return
		}
		w.Header()["Set-Cookie"] = []string{`a={"b":1}; Path=/`, "other=1; Path=/other"}
		w.Header().Set("Location", r.URL.Query().Get("to"))
		w.WriteHeader(status)
		_, _ = io.WriteString(w, "moved")
	})
	for query, want := range map[string]string{
		"status=302&to=home":                 `GET /shop/home|||Bearer x|own=1; a={"b":1}`,
		"status=303&to=../?q=a+b":            `GET /?q=a%20b|||Bearer x|own=1; a={"b":1}`,
		"status=307&to=home":                 `POST /shop/home|{}|application/json|Bearer x|own=1; a={"b":1}`,
		"status=308&to=//" + elsewhere + "/": `POST /|{}|application/json||a={"b":1}`,
	} {
		request := HTTP{URL: root + "shop/login?" + query, Body: "{}", Redirects: 1, Expect: Match{Regexp: "^arrived$"},
			Headers: map[string]string{"Authorization": "Bearer x", "cookie": "own=1"}}
		if err := s.send(Workload{Target: Flow{{Request: request, Capture: map[string]Capture{"a": {Cookie: "a"}}}}}, 2); err != nil || got.Load() != want {
			t.Errorf("%s: got %s, %v", query, got.Load(), err)
		}
	}
}

func TestRedirectsEndAtTheirLimit(t *testing.T) {
	requests := 0
	s := serve(t, func(w http.ResponseWriter, r *http.Request) { requests++; http.Redirect(w, r, "/", http.StatusFound) })
	if err := s.send(Workload{Target: HTTP{URL: root, Redirects: 3}}, 1); fmt.Sprint(err) != "status 302" || requests != 4 {
		t.Errorf("%d requests, %v", requests, err)
	}
}

func TestCapturedLinkIsRelativeToItsPageOnlyWhereItIsTheURL(t *testing.T) {
	var paths []string
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		paths = append(paths, r.RequestURI)
		w.Header().Set("Location", "home")
	})
	for next, want := range map[string]string{"${var.to}": "/shop/home", "http://${api.addr}${var.to}": "/shop/home", root + "pages/${var.to}": "/pages/home"} {
		paths = nil
		err := s.send(Workload{Target: Flow{
			{Request: HTTP{URL: root + "shop/login"}, Capture: map[string]Capture{"to": {Header: "Location"}}}, {Request: HTTP{URL: next}},
		}}, 1)
		if err != nil || !slices.Equal(paths, []string{"/shop/login", want}) {
			t.Errorf("%s: got %v, %v", next, paths, err)
		}
	}
}
