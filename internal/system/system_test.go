package system

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/capture"
	"github.com/perfcage/perfcage/internal/capture/journal"
	"github.com/perfcage/perfcage/internal/capture/logfile"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/system/proc/fake"
	"github.com/perfcage/perfcage/internal/text/redact"
)

const ms = time.Millisecond

type scripts = map[string][]fake.Script

// up is a server that is ready at once.
var up = fake.Script{Output: "up\n"}

// server is ready once it has printed "up", and 100 ms have passed.
func server(name string) schema.Process {
	return schema.Process{
		Name:    name,
		Command: []string{"true"},
		Ready:   schema.Ready{Log: "up", Stable: 100 * ms, Timeout: 5 * time.Second},
	}
}

// round is a system on the fake runtime, after Start.
type round struct {
	*System
	err     error
	run     *artifacts.Run
	runtime *fake.Runtime
}

// withSystem starts a system on a scripted clock, and stops it after the test. Its load is never sent.
func withSystem(t *testing.T, spec schema.Scenario, scripts scripts, test func(*testing.T, round)) {
	t.Helper()
	spec.Load = schema.Load{Target: schema.HTTP{URL: "http://shop.test/"}, Duration: time.Minute}
	plan, err := scenario.Resolve(spec, scenario.Options{})
	must(t, err)
	synctest.Test(t, func(t *testing.T) {
		r := round{run: &artifacts.Run{Dir: t.TempDir(), Epoch: time.Now()}, runtime: &fake.Runtime{Scripts: scripts}}
		r.run.Scenario.Processes = make([]artifacts.Process, len(plan.Members()))
		cage, err := r.runtime.Open(t.Context(), plan.Limits)
		must(t, err)
		defer func() { must(t, cage.Close()) }()
		ctx, abort := context.WithCancelCause(t.Context())
		defer abort(nil)
		secrets := new(redact.Set)
		r.System, r.err = Start(ctx, Setting{
			Journal: journal.New(r.run, secrets, abort),
			Plan:    plan,
			Places:  &scenario.Places{Scratch: cage.Scratch()},
			Cage:    cage,
			History: &History{},
			Taps: &capture.Taps{
				Log:   func(string) (*logfile.File, error) { return logfile.New(discard{io.Discard}, secrets), nil },
				Start: func(_ *scenario.Member, _ map[string]string, start func()) { start() },
			},
		})
		defer r.Stop(ctx)
		test(t, r)
	})
}

type discard struct{ io.Writer }

func (discard) Close() error { return nil }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func processes(list ...schema.Process) schema.Scenario { return schema.Scenario{Processes: list} }

// expectEvents checks all that the runtime was asked to do since it opened the cage.
func (r round) expectEvents(t *testing.T, want string) {
	t.Helper()
	if got := strings.Join(r.runtime.Events()[1:], ", "); got != want {
		t.Errorf("at %s:\n got %s\nwant %s", r.Now(), got, want)
	}
}

func TestProcessesStartInOrderWithTheirStepsAndStopInReverse(t *testing.T) {
	db := server("db")
	db.Before = []schema.Step{{Command: []string{"true", "init"}}}
	db.After = []schema.Step{{Command: []string{"true", "migrate"}}}
	db.StopSignal = "SIGINT"
	withSystem(t, processes(db, server("api")), scripts{
		"db":      {{ReadyAfter: time.Second, ReadyOutput: "up\n"}},
		"db.step": {fake.ExitAfter(time.Second, 0)},
		"api":     {up},
	}, func(t *testing.T, r round) {
		must(t, r.err)
		// Readiness is polled, at most 50 ms apart.
		if now := r.Now(); now < 3200*ms || now > 3350*ms {
			t.Errorf("two steps, a start-up and two stable times took %s", now)
		}
		if took := r.run.Scenario.Processes[0].Startup; took < time.Second || took > 1050*ms {
			t.Errorf("db's start-up took %s", took)
		}
		r.Stop(t.Context())
		r.expectEvents(t, "start db.step, start db, start db.step, start api, stop api SIGTERM, stop db SIGINT")
		var capped []string
		for _, spec := range r.runtime.Spawned() {
			if !spec.Uncapped {
				capped = append(capped, spec.Name)
			}
		}
		if !slices.Equal(capped, []string{"db", "api"}) || len(r.run.Exits)+len(r.run.Warnings) > 0 {
			t.Errorf("capped %q, exits %v, warnings %q", capped, r.run.Exits, r.run.Warnings)
		}
	})
}

func TestAFailedStartSaysWhyAndStartsNothingMore(t *testing.T) {
	done := fake.ExitAfter(0, 0)
	for want, c := range map[string]struct{ step, db fake.Script }{
		"db's step init exited with status 2; the end of its log:\nno table": {fake.Script{Output: "no table\n", Exit: &proc.Exit{Code: 2}}, up},
		"db's step init did not finish within 3s; it printed nothing":        {fake.Script{}, up},
		"db could not be started: no such program":                           {done, fake.Script{StartErr: errors.New("no such program")}},
		`db was not ready within 5s (no line of its output matches "up")`:    {done, fake.Script{}},
		ErrDied.Error(): {done, fake.ExitAfter(time.Second, 1)},
	} {
		db := server("db")
		db.Before = []schema.Step{{Name: "init", Command: []string{"true"}, Timeout: 3 * time.Second}}
		withSystem(t, processes(db, server("api")), scripts{"db.step": {c.step}, "db": {c.db}}, func(t *testing.T, r round) {
			if r.err == nil || !strings.HasPrefix(r.err.Error(), want) || slices.Contains(r.runtime.Events(), "start api") {
				t.Errorf("got %v after %q, want %s", r.err, r.runtime.Events(), want)
			}
		})
	}
}

