package stage

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/slo"
)

func env(pairs ...string) func(string) string {
	return func(name string) string {
		if i := slices.Index(pairs, name); i >= 0 {
			return pairs[i+1]
		}
		return ""
	}
}

func TestVariablesOverrideTheDefaults(t *testing.T) {
	got, err := ReadSettings(env("PERF_C", " 2 ", "PERF_IO_READS", "0", "WORKER_TRACE", "1", "COORDINATOR_TRACE", "0"), true)
	want := Settings{Tasks: 20, Concurrency: 2, Executors: 4, Workers: 2, Worker: Capture{ExecTrace: true}}
	if err != nil || got != want {
		t.Fatalf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestEachMalformedVariableIsNamed(t *testing.T) {
	pairs := []string{
		"PERF_N", "0", "PERF_C", "four", "PERF_EXECUTOR_COUNT", "1.5", "PERF_IO_READS", "-1", "PERF_WORKERS", "65",
		"WORKER_TRACE", "out.trace", "WORKER_CPU_PROFILE", "2", "COORDINATOR_TRACE", "x", "COORDINATOR_CPU_PROFILE", "y?",
	}
	_, err := ReadSettings(env(pairs...), false)
	for pair := range slices.Chunk(pairs, 2) {
		if want := pair[0] + `: "` + pair[1] + `"`; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("no %s in: %v", want, err)
		}
	}
}

func TestParseTakesEitherHalfOfAName(t *testing.T) {
	for _, text := range []string{"s2_call_count", "S2", "call_count"} {
		if got, err := Parse(text); got != CallCount || err != nil {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	if _, err := Parse("s6"); err == nil || !strings.Contains(err.Error(), "s5_plugin") {
		t.Errorf("got %v, want the list of stages", err)
	}
}

func TestOnlyTheRolesAskedForAreProfiled(t *testing.T) {
	for name, c := range map[string]struct {
		variable string
		traced   bool
		want     []string
	}{
		"plain":               {},
		"traced":              {traced: true, want: []string{"etcd", "coordinator", "worker"}},
		"worker profile":      {variable: "WORKER_CPU_PROFILE", want: []string{"worker"}},
		"coordinator's trace": {variable: "COORDINATOR_TRACE", want: []string{"coordinator", "coordinator trace"}},
	} {
		settings, err := ReadSettings(env(c.variable, "1"), false)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, p := range settings.Scenario("cluster", &Driver{}, c.traced).Processes {
			if p.Pprof != "" {
				got = append(got, p.Name)
			}
			if p.ExecTrace {
				got = append(got, p.Name+" trace")
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestLimitsFollowTheSettings(t *testing.T) {
	const ms = time.Millisecond
	base := Baseline{P50: 10 * ms, CPUPerOp: 4 * ms}
	for name, c := range map[string]struct {
		variables []string
		reads     bool
		want      Baseline
	}{
		"fewer callers change nothing":            {[]string{"PERF_C", "1"}, false, base},
		"more callers wait longer for equal work": {[]string{"PERF_C", "8"}, false, Baseline{P50: 20 * ms, CPUPerOp: 4 * ms}},
		"few executors make callers wait":         {[]string{"PERF_EXECUTOR_COUNT", "1"}, false, Baseline{P50: 20 * ms, CPUPerOp: 4 * ms}},
		"more reads are more work":                {[]string{"PERF_IO_READS", "15"}, true, Baseline{P50: 30 * ms, CPUPerOp: 12 * ms}},
		"a stage without reads ignores them":      {[]string{"PERF_IO_READS", "15"}, false, base},
	} {
		settings, err := ReadSettings(env(c.variables...), false)
		if got := settings.Scale(base, c.reads); err != nil || got != c.want {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestSLOsAreWrittenToThreeDigitsAndParse(t *testing.T) {
	got := Baseline{P50: 1234 * time.Microsecond, CPUPerOp: time.Millisecond, Span: "call", SpanP50: 10 * time.Microsecond}.SLOs(500)
	want := []string{"p50 < 3.7ms", "p95 < 59.9ms", "p99 < 265ms", "cpu_per_op < 3.2ms", "span(call).p50 < 30µs"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, text := range got {
		if _, err := slo.Parse(text); err != nil {
			t.Error(err)
		}
	}
}
