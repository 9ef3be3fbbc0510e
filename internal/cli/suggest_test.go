package cli

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/slo"
)

func measuredRun() *analyze.Report {
	const ms = time.Millisecond
	return &analyze.Report{
		Run:       &artifacts.Run{State: artifacts.Complete},
		Load:      analyze.Load{Planned: 100, OK: 100, P50: 9 * ms, P95: 21 * ms, P99: 90 * ms, Throughput: 310},
		Resources: analyze.Resources{Measured: true, CPUPerOp: ms, PeakMemory: 25 << 20},
		Spans: &analyze.SpanReport{Operations: []analyze.Operation{
			{Service: "perfcage", Name: "operation", OwnTime: &analyze.OwnTime{CriticalNs: 9}},
			{Service: "api", Name: "GET /a", P50Ns: 3e6, MaxPerTrace: 2, OwnTime: &analyze.OwnTime{CriticalNs: 1}},
		}},
	}
}

func TestSuggestionsHaveHeadroomAndASupportedTail(t *testing.T) {
	var got []string
	for _, s := range suggest(measuredRun(), 0.5) {
		got = append(got, s.SLO)
	}
	want := []string{
		"p50 < 14ms", "p95 < 43ms", "throughput > 200/s", "cpu_per_op < 1.6ms", "memory < 38M",
		`span("GET /a", service=api).p50 < 4.6ms`, `span("GET /a", service=api).per_trace <= 2`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestTheRunMeetsWhatIsSuggestedFromIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	names := []string{"db.query", "GET /a", `a,"b"`, "it's (x) < 1", "größe", "a\nb\x1b", `a\b`, "a#b", "*"}
	for i := range 1000 {
		r, name := measuredRun(), names[i%len(names)]
		r.Load.P50 = time.Duration(math.Pow(10, 11*random.Float64()))
		r.Load.Throughput = math.Pow(10, 8*random.Float64()-2)
		r.Resources.PeakMemory = int64(math.Exp2(20 + 20*random.Float64()))
		r.Spans.Operations[1].Name = name
		list := suggest(r, float64(i%2)/2)
		for _, s := range list {
			if o, err := slo.Parse(s.SLO); err != nil || !o.Allows(s.Observed, 1) || o.Scope == slo.Span && o.Name != name {
				t.Fatalf("%s, from %v: %v", s.SLO, s.Observed, err)
			}
		}
		if len(list) != 7 {
			t.Fatalf("got %v", list)
		}
	}
}

func TestNothingIsSuggestedFromABrokenRun(t *testing.T) {
	for name, breakIt := range map[string]func(*analyze.Report){
		"interrupted": func(r *analyze.Report) { r.Run.State = artifacts.Interrupted },
		"timeouts":    func(r *analyze.Report) { r.Load.TimedOut = 1 },
		"a crash":     func(r *analyze.Report) { r.Run.Exits = []artifacts.Exit{{UnderLoad: true}} },
	} {
		r := measuredRun()
		breakIt(r)
		if fitToSuggestFrom(r) == nil {
			t.Errorf("%s: accepted", name)
		}
	}
	if err := fitToSuggestFrom(measuredRun()); err != nil {
		t.Error(err)
	}
}
