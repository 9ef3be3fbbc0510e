package example

import (
	"testing"

	"github.com/perfcage/perfcage/internal/judge/report"
)

func TestACauseLeadsToTheSpanThatShowsIt(t *testing.T) {
	answered := []report.WaterfallSpan{
		{Service: "web", Name: "GET /", CriticalNs: 500},
		{Service: "web", Name: "call", Depth: 1, CriticalNs: 200},
		{Service: "cart", Name: "get", Depth: 2, CriticalNs: 2, Error: true},
		{Service: "web", Name: "call", Depth: 1, CriticalNs: 1},
		{Service: "cart", Name: "get", Depth: 2, CriticalNs: 9},
		{Service: "cart", Name: "GET /items/123456", Depth: 3, CriticalNs: 1},
	}
	dead := []report.WaterfallSpan{
		{Service: "web", Name: "GET", Kind: "server", Error: true, CriticalNs: 500, DurationNs: 900},
		{Service: "web", Name: "GET", Kind: "client", Depth: 1, CriticalNs: 1},
		{Service: "cart", Name: "GET", Kind: "server", Depth: 2, CriticalNs: 90},
		{Service: "cart", Name: "cache.get", Kind: "client", Depth: 3, Error: true, CriticalNs: 1, DurationNs: 50},
		{Service: "web", Name: "GET", Kind: "client", Depth: 1, Error: true, CriticalNs: 30, DurationNs: 30},
	}
	for _, c := range []struct {
		spans               []report.WaterfallSpan
		kind, service, name string
		want                int
	}{
		{answered, "link", "cart", "get", 1},
		{answered, "errors", "cart", "get", 2},
		{answered, "slower", "cart", "get", 4},
		{answered, "slower", "cart", "GET /items/*", 5},
		{answered, "slower", "mail", "send", -1},
		{dead, "errors", "tax", "GET", 4},
		{dead, "errors", "tax", "Rates/Get", 4},
		{dead, "link", "tax", "Rates/Get", 4},
		{dead, "silent", "tax", "Rates/Get", 4},
	} {
		if got := Span(c.spans, report.Cause{Kind: c.kind, Service: c.service, Name: c.name}); got != c.want {
			t.Errorf("%s in %s %s: span %d, want %d", c.kind, c.service, c.name, got, c.want)
		}
	}
}
