package yaml

import (
	"strings"

	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/text/yamlfile"
)

// readCommand takes the load's own keys, as a process has them beside its command.
func readCommand(load yamlfile.Fields) schema.Command {
	return schema.Command{
		Command: command(load.Get("command")),
		Env:     readEnv(load.Get("env")),
		Dir:     load.Get("dir").String(),
		User:    load.Get("user").String(),
		Expect:  readMatch(load.Get("expect"), "command"),
	}
}

// readTool takes a command alone, for a tool that prints the Go benchmark format.
func readTool(v yamlfile.Value) schema.Tool {
	if !v.IsMap() {
		return schema.Tool{Command: command(v)}
	}
	f := v.FieldsWithHints(map[string]string{"cmd": "command", "run": "command", "metrics": "figures", "timeout": "it belongs one level up, under load"},
		"command", "env", "dir", "user", "capped", "expect", "fails_on", "file", "figures")
	return schema.Tool{
		Command: command(f.Get("command")),
		Env:     readEnv(f.Get("env")),
		Dir:     f.Get("dir").String(),
		User:    f.Get("user").String(),
		Capped:  f.Get("capped").Bool(),
		Expect:  readMatch(f.Get("expect"), "command"),
		FailsOn: f.Get("fails_on").String(),
		File:    f.Get("file").String(),
		Figures: mapOf(f.Get("figures"), readFigure),
	}
}

func readFigure(v yamlfile.Value) schema.Figure {
	f := v.FieldsWithHints(map[string]string{"regex": "regexp", "direction": "better", "path": "json"}, "regexp", "json", "file", "unit", "better")
	return schema.Figure{
		Regexp: f.Get("regexp").String(),
		JSON:   f.Get("json").String(),
		File:   f.Get("file").String(),
		Unit:   f.Get("unit").String(),
		Better: schema.Direction(strings.ToLower(f.Get("better").String())),
	}
}
