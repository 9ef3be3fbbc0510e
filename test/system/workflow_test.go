package system

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

const (
	ownWorkflow     = ".github/workflows/ci.yml"
	nightlyWorkflow = ".github/workflows/nightly.yml"
	gateWorkflow    = "docs/perf-gate.yml"
)

type workflowStep struct {
	Name, Run string
	Env       map[string]string
}

// workflowSteps returns the steps of a workflow that are commands, each with the variables that it gets.
func workflowSteps(t *testing.T, file string) []workflowStep {
	t.Helper()
	var workflow struct {
		Env  map[string]string
		Jobs map[string]struct{ Steps []workflowStep }
	}
	data, err := os.ReadFile(filepath.Join(repository, file))
	if err == nil {
		err = yaml.Unmarshal(data, &workflow)
	}
	if err != nil {
		t.Fatal(err)
	}
	var steps []workflowStep
	for _, job := range workflow.Jobs {
		for _, step := range job.Steps {
			if step.Env == nil {
				step.Env = workflow.Env
			}
			if step.Run != "" {
				steps = append(steps, step)
			}
		}
	}
	return steps
}

// runStep runs a step in dir as a runner would, with the given variables replacing the step's own.
func runStep(s *sandbox, step workflowStep, dir string, variables ...string) outcome {
	s.t.Helper()
	args := []string{"-C", dir, "GITHUB_ACTIONS=true", "GITHUB_WORKSPACE=" + dir, "GITHUB_STEP_SUMMARY=" + filepath.Join(s.Dir, "step.md")}
	for name, value := range step.Env {
		args = append(args, name+"="+value)
	}
	return s.startProgram("env", append(append(args, variables...), "bash", "-e", "-c", step.Run)...).wait()
}

func expectInFile(t *testing.T, path, want string) {
	t.Helper()
	if data, err := os.ReadFile(path); err != nil || !strings.Contains(string(data), want) {
		t.Errorf("%s lacks %q (%v):\n%s", path, want, err, data)
	}
}

func TestWorkflowsPassActionlint(t *testing.T) {
	s := newSandboxIn(t, "INSTALL", "actionlint", "shellcheck")
	s.startProgram("actionlint", filepath.Join(repository, ownWorkflow), filepath.Join(repository, nightlyWorkflow), filepath.Join(repository, gateWorkflow)).wait().expect(0)
}

// The workflow's other command is the `go test ./...` that CI runs itself.
func TestOwnWorkflowRunsAStageAndWritesItsOutputs(t *testing.T) {
	s := newSandboxIn(t, "INSTALL", "go")
	steps := workflowSteps(t, ownWorkflow)
	if ref := steps[len(steps)-1].Env["PERF_BASE_REF"]; ref != "HEAD^1" {
		t.Errorf("the workflow's base is %q", ref)
	}
	junit := filepath.Join(s.Dir, "junit.xml")
	runStep(s, steps[len(steps)-1], repository, "GOFLAGS="+os.Getenv("GOFLAGS")+" -run=S0_Framework/plain", "PERF_SLO_MULTIPLIER=1000",
		"PERF_BASE_REF=HEAD", // this clone may have no other commit
		"PERF_ARTIFACTS="+s.Dir, "PERF_JUNIT="+junit).expect(0, "1 of 1 runs passed", "against the base: 1 ")
	expectInFile(t, junit, `classname="TestPerf_S0_Framework/plain"`)
	expectInFile(t, filepath.Join(s.Dir, "step.md"), "/plain | pass |")
	expectInFile(t, filepath.Join(s.Dir, "step.md"), "/plain against the base | ")
	expectInFile(t, filepath.Join(s.Dir, "index.html"), "S0_Framework/plain")
}

const gatedService = `package main

import (
	"net/http"
	"os"
	"time"
)

func main() {
	panic(http.ListenAndServe(os.Args[1], http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		time.Sleep(%d * time.Millisecond)
	})))
}
`

const gatedScenario = `
name: gated
limits: {cpu: 1, memory: 128M}
build: [[go, build, -o, "${build.dir}/api", .]]
processes:
  - {name: api, command: ["${build.dir}/api", "${api.addr}"], ready: {tcp: "${api.addr}", stable: 0}}
load: {concurrency: 4, duration: 400ms, http: {url: "http://${api.addr}/"}}
`

func TestGateWorkflowIsRedOnASlowdownAndGreenWithout(t *testing.T) {
	s := newSandboxIn(t, "INSTALL", "go", "git")
	shell := s.shell
	s.Env = append(s.Env, "GIT_CONFIG_GLOBAL=/dev/null",
		"GOBIN="+filepath.Join(s.Dir, "bin"), "PATH="+filepath.Join(s.Dir, "bin")+":"+os.Getenv("PATH"))
	const commit = commitAll
	s.write("origin/go.mod", "module example.com/gated\n\ngo 1.26\n")
	s.write("origin/.gitignore", "_artifacts\n")
	s.write("origin/main.go", fmt.Sprintf(gatedService, 20))
	s.write("origin/perfcage.yaml", gatedScenario)
	shell("cd origin; git init -qb main; " + commit + "; cd ..; git clone -q origin checkout; git -C checkout checkout -q --detach")

	steps, checkout := workflowSteps(t, gateWorkflow), filepath.Join(s.Dir, "checkout")
	install, gate := steps[0], steps[1]
	runStep(s, install, repository, "PERFCAGE=./cmd/perfcage").expect(0) // this revision, not a published one
	junit := filepath.Join(checkout, "_artifacts", "junit.xml")

	s.write("checkout/README", "a harmless change\n")
	shell("cd checkout; " + commit)
	if green := runStep(s, gate, checkout).expect(0); strings.Contains(green.Stdout, "::error") {
		t.Errorf("an annotation without a regression:\n%s", green.Stdout)
	}
	expectInFile(t, junit, `failures="0" errors="0"`)

	s.write("checkout/main.go", fmt.Sprintf(gatedService, 40))
	shell("cd checkout; " + commit)
	runStep(s, gate, checkout).expect(1, "::error ")
	expectInFile(t, junit, `<failure`)
	expectInFile(t, filepath.Join(s.Dir, "step.md"), "gated: regression")
}
