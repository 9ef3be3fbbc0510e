package analyze

import (
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
)

// stalledAtARate is ten seconds at 100 a second on one worker, with the harness stalled from 3 s on.
// Each operation needs the worker for 5 ms, and then takes wait longer.
func stalledAtARate(stall, wait time.Duration) *draft {
	d := newDraft()
	d.moreReadings = 90
	d.samples, d.Planned, d.Scenario.Load.Duration, d.Measure.End = nil, 1000, 10*time.Second, 11*time.Second
	w := artifacts.Window{Start: 3*time.Second + time.Millisecond, End: 3*time.Second + stall}
	seen := func(t time.Duration) time.Duration {
		if w.Start < t && t < w.End {
			return w.End
		}
		return t
	}
	var free time.Duration
	for i := range d.Planned {
		due := time.Second + time.Duration(i)*10*time.Millisecond
		sent := seen(due)
		free = max(free, sent) + 5*time.Millisecond
		d.samples = append(d.samples, artifacts.Sample{Due: due, Sent: sent, Late: sent - due, Done: seen(free + wait)})
	}
	d.Stalls = []artifacts.Window{w}
	return d
}

// stalledInALoop is ten seconds of one caller, whose operation in flight at 3 s meets a stall. The timeout is a second.
func stalledInALoop(stall, each time.Duration) *draft {
	d := newDraft()
	d.moreReadings = 90
	d.samples, d.Scenario.Load, d.Measure.End = nil, artifacts.Load{Concurrency: 1, Duration: 10 * time.Second, Timeout: time.Second}, 11*time.Second
	for at := time.Second; at < d.Measure.End; {
		s := artifacts.Sample{Due: at, Sent: at, Done: at + each}
		if at >= 3*time.Second && d.Stalls == nil && stall > 0 {
			s.Done = at + max(each, stall)
			d.Stalls = []artifacts.Window{{Start: at, End: at + stall}}
		}
		if s.Done-at >= time.Second {
			s.Outcome = artifacts.TimedOut
		}
		d.samples, at = append(d.samples, s), s.Done
	}
	d.Planned = len(d.samples)
	return d
}

// short fails three operations in four for want of a resource.
func short(resource artifacts.Resource) *draft {
	d := newDraft()
	for i := range d.samples {
		if i%4 > 0 {
			d.samples[i].Outcome, d.samples[i].Error = artifacts.Failed, "none left"
		}
	}
	d.Shortages = []artifacts.Shortage{{Resource: resource, Operations: 75, Error: "none left"}}
	return d
}

func (d *draft) with(change func(*draft)) *draft {
	change(d)
	return d
}

