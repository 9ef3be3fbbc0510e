package judge

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/slo"
)

const ms = time.Millisecond

// fixture is a run before it is written.
type fixture struct {
	artifacts.Run
	samples  []artifacts.Sample
	readings []artifacts.Reading
}

// steady measures from 1 s to 11 s. An operation is due every 100 ms, and takes 10 ms. They are named read and write by turns.
func steady() *fixture {
	f := &fixture{Run: artifacts.Run{
		State:    artifacts.Complete,
		Epoch:    time.Unix(1_700_000_000, 0),
		Planned:  100,
		Measure:  artifacts.Window{Start: time.Second, End: 11 * time.Second},
		Scenario: artifacts.Scenario{Name: "shop", Load: artifacts.Load{Rate: 10, Duration: 10 * time.Second}},
	}}
	for i := range 100 {
		due := time.Second + time.Duration(i)*100*ms
		f.samples = append(f.samples, artifacts.Sample{Due: due, Sent: due, Done: due + 10*ms, Name: []string{"read", "write"}[i%2]})
	}
	return f
}

// set gives an outcome and a latency to the operations from one index until just before another.
func (f *fixture) set(from, to int, outcome artifacts.Outcome, latency time.Duration) *fixture {
	for i := from; i < to; i++ {
		s := &f.samples[i]
		s.Outcome = outcome
		s.Done = s.Due + latency
		if outcome == artifacts.Failed {
			s.Error = "status 500"
		}
	}
	return f
}

