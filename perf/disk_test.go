package perf

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/system/cgroup"
	"github.com/perfcage/perfcage/internal/system/proc/fake"
)

func withDiskCaps() Scenario {
	s := dbAndAPI()
	s.Limits.Disk, s.Processes[0].Limits.Disk = Disk{Read: 50 << 20, Write: 20 << 20}, Disk{IOPS: 1000}
	return s
}

func TestDiskCap(t *testing.T) {
	shared, own := artifacts.Disk{Read: 50 << 20, Write: 20 << 20}, artifacts.Disk{IOPS: 1000}
	scripted(t, "is applied and stored, and makes runs unlike", func(s stage) {
		capped, free := s.run(withDiskCaps()).Run, s.run(dbAndAPI()).Run
		if capped.Cap.Applied.Disk != shared || s.Spawned()[0].Limits.Disk != own || capped.Scenario.Processes[0].Limits.Disk != own {
			s.Errorf("cap %+v, db %+v", capped.Cap, s.Spawned()[0].Limits)
		}
		if got := capped.Unlike(free); !slices.Equal(got, []string{"the disk cap (read 50M/s, write 20M/s against none)", "the cap of db"}) {
			s.Errorf("unlike in %q", got)
		}
	})
	scripted(t, "is not asked of the host by an uncapped run", func(s stage) {
		s.options.Uncapped = true
		s.expect(s.run(withDiskCaps()), 0)
		s.expectEvents("open, start db, start api, stop api SIGTERM, stop db SIGTERM, close")
	})
	scripted(t, "stays in every run of a fit", func(s stage) {
		s.script("api", fake.Script{Cores: 0.5, Memory: 64 << 20})
		fit, err := Fit(s.Context(), withDiskCaps(), FitOptions{Options: s.options})
		if err != nil || len(fit.Probes) < 2 {
			s.Fatal(fit, err)
		}
		for _, probe := range fit.Probes {
			if run, err := artifacts.Open(probe.Dir); err != nil || run.Cap.Applied.Disk != shared {
				s.Errorf("%s: %+v, %v", probe.Dir, run, err)
			}
		}
	})
	for name, share := range map[string]float64{"is the cause of a miss when it is used up": 1, "is no cause when half of it is used": 0.5} {
		scripted(t, name, func(s stage) {
			s.Usage = func(elapsed time.Duration) (cgroup.Usage, error) {
				db := cgroup.Counters{Memory: 1, Disk: artifacts.DiskUse{Writes: int64(share * float64(elapsed/ms))}}
				return cgroup.Usage{Counters: db, Processes: map[string]cgroup.Counters{"db": db}}, nil
			}
			scenario := withDiskCaps()
			scenario.Load.Target = taking(40 * ms)
			r := s.run(scenario)
			s.expect(r, 1)
			blamed := len(r.Causes) > 0 && strings.HasSuffix(r.Causes[0].Text, "at the disk cap: db used up its 1,000 writes a second")
			if blamed != (share == 1) || r.Resources.Disk.Writes != int64(share*1000) {
				s.Errorf("causes %+v, with %+v", r.Causes, r.Resources.Disk)
			}
		})
	}
}

func TestDiskCapThatTheKernelWouldRefuseIsAMistake(t *testing.T) {
	for disk, want := range map[Disk]string{{Read: -1}: "too little", {Write: 50}: "too little", {IOPS: 1}: "range", {IOPS: 1 << 32}: "range"} {
		s := dbAndAPI()
		s.Processes[0].Limits.Disk = disk
		if err := Validate(s); err == nil || !strings.Contains(err.Error(), "processes[0].limits.disk: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v", disk, err)
		}
	}
}
