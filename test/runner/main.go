// Command runner stands in for GitHub's runner: it plays the steps of the action in GITHUB_ACTION_PATH, in the
// working folder, and exits as the first step that fails. Its arguments are inputs, such as scenario=perfcage.yaml.
//
// The event is in GITHUB_EVENT_PATH, or is pull request 7 with HEAD's first parent as its base. RUNNER_STATE (~/runner)
// gets summary.md, outputs, path, artifacts/, cache/, and from the stand-in for gh, comments.json.
package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v4"
)

type step struct {
	ID, If, Run, Uses string
	Env, With         map[string]string
	Optional          bool `yaml:"continue-on-error"`
}

func main() {
	state := cmp.Or(os.Getenv("RUNNER_STATE"), filepath.Join(os.Getenv("HOME"), "runner"))
	temp := filepath.Join(state, "temp")
	check(errors.Join(os.RemoveAll(temp), os.MkdirAll(temp, 0o755)))
	for name, file := range map[string]string{"GITHUB_STEP_SUMMARY": "summary.md", "GITHUB_PATH": "path", "GITHUB_OUTPUT": "outputs"} {
		check(errors.Join(os.WriteFile(filepath.Join(state, file), nil, 0o644), os.Setenv(name, filepath.Join(state, file))))
	}
	for name, value := range map[string]string{
		"RUNNER_STATE": state, "RUNNER_TEMP": temp, "GITHUB_ACTIONS": "true", "GITHUB_EVENT_NAME": "pull_request",
		"GITHUB_REPOSITORY": "owner/service", "GITHUB_RUN_ID": "1",
	} {
		check(os.Setenv(name, cmp.Or(os.Getenv(name), value)))
	}

	var action struct {
		Inputs  map[string]struct{ Default string }
		Outputs map[string]struct{ Value string }
		Runs    struct{ Steps []step }
	}
	check(yaml.Unmarshal([]byte(read(filepath.Join(os.Getenv("GITHUB_ACTION_PATH"), "action.yml"))), &action))
	c := newContexts()
	for name, input := range action.Inputs {
		c["inputs."+name] = c.expand(input.Default)
	}
	for _, arg := range os.Args[1:] {
		name, value, _ := strings.Cut(arg, "=")
		if _, known := action.Inputs[name]; !known {
			log.Fatalf("the action has no input %q", name)
		}
		c["inputs."+name] = value
	}

	code := 0
	for _, s := range action.Runs.Steps {
		if code != 0 && !strings.Contains(s.If, "cancelled()") || s.If != "" && !truthy(c.expand(s.If)) {
			continue
		}
		if exit := s.play(c, state); exit == 0 {
			c["steps."+s.ID+".outcome"] = "success"
		} else if !s.Optional {
			code = cmp.Or(code, exit)
		}
	}
	var outputs []byte
	for name, output := range action.Outputs {
		outputs = fmt.Appendf(outputs, "%s=%s\n", name, c.expand(output.Value))
	}
	check(os.WriteFile(os.Getenv("GITHUB_OUTPUT"), outputs, 0o644))
	os.Exit(code)
}

// standIns are scripts for the actions that ours uses. They get its inputs as variables.
var standIns = map[string]string{
	"actions/cache/restore":   `[ ! -d "$state/cache/$key" ] || { cp -a "$state/cache/$key/." "$path"; echo cache-hit=true >>"$GITHUB_OUTPUT"; }`,
	"actions/cache/save":      `mkdir -p "$state/cache"; cp -a "$path" "$state/cache/$key"`,
	"actions/upload-artifact": `mkdir -p "$state/artifacts"; rm -rf "$state/artifacts/$name"; cp -RL "$path" "$state/artifacts/$name"`,
}

func (s step) play(c contexts, state string) int {
	script, variables := c.expand(s.Run), s.Env
	if name, _, uses := strings.Cut(s.Uses, "@"); uses {
		script, variables = cmp.Or(standIns[name], "echo no stand-in; false"), s.With
		variables["state"] = state
	}
	check(os.Truncate(os.Getenv("GITHUB_OUTPUT"), 0))
	cmd := exec.Command("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), "PATH="+strings.ReplaceAll(read(os.Getenv("GITHUB_PATH")), "\n", ":")+os.Getenv("PATH"))
	for name, value := range variables {
		cmd.Env = append(cmd.Env, name+"="+c.expand(value))
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		check(err)
	}
	for line := range strings.Lines(read(os.Getenv("GITHUB_OUTPUT"))) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		c["steps."+s.ID+".outputs."+name] = value
	}
	return cmd.ProcessState.ExitCode()
}

func newContexts() contexts {
	c := contexts{"github.token": "workflow-token", "runner.environment": os.Getenv("RUNNER_ENVIRONMENT"), "!cancelled()": "true"}
	for _, name := range []string{"server_url", "action_repository", "action_ref"} {
		c["github."+name] = os.Getenv("GITHUB_" + strings.ToUpper(name))
	}
	text := `{"pull_request": {"number": 7}}`
	if path := os.Getenv("GITHUB_EVENT_PATH"); path != "" {
		text = read(path)
	}
	var event any
	check(json.Unmarshal([]byte(text), &event))
	c.add("github.event", event)
	return c
}

func read(path string) string {
	data, err := os.ReadFile(path)
	check(err)
	return string(data)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
