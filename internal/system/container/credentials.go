package container

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/text/redact"
	"github.com/perfcage/perfcage/internal/text/textfile"
)

// Credentials notes the secrets of the whole project: its variables, build arguments, commands, hooks and health checks,
// and what it declares as secrets.
func (p *Project) Credentials(found *redact.Credentials) {
	var models []object
	for _, s := range p.all {
		models = append(models, s.model)
		for _, item := range slices.Concat(items(s.model["pre_start"]), items(s.model["post_start"]), items(s.model["pre_stop"])) {
			hook, _ := item.(object)
			models = append(models, hook)
		}
	}
	for _, model := range models {
		for _, variables := range []object{child(model, "environment"), child(model, "build", "args"), child(model, "labels")} {
			for name, value := range variables {
				if value != nil {
					found.Variable(name, fmt.Sprint(value))
				}
			}
		}
		for _, command := range []any{model["command"], model["entrypoint"], child(model, "healthcheck")["test"]} {
			words := []string{fmt.Sprint(command)}
			for _, word := range items(command) {
				words = append(words, fmt.Sprint(word))
			}
			_, secrets := redact.Command(words[min(1, len(words)-1):])
			found.Add(secrets...)
		}
		for _, file := range items(model["env_file"]) {
			if entry, isLong := file.(object); isLong {
				file = entry["path"]
			}
			found.EnvFile(fmt.Sprint(file))
		}
	}
	for name := range child(p.model, "secrets") {
		secret := child(p.model, "secrets", name)
		if file, named := secret["file"].(string); named {
			content, _, _ := textfile.Read(file, 1<<20) // compose reports one that is missing
			found.Add(redact.Under("secret", strings.TrimSpace(string(content)))...)
		}
		if variable, named := secret["environment"].(string); named {
			found.Add(redact.Under("secret", p.variables[variable])...)
		}
	}
	for name := range child(p.model, "configs") {
		if content, inline := child(p.model, "configs", name)["content"].(string); inline {
			found.Add(redact.Find(content)...)
		}
	}
}
