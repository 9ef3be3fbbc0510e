package cli

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/perfcage/perfcage/internal/system/cgroup"
	"github.com/perfcage/perfcage/internal/system/proc/fake"
)

func TestDoctorPassesOnlyWhatItSawEnforced(t *testing.T) {
	for want, spoil := range map[string]func(*fake.Runtime){
		"A cap can be enforced here": func(*fake.Runtime) {},
		"never throttled":            func(r *fake.Runtime) { r.Usage = nil },
		"not OOM-killed: it exited":  func(r *fake.Runtime) { r.Scripts["hog"][0] = fake.ExitAfter(0, 0) },
		"the cap is gone": func(r *fake.Runtime) {
			r.Verify = func(time.Duration) error { return errors.New("the cap is gone") }
		},
		"To fix it, mount it.\nSet PERF_UNCAPPED=1": func(r *fake.Runtime) {
			r.OpenErr = &cgroup.UnavailableError{Cause: errors.New("read-only"), Fix: "mount it"}
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			host := &fake.Runtime{
				Scripts: map[string][]fake.Script{"hog": {fake.OOMAfter(0)}},
				Usage: func(elapsed time.Duration) (cgroup.Usage, error) {
					return cgroup.Usage{Processes: map[string]cgroup.Counters{"spinner": {ThrottledPeriods: elapsed.Milliseconds() / 20}}}, nil
				},
			}
			spoil(host)
			d := diagnose(t.Context(), host, cgroup.Limits{CPU: 1, Memory: 1 << 30})
			var page strings.Builder
			d.print(&page)
			if !strings.Contains(page.String(), want) || d.CanCap != strings.HasPrefix(want, "A cap can") || host.OpenCages() != 0 {
				t.Errorf("want %q; can cap %t, %d cages open:\n%s", want, d.CanCap, host.OpenCages(), &page)
			}
		})
	}
}
