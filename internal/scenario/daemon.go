package scenario

import (
	"path/filepath"
	"slices"
	"strings"
)

// daemonVerbs lists, for each client of a daemon, the subcommands that start work in the daemon's
// cgroups rather than ours. An empty list means that any use does.
var daemonVerbs = map[string][]string{
	"docker":         {"run", "compose", "start", "exec", "stack", "service"},
	"podman":         {"run", "compose", "start", "exec", "kube", "play"},
	"nerdctl":        {"run", "compose", "start", "exec"},
	"kubectl":        {"run", "apply", "create", "exec"},
	"systemctl":      {"start", "restart"},
	"docker-compose": nil,
	"podman-compose": nil,
	"systemd-run":    nil,
}

var (
	shells   = []string{"sh", "bash", "dash", "zsh", "ash"}
	wrappers = []string{"sudo", "env", "exec", "nice", "nohup", "timeout", "time", "command", "setsid", "stdbuf", "then", "do"}
)

// daemonClient names the part of a command that hands its work to a daemon, or is empty.
// It sees through wrappers such as sudo, and into the script of sh -c.
func daemonClient(command []string) string {
	for i, word := range command {
		program := filepath.Base(word)
		if verbs, ok := daemonVerbs[program]; ok {
			if len(verbs) == 0 {
				return program
			}
			if at := slices.IndexFunc(command[i+1:], func(arg string) bool { return slices.Contains(verbs, arg) }); at >= 0 {
				return program + " " + command[i+1+at]
			}
			return ""
		}
		if slices.Contains(shells, program) {
			return daemonInScript(command[i+1:])
		}
		if i == 0 && !slices.Contains(wrappers, program) && !strings.Contains(word, "=") {
			return ""
		}
	}
	return ""
}

func daemonInScript(args []string) string {
	for _, script := range args {
		for line := range strings.FieldsFuncSeq(script, func(r rune) bool { return strings.ContainsRune(";&|\n()", r) }) {
			if words := strings.Fields(line); len(words) > 0 && !slices.Contains(shells, filepath.Base(words[0])) {
				if daemon := daemonClient(words); daemon != "" {
					return daemon
				}
			}
		}
	}
	return ""
}