func TestTheHarnesssTroubleIsNotTheSystems(t *testing.T) {
	const ms = time.Millisecond
	refuse := func(d *draft) { d.samples[0].Outcome, d.samples[0].Error = artifacts.Failed, "status 503" }
	stray := func(d *draft) { d.Stray = &artifacts.Stray{Ports: []int{8080}} }
	for name, c := range map[string]struct {
		*draft
		slos    string
		verdict Verdict
		reason  string
	}{
		"a stall, its burst and the queue behind that": {stalledAtARate(2*time.Second, 0), "p99 < 20ms; max < 20ms", Invalid, "stopped or starved of CPU for 2s"},
		"windows emptied at a rate":                    {stalledAtARate(2*time.Second, 0), "throughput > 40/s every 1s", Invalid, "stopped or starved"},
		"a rate that was never offered":                {stalledAtARate(2*time.Second, 0), "throughput > 110/s", Fail, "offers only"},
		"a server that is slow anyway":                 {stalledAtARate(2*time.Second, 200*ms), "p99 < 100ms", Fail, "was missed"},
		"even if the stall hid most operations":        {stalledAtARate(7*time.Second, 200*ms), "p50 < 100ms", Fail, "was missed"},
		"an error before the stall":                    {stalledAtARate(2*time.Second, 0).with(refuse), "p50 < 1s", Fail, "status 503"},
		"a hiccup that changes nothing":                {stalledAtARate(60*ms, 0), "p95 < 20ms", Pass, ""},
		"a hiccup inside a long wait": {stalledAtARate(60*ms, 0).with(func(d *draft) {
			d.samples[199].Done += time.Second
		}), "max < 500ms", Fail, "was missed"},
		"a pass with most of its load missing":    {stalledInALoop(6*time.Second, 10*ms), "p50 < 20ms; errors < 1%", Invalid, "of the 10s measured"},
		"a loop's operation seems slow":           {stalledInALoop(500*ms, 10*ms), "max < 50ms", Invalid, "stopped or starved"},
		"or times out":                            {stalledInALoop(2*time.Second, 10*ms), "p50 < 50ms", Invalid, "errors <= 0%"},
		"and throughput drops":                    {stalledInALoop(2*time.Second, 10*ms), "throughput > 95/s; throughput > 90/s every 1s; p50 < 1s every 1s", Invalid, "stopped or starved"},
		"and a window has no operation to charge": {stalledInALoop(2*time.Second, 10*ms), "cpu_per_op < 1s every 500ms", Invalid, "stopped or starved"},
		"a loop that is too slow anyway":          {stalledInALoop(2*time.Second, 20*ms), "throughput > 95/s", Fail, "was missed"},
		"a hiccup does not explain a timeout": {stalledInALoop(0, 10*ms).with(func(d *draft) {
			d.samples[0].Done, d.samples[0].Outcome = 2*time.Second, artifacts.TimedOut
			d.Stalls = []artifacts.Window{{Start: 1200 * ms, End: 1260 * ms}}
		}), "p50 < 50ms", Fail, "errors"},
		"too few descriptors":           {short(artifacts.Descriptors), "p50 < 1s; throughput > 90/s", Invalid, "75 operations failed because the load generator ran out of file descriptors; raise ulimit -n"},
		"too few ports, errors allowed": {short(artifacts.Ports), "errors < 90%", Invalid, "local ports"},
		"a real error among them":       {short(artifacts.Ports).with(refuse), "p50 < 1s", Fail, "local ports"},
		"a real miss among them":        {short(artifacts.Descriptors), "p50 < 1ms", Fail, "2ms against 1ms"},
		"a quick stranger":              {newDraft().with(stray), "p50 < 1s", Invalid, "listens on port 8080"},
		"a slow stranger":               {newDraft().with(stray), "p50 < 1ms", Invalid, "never reached the cage"},
	} {
		t.Run(name, func(t *testing.T) {
			r, err := Check(t.Context(), c.store(t), CheckOptions{SLOs: strings.Split(c.slos, "; ")})
			if err != nil {
				t.Fatal(err)
			}
			if reasons := strings.Join(r.Reasons, "\n"); r.Verdict != c.verdict || !strings.Contains(reasons, c.reason) {
				t.Errorf("%s: %s", r.Verdict, reasons)
			}
		})
	}
}

func TestAStallIsNoRegression(t *testing.T) {
	// starved loses half of every tenth of a second.
	starved := func(each time.Duration) *draft {
		d := stalledInALoop(0, each)
		d.samples = nil
		for at := time.Second; at < d.Measure.End; {
			s := artifacts.Sample{Due: at, Sent: at, Done: at + each}
			if s.Done%(100*time.Millisecond) == 50*time.Millisecond {
				d.Stalls = append(d.Stalls, artifacts.Window{Start: s.Done, End: s.Done + 50*time.Millisecond})
				s.Done += 50 * time.Millisecond
			}
			d.samples, at = append(d.samples, s), s.Done
		}
		d.Planned = len(d.samples)
		return d
	}
	healthy := func() *draft { return stalledInALoop(0, 5*time.Millisecond) }
	for name, c := range map[string]struct {
		base, head *draft
		metric     string
		want       Verdict
	}{
		"lost throughput":          {healthy(), starved(5 * time.Millisecond), "throughput", NoChange},
		"a longer mean":            {healthy(), starved(5 * time.Millisecond), "mean", NoChange},
		"nor is it an improvement": {starved(5 * time.Millisecond), healthy(), "mean", NoChange},
		"a slower head still is":   {healthy(), starved(10 * time.Millisecond), "mean", Regression},
		"a hiccup changes nothing": {healthy(), stalledInALoop(60*time.Millisecond, 5*time.Millisecond), "p50", NoChange},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := CompareRuns(t.Context(), c.base.store(t), c.head.store(t), CompareOptions{Gates: []string{c.metric}})
			if err != nil {
				t.Fatal(err)
			}
			if got.Verdict != c.want {
				t.Errorf("%s: %s %v", got.Verdict, got.Summary, got.Reasons)
			}
		})
	}
}
