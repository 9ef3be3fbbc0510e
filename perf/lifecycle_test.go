package perf

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/perfcage/perfcage/internal/system/cgroup"
	"github.com/perfcage/perfcage/internal/system/clock"
	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/system/proc/fake"
)

func TestOrderlyRun(t *testing.T) {
	scripted(t, "starts in order, stops in reverse, and measures only the window", func(s stage) {
		scenario := dbAndAPI()
		scenario.Build = []Step{{Command: []string{"make"}}}
		scenario.Processes[0].Before, scenario.Processes[0].After = []Step{{Command: []string{"init"}}}, []Step{{Command: []string{"seed"}}}
		scenario.Processes[0].StopSignal = "int"
		s.script("build", fake.ExitAfter(time.Second, 0))
		s.script("db.step", fake.ExitAfter(time.Second, 0))
		s.script("api", fake.Script{Cores: 0.5, Memory: 10 << 20})
		r := s.run(scenario)
		s.expect(r, 0)
		s.expectEvents("open, open, start build, start db.step, start db, start db.step, start api, stop api SIGTERM, stop db SIGINT, close, close")
		if r.Load.Planned != 100 || r.Load.P50 != 5*ms || r.Resources.CPUCores != 0.5 || r.Resources.CPUPerOp != 10*ms || r.Uncapped {
			s.Errorf("load %+v, resources %+v", r.Load, r.Resources)
		}
		for _, spec := range s.Spawned() {
			if isStep := spec.Name != "db" && spec.Name != "api"; spec.Uncapped != isStep {
				s.Errorf("%s: uncapped is %v", spec.Name, spec.Uncapped)
			}
		}
	})
	scripted(t, "no load before a slow process is ready and has stayed so", func(s stage) {
		scenario, start := dbAndAPI(), time.Now()
		scenario.Processes[1].Ready = Ready{Log: `listening`, Stable: 3 * time.Second}
		s.script("api", fake.Script{ReadyAfter: 10 * time.Second, ReadyOutput: "listening\n"})
		scenario.Load.Target = Func(func(context.Context, Op) error {
			if time.Since(start) < 14*time.Second {
				s.Errorf("load after %s", time.Since(start))
			}
			return nil
		})
		s.expect(s.run(scenario), 0)
	})
	scripted(t, "a process that ignores SIGTERM is killed after its grace", func(s stage) {
		s.script("api", fake.Script{IgnoreStop: true})
		start := time.Now()
		s.expect(s.run(dbAndAPI()), 0, "api did not stop within 5s of SIGTERM")
		if took := time.Since(start); took < 10*time.Second || took > 11*time.Second {
			s.Errorf("took %s", took)
		}
	})
	scripted(t, "the warning names the stop signal as it was written", func(s stage) {
		scenario := dbAndAPI()
		scenario.Processes[1].StopSignal = "quit"
		s.script("api", fake.Script{IgnoreStop: true})
		s.expect(s.run(scenario), 0, "api did not stop within 5s of quit")
	})
	scripted(t, "GOMAXPROCS follows the quota unless it is set", func(s stage) {
		s.Setenv("GOMAXPROCS", "")
		scenario := dbAndAPI()
		scenario.Processes[1].Env = map[string]string{"GOMAXPROCS": "7"}
		scenario.Processes = append(scenario.Processes,
			Process{Name: "small", Command: []string{"x"}, Limits: Limits{CPU: 0.2}}, Process{Name: "mock", Command: []string{"x"}, Uncapped: true})
		s.expect(s.run(scenario), 0)
		least := strconv.Itoa(min(2, runtime.NumCPU())) // Go goes no lower for a quota
		for i, want := range []string{least, "7", least, ""} {
			if spec := s.Spawned()[i]; !slices.Contains(spec.Env, "GOMAXPROCS="+want) {
				s.Errorf("%s lacks GOMAXPROCS=%s", spec.Name, want)
			}
		}
	})
	scripted(t, "a variable's value reaches the process and no stored file", func(s stage) {
		s.Setenv("SHOP_TOKEN", "hunter2-hunter2")
		scenario := dbAndAPI()
		scenario.Processes[1].Command = []string{"api", "-token=${env.SHOP_TOKEN}"}
		scenario.Load.Target = Func(func(context.Context, Op) error { return errors.New("bad token hunter2-hunter2") })
		s.script("api", fake.Script{Output: "token is hunter2-hunter2\n"})
		r := s.run(scenario)
		s.expect(r, 1, "bad token [redacted]")
		if s.Spawned()[1].Command[1] != "-token=hunter2-hunter2" {
			s.Errorf("command %q", s.Spawned()[1].Command)
		}
		files, _ := filepath.Glob(r.Dir + "/*.*")
		for _, file := range append(files, r.Dir+"/logs/api.log") {
			if strings.Contains(s.read(file), "hunter2") {
				s.Errorf("%s holds the secret", file)
			}
		}
	})
}

