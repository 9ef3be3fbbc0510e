package analyze

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
)

// journey stores 400 operations of two steps: look takes 2ms, and pay, a stream, what it is told.
func journey(t *testing.T, pay func(seq int) (time.Duration, artifacts.Outcome)) string {
	const n, apart = 400, time.Second
	run := &artifacts.Run{
		State: artifacts.Complete, Epoch: time.Now(), Planned: n, Cap: artifacts.Cap{Uncapped: true}, Measure: artifacts.Window{End: n * apart},
		Scenario: artifacts.Scenario{Name: "journey", Load: artifacts.Load{Rate: 1, Concurrency: 1, Count: n, Timeout: time.Minute}},
	}
	w, err := artifacts.Create(t.TempDir(), run)
	for seq := 0; seq < n && err == nil; seq++ {
		took, outcome := pay(seq)
		due := time.Duration(seq) * apart
		part := func(kind artifacts.Part, name string, from, to time.Duration, outcome artifacts.Outcome) artifacts.Sample {
			return artifacts.Sample{Part: kind, Name: name, Seq: uint64(seq), Due: due + from, Sent: due + from, Done: due + to, Outcome: outcome}
		}
		const look = 2 * time.Millisecond
		parts := []artifacts.Sample{
			part(artifacts.Step, "look", 0, look, artifacts.OK), part(artifacts.Step, "pay", look, look+took, outcome),
			part(artifacts.FirstMessage, "pay", look, 2*look, artifacts.OK), part(artifacts.Gap, "pay", 2*look, look+took, outcome),
		}
		run.AddParts(parts)
		err = errors.Join(w.WriteParts(parts), w.WriteSamples([]artifacts.Sample{part(artifacts.Whole, "", 0, look+took, outcome)}))
	}
	if err := errors.Join(err, w.Close(), run.Save()); err != nil {
		t.Fatal(err)
	}
	return run.Dir
}

// paying takes 10ms, but in every twentieth operation 100ms, and then ends so.
func paying(outcome artifacts.Outcome) func(int) (time.Duration, artifacts.Outcome) {
	return func(seq int) (time.Duration, artifacts.Outcome) {
		if seq%20 == 0 {
			return 100 * time.Millisecond, outcome
		}
		return 10 * time.Millisecond, artifacts.OK
	}
}

func TestSLOsOnStepsAndStreams(t *testing.T) {
	slow, failing, stalling := journey(t, paying(artifacts.OK)), journey(t, paying(artifacts.Failed)), journey(t, paying(artifacts.TimedOut))
	cut := journey(t, paying(artifacts.OK))
	if err := os.Remove(filepath.Join(cut, "steps.csv")); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		dir, slos string
		want      Verdict
		cause     string
	}{
		{slow, "step(look).max <= 2ms; step(pay).p90 <= 10ms; first_message.max <= 2ms; step(pay).gap.p50 <= 8ms", Pass, ""},
		{slow, "step(pay).p99 < 50ms", Fail, "step pay, which takes 100ms there and usually 10ms"},
		{slow, "gap.p50 < 8ms", Fail, "83% of"},
		{slow, "p50 < 5ms", Fail, "step pay, which takes 10ms"},
		{slow, "step(pya).p99 < 1s", Invalid, ""},
		{slow, "step(look).gap.p99 < 1s", Invalid, ""},
		{failing, "step(pay).errors < 6%", Pass, ""},
		{failing, "step(pay).errors < 4%", Fail, ""},
		{failing, "step(look).errors < 6%", Fail, ""},
		{stalling, "gap.p99 < 1s; errors < 6%", Fail, ""},
		{cut, "step(look).p50 < 1s", Invalid, ""},
	} {
		r, err := Check(t.Context(), c.dir, CheckOptions{SLOs: strings.Split(c.slos, ";")})
		if err != nil {
			t.Fatal(err)
		}
		if r.Verdict != c.want || c.cause != "" && (len(r.Causes) == 0 || r.Causes[0].Name != "pay" || !strings.Contains(r.Causes[0].Text, c.cause)) {
			t.Errorf("%s: %s, %v, %+v", c.slos, r.Verdict, r.Reasons, r.Causes)
		}
		if s := r.Steps; c.dir == slow && (len(s) != 2 || s[0].Name != "look" || s[0].Gap != nil || s[1].P99 != 100*time.Millisecond || s[1].Gap.P50 != 8*time.Millisecond) {
			t.Errorf("steps: %+v", s)
		}
	}
}
