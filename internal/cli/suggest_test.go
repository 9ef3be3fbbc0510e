package cli

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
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
		Load:      analyze.Load{Planned: 100, OK: 100, P50: 9 * ms, P90: 15 * ms, P95: 21 * ms, P99: 30 * ms, Max: 90 * ms, Elapsed: time.Second, Throughput: 310},
		Resources: analyze.Resources{Measured: true, CPUPerOp: ms, PeakMemory: 25 << 20},
		Spans: &analyze.SpanReport{Operations: []analyze.Operation{
			{Service: "perfcage", Name: "operation", OwnTime: &analyze.OwnTime{CriticalNs: 9}},
			{Service: "api", Name: "GET /a", P50Ns: 3e6, PerTrace: 2, MaxPerTrace: 2, OwnTime: &analyze.OwnTime{CriticalNs: 1}},
		}},
	}
}

func TestSuggestionsHaveHeadroomAndASupportedTail(t *testing.T) {
	var got []string
	for _, s := range suggest(measuredRun(), 0.5) {
		got = append(got, s.SLO)
	}
	want := []string{
		"p50 < 17ms", "p90 < 71ms", "throughput > 160/s", "cpu_per_op < 2.6ms", "memory < 46M",
		`span("GET /a", service=api).p50 < 5.1ms`, `span("GET /a", service=api).per_trace <= 2`,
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

func TestLaterRunsMeetTheSuggestionsAndASlowdownDoesNot(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	// Each start has a speed of its own, and latency has a long tail.
	draw := func(n int, median float64) analyze.Load {
		median *= math.Exp(0.1 * random.NormFloat64())
		all := make([]time.Duration, n)
		for i := range all {
			all[i] = time.Duration(median * math.Exp(0.6*random.NormFloat64()))
		}
		slices.Sort(all)
		at := func(percent int) time.Duration { return all[(n*percent+99)/100-1] }
		return analyze.Load{OK: n, P50: at(50), P90: at(90), P95: at(95), P99: at(99), Max: at(100), Elapsed: 5 * time.Second}
	}
	for _, n := range []int{30, 100, 300, 2000} {
		for _, median := range []float64{2e5, 5e7} {
			missed, caught := 0, 0
			for range 200 {
				first, next := draw(n, median), draw(n, median)
				name, _, limit := margin(0.5).tail(first)
				tail := map[string]time.Duration{"p90": next.P90, "p95": next.P95, "p99": next.P99}[name]
				if float64(next.P50) > margin(0.5).median(first) || float64(tail) > limit {
					missed++
				}
				if 5*float64(next.P50) > margin(0.5).median(first) {
					caught++
				}
			}
			if missed > 3 || caught < 194 {
				t.Errorf("%d operations of %.0f ns: of 200, %d unchanged runs missed and %d fivefold slowdowns did", n, median, missed, caught)
			}
		}
	}
}

func TestCountsThatVaryGetRoom(t *testing.T) {
	room := margin(0.5)
	if got := room.calls(analyze.Operation{PerTrace: 2.5, MaxPerTrace: 6}); got != 9 {
		t.Errorf("%d calls", got)
	}
	if got := room.errors(analyze.Load{Planned: 1000, Failed: 1}); got < 0.007 || got > 0.01 {
		t.Errorf("one error in 1,000 allows %v", got)
	}
}

func TestMemoryIsLimitedOnlyOnceItHasLevelledOff(t *testing.T) {
	for want, growth := range map[string]analyze.Growth{
		"":                                       {PerSecond: 1 << 20, High: 2 << 20, Rising: true},
		"memory < 46M":                           {High: 1 << 20},
		"memory < 46M, memory_growth < 940K/min": {High: 4000},
	} {
		r := measuredRun()
		r.Resources.Growth = &growth
		var got []string
		for _, s := range suggest(r, 0.5) {
			if strings.HasPrefix(s.SLO, "memory") {
				got = append(got, s.SLO)
			}
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
