package system

import (
	"fmt"
	"path/filepath"
	"testing"
)

const commitAll = "git add -A; git -c user.name=test -c user.email=test@example.com commit -qm change"

func (s *sandbox) shell(script string) {
	s.t.Helper()
	s.startProgram("bash", "-e", "-c", script).wait().expect(0)
}

// slowedRepository has a service that takes 2 ms at HEAD, and 40 ms in the work tree.
func slowedRepository(t *testing.T) *sandbox {
	s := newSandbox(t, "go", "git")
	s.Env = append(s.Env, "GIT_CONFIG_GLOBAL=/dev/null", "PERF_RUN=1", "PERF_BASE_REF=HEAD", "PERF_RUN_LIST=runs", "PACKAGE=./api")
	s.write("go.mod", "module example.com/gated\n\ngo 1.26\n")
	s.write("api/main.go", fmt.Sprintf(gatedService, 2))
	s.shell("git init -q; " + commitAll)
	s.write("api/main.go", fmt.Sprintf(gatedService, 40))
	return s
}

func (s *sandbox) gated(test string, variables ...string) outcome {
	s.t.Helper()
	return s.startProgram("env", append(variables, binary(s.t, "./test/system/testdata/gated.test"), "-test.v", "-test.run="+test)...).wait()
}

func TestARegressionFromTheBaseFailsTheTestAndItsSummary(t *testing.T) {
	s := slowedRepository(t)
	s.gated("Built").expect(1, "REGRESSION  TestBuilt", "against the base: p50 +", "met  errors <= 0%", "Perf-Accept: p50")
	s.run("summary", "--list", "runs", "--junit", "junit.xml").expect(1, "regression against the base: p50 +", "0 of 1 runs passed")
	s.run("summary", "--list", "runs", "--json").expect(1, `"verdict": "regression"`)
	expectInFile(t, filepath.Join(s.Dir, "junit.xml"), "<failure")
	expectInFile(t, filepath.Join(s.Dir, "_artifacts", "index.html"), "TestBuilt-compare/")
}

func TestASidesStepsRunOnceForTwoProcesses(t *testing.T) {
	s := slowedRepository(t)
	s.shell("echo runs >.git/info/exclude")
	for range 2 {
		s.gated("Steps", "BUILDS="+filepath.Join(s.Dir, "../builds")).expect(1, "REGRESSION", "both sides read api/main.go")
	}
	if builds := len(s.read("../builds")); builds != 4 {
		t.Errorf("%d builds, for two runs and two sides", builds)
	}
}

func TestATestsProgramIsEachSidesOwnWithoutAView(t *testing.T) {
	s := slowedRepository(t)
	s.gated("Built", hosts["without a view"](s)[1]).expect(1, "REGRESSION")
}

func TestBuildBaseSharesItsBuildWithTheTests(t *testing.T) {
	s := slowedRepository(t)
	s.run("build-base", "HEAD", "./api", "../api").expect(0)
	s.gated("Built").expect(1, "REGRESSION")
	if entries, _ := filepath.Glob(filepath.Join(s.Dir, "../cache/bases/*/build.json")); len(entries) != 2 {
		t.Errorf("two sides have %d builds in the cache", len(entries))
	}
}

func TestABaseThatCannotBeHadIsNoPass(t *testing.T) {
	s := slowedRepository(t)
	s.gated("Built", "PERF_BASE_REF=nowhere").expect(1, `no revision "nowhere"`, "git fetch")
	s.run("summary", "--list", "runs").expect(3, `no revision "nowhere"`)

	s.write("newer/main.go", fmt.Sprintf(gatedService, 2))
	s.gated("Built", "PACKAGE=./newer").expect(1, "has no package ./newer", "t.Setenv")

	installed := filepath.Join(filepath.Dir(s.Dir), "installed")
	s.shell("go build -o " + installed + " ./api")
	s.gated("Installed", "INSTALLED="+installed).expect(1, "built from this repository", "perf.Build")

	s.shell("echo broken >>api/main.go; " + commitAll + "; cp newer/main.go api")
	s.gated("Built").expect(1, "does not build")

	s.shell("git rev-parse HEAD >.git/shallow")
	s.gated("Built", "PERF_BASE_REF=HEAD^1").expect(1, "shallow clone", "fetch-depth: 2")
}