func (f *fixture) open(t *testing.T, slos ...string) *Run {
	t.Helper()
	w, err := artifacts.Create(t.TempDir(), &f.Run)
	if err != nil {
		t.Fatal(err)
	}
	for _, reading := range f.readings {
		err = errors.Join(err, w.WriteReading(reading))
	}
	if err := errors.Join(err, w.WriteSamples(f.samples), w.Close(), f.Save()); err != nil {
		t.Fatal(err)
	}
	r, err := Open(t.Context(), f.Dir, 0, slos...)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// expect checks that a result is "met", "missed" or "untrusted", and that its note has some words.
func expect(t *testing.T, r Result, outcome, note string) {
	t.Helper()
	got := "missed"
	if r.Untrusted {
		got = "untrusted"
	} else if r.Met {
		got = "met"
	}
	if got != outcome || !strings.Contains(r.Note, note) {
		t.Errorf("%s is %s (%q), want %s (%q)", r.SLO, got, r.Note, outcome, note)
	}
}

func TestEachMetricHasItsFigure(t *testing.T) {
	f := steady()
	for i := range f.samples {
		f.set(i, i+1, artifacts.OK, time.Duration(i+1)*ms)
	}
	f.Scenario.Processes = []artifacts.Process{{Name: "api"}}
	f.Cap.Applied.CPU, f.Cap.Binding.CPU, f.Cap.Asked.CPU = 1, 1, 1
	f.ReadingCount = 2
	f.readings = []artifacts.Reading{
		{At: time.Second, Counters: artifacts.Counters{CPU: time.Second, Memory: 1 << 20}},
		{At: 11 * time.Second, Counters: artifacts.Counters{CPU: 1300 * ms, Memory: 8 << 20, Periods: 100, ThrottledPeriods: 25}},
	}
	for _, c := range []struct {
		slo           string
		observed      float64
		outcome, note string
	}{
		{"p50 <= 50ms", 50e6, "met", ""},
		{"p50 < 50ms", 50e6, "missed", ""},
		{"p99 < 100ms", 99e6, "met", ""},
		{"mean < 51ms", 50.5e6, "met", ""},
		{"max < 90ms", 100e6, "missed", ""},
		{"op(read).max < 100ms", 99e6, "met", ""},
		{"op(pay).max < 100ms", 0, "untrusted", `no request is named "pay"; the requests are read`},
		{"p50 < 70ms every 5s", 75e6, "missed", "missed in 1 of 2 windows"},
		{"throughput > 9/s", 10, "met", ""},
		{"throughput > 20/s", 10, "missed", "the load offers only 10/s"},
		{"cpu_per_op < 4ms", 3e6, "met", ""},
		{"memory < 4M", 8 << 20, "missed", ""},
		{"throttled < 5%", 0.25, "missed", ""},
	} {
		result := f.open(t, c.slo).Results()[0]
		expect(t, result, c.outcome, c.note)
		if result.Observed != c.observed {
			t.Errorf("%s: observed %v, want %v", c.slo, result.Observed, c.observed)
		}
	}

	f.ReadingCount = 3
	results := f.open(t, "memory < 16M", "memory < 4M").Results()
	expect(t, results[0], "untrusted", "it has 2 readings, but the run took 3")
	expect(t, results[1], "missed", "")
}

func TestTheMultiplierRelaxesTimeAndNotErrors(t *testing.T) {
	f := steady().set(0, 2, artifacts.Failed, ms)
	f.Multiplier = 3
	results := f.open(t, "p50 < 5ms", "throughput > 20/s", "errors < 1%").Results()
	expect(t, results[0], "met", "")
	expect(t, results[1], "met", "")
	expect(t, results[2], "missed", "2 of 100 operations failed, most often with: status 500")
}

func TestErrorsAreHeldToZeroUnlessAnSLOAllowsThem(t *testing.T) {
	f := steady().set(0, 1, artifacts.Failed, ms) // a read
	for text, implied := range map[string]bool{
		"p50 < 1s": true, "op(write).errors < 5%": true, "op(read).errors < 5%": false, "errors < 5%": false,
	} {
		results := f.open(t, text).Results()
		expect(t, results[0], "met", "")
		if last := results[len(results)-1]; last.Implied != implied || last.Met == implied {
			t.Errorf("with %s, the last result is %+v", text, last)
		}
	}
}

func TestFailuresCannotImproveLatency(t *testing.T) {
	expect(t, steady().set(0, 90, artifacts.Failed, ms).open(t, "p50 < 5ms").Results()[0], "missed", "")
	expect(t, steady().set(0, 100, artifacts.Failed, ms).open(t, "p50 < 5ms").Results()[0], "untrusted", "every operation failed")
	expect(t, steady().set(0, 2, artifacts.TimedOut, 50*ms).open(t, "p99 < 1s").Results()[0], "missed", "over any limit")
}

func TestStrictModeDistrustsTooFewSamples(t *testing.T) {
	results := steady().open(t, "p50 < 1s", "p99 < 1s").Results()
	if !results[1].Met || results[1].Evidence != slo.TooFew {
		t.Fatalf("p99 of 100 samples: %+v", results[1])
	}
	Strictly(results)
	expect(t, results[0], "met", "")
	expect(t, results[1], "untrusted", "at least 299 samples")
}

func TestAMissIsExcusedOnlyAsFarAsTheGeneratorExplainsIt(t *testing.T) {
	late := steady().set(50, 55, artifacts.OK, 90*ms)
	for i := 50; i < 55; i++ {
		late.samples[i].Late = 80 * ms
		late.samples[i].Sent += 80 * ms
	}
	results := late.open(t, "p99 < 50ms", "p99 < 5ms").Results()
	expect(t, results[0], "untrusted", "the load generator was late, by up to 80")
	expect(t, results[1], "missed", "")

	stalled := steady().set(50, 51, artifacts.OK, 90*ms)
	expect(t, stalled.open(t, "max < 50ms").Results()[0], "missed", "")
	stalled.Stalls = []artifacts.Window{{Start: 6005 * ms, End: 6085 * ms}}
	expect(t, stalled.open(t, "max < 50ms").Results()[0], "untrusted", "stopped or starved of CPU for 80")
	expect(t, stalled.set(10, 11, artifacts.OK, 90*ms).open(t, "max < 50ms").Results()[0], "missed", "")
}

func TestABusyHostExcusesAMissAndAnIdleOneDoesNot(t *testing.T) {
	for idle, outcome := range map[time.Duration]string{0: "untrusted", 190 * ms: "missed"} {
		f := steady().set(0, 100, artifacts.OK, 50*ms)
		f.Host.Cores = 2
		for i := range time.Duration(101) { // in each interval the system runs for 10 ms, and waits for 40
			f.readings = append(f.readings, artifacts.Reading{
				At: time.Second + i*100*ms, HostIdle: time.Hour + i*idle,
				Counters: artifacts.Counters{CPU: i * 10 * ms, CPUPressure: i * 40 * ms},
			})
		}
		result := f.open(t, "p50 < 30ms").Results()[0]
		expect(t, result, outcome, "")
		if result.BusyHost != (idle == 0) {
			t.Errorf("with %s idle: %+v", idle, result)
		}
	}
}

func TestAnOutageIsLeftOutOnlyUnderARecoverySLO(t *testing.T) {
	f := steady().set(30, 46, artifacts.Failed, ms) // due from 4 s to 5.5 s
	f.Faults = []artifacts.Fault{{At: 4 * time.Second, Action: "restart", Process: "api"}}
	results := f.open(t, "recovery < 2s", "recovery < 1s", "errors < 1%").Results()
	expect(t, results[0], "met", "")
	expect(t, results[1], "missed", "")
	expect(t, results[2], "met", "")
	if took := time.Duration(results[0].Observed).Round(ms); took != 1500*ms {
		t.Errorf("recovered in %s", took)
	}
	expect(t, f.open(t, "errors < 1%").Results()[0], "missed", "16 of 100")
	expect(t, f.set(30, 100, artifacts.Failed, ms).open(t, "recovery < 1m").Results()[0], "missed", "")
}

func TestAKnownFailureOutranksADoubtInARunThatEnded(t *testing.T) {
	type run = artifacts.Run
	met, missed, untrusted := Result{Result: slo.Result{Met: true}}, Result{}, Result{Untrusted: true}
	for name, c := range map[string]struct {
		change  func(*run)
		results []Result
		want    []Reason
		failed  bool
	}{
		"pass":         {func(*run) {}, []Result{met}, nil, false},
		"doubt":        {func(*run) {}, []Result{met, untrusted}, []Reason{{Untrusted, 1}}, false},
		"miss":         {func(*run) {}, []Result{untrusted, missed}, []Reason{{Missed, 1}, {Untrusted, 0}}, true},
		"death":        {func(r *run) { r.Exits = []artifacts.Exit{{UnderLoad: true}} }, nil, []Reason{{Death, 0}}, true},
		"early exit":   {func(r *run) { r.Exits = []artifacts.Exit{{}} }, nil, []Reason{{EarlyExit, 0}}, false},
		"lost samples": {func(r *run) { r.Planned++ }, []Result{met}, []Reason{{LostSamples, 0}}, false},
		"killed":       {func(r *run) { r.State = artifacts.Running }, []Result{missed}, []Reason{{Unfinished, 0}}, false},
		"long stall":   {func(r *run) { r.Stalls = []artifacts.Window{{End: 4 * time.Second}} }, nil, []Reason{{Stalls, 0}}, false},
		"short stall":  {func(r *run) { r.Stalls = []artifacts.Window{{End: 3 * time.Second}} }, nil, nil, false},
		"interrupted death": {
			func(r *run) { r.State, r.Exits = artifacts.Interrupted, []artifacts.Exit{{UnderLoad: true}} },
			nil, []Reason{{Interrupted, 0}, {Death, 0}}, false,
		},
	} {
		f := steady()
		c.change(&f.Run)
		if got := Reasons(&f.Run, 100, c.results); !slices.Equal(got, c.want) || Failed(got) != c.failed {
			t.Errorf("%s: reasons %v, failed %t", name, got, Failed(got))
		}
	}
}
