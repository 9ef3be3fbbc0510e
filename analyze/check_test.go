package analyze

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
)

// draft is a run to be stored: 100 operations in a second, each taking 2 ms, named a and b in
// turn, on two replicas that use a tenth of a core each.
type draft struct {
	artifacts.Run
	samples      []artifacts.Sample
	spans        string
	moreReadings int64 // beyond the first second's
}

func (d *draft) store(t *testing.T) string {
	t.Helper()
	w, err := artifacts.Create(t.TempDir(), &d.Run)
	if err != nil {
		t.Fatal(err)
	}
	errs := []error{w.WriteSamples(d.samples), os.WriteFile(filepath.Join(d.Dir, artifacts.SpansFile), []byte(d.spans), 0o644)}
	for i := range 11 + d.moreReadings {
		at := time.Duration(i) * 100 * time.Millisecond
		errs = append(errs, w.WriteReading(artifacts.Reading{
			At: time.Second + at, Counters: artifacts.Counters{CPU: at / 5, Periods: i, ThrottledPeriods: i / 10, Memory: 30 << 20, Cache: 1 << 30},
			Processes: map[string]artifacts.Counters{"w-1": {CPU: at / 10, Memory: 10 << 20}, "w-2": {CPU: at / 10, Memory: 20 << 20}},
		}))
	}
	if err := errors.Join(append(errs, w.Close())...); err != nil {
		t.Fatal(err)
	}
	return d.Dir
}

func newDraft() *draft {
	d := &draft{Run: artifacts.Run{
		State: artifacts.Complete, Epoch: time.Unix(1000, 0), Multiplier: 1, Planned: 100,
		Measure: artifacts.Window{Start: time.Second, End: 2 * time.Second}, Cap: artifacts.Cap{Applied: artifacts.Limits{CPU: 1}},
		Scenario: artifacts.Scenario{
			Name: "draft", Load: artifacts.Load{Rate: 100, Duration: time.Second},
			Processes: []artifacts.Process{{Name: "w-1", Group: "w"}, {Name: "w-2", Group: "w"}},
		},
	}}
	for i := range 100 {
		due := time.Second + time.Duration(i)*10*time.Millisecond
		d.samples = append(d.samples, artifacts.Sample{Due: due, Sent: due, Done: due + 2*time.Millisecond, Name: "ab"[i%2:][:1]})
	}
	return d
}

// traced gives the first n operations a span of the system's.
func traced(n int) func(*draft) {
	return func(d *draft) {
		d.Scenario.Trace = true
		span := func(service, name string, trace, id int) {
			start := d.Epoch.Add(d.samples[trace].Due).UnixNano()
			d.spans += fmt.Sprintf(`{"resourceSpans":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":%q}}]},"scopeSpans":[{"spans":[`+
				`{"traceId":"%032x","spanId":"%016x","parentSpanId":"%016x","name":%q,"startTimeUnixNano":"%d","endTimeUnixNano":"%d"}]}]}]}`+"\n",
				service, trace+1, id, id-1, name, start, start+1e6)
		}
		for i := range d.samples {
			span("perfcage", "operation", i, 1)
			if i < n {
				span("w", "query", i, 2)
			}
		}
	}
}

