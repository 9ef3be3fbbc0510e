package system

import (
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
	Env, With map[string]string
}

func readYAML(t testing.TB, file string, into any) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(repository, file))
	if err == nil {
		err = yaml.Unmarshal(data, into)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// workflowSteps returns the steps of a workflow that are commands, each with the variables that it gets.
func workflowSteps(t *testing.T, file string) []workflowStep {
	t.Helper()
	var workflow struct {
		Env  map[string]string
		Jobs map[string]struct{ Steps []workflowStep }
	}
	readYAML(t, file, &workflow)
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
	// actionlint reads no steps of an action, so it gets them as those of a workflow that is called.
	var action struct {
		Inputs map[string]any
		Runs   struct{ Steps []map[string]any }
	}
	readYAML(t, "action.yml", &action)
	for name := range action.Inputs {
		action.Inputs[name] = map[string]string{"type": "string"}
	}
	for _, step := range action.Runs.Steps {
		if run, _ := step["run"].(string); strings.Contains(run, "${{") {
			t.Errorf("an expression becomes part of a command: %s", run)
		}
	}
	called, err := yaml.Marshal(map[string]any{
		"on":   map[string]any{"workflow_call": map[string]any{"inputs": action.Inputs}},
		"jobs": map[string]any{"action": map[string]any{"runs-on": "ubuntu-24.04", "steps": action.Runs.Steps}},
	})
	if err != nil {
		t.Fatal(err)
	}
	own, _ := filepath.Glob(filepath.Join(repository, ".github/workflows/*"))
	s.startProgram("actionlint", append(own, filepath.Join(repository, gateWorkflow), s.write("action.yml", string(called)))...).wait().expect(0)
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
