package analyze

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/perfcage/perfcage/artifacts"
)

// capturedRound stores 100 operations served by two replicas. Each operation spends encodeMs in
// the span and the function named encode, and 10 ms in parse.
func capturedRound(t *testing.T, encodeMs int64, traced, profiled bool) *artifacts.Run {
	t.Helper()
	run := &artifacts.Run{Dir: t.TempDir(), Planned: 100}
	write := func(name, content string) {
		path := filepath.Join(run.Dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var lines strings.Builder
	for i := range int64(run.Planned) {
		for id, s := range []struct {
			name     string
			from, to int64
		}{{"get", 0, 10 + encodeMs}, {"parse", 0, 10}, {"encode", 10, 10 + encodeMs}} {
			fmt.Fprintf(&lines, `{"resourceSpans":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"api"}}]},"scopeSpans":[{"spans":[`+
				`{"traceId":"%032x","spanId":"%016x","parentSpanId":"%016x","name":%q,"startTimeUnixNano":"%d","endTimeUnixNano":"%d"}]}]}]}`+"\n",
				i+1, id+1, min(id, 1), s.name, (i+1)*1e9+s.from*1e6, (i+1)*1e9+s.to*1e6)
		}
	}
	if traced {
		write(artifacts.SpansFile, lines.String())
	}
	p := &profile.Profile{SampleType: []*profile.ValueType{{Type: "cpu", Unit: "nanoseconds"}}, Period: 10e6}
	for name, ms := range map[string]int64{"main.parse": 10, "main.encode": encodeMs} {
		f := &profile.Function{ID: uint64(len(p.Function) + 1), Name: name}
		l := &profile.Location{ID: f.ID, Line: []profile.Line{{Function: f}}}
		p.Function, p.Location = append(p.Function, f), append(p.Location, l)
		p.Sample = append(p.Sample, &profile.Sample{Location: []*profile.Location{l}, Value: []int64{50 * ms * 1e6}})
	}
	var packed strings.Builder
	if err := p.Write(&packed); err != nil {
		t.Fatal(err)
	}
	for _, replica := range []string{"api-1", "api-2"} {
		run.Scenario.Processes = append(run.Scenario.Processes, artifacts.Process{Name: replica, Group: "api"})
		if profiled {
			write(filepath.Join(artifacts.ProfilesDir, replica+".cpu.pb.gz"), packed.String())
		}
	}
	return run
}

func TestChangeNamesTheSpanAndTheFunctionThatGrew(t *testing.T) {
	for _, c := range []struct {
		traced, profiled bool
		want             string
	}{
		{true, true, "slower api encode 6000000;function api main.encode 6000000;"},
		{true, false, "slower api encode 6000000;"},
		{false, true, "function api main.encode 6000000;"},
		{false, false, ""},
	} {
		// The base has a round more, and one that captured nothing: figures are per operation.
		base := []*artifacts.Run{capturedRound(t, 2, c.traced, c.profiled), capturedRound(t, 2, c.traced, c.profiled), capturedRound(t, 2, false, false)}
		found, flames := explainChange(t.Context(), base, []*artifacts.Run{capturedRound(t, 8, c.traced, c.profiled)})
		got := ""
		for _, cause := range found {
			got += fmt.Sprintf("%s %s %s %.0f;", cause.Kind, cause.Service, cause.Name, float64((cause.AddedNs+500)/1000*1000))
		}
		if got != c.want || (len(flames) == 1) != c.profiled {
			t.Errorf("%+v: got %q and %d flames", c, got, len(flames))
		} else if c.profiled && (flames[0].Flame.Base != 12e6 || flames[0].Flame.Value != 18e6 || flames[0].Top[0].Name != "main.encode") {
			t.Errorf("%+v: flame %+v", c, flames[0])
		}
	}
}
