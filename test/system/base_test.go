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
	s.gated("Built").expect(1, "PASS  TestBuilt", "REGRESSION  TestBuilt")
	s.run("summary", "--list", "runs", "--junit", "junit.xml").expect(1, "regression against the base: p50 +", "0 of 1 runs passed")
	s.run("summary", "--list", "runs", "--json").expect(1, `"verdict": "regression"`)
	expectInFile(t, filepath.Join(s.Dir, "junit.xml"), "<failure")
	expectInFile(t, filepath.Join(s.Dir, "_artifacts", "index.html"), "TestBuilt-compare/")
}

func TestTheBasesStepsRunOnceForTwoProcesses(t *testing.T) {
	s := slowedRepository(t)
	builds := filepath.Join(s.Dir, "builds")
	for range 2 {
		s.gated("Steps", "BUILDS="+builds).expect(1, "REGRESSION")
	}
	if marks, _ := filepath.Glob(builds + ".base.*"); len(marks) != 1 {
		t.Errorf("the base was built %d times", len(marks))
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
	s.gated("Installed", "INSTALLED="+installed).expect(1, "the same system", "perf.Build")

	s.shell("echo broken >>api/main.go; " + commitAll + "; cp newer/main.go api")
	s.gated("Built").expect(1, "does not build")

	s.shell("git rev-parse HEAD >.git/shallow")
	s.gated("Built", "PERF_BASE_REF=HEAD^1").expect(1, "shallow clone", "fetch-depth: 2")
}
