package study

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/target"
	"github.com/perfcage/perfcage/internal/scenario"
)

func TestABuildThatReplacesTheOtherSidesProgramIsRefused(t *testing.T) {
	for name, c := range map[string]struct {
		command        []string
		output, second string
		refused        bool
	}{
		"an absolute path":       {[]string{"${env.OUT}/api"}, "$OUT/api", "new", true},
		"a program on the PATH":  {[]string{"api"}, "$OUT/api", "new", true},
		"a link":                 {[]string{"link/api"}, "$OUT/api", "new", true},
		"a shell's command":      {[]string{"sh", "-c", "exec $OUT/api -v"}, "$OUT/api", "new", true},
		"a script that calls it": {[]string{"./start"}, "$OUT/api", "new", true},
		"a shared folder":        {[]string{"java", "-cp", "${env.OUT}"}, "$OUT/Api.class", "new", true},
		"the same bytes again":   {[]string{"api"}, "$OUT/api", "old", false},
		"a folder for each":      {[]string{"./own"}, "own", "new", false},
	} {
		t.Run(name, func(t *testing.T) {
			out := t.TempDir()
			t.Setenv("OUT", out)
			t.Setenv("PATH", out+string(filepath.ListSeparator)+os.Getenv("PATH"))
			var b builds
			for range 2 {
				plan, err := scenario.Resolve(scenario.Spec{
					Dir: t.TempDir(), Build: []scenario.Step{{Command: []string{"make"}}},
					Processes: []scenario.Process{{Name: "api", Run: scenario.Step{Command: c.command}}},
					Load:      scenario.Load{Workload: target.Workload{Operation: target.HTTP{URL: "http://${api.addr}/"}}, Plan: load.Plan{Count: 1}},
				}, scenario.Options{})
				if err != nil {
					t.Fatal(err)
				}
				b.versions = append(b.versions, &version{plan: plan})
			}
			build := func(side int, content string) error {
				return b.build(t.Context(), b.versions[side], t.TempDir(), func() error {
					cmd := exec.Command("sh", "-ec", `ln -sfn "$OUT" link; echo 'exec "$OUT/api"' >start; echo `+content+" >"+c.output+"; chmod +x start "+c.output)
					cmd.Dir = b.versions[side].plan.Dir
					return cmd.Run()
				})
			}
			if err := build(0, "old"); err != nil {
				t.Fatal(err)
			}
			for try := range 2 {
				if err := build(1, c.second); (err != nil) != c.refused {
					t.Errorf("try %d: %v", try+1, err)
				}
			}
		})
	}
}

func TestPathsAreSwappedOnlyWhereTheyStandWhole(t *testing.T) {
	swap := swapPaths([]string{"/b/1/api", "/b/2/api", "/b/1", "/b/2"})
	for text, want := range map[string]string{
		"exec /b/1/api -v": "exec /b/2/api -v", "--plugin=/b/1/api": "--plugin=/b/2/api", "/b/1:/bin": "/b/2:/bin", "/b/10/api": "/b/10/api",
	} {
		if got := swap(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestASuitesFalseAlarmsStayWithinOnePercent(t *testing.T) {
	sum := 0.0
	for k := range int64(100_000) {
		sum += allowance(k + 1)
	}
	if sum > 0.01 || sum < 0.0099 {
		t.Errorf("they add up to %v", sum)
	}
}
