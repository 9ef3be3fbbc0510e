package proc_test

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/perfcage/perfcage/internal/system/cgroup"
	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/test/suite"
)

func openCapped(t testing.TB, limits cgroup.Limits) proc.Cage {
	t.Helper()
	suite.Need(t, "CGROUP")
	return open(t, proc.Host(), limits)
}

// control writes the v1 or the v2 form of a file in the cage's cpu cgroup.
func control(t *testing.T, cage proc.Cage, v1File, v1Value, v2File, v2Value string) {
	t.Helper()
	if cage.Info().Version == "v2" {
		v1File, v1Value = v2File, v2Value
	}
	must(t, os.WriteFile(filepath.Join(cage.Info().Path, v1File), []byte(v1Value), 0))
}

// favour lets the cage win the CPU on a busy machine, so that only its quota holds it back.
func favour(t *testing.T, cage proc.Cage) {
	control(t, cage, "cpu.shares", "100000", "cpu.weight", "10000")
}

// cores is the mean CPU use over a window, of one process or, for "", the cage.
func cores(t *testing.T, cage proc.Cage, name string, window time.Duration) float64 {
	t.Helper()
	read := func() (time.Duration, time.Time) {
		u := usage(t, cage)
		if name != "" {
			return u.Processes[name].CPU, time.Now()
		}
		return u.CPU, time.Now()
	}
	before, began := read()
	time.Sleep(window)
	after, ended := read()
	return (after - before).Seconds() / ended.Sub(began).Seconds()
}

func TestHalfACoreHoldsASpinnerToHalfACore(t *testing.T) {
	cage := openCapped(t, cgroup.Limits{CPU: 0.5, Period: 50 * time.Millisecond, Memory: 64 << 20})
	favour(t, cage)
	launch(t, cage, proc.Spec{Name: "spinner", Command: shell(spin)}).ready()
	used := cores(t, cage, "", 2*time.Second)
	t.Logf("%.3f cores", used)
	if math.Abs(used-0.5) > 0.05 {
		t.Errorf("the spinner used %.3f cores, want 0.5 within 10%%", used)
	}
	u := usage(t, cage)
	if u.ThrottledPeriods < u.Periods/2 || u.Periods == 0 || u.Throttled == 0 {
		t.Errorf("throttled in %d of %d periods, for %s", u.ThrottledPeriods, u.Periods, u.Throttled)
	}
	if _, err := os.ReadFile("/proc/pressure/cpu"); err == nil && cage.Info().Version == "v2" && u.CPUPressure == 0 {
		t.Error("no CPU pressure on a host with PSI")
	}
}

func TestQuotasOfProcessAndCageBothBindAndCanChange(t *testing.T) {
	cage := openCapped(t, cgroup.Limits{CPU: 1, Period: 20 * time.Millisecond, Memory: 64 << 20})
	favour(t, cage)
	launch(t, cage, proc.Spec{Name: "spinner", Command: shell(spin), Limits: cgroup.Limits{CPU: 0.3}}).ready()
	for _, step := range []struct{ cage, want float64 }{{1, 0.3}, {0.1, 0.1}, {2, 0.3}} {
		must(t, cage.SetCPU(step.cage))
		must(t, cage.Verify())
		if used := cores(t, cage, "spinner", time.Second); math.Abs(used-step.want) > 0.08 {
			t.Errorf("in a cage of %g the spinner used %.3f cores, want %g", step.cage, used, step.want)
		}
	}
}

func TestCPUStandsStillInAPauseAndSurvivesARestart(t *testing.T) {
	suite.Need(t, "CGROUP")
	test := func(t *testing.T, cage proc.Cage) {
		spec := proc.Spec{Name: "spinner", Command: shell("(" + spin + ") & wait")}
		p := launch(t, cage, spec)
		p.ready()
		grow := func() {
			for from, began := usage(t, cage).CPU, time.Now(); usage(t, cage).CPU < from+50*time.Millisecond; time.Sleep(10 * time.Millisecond) {
				if time.Since(began) > limit {
					t.Fatal("the spinner uses no CPU")
				}
			}
		}
		grow()
		must(t, p.Pause(true))
		if used := cores(t, cage, "", 300*time.Millisecond); used > 0.05 {
			t.Errorf("paused, it used %.3f cores", used)
		}
		must(t, p.Pause(false))
		grow()
		before := usage(t, cage).Processes["spinner"].CPU
		p.Stop(t.Context(), syscall.SIGKILL, 0)
		launch(t, cage, spec)
		if after := usage(t, cage).Processes["spinner"].CPU; after < before {
			t.Errorf("CPU fell from %s to %s", before, after)
		}
		grow()
	}
	onHost(t, map[string]func(*testing.T, proc.Cage){"forked spinner": test})
}

