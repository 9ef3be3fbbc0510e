package perf

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/perfcage/perfcage/internal/system/cgroup"
	"github.com/perfcage/perfcage/internal/system/proc/fake"
)

// failingAfter is dbAndAPI for 8 s, with errors for so long after the first event of the given name.
func (s stage) failingAfter(event string, length time.Duration, faults ...Fault) Scenario {
	var since time.Time
	scenario := dbAndAPI()
	scenario.Faults, scenario.SLOs = faults, []string{"p99 < 10ms", "recovery < 3s"}
	scenario.Load.Duration, scenario.Load.Concurrency = 8*time.Second, 1
	scenario.Load.Target = Func(func(ctx context.Context, _ Op) error {
		if since.IsZero() && slices.Contains(s.Events(), event) {
			since = time.Now()
		}
		if time.Since(since) < length {
			return errors.New("down")
		}
		return pause(ctx, 5*ms)
	})
	return scenario
}

func TestPlannedFaults(t *testing.T) {
	const kill = "stop api SIGKILL"
	scripted(t, "each happens in order, and none fails the run", func(s stage) {
		s.expect(s.run(s.failingAfter("", 0,
			Fault{At: 4 * time.Second, Kill: "db"}, Fault{At: time.Second, Pause: "db", For: 500 * ms},
			Fault{At: 2 * time.Second, CPU: 0.2, For: 500 * ms}, Fault{At: 3 * time.Second, Restart: "api"})), 0)
		s.expectEvents("open, start db, start api, pause db, resume db, cpu 0.2, cpu 1.5, stop api SIGKILL, start api, stop db SIGKILL, stop api SIGTERM, close")
	})
	scripted(t, "an outage is timed and set apart", func(s stage) {
		r := s.run(s.failingAfter(kill, 1500*ms, Fault{At: 1010 * ms, Kill: "api"}))
		s.expect(r, 0)
		if f := r.Recoveries[0]; !f.Recovered || f.Took.Round(100*ms) != 1500*ms || f.Load.Failed != 75 || r.SLOs[0].N != 325 {
			s.Errorf("%+v, and the p99 is of %d", f, r.SLOs[0].N)
		}
	})
	scripted(t, "too slow a recovery fails", func(s stage) {
		s.expect(s.run(s.failingAfter(kill, 4*time.Second, Fault{At: 1010 * ms, Kill: "api"})), 1, "recovery < 3s was missed")
	})
	scripted(t, "never recovering fails, however lax the limit", func(s stage) {
		s.options.Multiplier = 100
		s.expect(s.run(s.failingAfter(kill, time.Hour, Fault{At: 1010 * ms, Kill: "api"})), 1, "never recovered from kill api")
	})
	scripted(t, "an outage runs on through a second fault", func(s stage) {
		r := s.run(s.failingAfter(kill, 3500*ms, Fault{At: 1010 * ms, Kill: "api"}, Fault{At: 3 * time.Second, Restart: "api"}))
		s.expect(r, 1, "recovery < 3s was missed: 3.4")
	})
	scripted(t, "an operation that the second fault catches is not the first one's", func(s stage) {
		scenario := s.failingAfter("", 0, Fault{At: 1002 * ms, Restart: "api"}, Fault{At: 6002 * ms, Restart: "api"})
		scenario.Load.Target = Func(func(ctx context.Context, _ Op) error {
			before := len(s.Events())
			if err := pause(ctx, 5*ms); err != nil || len(s.Events()) > before {
				return errors.New("connection reset")
			}
			return nil
		})
		r := s.run(scenario)
		s.expect(r, 0)
		if r.Load.Failed != 2 || r.Recoveries[0].Took > ms {
			s.Errorf("%d failed, %+v", r.Load.Failed, r.Recoveries)
		}
	})
	scripted(t, "throughput that stays down after recovery is missed", func(s stage) {
		scenario := s.failingAfter("", 0, Fault{At: time.Second, CPU: 0.1})
		scenario.Load.Rate, scenario.SLOs = 0, []string{"recovery < 3s", "p50 < 1s", "throughput > 100/s every 1s"}
		scenario.Load.Target = Func(func(ctx context.Context, _ Op) error {
			return pause(ctx, map[bool]time.Duration{false: 5 * ms, true: 100 * ms}[slices.Contains(s.Events(), "cpu 0.1")])
		})
		s.expect(s.run(scenario), 1, "missed in 7 of 8 windows")
	})
	scripted(t, "throttling under a planned quota is not held against the system", func(s stage) {
		s.Usage = func(elapsed time.Duration) (cgroup.Usage, error) {
			squeezed := min(max(elapsed-4*time.Second, 0), 2*time.Second)
			return cgroup.Usage{Counters: cgroup.Counters{Memory: 1, Periods: int64(elapsed / (100 * ms)), ThrottledPeriods: int64(squeezed / (100 * ms))}}, nil
		}
		scenario := s.failingAfter("", 0, Fault{At: time.Second, CPU: 0.1, For: 2 * time.Second})
		scenario.SLOs = append(scenario.SLOs, "throttled < 5%")
		r := s.run(scenario)
		s.expect(r, 0)
		if r.Resources.Throttled != 0.25 {
			s.Errorf("throttled %v", r.Resources.Throttled)
		}
	})
	scripted(t, "without a recovery SLO nothing is set apart", func(s stage) {
		scenario := s.failingAfter(kill, time.Second, Fault{At: 1010 * ms, Kill: "api"})
		scenario.SLOs = scenario.SLOs[:1]
		s.expect(s.run(scenario), 1, "50 of 400 operations failed")
	})
	scripted(t, "a crash after a restart was not planned", func(s stage) {
		s.script("api", fake.Script{}, fake.ExitAfter(time.Second, 1))
		s.expect(s.run(s.failingAfter("", 0, Fault{At: time.Second, Restart: "api"})), 1, "api exited with status 1 under load")
	})
	scripted(t, "one that the load did not last for is no pass", func(s stage) {
		scenario := s.failingAfter("", 0, Fault{At: time.Minute, Kill: "api"})
		scenario.Load.Duration, scenario.Load.Count = 0, 10
		s.expect(s.run(scenario), 3, "never happened")
	})
}