func TestVerdicts(t *testing.T) {
	delay := func(late time.Duration) func(*draft) {
		return func(d *draft) {
			for i := range 10 {
				d.samples[i].Done += 500 * time.Millisecond
				d.samples[i].Late = late
			}
		}
	}
	failA := func(d *draft) { d.samples[0].Outcome, d.samples[0].Error = artifacts.Failed, "status 503" }
	for name, c := range map[string]struct {
		change  func(*draft)
		slos    string
		opts    CheckOptions
		verdict Verdict
		reason  string
	}{
		"every form is met": {traced(100), "p99 < 3ms; op(a).max <= 2ms; throughput >= 100/s; cpu_per_op <= 2ms; memory <= 30M; throttled <= 10%; " +
			"process(w).memory <= 20M; process(w-1).memory <= 10M; span(query).p50 <= 1ms; span(query).per_trace <= 1; p50 < 3ms every 100ms", CheckOptions{}, Pass, ""},
		"a miss":                             {nil, "p50 < 1ms", CheckOptions{}, Fail, "2ms against 1ms"},
		"the multiplier forgives it":         {nil, "p50 < 1ms", CheckOptions{Multiplier: 5}, Pass, ""},
		"but not memory":                     {nil, "process(w).memory < 15M", CheckOptions{Multiplier: 5}, Fail, "20M against 15M"},
		"replicas' CPU adds up":              {nil, "process(w).cpu_per_op < 1.5ms", CheckOptions{}, Fail, "2ms against"},
		"a throttled window is named":        {nil, "throttled < 20% every 200ms", CheckOptions{}, Fail, "worst from 800ms to 1s"},
		"strict wants enough samples":        {nil, "p99 < 3ms", CheckOptions{Strict: true}, Invalid, "at least 299 samples"},
		"errors are held to zero":            {failA, "p50 < 3ms", CheckOptions{}, Fail, "status 503"},
		"unless an SLO allows them":          {failA, "errors < 2%", CheckOptions{}, Pass, ""},
		"for that request":                   {failA, "op(a).errors < 5%", CheckOptions{}, Pass, ""},
		"and not for another":                {failA, "op(b).errors < 5%", CheckOptions{}, Fail, "held to zero"},
		"an unknown request lists the known": {nil, "op(c).p50 < 1s", CheckOptions{}, Invalid, "the requests are a, b"},
		"an unknown process lists the known": {nil, "process(x).memory < 1G", CheckOptions{}, Invalid, "w-1, w-2"},
		"a known miss outranks no data":      {nil, "op(c).p50 < 1s; p50 < 1ms", CheckOptions{}, Fail, "no data"},
		"no quota, no throttling figure":     {func(d *draft) { d.Cap = artifacts.Cap{Uncapped: true} }, "throttled < 50%", CheckOptions{}, Invalid, "no CPU quota"},
		"a late generator is not the system": {delay(500 * time.Millisecond), "p99 < 10ms", CheckOptions{}, Invalid, "generator was late, by up to 500ms"},
		"lateness that explains only a part": {delay(100 * time.Millisecond), "p99 < 10ms", CheckOptions{}, Fail, "502ms"},
		"nor is it a slow recovery": {func(d *draft) {
			delay(500 * time.Millisecond)(d)
			d.Faults = []artifacts.Fault{{At: time.Second, Action: "kill", Process: "w-1"}}
		}, "p99 < 10ms; recovery < 3s", CheckOptions{}, Invalid, "generator was late"},
		"thin coverage cannot pass":             {traced(90), "span(query).p50 < 1s", CheckOptions{}, Invalid, "90 of 100"},
		"but can fail":                          {traced(90), "span(query).p50 < 1us", CheckOptions{}, Fail, "was missed"},
		"a span SLO on an untraced run":         {nil, "span(query).p50 < 1s", CheckOptions{}, Invalid, "turn trace on"},
		"samples that have gone missing":        {func(d *draft) { d.samples = d.samples[1:] }, "p50 < 3ms", CheckOptions{}, Invalid, "has 99 operations"},
		"no operations":                         {func(d *draft) { d.samples, d.Planned = nil, 0 }, "errors < 1%", CheckOptions{}, Invalid, "no operation"},
		"a killed run, even with a miss in it":  {func(d *draft) { d.State, d.Measure.End = artifacts.Running, 0 }, "p50 < 1ms", CheckOptions{}, Invalid, "killed"},
		"a changed cap does not rescue a miss":  {func(d *draft) { d.Problems = []string{"the cap changed"} }, "p50 < 1ms", CheckOptions{}, Fail, "the cap changed"},
		"a death outranks SLOs that are all ok": {func(d *draft) { d.Exits = []artifacts.Exit{{Process: "w-1", How: "died", UnderLoad: true}} }, "p50 < 3ms", CheckOptions{}, Fail, "w-1 died"},
		"a death just before the window":        {func(d *draft) { d.Exits = []artifacts.Exit{{At: d.Measure.Start - 1, How: "died", UnderLoad: true}} }, "p50 < 3ms", CheckOptions{}, Fail, "in the warm-up"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDraft()
			if c.change != nil {
				c.change(d)
			}
			c.opts.SLOs = strings.Split(c.slos, "; ")
			r, err := Check(t.Context(), d.store(t), c.opts)
			if err != nil {
				t.Fatal(err)
			}
			if reasons := strings.Join(r.Reasons, "\n"); r.Verdict != c.verdict || !strings.Contains(reasons, c.reason) || (reasons == "") != (c.verdict == Pass) {
				t.Errorf("%s: %s", r.Verdict, reasons)
			}
		})
	}
}