func TestOOMKillIsLaidAtTheRightProcess(t *testing.T) {
	for name, limits := range map[string][2]cgroup.Limits{
		"the cage's cap": {{CPU: 2, Memory: 32 << 20}, {}},
		"its own cap":    {roomy, {Memory: 32 << 20}},
	} {
		t.Run(name, func(t *testing.T) {
			cage := openCapped(t, limits[0])
			bystander := launch(t, cage, actor("hangs"))
			bystander.ready()
			hog := proc.Spec{Name: "hog", Command: play(t, "hog", "64"), Limits: limits[1]}
			wantExit(t, launch(t, cage, hog), proc.Exit{Code: -1, Signal: syscall.SIGKILL, OOM: true})
			if u := usage(t, cage); u.OOMKills == 0 || u.Processes["hog"].OOMKills == 0 || u.Processes["hangs"].OOMKills != 0 || u.Peak < 24<<20 {
				t.Errorf("usage = %+v", u)
			}
			bystander.Stop(t.Context(), syscall.SIGKILL, 0)
			wantExit(t, bystander, killed)
			hog.Command = actor("killed").Command
			wantExit(t, launch(t, cage, hog), killed) // the old kill is not its successor's
		})
	}
}

func TestReservedProcessHasItsCgroupBeforeItStarts(t *testing.T) {
	cage := openCapped(t, roomy)
	must(t, cage.Reserve("hog"))
	_, err := os.Stat(filepath.Join(cage.Info().Path, "p-hog"))
	must(t, err)
	p := launch(t, cage, proc.Spec{Name: "hog", Command: play(t, "hog", "64"), Limits: cgroup.Limits{Memory: 16 << 20}})
	if exit := p.wait(); !exit.OOM {
		t.Errorf("its own cap did not take: it %s", exit)
	}
}

func TestUncappedProcessIsOutsideTheCap(t *testing.T) {
	cage := openCapped(t, cgroup.Limits{CPU: 1, Memory: 16 << 20})
	launch(t, cage, proc.Spec{Name: "mock", Command: play(t, "hog", "32"), Uncapped: true}).ready()
	if u := usage(t, cage); u.Memory != 0 || u.CPU != 0 {
		t.Errorf("usage = %+v", u)
	}
}

func TestProcessIsCagedFromItsFirstInstruction(t *testing.T) {
	cage := openCapped(t, roomy)
	own, err := os.ReadFile("/proc/self/cgroup")
	must(t, err)
	leaf := "/" + filepath.Base(cage.Scratch()) + "/p-cat"
	for range 20 {
		p := launch(t, cage, proc.Spec{Name: "cat", Command: []string{"cat", "/proc/self/cgroup"}})
		p.wait()
		checked := 0
		for line := range strings.Lines(string(own)) {
			parts := strings.SplitN(strings.TrimSpace(line), ":", 3)
			if strings.Contains(parts[1], "cpuacct") || parts[1] == "cpu" || parts[1] == "memory" || cage.Info().Version == "v2" {
				parts[2] = filepath.Join(strings.TrimSuffix(parts[2], "perfcage-harness"), leaf)
				checked++
				if !strings.Contains(p.output(), strings.Join(parts, ":")+"\n") {
					t.Fatalf("the process was not in %s, but in:\n%s", parts, p.output())
				}
			}
		}
		if checked == 0 {
			t.Fatalf("no hierarchy to check in:\n%s", own)
		}
	}
}