func TestFailClosed(t *testing.T) {
	scripted(t, "without a cap nothing is spawned, not even the build", func(s stage) {
		s.OpenErr = errors.New("cgroups are read-only")
		scenario := dbAndAPI()
		scenario.Build = []Step{{Command: []string{"make"}}}
		s.expect(s.run(scenario), 3, "nothing was started: cgroups are read-only")
		if len(s.Spawned()) > 0 {
			s.Errorf("spawned %v", s.Spawned())
		}
	})
	scripted(t, "opting out runs, and says so", func(s stage) {
		s.OpenErr, s.options.Uncapped = errors.New("cgroups are read-only"), true
		r := s.run(dbAndAPI())
		var page strings.Builder
		s.expect(r, 0)
		if Print(&page, r) != nil || !strings.Contains(page.String(), "UNCAPPED") {
			s.Errorf("page:\n%s", &page)
		}
	})
	scripted(t, "a cap that changed makes a pass invalid", func(s stage) {
		s.Verify = func(time.Duration) error { return errors.New("cpu.max is gone") }
		s.expect(s.run(dbAndAPI()), 3, "the cap did not hold: cpu.max is gone")
	})
	scripted(t, "counters that cannot be read", func(s stage) {
		s.Usage = func(time.Duration) (cgroup.Usage, error) { return cgroup.Usage{}, errors.New("no such group") }
		s.expect(s.run(dbAndAPI()), 3, "no such group")
	})
	scripted(t, "artifacts that cannot be written", func(s stage) {
		s.options.Artifacts = filepath.Join(os.DevNull, "runs")
		s.expect(s.run(dbAndAPI()), 3, "could not be stored", "PERF_ARTIFACTS")
		s.expectEvents("")
	})
}

func TestStartUpFailures(t *testing.T) {
	crash := fake.ExitAfter(100*ms, 3)
	crash.Output = "starting\nno such table\n"
	for name, c := range map[string]struct {
		db   fake.Script
		want []string
	}{
		"an exit shows the log":    {crash, []string{"db exited with status 3 during start-up", "no such table"}},
		"an OOM kill is named":     {fake.OOMAfter(100 * ms), []string{"db was OOM-killed during start-up", "256M"}},
		"a daemon gets a hint":     {fake.ExitAfter(0, 0), []string{"stay in the foreground"}},
		"a hang names the probe":   {fake.Script{Output: "waiting\n"}, []string{"db was not ready within 1m0s", `matches "up"`, "waiting"}},
		"a program that is absent": {fake.Script{StartErr: errors.New("not on PATH")}, []string{"db could not be started: not on PATH"}},
	} {
		scripted(t, name, func(s stage) {
			scenario := dbAndAPI()
			scenario.Processes[0].Ready.Log = "up"
			s.script("db", c.db)
			r := s.run(scenario)
			s.expect(r, 3, c.want...)
			if slices.Contains(s.Events(), "start api") || len(r.Reasons) != 1 {
				s.Errorf("events %v, reasons %q", s.Events(), r.Reasons)
			}
		})
	}
	scripted(t, "a secret that only the load uses is blanked though no load began", func(s stage) {
		s.Setenv("SHOP_TOKEN", "hunter2-hunter2")
		scenario, leaky := dbAndAPI(), fake.ExitAfter(0, 1)
		scenario.Load.Target = HTTP{URL: "http://${api.addr}/?key=${env.SHOP_TOKEN}"}
		leaky.Output = "SHOP_TOKEN=hunter2-hunter2\n"
		s.script("db", leaky)
		s.expect(s.run(scenario), 3, "SHOP_TOKEN=[redacted]")
	})
	scripted(t, "what stood in for a reference during validation is no secret", func(s stage) {
		scenario, failing := dbAndAPI(), fake.ExitAfter(0, 1)
		scenario.Load.Target = HTTP{URL: "http://${api.addr}/", Headers: map[string]string{"Authorization": "Peer ${db.addr}"}}
		failing.Output = "cannot reach 127.0.0.1:15432\n"
		s.script("db", failing)
		s.expect(s.run(scenario), 3, "cannot reach 127.0.0.1:15432")
	})
	scripted(t, "a daemon may hold its client's port, unless the client has died", func(s stage) {
		scenario, refused := dbAndAPI(), fake.ExitAfter(100*ms, 125)
		scenario.Processes[0].Command, scenario.Processes[0].Uncapped = []string{"docker", "run", "-p", "${db.port}:5432", "db"}, true
		scenario.Processes[0].Ready.Log, refused.Owner = "up", proc.OtherProgram
		s.script("db", refused, fake.Script{Owner: proc.OtherProgram, Output: "up\n"})
		s.expect(s.run(scenario), 0, "started again on new ports")
	})
	scripted(t, "a step that fails, or never ends", func(s stage) {
		scenario := dbAndAPI()
		scenario.Processes[0].Before = []Step{{Name: "init", Command: []string{"x"}, Timeout: time.Minute}}
		s.script("db.step", crash, fake.Script{})
		s.expect(s.run(scenario), 3, "db's step init exited with status 3", "no such table")
		s.expect(s.run(scenario), 3, "did not finish within 1m0s")
		if slices.Contains(s.Events(), "start db") {
			s.Errorf("events %v", s.Events())
		}
	})
	scripted(t, "a lost port starts the system again on new ones", func(s stage) {
		scenario := dbAndAPI()
		scenario.Processes[0].Command = []string{"db", "${api.addr}"}
		scenario.Processes[1].Command, scenario.Processes[1].Ready.Log = []string{"api", "${api.addr}"}, "up"
		s.script("db", fake.Script{Owner: proc.Nobody})
		s.script("api", fake.Script{Owner: proc.OtherProgram, Output: "up\n"}, fake.Script{Output: "up\n"})
		s.expect(s.run(scenario), 0, "started again on new ports")
		if started := s.Spawned(); len(started) != 4 || started[2].Command[1] != started[3].Command[1] {
			s.Errorf("spawned %v", started)
		}
	})
}

