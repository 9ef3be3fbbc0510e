package promises

import (
	"os/exec"
	"path/filepath"
	"testing"
)

func TestDocumentedGoNamesStillCompile(t *testing.T) {
	eachRelease(t, "names.go", func(t *testing.T, r release) {
		expectKept(t, compileErrors(t, r.upgraded(t, "names.go")))
	})
}

func TestGoNamesGuardCanFail(t *testing.T) {
	source := firstRelease.upgraded(t, "names.go") + `
var _ = perf.NeverAName
var _ = perf.Load{NeverAField: 1}
var _ = perf.Load{Rate: "another type"}
`
	expectBroken(t, compileErrors(t, source), "NeverAName", "NeverAField", "another type")
}

// compileErrors compiles one file against today's packages.
func compileErrors(t *testing.T, source string) (broken []string) {
	must(t, noteSources())
	file := filepath.Join(t.TempDir(), "names.go")
	writeFile(t, file, source)
	cmd := exec.CommandContext(t.Context(), "go", "build", "-gcflags=-e", file)
	cmd.Dir = repository
	out, err := cmd.CombinedOutput()
	if err == nil {
		return nil
	}
	if broken = entries(string(out)); len(broken) == 0 {
		t.Fatal(err)
	}
	return broken
}
