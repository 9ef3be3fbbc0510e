package perf

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/study"
	"github.com/perfcage/perfcage/internal/system/proc/fake"
)

const ms = time.Millisecond

// stage is the engine on scripted processes and a scripted clock.
type stage struct {
	*testing.T
	*fake.Runtime
	options Options
}

// scripted runs a subtest on a stage, and checks at its end that every cage was closed.
func scripted(t *testing.T, name string, test func(s stage)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			s := stage{T: t, Runtime: &fake.Runtime{Scripts: map[string][]fake.Script{}}}
			s.options = study.Scripted(Options{Artifacts: t.TempDir(), Lock: t.TempDir()}, s.Runtime)
			test(s)
			if s.OpenCages() != 0 {
				t.Errorf("%d cages are still open", s.OpenCages())
			}
		})
	})
}

func (s stage) script(name string, starts ...fake.Script) { s.Scripts[name] = starts }

func (s stage) run(scenario Scenario) *analyze.Report { return s.runUntil(s.Context(), scenario) }

func (s stage) runUntil(ctx context.Context, scenario Scenario) *analyze.Report {
	s.Helper()
	report, err := Run(ctx, scenario, s.options)
	if err != nil {
		s.Fatal(err)
	}
	return report
}

// expect checks the exit code, and that each text is among the reasons and warnings.
func (s stage) expect(r *analyze.Report, code int, texts ...string) {
	s.Helper()
	said := strings.Join(slices.Concat(r.Reasons, r.Warnings), "\n")
	if r.ExitCode() != code || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(said, text) }) {
		s.Fatalf("exit %d, want %d with %q; it said:\n%s", r.ExitCode(), code, texts, said)
	}
}

func (s stage) expectEvents(want string) {
	s.Helper()
	if got := strings.Join(s.Events(), ", "); got != want {
		s.Errorf("events:\n got %s\nwant %s", got, want)
	}
}

func (s stage) read(path string) string {
	s.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		s.Fatal(err)
	}
	return string(content)
}

// pause is time.Sleep that ends with ctx, on the scripted clock.
func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func taking(d time.Duration) Func {
	return func(ctx context.Context, _ Op) error { return pause(ctx, d) }
}

// dbAndAPI is up after 2 s, warms up until 3 s and is measured until 5 s.
func dbAndAPI() Scenario {
	return Scenario{
		Name:      "shop",
		Limits:    Limits{CPU: 1.5, Memory: 256 << 20},
		Processes: []Process{{Name: "db", Command: []string{"db"}}, {Name: "api", Command: []string{"api"}}},
		Load:      Load{Target: taking(5 * ms), Rate: 50, Warmup: time.Second, Duration: 2 * time.Second},
		SLOs:      []string{"p50 < 10ms"},
	}
}
