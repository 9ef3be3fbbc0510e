package analyze

import (
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
)

// frozenRun is 4 s of operations that take 2 ms, from a server that does nothing from one time to another.
func frozenRun(rate float64, from, to time.Duration) *draft {
	d := newDraft()
	d.samples, d.Measure.End, d.Scenario.Processes = nil, 5*time.Second, nil
	d.Scenario.Load = artifacts.Load{Rate: rate, Concurrency: 1, Duration: 4 * time.Second}
	for due := time.Duration(0); due < 4*time.Second; {
		done := due + 2*time.Millisecond
		if done > from && due < to {
			done = to + 2*time.Millisecond
		}
		d.samples = append(d.samples, artifacts.Sample{Due: time.Second + due, Sent: time.Second + due, Done: time.Second + done})
		if rate == 0 {
			due = done
		} else {
			due += time.Duration(float64(time.Second) / rate)
		}
	}
	d.Planned = len(d.samples)
	return d
}

func TestRecoveryLastsAtLeastAsLongAsTheFreeze(t *testing.T) {
	for _, rate := range []float64{0, 100} {
		for _, length := range []time.Duration{40 * time.Millisecond, 2 * time.Second} {
			for _, other := range []string{"errors <= 0%", "p99 < 10s", "p50 < 1s", "p99 < 10ms"} {
				d := frozenRun(rate, time.Second, time.Second+length)
				d.Faults = []artifacts.Fault{{At: 2 * time.Second, For: length, Action: "pause", Process: "api"}}
				r, err := Check(t.Context(), d.store(t), CheckOptions{SLOs: []string{"recovery < 20ms", other}})
				if err != nil {
					t.Fatal(err)
				}
				if got := r.Recoveries[0]; r.Verdict != Fail || !got.Recovered || got.Took < length-min(length/4, 100*time.Millisecond) || got.Took > length+20*time.Millisecond {
					t.Errorf("rate %v, %s, a pause of %s: %s, recovered (%v) in %s", rate, other, length, r.Verdict, got.Recovered, got.Took)
				}
			}
		}
	}
}

func TestRecoveryNeedsSomethingToRecoverTo(t *testing.T) {
	for name, c := range map[string]struct {
		at      time.Duration
		slowed  bool
		verdict Verdict
	}{
		"nothing came before the fault":   {0, false, Invalid},
		"the fault changed nothing":       {time.Second, false, Pass},
		"it never got as quick as before": {time.Second, true, Fail},
	} {
		d := frozenRun(100, 0, 0)
		d.Faults = []artifacts.Fault{{At: time.Second + c.at, Action: "kill", Process: "w-1"}}
		for i := 100; c.slowed && i < len(d.samples); i++ {
			d.samples[i].Done += 200 * time.Millisecond
		}
		if r, err := Check(t.Context(), d.store(t), CheckOptions{SLOs: []string{"recovery < 1s"}}); err != nil || r.Verdict != c.verdict {
			t.Errorf("%s: %s %q, %v", name, r.Verdict, r.Reasons, err)
		}
	}
}

func TestAFrozenClosedLoopMissesItsLatencySLO(t *testing.T) {
	dir := frozenRun(0, 900*time.Millisecond, 3500*time.Millisecond).store(t)
	for text, want := range map[string][2]Verdict{
		"p99 < 50ms every 1s": {Fail, Fail}, "errors < 1% every 1s": {Fail, Fail}, "p99 < 50ms": {Fail, Fail}, "p99 < 5s": {Pass, Pass},
	} {
		for i, strict := range []bool{false, true} {
			r, err := Check(t.Context(), dir, CheckOptions{SLOs: []string{text}, Strict: strict})
			if err != nil || r.Verdict != want[i] || len(r.Warnings) > 0 {
				t.Errorf("%s, strict %v: %s %q, %v", text, strict, r.Verdict, r.Warnings, err)
			}
		}
	}
}
