package cgroup

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func mount(root, point, kind, options string) string {
	return fmt.Sprintf("30 20 0:30 %s %s rw,relatime shared:9 - %s cgroup %s\n", root, point, kind, options)
}

func v2Site(dir string) Site { return Site{true, dir, dir, dir, dir, dir, "", nil} }

func TestResolveFindsOurOwnCgroup(t *testing.T) {
	v1 := func(root string) string {
		return mount(root, "/c/cpu,cpuacct", "cgroup", "rw,cpu,cpuacct") + mount(root, "/c/memory", "cgroup", "rw,memory") +
			mount(root, "/c/freezer", "cgroup", "rw,freezer")
	}
	for name, c := range map[string]struct {
		groups, mounts string
		want           Site // zero for an error
	}{
		"v2":                       {"0::/a/b:c.scope\n", mount("/", "/c", "cgroup2", "rw"), v2Site("/c/a/b:c.scope")},
		"v2 beside a named v1":     {"1:name=systemd:/\n0::/a\n", mount("/", "/n", "cgroup", "rw,name=systemd") + mount("/", "/c", "cgroup2", "rw"), v2Site("/c/a")},
		"v2 beside another run":    {"0::/perfcage-harness\n", mount("/", `/my\040cgroups`, "cgroup2", "rw"), v2Site("/my cgroups")},
		"v2 outside the namespace": {"0::/../a\n", mount("/", "/c", "cgroup2", "rw"), Site{}},
		"v2 mounted from outside":  {"0::/\n", mount("/..", "/c", "cgroup2", "rw"), Site{}},
		"hybrid, memory nested": {"3:cpu,cpuacct:/\n2:memory:/job\n1:freezer:/\n0::/u\n", v1("/") + mount("/", "/c/unified", "cgroup2", "rw"),
			Site{false, "/c/cpu,cpuacct", "/c/cpu,cpuacct", "/c/memory/job", "/c/freezer", "/c/unified/u", "", nil}},
		"v1 in a container": {"3:cpu,cpuacct:/docker/1\n2:memory:/docker/1\n1:freezer:/docker/1\n0::/\n", v1("/docker/1"),
			Site{false, "/c/cpu,cpuacct", "/c/cpu,cpuacct", "/c/memory", "/c/freezer", "", "", nil}},
		"v1 showing another's subtree": {"3:cpu,cpuacct:/a\n2:memory:/a\n1:freezer:/a\n", v1("/b"), Site{}},
		"nothing mounted":              {"0::/\n", "garbage\n\n", Site{}},
	} {
		got, err := resolve(c.groups, c.mounts)
		if _, explained := errors.AsType[*UnavailableError](err); got != c.want || explained != (c.want == Site{}) {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, c.want)
		}
	}
}

func TestEnclosingUnitKnowsItsManager(t *testing.T) {
	for dir, want := range map[string]string{
		"/c/user.slice/user-1000.slice/session-3.scope":                       "session-3.scope false",
		"/c/user.slice/user-1000.slice/user@1000.service/app.slice/vte.scope": "vte.scope true",
		"/c/system.slice/runner.service/job":                                  "runner.service false",
		"/c/docker/1":                                                         " false",
	} {
		if unit, ofUser := enclosingUnit(dir); fmt.Sprint(unit, " ", ofUser) != want {
			t.Errorf("%s: %s %t, want %s", dir, unit, ofUser, want)
		}
	}
}

func TestRefusalsGiveTheirFixAndTheOptOut(t *testing.T) {
	for errno, fix := range map[syscall.Errno]string{syscall.EROFS: "writable-cgroups", syscall.EACCES: "sudo", syscall.ENOSPC: "doctor"} {
		message := explain(&os.PathError{Op: "mkdir", Path: "/c/x", Err: errno}).Error()
		if !strings.Contains(message, fix) || !strings.Contains(message, "/c/x") || !strings.Contains(message, "PERF_UNCAPPED=1") {
			t.Errorf("%v: %s", errno, message)
		}
	}
}

func TestCheckRefusesWhatTheKernelWould(t *testing.T) {
	for limits, ok := range map[*Limits]bool{
		{}: true, {CPU: 0.01}: true, {CPU: 0.001, Period: time.Second}: true, {Memory: 1}: true,
		{CPU: 0.009}: false, {CPU: -1}: false, {CPU: math.NaN()}: false, {Memory: -1}: false, {CPU: 1, Period: 2 * time.Second}: false,
	} {
		if err := limits.Check(); (err == nil) != ok {
			t.Errorf("%+v: %v", *limits, err)
		}
	}
}

func TestLargestQuotaEndsOnTheMostThatIsTaken(t *testing.T) {
	for _, most := range []int64{1000, 1001, 50_000, 399_999, 400_000, 900_000} {
		var set int64
		err := largestQuota(400_000, func(quota int64) error {
			if quota > most {
				return syscall.EINVAL
			}
			set = quota
			return nil
		})
		if err != nil || set != min(most, 400_000) {
			t.Errorf("under %d: set %d, %v", most, set, err)
		}
	}
}

func TestMeterReadsBothVersionsAlike(t *testing.T) {
	const pressure = "some avg10=0.00 avg60=0.00 avg300=0.00 total=7\nfull avg10=0.00 avg60=0.00 avg300=0.00 total=1\n"
	want := Counters{CPU: 9 * time.Millisecond, Periods: 8, ThrottledPeriods: 3, Throttled: 2 * time.Millisecond,
		Memory: 110, Cache: 40, Peak: 500, OOMKills: 2, CPUPressure: 7 * time.Microsecond}
	for v2, files := range map[bool]map[string]string{
		false: {
			"cpuacct.usage": "9000000\n", "cpu.stat": "nr_periods 8\nnr_throttled 3\nthrottled_time 2000000\n", "cpu.pressure": pressure,
			"memory.stat":        "cache 1\nrss 1\ntotal_cache 50\ntotal_rss_huge 9\ntotal_rss 100\ntotal_shmem 10\n",
			"memory.oom_control": "oom_kill_disable 0\nunder_oom 0\noom_kill 2\n", "memory.max_usage_in_bytes": "500\n",
		},
		true: {
			"cpu.stat": "usage_usec 9000\nnr_periods 8\nnr_throttled 3\nthrottled_usec 2000\n", "cpu.pressure": pressure,
			"memory.stat": "anon 100\nfile_mapped 4\nfile 50\nshmem 10\n", "memory.events": "oom 5\noom_kill 2\noom_group_kill 0\n", "memory.peak": "500\n",
		},
	} {
		site := v2Site(t.TempDir())
		site.V2 = v2
		if _, err := openMeter(site); err == nil {
			t.Error("a group without its files has a meter")
		}
		for name, content := range files {
			must(t, os.WriteFile(filepath.Join(site.CPU, name), []byte(content), 0o600))
		}
		m, err := openMeter(site)
		must(t, err)
		if got, err := m.read(); got != want || err != nil {
			t.Errorf("v2 %t: %+v, %v", v2, got, err)
		}
		m.close()
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
