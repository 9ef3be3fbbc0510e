package study

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/internal/engine"
	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/target"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/study/checkout"
)

// repository holds server.js. Beside it lie key.pem and the compiled bin/api, which git does not hold.
func repository(t *testing.T) string {
	t.Setenv("PERF_CACHE", t.TempDir())
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	cmd := exec.Command("sh", "-ec", `git init -q; echo >server.js; git add .; git -c user.name=t -c user.email=t@example.com commit -qm base
		echo >key.pem; mkdir bin; cp /bin/sh bin/api`)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return dir
}

func planIn(t *testing.T, dir string, build []scenario.Step, command ...string) *scenario.Plan {
	plan, err := scenario.Resolve(scenario.Spec{
		Dir: dir, Build: build, Processes: []scenario.Process{{Name: "api", Run: scenario.Step{Command: command}}},
		Load: scenario.Load{Workload: target.Workload{Operation: target.HTTP{URL: "http://${api.addr}/"}}, Plan: load.Plan{Count: 1}},
	}, scenario.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestAnAbsolutePathLeadsToTheBasesOwnFile(t *testing.T) {
	for _, built := range []bool{true, false} {
		dir := repository(t)
		rev, err := checkout.Find(t.Context(), dir, "HEAD")
		if err != nil {
			t.Fatal(err)
		}
		tree, err := rev.Open(t.Context(), "test", false)
		if err != nil {
			t.Fatal(err)
		}
		defer tree.Close()
		var build []scenario.Step
		if built {
			build = []scenario.Step{{Command: []string{"make"}}}
		}
		command := []string{dir + "/bin/api", dir + "/server.js", dir + "/key.pem"}
		plans, engines := [2]*scenario.Plan{planIn(t, tree.Dir(), build, command...), planIn(t, dir, build, command...)}, [2]*engine.Engine{{}, {}}
		warnings := watchBuilds(InCheckout(t.Context(), tree), plans, engines)
		want := []string{command[0], tree.Dir() + "/server.js", command[2]}
		if built {
			want[0] = tree.Dir() + "/bin/api"
			if err := engines[0].AroundBuild(tree.BuildDir(), func() error { return os.CopyFS(tree.Dir()+"/bin", os.DirFS(dir+"/bin")) }); err != nil {
				t.Fatal(err)
			}
		}
		var got []string
		for _, word := range plans[0].Members()[0].Command.Words {
			got = append(got, word.In(&scenario.Places{}))
		}
		if !slices.Equal(got, want) || strings.Contains(strings.Join(warnings, ""), "the same "+command[0]) == built {
			t.Errorf("built %v: the base runs %q, with warnings %q", built, got, warnings)
		}
	}
}

func TestATrackedArgumentDoesNotMakeHeadsProgramTheBases(t *testing.T) {
	dir := repository(t)
	for program, refused := range map[string]bool{dir + "/bin/api": true, "/bin/sh": false} {
		tree, err := moveToBase(t.Context(), planIn(t, dir, nil, program, "server.js"), "HEAD", "")
		tree.Close()
		if (err != nil) != refused {
			t.Errorf("%s: %v", program, err)
		}
	}
}
