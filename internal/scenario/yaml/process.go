package yaml

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/text/yamlfile"
)

var processHints = map[string]string{
	"latency": "delay", "cmd": "command", "run": "command", "environment": "env", "cwd": "dir", "workdir": "dir", "working_dir": "dir",
	"healthcheck": "ready", "readiness": "ready", "resources": "limits", "stop_grace_period": "stop_grace",
	"prometheus": "metrics", "scrape": "metrics",
	"cpu": underLimits, "memory": underLimits,
	"finally": "after_load", "teardown": "after_load",
	"args":       "arguments go in command, after the program",
	"uncapped":   "write capped: false",
	"depends_on": "processes start in the order of the list, each once those before it are ready",
	"port":       portHint,
	"build":      "build the image in a step under build, or in a compose file",
}

const portHint = "a free port is chosen for each run; hand ${NAME.port} to the program in command or env, or give an image its ports"

func readProcesses(v yamlfile.Value) []schema.Process {
	if !v.IsMap() {
		return listOf(v, readProcess)
	}
	v.Errorf(`want a list, in the order of starting; begin each process with "- name: NAME"`)
	// The names stand in, so that references to them are not reported as well.
	var named []schema.Process
	for _, entry := range v.Entries() {
		if entry.Key == "name" {
			entry.Key = entry.Value.String()
		}
		named = append(named, schema.Process{Name: entry.Key})
	}
	return named
}

func readProcess(v yamlfile.Value) schema.Process {
	f := v.FieldsWithHints(processHints, "name", "command", "env", "dir", "user", "image", "ports", "volumes", "replicas", "limits", "capped", "delay",
		"before", "ready", "after", "after_load", "profile", "pprof", "exec_trace", "metrics", "stop_signal", "stop_grace")
	return schema.Process{
		Name:       f.Get("name").String(),
		Command:    command(f.Get("command")),
		Env:        readEnv(f.Get("env")),
		Dir:        f.Get("dir").String(),
		User:       f.Get("user").String(),
		Image:      f.Get("image").String(),
		Ports:      listOf(f.Get("ports"), readPort),
		Volumes:    f.Get("volumes").Strings(),
		Replicas:   positiveOr(0, f.Get("replicas"), yamlfile.Value.Int),
		Limits:     readLimits(f.Get("limits")),
		Uncapped:   isOff(f.Get("capped")),
		Delay:      duration(f.Get("delay")),
		Before:     listOf(f.Get("before"), readStep),
		Ready:      readReady(f.Get("ready")),
		After:      listOf(f.Get("after"), readStep),
		AfterLoad:  listOf(f.Get("after_load"), readStep),
		Profile:    either(f.Get("profile"), schema.ProfileAlways, schema.ProfileNever),
		Pprof:      f.Get("pprof").String(),
		ExecTrace:  f.Get("exec_trace").Bool(),
		Metrics:    f.Get("metrics").String(),
		StopSignal: f.Get("stop_signal").String(),
		StopGrace:  wait(f.Get("stop_grace")),
	}
}

// readPort also takes 8080:80, as compose writes it. The outer port is chosen for each run.
func readPort(v yamlfile.Value) int {
	return yamlfile.As(v, func(s string) (int, error) {
		port, err := strconv.Atoi(strings.TrimSuffix(s[strings.LastIndexByte(s, ':')+1:], "/tcp"))
		if err != nil {
			return 0, fmt.Errorf("%q is not a TCP port of the container; write a number, such as 5432", s)
		}
		return port, nil
	})
}

// readEnv takes a mapping, or a list of NAME=value as Compose files have it.
func readEnv(v yamlfile.Value) map[string]string {
	if !v.IsList() {
		return mapOf(v, yamlfile.Value.String)
	}
	env := map[string]string{}
	for _, item := range v.List() {
		name, value, ok := strings.Cut(item.String(), "=")
		if _, repeated := env[name]; repeated {
			item.Errorf("%s is already set; keep one of the two", name)
		} else if !ok {
			item.Errorf("write NAME=value; the caller's own variables are passed on without being listed")
		} else {
			env[name] = value
		}
	}
	return env
}

func readReady(v yamlfile.Value) schema.Ready {
	if !v.IsMap() {
		return schema.Ready{HTTP: v.String()}
	}
	f := v.FieldsWithHints(map[string]string{"url": "http", "port": "tcp", "cmd": "command"},
		"http", "tcp", "grpc", "log", "command", "exec", "timeout", "stable")
	return schema.Ready{
		HTTP:    f.Get("http").String(),
		TCP:     f.Get("tcp").String(),
		GRPC:    f.Get("grpc").String(),
		Log:     f.Get("log").String(),
		Command: command(f.Get("command")),
		Exec:    command(f.Get("exec")),
		Timeout: positiveDuration(f.Get("timeout")),
		Stable:  wait(f.Get("stable")),
	}
}

// readStep takes a mapping, or a command alone.
func readStep(v yamlfile.Value) schema.Step {
	if !v.IsMap() {
		return schema.Step{Command: command(v)}
	}
	f := v.FieldsWithHints(processHints, "name", "command", "env", "dir", "user", "timeout", "once")
	return schema.Step{
		Name:    f.Get("name").String(),
		Command: command(f.Get("command")),
		Env:     readEnv(f.Get("env")),
		Dir:     f.Get("dir").String(),
		User:    f.Get("user").String(),
		Timeout: positiveDuration(f.Get("timeout")),
		Once:    f.Get("once").Bool(),
	}
}
