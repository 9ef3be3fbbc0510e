package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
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

func TestDoctorNamesOnlyTheSettingsThatForbidViews(t *testing.T) {
	for _, c := range []struct {
		apparmor, clone string
		root            bool
		want            string
	}{
		{"1\n", "1\n", false, "run sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0, or"},
		{"0\n", "0\n", false, "run sudo sysctl kernel.unprivileged_userns_clone=1, or"},
		{"0\n", "1\n", false, "in a container"},
		{"1\n", "1\n", true, "in a container"},
	} {
		settings := fstest.MapFS{
			"kernel/apparmor_restrict_unprivileged_userns": {Data: []byte(c.apparmor)},
			"kernel/unprivileged_userns_clone":             {Data: []byte(c.clone)},
		}
		if got := allowViews(settings, c.root); !strings.HasPrefix(got, c.want) {
			t.Errorf("%+v: %s", c, got)
		}
	}
}

func TestDoctorKnowsAScenarioWithContainers(t *testing.T) {
	for process, want := range map[string]bool{"image: api, ports: [80]": true, "command: api, env: {image: x}": false} {
		file := filepath.Join(t.TempDir(), "s.yaml")
		content := "processes: [{name: api, " + process + "}]\nload: {count: 1, http: 'http://${api.addr}/'}"
		if err := os.WriteFile(file, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		if got, err := hasContainers([]string{file}); got != want || err != nil {
			t.Errorf("%s: %t, %v", process, got, err)
		}
	}
}