func TestEveryOperationIsAccountedFor(t *testing.T) {
	d := newDraft()
	d.samples[3].Outcome, d.samples[4].Outcome, d.samples[5].Outcome = artifacts.Failed, artifacts.TimedOut, artifacts.Unsent
	d.samples[4].Done += 30*time.Second + 1
	slices.Reverse(d.samples)
	r, err := Check(t.Context(), d.store(t), CheckOptions{})
	if err != nil {
		t.Fatal(err)
	}
	l, due := r.Load, 0
	for _, tick := range r.Timeline {
		due += tick.Due
	}
	if [...]int{l.Planned, l.OK, l.Failed, l.TimedOut, l.Unsent, due} != [...]int{100, 97, 1, 1, 1, 100} ||
		l.P50 != 2*time.Millisecond || l.Max != 30_002_000_001 || !slices.Equal(l.LowerBounds, []string{"p99", "max", "mean"}) {
		t.Errorf("%+v, with %d in the timeline", l, due)
	}
}

// The stored run of format version 1 must open whole, and be judged the same, in every later version.
func TestFormatVersion1StillOpens(t *testing.T) {
	r, err := Check(t.Context(), "../artifacts/testdata/v1", CheckOptions{})
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintln(r.Verdict, r.Load.Planned, r.Load.Failed, r.Load.P50, r.Load.Max, r.Resources.CPUPerOp, r.Resources.PeakMemory,
		r.Coverage.Traced, r.Spans.Spans, len(r.Profiles) > 0, r.Recoveries[0].Fault, len(r.SLOs), r.Warnings)
	if want := "pass 20 1 24.245814ms 67.856962ms 6.58024ms 5320704 20 100 true cpu 90% for 100ms 4 []\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestStoredRunsAreComparedOnlyIfAlike(t *testing.T) {
	base, head := newDraft(), newDraft()
	for i := range head.samples {
		head.samples[i].Done += time.Millisecond
	}
	c, err := CompareRuns(t.Context(), base.store(t), head.store(t), CompareOptions{})
	if err != nil || !c.Advisory || c.Verdict != Regression || c.Change < 0.49 || c.Change > 0.51 {
		t.Fatalf("%+v, %v", c, err)
	}
	head.Scenario.Trace = true
	if _, err := CompareRuns(t.Context(), base.Dir, head.store(t), CompareOptions{}); err == nil || !strings.Contains(err.Error(), "trace (false against true)") {
		t.Errorf("got %v", err)
	}
}

func TestAProbeAndASummaryLeaveAProblemsLogOut(t *testing.T) {
	for _, briefs := range []map[int]string{nil, {0: "seeding failed"}} { // the first release stored none
		d := newDraft()
		d.State, d.Problems, d.Briefs = artifacts.Aborted, []string{"seeding failed; the end of its log:\nno memory"}, briefs
		r, err := Check(t.Context(), d.store(t), CheckOptions{})
		if err != nil {
			t.Fatal(err)
		}
		if why := judge.AsProbe(r, artifacts.MemoryProbe).Why; why != "seeding failed" || !slices.Equal(judge.Briefs(r), []string{why}) || !slices.Equal(r.Reasons, d.Problems) {
			t.Errorf("why %q, briefs %q, reasons %q", why, judge.Briefs(r), r.Reasons)
		}
	}
}
