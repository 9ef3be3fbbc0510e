package from

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/perf"
)

func TestOnlyOperationsThatReadAreInTheMix(t *testing.T) {
	written, s := loaded(t, fixture(t, "shop.yaml"))
	var got []string
	for _, choice := range s.Load.Target.(perf.Mix) {
		h := choice.Target.(perf.HTTP)
		got = append(got, choice.Name+" "+h.URL+" "+h.Headers["Authorization"])
	}
	want := []string{"get_health ${env.BASE_URL}/v1/health ", "getOrder ${env.BASE_URL}/v1/orders/10?since=2024-05-01&state=open Bearer ${env.BEARER_AUTH}"}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	holds(t, string(written.YAML), "# - name: putOrder", "X-Admin: ${env.ADMIN_KEY}", `{"parts":[],"password":"${env.PASSWORD}"}`)
	if len(written.Variables) != 2 {
		t.Errorf("the variables of comments are asked for: %v", written.Variables)
	}
}

func TestSwaggerWithNothingToReadKeepsItsWrites(t *testing.T) {
	written, s := loaded(t, `{"swagger": "2.0", "host": "a.test", "basePath": "\/api", "schemes": ["http"],
		"securityDefinitions": {"b": {"type": "basic"}}, "security": [{"b": []}], "paths": {"/notes": {"post": {
		"parameters": [{"name": "size", "in": "formData", "type": "integer", "default": 12345678901234567890}]}}}}`)
	h := s.Load.Target.(perf.Mix)[0].Target.(perf.HTTP)
	if h.URL != "http://${env.API_USER}:${env.API_PASSWORD}@a.test/api/notes" || !slices.Equal(h.Form, []perf.Field{{Name: "size", Value: "12345678901234567890"}}) {
		t.Errorf("got %+v", h)
	}
	holds(t, written.Notes[0], "Every operation may change data")
}

func TestARemoteReferenceIsNotFetched(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it was fetched") }))
	defer server.Close()
	written, _ := loaded(t, strings.Replace(fixture(t, "shop.yaml"), "#/components/parameters/id", server.URL+"/id.yaml", 1))
	holds(t, written.Notes[0], "is not followed")
}
