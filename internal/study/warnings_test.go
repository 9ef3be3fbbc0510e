package study

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/target"
	"github.com/perfcage/perfcage/internal/scenario"
)

const cyrillic = "name\n\xc8\xe2\xe0\xed\n" // in Windows-1251

// planWithData names its data file through a variable, whose value no warning may hold.
func planWithData(t *testing.T, content string) (*scenario.Plan, Options) {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("FIXTURES", dir)
	if err := os.WriteFile(filepath.Join(dir, "users.csv"), []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	connect := func(context.Context, target.System) (func(context.Context, target.Op) error, func(), error) {
		return func(context.Context, target.Op) error { time.Sleep(time.Millisecond); return nil }, nil, nil
	}
	plan, err := scenario.Resolve(scenario.Spec{Load: scenario.Load{
		Workload: target.Workload{Operation: target.Connect(connect), Data: "${env.FIXTURES}/users.csv"},
		Plan:     load.Plan{Count: 20},
	}}, scenario.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return plan, Options{Artifacts: t.TempDir(), Lock: dir, PlainTimers: true}
}

func TestADataFileThatIsNotUnicodeIsWarnedOfOnce(t *testing.T) {
	once := []string{"${env.FIXTURES}/users.csv is not Unicode and was read as windows-1251, in which its first character beyond ASCII is 'И'; if that is wrong, save it as UTF-8"}
	for name, c := range map[string]struct {
		checked, loaded string
		want            []string
	}{
		"UTF-8 gets no warning":               {"name\nИван\n", "name\nИван\n", nil},
		"Windows-1251 gets one":               {cyrillic, cyrillic, once},
		"a file that a step rewrote gets one": {"name\nIvan\n", cyrillic, once},
	} {
		t.Run(name, func(t *testing.T) {
			plan, options := planWithData(t, c.checked)
			if err := os.WriteFile(os.ExpandEnv("$FIXTURES/users.csv"), []byte(c.loaded), 0o644); err != nil {
				t.Fatal(err)
			}
			synctest.Test(t, func(t *testing.T) {
				report, err := Run(t.Context(), plan, options)
				if err != nil {
					t.Fatal(err)
				}
				stored, err := artifacts.Open(report.Dir)
				if err != nil || report.ExitCode() != 0 || !slices.Equal(report.Warnings, c.want) || !slices.Equal(stored.Warnings, c.want) {
					t.Errorf("%s with the warnings %q, %v; want a pass with %q, also in run.json", report.Verdict, report.Warnings, err, c.want)
				}
			})
		})
	}
	t.Run("a study gets one for all its rounds", func(t *testing.T) {
		plan, options := planWithData(t, cyrillic)
		synctest.Test(t, func(t *testing.T) {
			c, err := Compare(t.Context(), Comparison{Plans: [2]*scenario.Plan{plan, plan}}, options)
			if err != nil || c.Rounds < 2 || !slices.Equal(c.Warnings, once) {
				t.Errorf("got %+v, %v", c, err)
			}
		})
	})
}
