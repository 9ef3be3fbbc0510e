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
	"github.com/perfcage/perfcage/internal/scenario/schema"
)

const cyrillic = "name\n\xc8\xe2\xe0\xed\n" // in Windows-1251

// scenarioWithData names its data file through a variable, whose value no warning may hold.
func scenarioWithData(t *testing.T, content string) (schema.Scenario, Options) {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("FIXTURES", dir)
	if err := os.WriteFile(filepath.Join(dir, "users.csv"), []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	call := func(context.Context, schema.Op) error { time.Sleep(time.Millisecond); return nil }
	s := schema.Scenario{Load: schema.Load{Target: schema.Func(call), Data: "${env.FIXTURES}/users.csv", Count: 20}}
	return s, Options{Artifacts: t.TempDir(), Lock: dir, plainTimers: true}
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
			s, options := scenarioWithData(t, c.checked)
			plan, err := planRun(t.Context(), s, options)
			if err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(os.ExpandEnv("$FIXTURES/users.csv"), []byte(c.loaded), 0o644); err != nil {
				t.Fatal(err)
			}
			synctest.Test(t, func(t *testing.T) {
				report, err := runPlan(t.Context(), plan, options, nil)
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
		s, options := scenarioWithData(t, cyrillic)
		synctest.Test(t, func(t *testing.T) {
			c, err := Compare(t.Context(), s, s, CompareOptions{Options: options})
			if err != nil || c.Rounds < 2 || !slices.Equal(c.Warnings, once) {
				t.Errorf("got %+v, %v", c, err)
			}
		})
	})
}