func TestCapAboveTheHostRunsAndSaysWhatBinds(t *testing.T) {
	asked := cgroup.Limits{CPU: float64(2 * runtime.NumCPU()), Memory: 1 << 50}
	cage := openCapped(t, asked)
	wantExit(t, launch(t, cage, actor("fails")), proc.Exit{Code: 3})
	info := cage.Info()
	if info.Binding.CPU > float64(runtime.NumCPU()) || info.Binding.CPU == 0 || info.Binding.Memory >= asked.Memory || len(info.Notes) != 2 {
		t.Errorf("info = %+v", info)
	}
	small := cgroup.Limits{CPU: 0.25, Period: 40 * time.Millisecond, Memory: 32 << 20}
	if info := openCapped(t, small).Info(); info.Applied != small || info.Binding != small || info.Notes != nil {
		t.Errorf("beside it, a small cage has %+v", info)
	}
}

func TestVerifySeesAChangedCapAndCloseRemovesTheCgroup(t *testing.T) {
	cage := openCapped(t, cgroup.Limits{CPU: 0.5, Memory: 64 << 20})
	must(t, cage.Verify())
	control(t, cage, "cpu.cfs_quota_us", "-1", "cpu.max", "max")
	if err := cage.Verify(); err == nil || !strings.Contains(err.Error(), "from 50% to none") {
		t.Errorf("Verify = %v", err)
	}
	must(t, cage.Close())
	if _, err := os.Stat(cage.Info().Path); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the cgroup after Close: %v", err)
	}
	if _, err := cage.Usage(); err == nil || cage.Verify() == nil {
		t.Error("a cgroup that is gone reads as if it were there")
	}
}

func TestAnotherUserGetsItsFolderAndNothingBehindALink(t *testing.T) {
	cage := openCapped(t, roomy)
	own, other := filepath.Join(cage.Scratch(), "own"), filepath.Join(cage.Scratch(), "other")
	must(t, errors.Join(os.Mkdir(own, 0o700), os.Mkdir(other, 0o700), os.Symlink(other, filepath.Join(own, "link"))))
	spec := proc.Spec{Name: "db", User: "54321", Own: own, Dir: own, Command: shell("id -u; touch mine; ! touch link/theirs 2>/dev/null")}
	if os.Geteuid() != 0 {
		if _, err := cage.Start(spec); err == nil || !strings.Contains(err.Error(), "only root") {
			t.Errorf("error = %v", err)
		}
		return
	}
	p := launch(t, cage, spec)
	wantExit(t, p, proc.Exit{})
	if p.output() != "54321\n" {
		t.Errorf("output = %q", p.output())
	}
}

func TestHundredCagesGrowNeitherDescriptorsNorGoroutines(t *testing.T) {
	cycle := func() (descriptors, goroutines int) {
		suite.Need(t, "CGROUP")
		cage, err := proc.Host().Open(t.Context(), roomy)
		must(t, err)
		launch(t, cage, actor("hangs"))
		usage(t, cage)
		must(t, cage.Close())
		entries, err := os.ReadDir("/proc/self/fd")
		must(t, err)
		return len(entries), runtime.NumGoroutine()
	}
	descriptors, goroutines := cycle()
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a finalizer would hide a leaked file
	runs := 100
	if testing.Short() {
		runs = 10
	}
	var d, g int
	for range runs {
		d, g = cycle()
	}
	if d > descriptors || g > goroutines+4 { // the last run's may be on their way out
		t.Errorf("descriptors went from %d to %d, goroutines from %d to %d", descriptors, d, goroutines, g)
	}
}

func BenchmarkOpenAndClose(b *testing.B) {
	suite.Need(b, "CGROUP")
	for b.Loop() {
		cage, err := proc.Host().Open(b.Context(), roomy)
		must(b, err)
		must(b, cage.Close())
	}
}

func BenchmarkUsageOfFourProcesses(b *testing.B) {
	for name, limits := range map[string]cgroup.Limits{"capped": roomy, "uncapped": {}} {
		b.Run(name, func(b *testing.B) {
			cage := openCapped(b, limits)
			for _, name := range []string{"a", "b", "c", "d"} {
				launch(b, cage, proc.Spec{Name: name, Command: actor("hangs").Command}).ready()
			}
			for b.Loop() {
				usage(b, cage)
			}
		})
	}
}
