package system

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/capture"
	"github.com/perfcage/perfcage/internal/engine"
	"github.com/perfcage/perfcage/internal/profiles"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/scenario/yaml"
	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/system/view"
)

// explainingRound plays the round that follows a regression, without the comparison that leads to it.
func explainingRound(t *testing.T, s *sandbox, process string, side engine.Side) *artifacts.Run {
	t.Setenv("TMPDIR", s.temp)
	s.own(os.Getpid())
	read, err := yaml.Load(s.write("waits.yaml", `name: waits
processes: [{name: api, `+process+`, ready: {tcp: "${api.addr}", stable: 0}}]
load: {rate: 20, arrival: poisson, seed: 1, warmup: 200ms, duration: 2s, http: "http://${api.addr}/"}`))
	if err != nil {
		t.Fatal(err)
	}
	plan, err := scenario.Resolve(read, scenario.Options{})
	if err != nil {
		t.Fatal(err)
	}
	e := &engine.Engine{Runtime: proc.Host(), Profiling: capture.All, OneRound: true, Side: side}
	defer e.Close()
	run, err := e.Run(t.Context(), plan, filepath.Join(s.Dir, "_artifacts"), nil)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

// viewOnly is a side with a mount namespace, which each process and helper enters through a launcher.
type viewOnly struct{ *view.View }

func (viewOnly) Build(ctx context.Context, _ *scenario.Plan, _ *scenario.Places, run func(context.Context) error) error {
	return run(ctx)
}

func (v viewOnly) Enter(places *scenario.Places, _ context.CancelCauseFunc) error {
	places.View = v.View
	return nil
}

func (viewOnly) Keep() error { return nil }
func (viewOnly) Leave()      {}

// share is the part of a profile that is under a function, and has that innermost frame if one is given.
func share(p *profiles.Profile, function, leaf string) float64 {
	var sum int64
	for _, stack := range p.Stacks {
		under := slices.ContainsFunc(stack.Functions, func(name string) bool { return strings.Contains(name, function) })
		if under && (leaf == "" || stack.Functions[len(stack.Functions)-1] == leaf) {
			sum += stack.Value
		}
	}
	return float64(sum) / float64(max(1, p.Total))
}

func TestWaitsAndLeaksAreNamedInAnyLanguage(t *testing.T) {
	threaded := map[string]string{"plantedSleep": profiles.Sleep, "plantedLock": profiles.Lock, "plantedSync": profiles.Disk}
	const buildGo = `go build -ldflags=-s -o "$0/stripped" ./server`
	for name, c := range map[string]struct {
		needs, prepare, process string
		waits                   map[string]string
		leak                    string
	}{
		"stripped Go":   {"go", buildGo, `command: [./stripped, "${api.port}"]`, threaded, "plantedLeak"},
		"Go with pprof": {"go", buildGo, `command: [./stripped, "${api.port}"], pprof: "http://${api.addr}/debug/pprof"`, threaded, "plantedLeak"},
		"Node": {"node", `cp server.js "$0"`, `command: [node, server.js, "${api.port}"]`,
			map[string]string{"plantedLock": profiles.Lock, "plantedChild": profiles.Child, "plantedSync": profiles.Disk}, "plantedLeak"},
		"Python":             {"py-spy", `cp app.py "$0"`, `command: [python3, app.py, "${api.port}"]`, threaded, "plantedLeak"},
		"gunicorn in a view": {"py-spy gunicorn", `cp app.py "$0"`, `command: [gunicorn, --threads, "4", -b, "${api.addr}", "app:application"]`, threaded, "plantedLeak"},
		// The kernel's stacks name only the methods that have been compiled.
		"JVM": {"jcmd", `javac -d "$0" Main.java`, `command: [java, -Xcomp, "-XX:CompileCommand=compileonly,Main::planted*", Main, "${api.port}"]`, threaded, "plantedLeak"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSandbox(t, strings.Fields(c.needs)...)
			prepare := exec.Command("sh", "-ec", c.prepare, s.Dir)
			prepare.Dir = "testdata/waiting"
			if output, err := prepare.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			var side engine.Side
			if strings.HasSuffix(name, "in a view") {
				v, err := view.Open(view.Spec{Mounts: []view.Mount{{At: s.Dir, From: s.Dir}}})
				if err != nil {
					t.Fatal(err)
				}
				defer v.Close()
				side = viewOnly{v}
			}
			run := explainingRound(t, s, c.process, side)
			all, _ := profiles.ReadDir(filepath.Join(run.Dir, artifacts.ProfilesDir))
			byKind := map[string]*profiles.Profile{}
			for _, p := range all {
				byKind[p.Kind] = p
				t.Log(p.Kind, p.Total, p.Period, p.Top(6))
			}
			waits, faults := byKind[profiles.Wait], byKind[profiles.Faults]
			if waits == nil || faults == nil || byKind[profiles.CPU] == nil || len(run.Warnings) > 0 {
				t.Fatalf("profiles %v; warnings %q", byKind, run.Warnings)
			}
			for function, kind := range c.waits {
				if share(waits, function, kind) == 0 {
					t.Errorf("%s does not wait as %s", function, kind)
				}
			}
			if got := share(waits, "planted", ""); got < 0.6 {
				t.Errorf("only %.2f of the waits are planted, and the rest is idling", got)
			}
			if got := share(byKind[profiles.CPU], "plantedSleep", "") + share(byKind[profiles.CPU], "plantedLock", ""); got > 0.4 && strings.Contains(c.needs, "py-spy") {
				t.Errorf("%.2f of the CPU time is charged to blocked threads", got)
			}
			if got := share(faults, c.leak, "") * float64(faults.Total); got < float64(run.Planned<<21) {
				t.Errorf("%s holds %.0f bytes after %d leaks of 4 MiB", c.leak, got, run.Planned)
			}
			readings, _ := run.Readings()
			first, last := readings[0], readings[len(readings)-1]
			if got := last.Processes["api"].Written - first.Processes["api"].Written; got < int64(run.Planned)*4096 || last.Written < got {
				t.Errorf("%d synced requests wrote %d bytes, of the cage's %d; is TMPDIR on a disk?", run.Planned, got, last.Written)
			}
			if logs, _ := filepath.Glob(filepath.Join(s.Dir, "*.log")); len(logs) > 0 {
				t.Errorf("left behind: %q", logs)
			}
			var report analyze.Report
			s.run("report", "--json", run.Dir).decode(&report)
			if !slices.ContainsFunc(report.Profiles, func(p analyze.Profile) bool { return p.Kind == profiles.Wait && len(p.Top) > 0 }) {
				t.Errorf("the report's profiles: %+v", report.Profiles)
			}
		})
	}
}
