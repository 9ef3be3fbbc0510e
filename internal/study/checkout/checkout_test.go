package checkout

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/perfcage/perfcage/internal/study/footprint"
)

func TestABuildIsKeptOnlyWhileItIsAsItWasLeft(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip(err)
	}
	t.Setenv("PERF_CACHE", t.TempDir())
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	shell := func(dir, script string) error {
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir = dir
		return cmd.Run()
	}
	repository, installed := t.TempDir(), filepath.Join(t.TempDir(), "installed")
	if err := shell(repository, "git init -q; echo 1 >source; git add .; git -c user.name=t -c user.email=t@example.com commit -qm base"); err != nil {
		t.Fatal(err)
	}
	rev, err := Find(t.Context(), repository, "HEAD")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		when, recipe string
		builds       bool
		then         string
	}{
		{"at first", "a", true, "mkdir data; touch data/rows"},
		{"after a run added files", "a", false, "test ! -e data; echo more >>source"},
		{"after a run changed a file", "a", true, "test $(cat source) = 1; echo other >" + installed},
		{"after its product was replaced", "a", true, ""},
		{"for another recipe", "b", true, "rm ../state.json"},
		{"after a holder was killed", "b", true, ""},
	} {
		tree, err := rev.Open(t.Context(), "", false)
		if err != nil {
			t.Fatal(err)
		}
		built := false
		err = tree.Build(t.Context(), c.recipe, func() []string { return []string{installed} }, func() error {
			built = true
			return shell(tree.Dir(), "mkdir out; cp source "+installed)
		})
		if err == nil {
			err = shell(tree.Dir(), c.then)
		}
		tree.Close()
		if err != nil || built != c.builds || footprint.Within(repository, tree.Dir()) {
			t.Errorf("%s: built is %v in %s: %v", c.when, built, tree.Dir(), err)
		}
	}
}
