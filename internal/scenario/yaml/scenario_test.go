package yaml

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/internal/scenario/schema"
)

func loadText(t *testing.T, source string) (schema.Scenario, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("s.yaml", []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load("s.yaml")
}

func everything(dir string) schema.Scenario {
	return schema.Scenario{
		Name: "shop", Dir: dir, Trace: true,
		Limits: schema.Limits{CPU: 1.5, Memory: 512 << 20, Period: 50 * time.Millisecond},
		Build: []schema.Step{
			{Command: []string{"go", "build", "-o", "${build.dir}/api", "./cmd/api"}},
			{Name: "assets", Command: []string{"make", "assets"}, Env: map[string]string{"A": "1"}, Dir: "web", User: "nobody", Timeout: 2 * time.Minute},
		},
		Processes: []schema.Process{{
			Name: "db", Command: []string{"postgres", "-p", "${db.port}"}, Dir: "${db.dir}", User: "postgres",
			Limits: schema.Limits{CPU: 0.5, Memory: 128 << 20},
			Before: []schema.Step{{Command: []string{"initdb", "${db.dir}"}}},
			Ready:  schema.Ready{TCP: "${db.addr}", Log: "accepting", Command: []string{"psql", "-c", "select 1"}, Timeout: 30 * time.Second, Stable: 2 * time.Second},
			After:  []schema.Step{{Command: []string{"psql", "-f", "seed.sql"}}},

			StopSignal: "SIGINT", StopGrace: 10 * time.Second,
		}, {
			Name: "api", Command: []string{"${build.dir}/api", "-listen", "${api.addr}"}, Env: map[string]string{"LOG_LEVEL": "warn"},
			Ready: schema.Ready{HTTP: "http://${api.addr}/healthz"}, Pprof: "http://${api.addr}/debug/pprof", ExecTrace: true,
		}, {
			Name: "mock", Command: []string{"./mock"}, Replicas: 2, Uncapped: true, Ready: schema.Ready{GRPC: "${self.addr}", Stable: time.Nanosecond},
		}},
		Load: schema.Load{
			Rate: 200, RampTo: 400, Arrival: schema.PoissonArrival, Seed: 7, Concurrency: 32,
			Warmup: 2 * time.Second, Duration: 15 * time.Second, Timeout: 5 * time.Second, Data: "rows.csv",
			Login: schema.Flow{{
				Request: schema.HTTP{URL: "http://${api.addr}/login", Method: "POST", Body: "user=demo"},
				Capture: map[string]schema.Capture{"token": {JSON: "token"}, "session": {Cookie: "sid"}},
			}},
			Target: schema.Mix{
				{Name: "list, newest first", Weight: 3, Target: schema.HTTP{URL: "http://${api.addr}/orders"}},
				{Name: "order", Target: schema.Flow{{
					Request: schema.HTTP{
						URL: "https://${api.addr}/orders", Headers: map[string]string{"Authorization": "Bearer ${var.token}"},
						Body: `{"count":${data.n},"note":"${data.n}","tags":[1,"gift"]}`, HTTP2: true,
						TLS:    &schema.TLS{ServerName: "shop", Insecure: true},
						Expect: schema.Match{Status: []int{200, 201}, Contains: "id", Regexp: `\d+`, JSON: map[string]string{"ok": "true", "error": "null"}},
					},
					Capture: map[string]schema.Capture{"id": {Regexp: `"id":(\d+)`}, "at": {Header: "Location"}},
				}, {
					Request: schema.GRPC{
						Addr: "${mock-1.addr}", Method: "shop.v1.Orders/Get", Body: `{"id":"${var.id}"}`,
						Metadata: map[string]string{"tenant": "a"}, TLS: &schema.TLS{}, Expect: schema.Match{Status: []int{0, 5}},
					},
					Until: schema.Match{JSON: map[string]string{"state": "DONE"}}, Every: 20 * time.Millisecond,
				}}},
			},
		},
		Faults: []schema.Fault{
			{At: time.Second, Kill: "mock-2"},
			{At: 2 * time.Second, Restart: "api", For: time.Second},
			{At: 5 * time.Second, Pause: "db", For: 200 * time.Millisecond},
			{At: 8 * time.Second, CPU: 0.5},
		},
		SLOs:   []string{"p99 < 80ms", `span("GET /a", service=api).p99 < 9ms`, `op("list, newest first").p95 < 30ms`, "op(order).errors < 1%"},
		Source: schema.Source{File: "testdata/everything.yaml", SLOLines: []int{79, 80, 49, 72}},
	}
}

func TestFileBuildsTheSameScenarioAsGo(t *testing.T) {
	got, err := Load("testdata/everything.yaml")
	if err != nil {
		t.Fatal(err)
	}
	dir, _ := filepath.Abs("testdata")
	have, want := reflect.ValueOf(got), reflect.ValueOf(everything(dir))
	for i := range want.NumField() {
		if a, b := have.Field(i).Interface(), want.Field(i).Interface(); !reflect.DeepEqual(a, b) {
			t.Errorf("%s:\n got %+v\nwant %+v", want.Type().Field(i).Name, a, b)
		}
	}
}

func TestSpellingsOfOneValueAgree(t *testing.T) {
	for _, limits := range []string{
		`{cpu: 2, memory: 512m}`, `{cpu: "2", memory: 512MB}`, `{cpu: 200%, memory: '512Mi'}`, `{cpu: 2000m, memory: 512 MiB}`,
	} {
		s, err := loadText(t, "\ufefflimits: "+limits+"\r\nload: {name: 1.10, count: '10', timeout: 80 ms, http: 'http://127.0.0.1:1/'}\r\nslos: P99 < 80 ms\r\n")
		if err != nil || s.Limits != (schema.Limits{CPU: 2, Memory: 512 << 20}) || s.Load.Count != 10 || s.Load.Timeout != 80*time.Millisecond || s.Name != "s" || s.Load.Name != "1.10" {
			t.Errorf("%s: got %+v, %v", limits, s, err)
		}
	}
}

func TestStarterIsValidAlsoWithItsCommentedLinesOn(t *testing.T) {
	on := strings.NewReplacer("# trace:", "trace:", "# build:", "build:", "#   - go", "  - go", "# pprof:", "pprof:",
		"# method:", "method:", "# body:", "body:", "# expect:", "expect:", "# - ", "- ")
	for _, source := range []string{Starter(), on.Replace(Starter())} {
		if _, err := loadText(t, source); err != nil {
			t.Error(err)
		}
	}
}

func TestBodiesOfForms(t *testing.T) {
	for source, want := range map[string]schema.HTTP{
		`form: {b: 1, a: [x, y]}`: {Form: []schema.Field{{Name: "b", Value: "1"}, {Name: "a", Value: "x"}, {Name: "a", Value: "y"}}},
		`body: {a: x}, headers: {content-type: application/x-www-form-urlencoded}`: {
			Form: []schema.Field{{Name: "a", Value: "x"}}, Headers: map[string]string{"content-type": "application/x-www-form-urlencoded"}},
		`multipart: {a: x, b: {value: "{}", filename: f, content_type: a/b}}`: {
			Multipart: []schema.Part{{Name: "a", Value: "x"}, {Name: "b", Value: "{}", Filename: "f", ContentType: "a/b"}}},
	} {
		want.URL = "http://localhost:1/"
		got, err := loadText(t, `load: {count: 1, http: {url: "http://localhost:1/", `+source+"}}")
		if err != nil || !reflect.DeepEqual(got.Load.Target, want) {
			t.Errorf("%s gave %+v, %v", source, got.Load.Target, err)
		}
	}
}
