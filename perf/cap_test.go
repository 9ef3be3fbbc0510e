package perf

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/perfcage/perfcage/internal/system/cgroup"
	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/system/proc/fake"
)

func TestOverlappingFaults(t *testing.T) {
	const s1, s2, s3 = time.Second, 2 * time.Second, 3 * time.Second
	for name, c := range map[string]struct {
		faults []Fault
		events string
	}{
		"pauses last until the last one ends": {
			[]Fault{{At: s1, Pause: "db", For: s2}, {At: s2, Pause: "db", For: s3}, {At: 4 * s1, CPU: 1}}, "pause db, pause db, cpu 1, resume db"},
		"an inner quota gives way to the outer": {
			[]Fault{{At: s1, CPU: 0.5, For: s3}, {At: s2, CPU: 0.2, For: s1}}, "cpu 0.5, cpu 0.2, cpu 0.5, cpu 1.5"},
		"an earlier quota's end leaves the later": {
			[]Fault{{At: s1, CPU: 0.5, For: s2}, {At: s2, CPU: 0.2, For: s2}}, "cpu 0.5, cpu 0.2, cpu 0.2, cpu 1.5"},
		"restarts start it once, at the last end": {
			[]Fault{{At: s1, Restart: "db", For: s2}, {At: s2, Restart: "db", For: s3}, {At: 4 * s1, CPU: 1}}, "stop db SIGKILL, cpu 1, start db"},
		"a kill ends a pause": {
			[]Fault{{At: s1, Pause: "db", For: s2}, {At: s2, Kill: "db"}}, "pause db, stop db SIGKILL"},
		"a kill outlasts a restart": {
			[]Fault{{At: s1, Restart: "db", For: s2}, {At: s2, Kill: "db"}}, "stop db SIGKILL"},
	} {
		scripted(t, name, func(s stage) {
			s.expect(s.run(s.failingAfter("", 0, c.faults...)), 0)
			if got := strings.Join(s.Events(), ", "); !strings.Contains(got, "start api, "+c.events+", stop api") {
				s.Errorf("events: %s\nwant %s", got, c.events)
			}
		})
	}
}

func TestCrashAtShutdownIsAWarning(t *testing.T) {
	for exit, crash := range map[proc.Exit]bool{
		{}: false, {Code: 143}: false, {Code: 130}: false, {Code: -1, Signal: syscall.SIGTERM}: false,
		{Code: 2}: true, {Code: 139}: true, {Code: -1, Signal: syscall.SIGABRT}: true, {Code: -1, Signal: syscall.SIGKILL, OOM: true}: true,
	} {
		scripted(t, exit.String(), func(s stage) {
			s.script("api", fake.Script{StopExit: &exit})
			r := s.run(dbAndAPI())
			s.expect(r, 0)
			if strings.Contains(strings.Join(r.Warnings, "\n"), "api "+exit.String()+" when it was told to stop") != crash {
				s.Errorf("warnings: %q", r.Warnings)
			}
		})
	}
}

func TestCountersOfOneProcess(t *testing.T) {
	counting := func(s stage, api func(elapsed time.Duration) cgroup.Counters) {
		s.Usage = func(elapsed time.Duration) (cgroup.Usage, error) {
			cage := cgroup.Counters{Memory: 1, Periods: int64(elapsed / (100 * ms))}
			return cgroup.Usage{Counters: cage, Processes: map[string]cgroup.Counters{"api": api(elapsed)}}, nil
		}
	}
	scripted(t, "throttled counts its own quota", func(s stage) {
		counting(s, func(elapsed time.Duration) cgroup.Counters {
			return cgroup.Counters{Periods: int64(elapsed / (100 * ms)), ThrottledPeriods: int64(elapsed / (200 * ms))}
		})
		scenario := dbAndAPI()
		scenario.Processes[1].Limits.CPU, scenario.SLOs = 0.2, []string{"throttled < 5%"}
		s.expect(s.run(scenario), 1, "throttled < 5% was missed")
	})
	scripted(t, "a child's OOM kill has its own time", func(s stage) {
		counting(s, func(elapsed time.Duration) cgroup.Counters {
			return cgroup.Counters{OOMKills: int64(elapsed / (3450 * ms))}
		})
		r := s.run(dbAndAPI())
		s.expect(r, 1, "OOM-killed")
		if at := r.Run.Exits[0].At; at < 3450*ms || at > 3550*ms {
			s.Errorf("killed at %s", at)
		}
	})
}
