package perf

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/internal/scenario/field"
)

func TestEachMistakeInALoadIsReportedAtItsField(t *testing.T) {
	get := HTTP{URL: "http://${api.addr}/"}
	for _, c := range []struct {
		load Load
		want []string // the start of each error
	}{
		{Load{Target: get, Count: 1}, nil},
		{Load{}, []string{"load.duration: nothing says when", "load: has nothing to send"}},
		{Load{Target: Func(nil), Count: 1, Duration: 15, Rate: math.NaN(), Concurrency: 1e6, Arrival: "random"},
			[]string{"load.rate", "load.arrival", "load.concurrency", "load.count", "load.duration: 15ns is too short", "load: has nothing"}},
		{Load{Target: get, Count: 1, RampTo: 2e6, Arrival: PoissonArrival, Timeout: -1},
			[]string{"load.ramp_to: 2000000 is outside", "load.ramp_to: a ramp needs", "load.arrival", "load.timeout"}},
		{Load{Count: 1, Target: HTTP{URL: "${api.addr}/x", Method: "G T", Body: "{a: 1}",
			Headers: map[string]string{"A B": "1", "X": "1\r\nY: 2"}, Expect: Match{Status: []int{20}, Regexp: "(", JSON: map[string]string{"a[*]": ""}}}},
			[]string{"load.http.method", "load.http.url: must start with http://", "load.http.headers.A B", "load.http.headers.X",
				"load.http.body: is not JSON", "load.http.expect.regexp", "load.http.expect.status", "load.http.expect.json.a[*]"}},
		{Load{Count: 1, Target: HTTP{URL: "http://${apl.addr}/${data.id}", TLS: &TLS{CA: "none.pem"}, BodyFile: "none.bin"}},
			[]string{`load.http.url: ${apl.addr}: there is no process "apl"`, "load.http.url: ${data.id} needs a file", "load.http.tls: is set",
				"load.http.tls.ca: open", "load.http.body_file: open"}},
		{Load{Count: 1, Target: HTTP{URL: "http://h/${data.id}"}, Data: loadFile(t, "d.csv", "key\n1\n")}, []string{"load.data: "}},
		{Load{Count: 1, Target: HTTP{URL: "http://h/${data.id}"}, Data: "${api.dir}/written-later.csv"}, nil},
		{Load{Count: 1, Target: GRPC{Addr: "http://h:1", Method: "Get", Metadata: map[string]string{"grpc-x": "1"}}},
			[]string{"load.grpc.addr", "load.grpc.method", "load.grpc.metadata.grpc-x"}},
		{Load{Count: 1, Login: Flow{{Request: get, Capture: map[string]Capture{"token": {JSON: "t"}}}}, Target: Mix{
			{Name: "a", Target: Flow{{Request: HTTP{URL: "http://h/${var.id}"}, Every: time.Second, Capture: map[string]Capture{"id": {}}}, {}}},
			{Name: "a", Weight: -1, Target: HTTP{URL: "http://h/${var.id}/${var.tokn}/${var.token}"}},
			{Target: Mix{}},
		}}, []string{"load.mix[0].flow[0].http.url: nothing has captured", "load.mix[0].flow[0].every", "load.mix[0].flow[0].capture.id",
			"load.mix[0].flow[1]: a step needs", "load.mix[1].name", "load.mix[1].weight", "load.mix[1].http.url: nothing has captured ${var.id}",
			"load.mix[1].http.url: nothing has captured ${var.tokn}; did you mean ${var.token}?", "load.mix[2].name", "load.mix[2]: a mix cannot"}},
	} {
		var got field.Errors
		err := Validate(Scenario{Dir: t.TempDir(), Processes: []Process{{Name: "api", Command: []string{"api"}}}, Load: c.load})
		if err != nil && !errors.As(err, &got) {
			t.Fatal(err)
		}
		if !slices.EqualFunc(got, c.want, func(e field.Error, want string) bool { return strings.HasPrefix(e.Error(), want) }) {
			t.Errorf("got\n%v\nwant\n%s", got, strings.Join(c.want, "\n"))
		}
	}
}

func TestALoadIsRecordedWithItsDefaultsAndWithoutSecrets(t *testing.T) {
	l := Load{Name: "buy", Rate: 5, Count: 1, Target: HTTP{URL: "https://ann:hunter2@h/a@b?q=1&token=hunter2&api_key=${env.KEY}", Body: "hunter2"}}
	t.Setenv("KEY", "hunter2")
	got, closed := planOf(t, "", l).Record().Scenario.Load, planOf(t, "", Load{Target: l.Target, Count: 1})
	if want := "POST https://h/a@b?q=1&token=[redacted]&api_key=${env.KEY}"; got.Target != want {
		t.Errorf("target %q, want %q", got.Target, want)
	}
	if got.Concurrency != 1024 || got.Timeout != 30*time.Second || !slices.Equal(got.Names, []string{"buy"}) || closed.Load.Concurrency != 1 {
		t.Errorf("defaults: %+v", got)
	}
}
