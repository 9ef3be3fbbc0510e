package study

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/target"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/scenario/schema"
)

// sideOf is a load of two requests, in a folder of its own.
type sideOf struct {
	url, body, rows string
	weights         [2]float64
	seed            uint64
}

func (s sideOf) plan(t *testing.T) *scenario.Plan {
	dir := t.TempDir()
	for name, content := range map[string]string{"body.txt": s.body, "rows": s.rows} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	request := schema.HTTP{URL: s.url + "/${data.id}", BodyFile: "body.txt"}
	mix := schema.Mix{{Name: "a", Weight: s.weights[0], Target: request}, {Name: "b", Weight: s.weights[1], Target: request}}
	plan, err := scenario.Resolve(schema.Scenario{Dir: dir, Load: schema.Load{Target: mix, Data: "rows", Count: 1, Seed: s.seed}}, scenario.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestUnlikeLoadsAreRefused(t *testing.T) {
	usual := sideOf{url: "http://127.0.0.1:1", body: "x", rows: "id\n1\n", weights: [2]float64{9, 1}}
	for name, c := range map[string]struct {
		change  func(*sideOf)
		refusal string
		warns   bool
	}{
		"other weights":           {change: func(s *sideOf) { s.weights = [2]float64{1, 9} }, refusal: "a has 90% against 10%"},
		"another seed":            {change: func(s *sideOf) { s.seed = 2 }, refusal: "seed (0 against 2)"},
		"other rows":              {change: func(s *sideOf) { s.rows = "id\n2\n" }, refusal: "their data"},
		"the same shares":         {change: func(s *sideOf) { s.weights = [2]float64{0.9, 0.1} }},
		"the same rows, as JSON":  {change: func(s *sideOf) { s.rows = `{"id": "1"}` }},
		"another address":         {change: func(s *sideOf) { s.url = "http://127.0.0.1:2" }},
		"another body only warns": {change: func(s *sideOf) { s.body = "y" }, warns: true},
	} {
		t.Run(name, func(t *testing.T) {
			head := usual
			c.change(&head)
			plans, err := compareRequest{Plans: [2]*scenario.Plan{usual.plan(t), head.plan(t)}}.alikePlans()
			if (err != nil) != (c.refusal != "") || err != nil && !strings.Contains(err.Error(), c.refusal) || (len(plans[1].Warnings) > 0) != c.warns {
				t.Errorf("got %v, and the warnings %q", err, plans[1].Warnings)
			}
		})
	}
}

func TestARunThatRecordedNoContentIsNotRefusedForIt(t *testing.T) {
	plan := sideOf{url: "http://127.0.0.1:1", rows: "id\n1\n", seed: 7}.plan(t)
	old := plan.Record()
	old.Scenario.Load.Content = nil
	if unlike := old.Unlike(plan.Record()); len(unlike) > 0 {
		t.Error(unlike)
	}
}

func TestBaseSendsHeadsFiles(t *testing.T) {
	sent := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		sent <- r.URL.Path + " " + string(body)
	}))
	defer server.Close()
	base, head := sideOf{url: server.URL, body: "old", rows: "id\n1\n"}, sideOf{url: server.URL, body: "new", rows: "id\n2\n", seed: 3}
	plans, err := compareRequest{Plans: [2]*scenario.Plan{base.plan(t), head.plan(t)}, CompareOptions: CompareOptions{HeadsLoad: true}}.alikePlans()
	if err != nil || len(plans[1].Warnings) > 0 {
		t.Fatal(err, plans[1].Warnings)
	}
	to, err := plans[0].Connect(t.Context(), target.System{Lookup: plans[0].Lookup, Secret: func(string) {}, Warn: func(string) {}})
	if err != nil {
		t.Fatal(err)
	}
	defer to.Close()
	caller := to.NewCaller()
	defer caller.Close()
	if err := caller.Call(t.Context(), load.Op{Deadline: time.Now().Add(time.Minute)}); err != nil {
		t.Fatal(err)
	}
	if got := <-sent; got != "/2 new" {
		t.Errorf("base sent %q", got)
	}
}