func TestACommandProbeMustHoldForTheWholeStableTime(t *testing.T) {
	db := server("db")
	db.Ready = schema.Ready{Command: []string{"true"}, Stable: time.Second}
	probes := []fake.Script{fake.ExitAfter(0, 0), fake.ExitAfter(900*ms, 1), fake.ExitAfter(0, 0)}
	withSystem(t, processes(db), scripts{"db.step": probes}, func(t *testing.T, r round) {
		must(t, r.err)
		if now := r.Now(); now < 1900*ms || now > 2050*ms || !r.History.flapped.Load() {
			t.Errorf("ready at %s, after a probe that failed at 900ms", now)
		}
	})
}

func TestALostPortStartsTheSystemAgain(t *testing.T) {
	api := server("api")
	api.Command = []string{"true", "${self.addr}"}
	withSystem(t, processes(api), scripts{"api": {{Owner: proc.OtherProgram}, up}}, func(t *testing.T, r round) {
		must(t, r.err)
		r.expectEvents(t, "start api, stop api SIGTERM, start api")
		if len(r.run.Warnings) != 1 || !strings.Contains(r.run.Warnings[0], "started again on new ports") {
			t.Errorf("warnings %q", r.run.Warnings)
		}
	})
}

func TestADeathUnderLoadEndsTheRound(t *testing.T) {
	dying := fake.OOMAfter(2 * time.Second)
	dying.Output = "up\n"
	withSystem(t, processes(server("api")), scripts{"api": {dying}}, func(t *testing.T, r round) {
		must(t, r.err)
		end := r.Load()
		<-r.Alive().Done()
		end()
		want := []artifacts.Exit{{Process: "api", At: 2 * time.Second, How: "was OOM-killed", OOM: true, UnderLoad: true, Log: "up"}}
		if !slices.Equal(r.run.Exits, want) || !errors.Is(context.Cause(r.Alive()), ErrDied) {
			t.Errorf("exits %+v, cause %v", r.run.Exits, context.Cause(r.Alive()))
		}
		if _, err := os.Stat(filepath.Join(r.run.Dir, artifacts.RunFile)); err != nil {
			t.Errorf("the death was not saved: %v", err)
		}
	})
}

func TestAProcessThatIgnoresItsSignalIsKilledAfterItsGrace(t *testing.T) {
	withSystem(t, processes(server("api")), scripts{"api": {{Output: "up\n", IgnoreStop: true}}}, func(t *testing.T, r round) {
		must(t, r.err)
		start := r.Now()
		r.Stop(t.Context())
		if took := r.Now() - start; took != 5*time.Second || !strings.Contains(strings.Join(r.run.Warnings, ""), "within 5s of SIGTERM") {
			t.Errorf("stopped in %s, with warnings %q", took, r.run.Warnings)
		}
	})
}

func TestFaultsHappenOnTimeAndOverlappingOnesDoNotUndoEachOther(t *testing.T) {
	const s = time.Second
	type faults = []schema.Fault
	for name, c := range map[string]struct {
		faults faults
		events map[time.Duration]string // those of each second
	}{
		"a delayed restart": {
			faults{{At: s, Restart: "api", For: 2 * s}},
			map[time.Duration]string{s: "stop api SIGKILL", 3 * s: "start api"},
		},
		"a kill while it is down": {
			faults{{At: s, Restart: "api", For: 2 * s}, {At: 2 * s, Kill: "api"}},
			map[time.Duration]string{s: "stop api SIGKILL"},
		},
		"two pauses": {
			faults{{At: s, Pause: "api", For: 2 * s}, {At: 2 * s, Pause: "api", For: 2 * s}},
			map[time.Duration]string{s: "pause api", 2 * s: "pause api", 4 * s: "resume api"},
		},
		"a quota within another": {
			faults{{At: s, CPU: 1, For: 3 * s}, {At: 2 * s, CPU: 0.5, For: s}},
			map[time.Duration]string{s: "cpu 1", 2 * s: "cpu 0.5", 3 * s: "cpu 1", 4 * s: "cpu 4"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			spec := processes(server("api"))
			spec.Faults = c.faults
			withSystem(t, spec, scripts{"api": {up}}, func(t *testing.T, r round) {
				must(t, r.err)
				start, want := r.Now(), "start api"
				stop := r.StartFaults()
				for at := s; at <= 5*s; at += s {
					time.Sleep(s) // on the scripted clock
					synctest.Wait()
					if event := c.events[at]; event != "" {
						want += ", " + event
					}
					r.expectEvents(t, want)
				}
				stop()
				if len(r.run.Faults) != len(c.faults) || r.run.Faults[0].At != start+s || len(r.run.Exits)+len(r.run.Problems) > 0 {
					t.Errorf("faults %v, exits %v, problems %q", r.run.Faults, r.run.Exits, r.run.Problems)
				}
			})
		})
	}
}

func TestAFaultThatNeverHappenedIsAProblem(t *testing.T) {
	spec := processes(server("api"))
	spec.Faults = []schema.Fault{{At: 30 * time.Second, Kill: "api"}}
	withSystem(t, spec, scripts{"api": {up}}, func(t *testing.T, r round) {
		must(t, r.err)
		r.StartFaults()()
		if !slices.Equal(r.run.Problems, []string{"the load ended before the fault at 30s, so it never happened"}) {
			t.Errorf("problems %q", r.run.Problems)
		}
	})
}
