package causes

import (
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/profiles"
)

const tick = 100 * time.Millisecond

// recordedRun is five seconds at 100 a second, with a reading each period. One operation, early in every
// fifth period, takes 65 ms instead of 5. each adds to the counters what a period adds.
func recordedRun(each func(period int, c *artifacts.Counters)) Evidence {
	e := Evidence{Operations: 500, Run: &artifacts.Run{
		Epoch: time.Unix(0, epoch), Host: artifacts.Host{Cores: 2},
		Scenario: artifacts.Scenario{Processes: []artifacts.Process{{Name: "api"}}},
		Cap:      artifacts.Cap{Applied: artifacts.Limits{CPU: 0.5, Period: tick, Memory: 64 << 20}},
	}}
	for i := range e.Operations {
		due := time.Duration(i) * 10 * time.Millisecond
		e.Samples = append(e.Samples, artifacts.Sample{Due: due, Sent: due, Done: due + time.Duration(5+60*count(i%50 == 2))*time.Millisecond})
	}
	var c artifacts.Counters
	for period := range 51 {
		e.Readings = append(e.Readings, artifacts.Reading{
			At: time.Duration(period) * tick, Counters: c, Processes: map[string]artifacts.Counters{"api": {CPU: c.CPU, Memory: 60 << 20}},
		})
		c.Periods, c.CPU = c.Periods+1, c.CPU+time.Duration(10+period%2)*time.Millisecond
		each(period, &c)
	}
	return e
}

func throttledIn(phase int, stall time.Duration) func(int, *artifacts.Counters) {
	return func(period int, c *artifacts.Counters) {
		if period%5 == phase {
			c.ThrottledPeriods, c.Throttled = c.ThrottledPeriods+1, c.Throttled+stall
		}
	}
}

func idle(int, *artifacts.Counters) {}

func withSpans(e *Evidence) {
	e.Run.Scenario.Trace = true
	e.Spans = store(len(e.Samples), func(k *sketch) {
		end := latency(e.Samples[k.n]) / ms
		k.span(k.span(0, "perfcage operation", 0, end), "db query", 0, end)
	})
}

func withProfile(kind string, stack ...string) func(*Evidence) {
	return func(e *Evidence) {
		e.Run.Scenario.Processes[0].Profiled = true
		e.Profiles = []*profiles.Profile{{Process: "api", Kind: kind, Total: 600 * ms, Period: 10 * ms, Stacks: []profiles.Stack{{Functions: stack, Value: 600 * ms}}}}
	}
}

func TestRunLinesSlowOperationsUpWithTheCage(t *testing.T) {
	hot := withProfile(profiles.CPU, "main.hash", "crypto/sha256.block")
	for _, c := range []struct {
		name       string
		each       func(int, *artifacts.Counters)
		change     func(*Evidence)
		want, says string
	}{
		{"nothing to go on", idle, func(*Evidence) {}, "", "set `trace: true`"},
		{"nothing to go on, nor a profile", idle, func(*Evidence) {}, "", "hottest functions of api"},
		{"trace is on, but the system is silent", idle, func(e *Evidence) { e.Run.Scenario.Trace = true }, "", "no span arrived"},
		{"throttling outranks the span that met it", throttledIn(0, 54*time.Millisecond), withSpans,
			"throttling api  90%, slower db query 100%", "the 50% quota ran out in 10 of 50 periods, and api used 100% of the CPU"},
		{"throttling at other moments is no cause", throttledIn(3, 60*time.Millisecond), withSpans, "slower db query 100%", ""},
		{"nor is throttling too short to matter", throttledIn(0, 3*time.Millisecond), withSpans, "slower db query 100%", ""},
		{"memory pressure", func(period int, c *artifacts.Counters) {
			c.MemoryPressure += time.Duration(count(period%5 == 0)) * 48 * time.Millisecond
		}, func(*Evidence) {}, "memory-pressure api  80%", "api held 60M"},
		{"a busy machine", func(period int, c *artifacts.Counters) {
			c.CPUPressure += time.Duration(count(period%5 == 0)) * 70 * time.Millisecond
		}, withSpans, "slower db query 100%", "the machine is busy"},
		{"a function, when slow operations burn CPU", func(period int, c *artifacts.Counters) {
			c.CPU += time.Duration(count(period%5 == 0)) * 60 * time.Millisecond
		}, hot, "function api main.hash 53%", "api spent 100% of its CPU in main.hash"},
		{"no function, when they do not", idle, hot, "", ""},
		{"a lock", idle, withProfile(profiles.Mutex, "main.save", "sync.(*Mutex).Unlock"), "function api main.save 100%", "for a lock in main.save"},
		{"an idle goroutine is no lock", idle, withProfile(profiles.Block, "main.loop", "runtime.chanrecv1"), "", ""},
		{"waiting for a slot", idle, func(e *Evidence) {
			for i := range e.Samples {
				e.Samples[i].Sent = e.Samples[i].Done - 5*time.Millisecond
			}
		}, "queueing perfcage queue 100%", "waited to be sent"},
		{"a late generator", idle, func(e *Evidence) {
			for i, s := range e.Samples {
				e.Samples[i].Sent, e.Samples[i].Late = s.Done-5*time.Millisecond, s.Done-s.Due-5*time.Millisecond
			}
		}, "queueing perfcage queue 100%", "in the load generator"},
		{"an OOM kill comes first", idle, func(e *Evidence) {
			withSpans(e)
			e.Run.Exits = []artifacts.Exit{{Process: "api", OOM: true}}
		}, "oom api  100%, slower db query 100%", "api was OOM-killed under a memory cap of 64M"},
	} {
		in := recordedRun(c.each)
		c.change(&in)
		e, shift := Explain(in, Question{Latency: true, Limit: 20 * time.Millisecond, Tail: 0.01})
		said := strings.Join(e.Hints, "\n")
		for _, cause := range e.Causes {
			said += cause.Text
		}
		if summary(e.Causes) != c.want || !strings.Contains(said, c.says) || shift != nil {
			t.Errorf("%s: got %q, want %q; it said %q; shift %v", c.name, summary(e.Causes), c.want, said, shift)
		}
	}
}

func TestMissedMedianShowsWhereTypicalTimeGoes(t *testing.T) {
	// The quota's stalls are far longer than a typical operation, which therefore met none.
	in := recordedRun(func(_ int, c *artifacts.Counters) {
		c.ThrottledPeriods, c.Throttled = c.ThrottledPeriods+1, c.Throttled+tick/3
	})
	withSpans(&in)
	e, _ := Explain(in, Question{Latency: true, Limit: time.Millisecond, Tail: 0.5})
	if len(e.Causes) != 1 || e.Causes[0].Text != "100% of a typical request's time is db query (5ms)" {
		t.Errorf("got %+v", e)
	}
}