func TestDeathsUnderLoad(t *testing.T) {
	killed := fake.Script{Exit: &proc.Exit{Code: -1, Signal: syscall.SIGKILL}, RunFor: 4 * time.Second}
	for name, c := range map[string]struct {
		db   fake.Script
		want string
		ooms int64
	}{
		"a crash in the warm-up":    {fake.ExitAfter(2500*ms, 2), "db exited with status 2 under load, in the warm-up", 0},
		"an OOM kill":               {fake.OOMAfter(4 * time.Second), "db was OOM-killed under load", 1},
		"a plain SIGKILL is no OOM": {killed, "db was killed by SIGKILL under load", 0},
	} {
		scripted(t, name, func(s stage) {
			s.script("db", c.db)
			r := s.run(dbAndAPI())
			s.expect(r, 1, c.want)
			if r.Resources.OOMKills != c.ooms || len(r.Run.Exits) != 1 {
				s.Errorf("%d OOM kills, exits %+v", r.Resources.OOMKills, r.Run.Exits)
			}
		})
	}
	scripted(t, "the OOM kill of a child fails the run though its parent lives", func(s stage) {
		s.Usage = func(elapsed time.Duration) (cgroup.Usage, error) {
			c := cgroup.Counters{Memory: 1, OOMKills: int64(elapsed / (4 * time.Second))}
			return cgroup.Usage{Counters: c, Processes: map[string]cgroup.Counters{"db": c}}, nil
		}
		s.expect(s.run(dbAndAPI()), 1, "db had a child process OOM-killed")
	})
}

func TestInterruptInEachPhase(t *testing.T) {
	for phase, c := range map[string]struct {
		after       time.Duration
		least, most int
	}{"start": {500 * ms, 0, 0}, "warm-up": {2500 * ms, 0, 0}, "measure": {4 * time.Second, 45, 51}, "stop": {6 * time.Second, 100, 100}} {
		scripted(t, phase, func(s stage) {
			s.script("db", fake.Script{IgnoreStop: true})
			ctx, cancel := context.WithTimeout(s.Context(), c.after)
			defer cancel()
			start := time.Now()
			r := s.runUntil(ctx, dbAndAPI())
			s.expect(r, 130, "interrupted")
			if late := time.Since(start) - c.after; r.Verdict != "invalid" || r.Load.Planned < c.least || r.Load.Planned > c.most || late > clock.InterruptGrace {
				s.Errorf("%s with %d planned, %s after the interrupt", r.Verdict, r.Load.Planned, late)
			}
		})
	}
}

func TestPanicInTheCallersCodeStillTearsDown(t *testing.T) {
	for name, connect := range map[string]Connect{
		"connect": func(context.Context, *System) (Func, func(), error) { panic("boom") },
		"cleanup": func(context.Context, *System) (Func, func(), error) { return taking(ms), func() { panic("boom") }, nil },
	} {
		scripted(t, name, func(s stage) {
			scenario := dbAndAPI()
			scenario.Load.Target = connect
			defer func() {
				if recover() == nil {
					s.Error("the panic was swallowed")
				}
				s.expectEvents("open, start db, start api, stop api SIGTERM, stop db SIGTERM, close")
			}()
			s.run(scenario)
		})
	}
}
