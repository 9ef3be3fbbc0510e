package container

import (
	"fmt"
	"os"
	"strings"

	"github.com/perfcage/perfcage/internal/text/redact"
	"github.com/perfcage/perfcage/internal/text/textfile"
)

// Credentials notes the secrets of the whole project: its variables, build arguments, commands and health checks,
// and what it declares as secrets.
func (p *Project) Credentials(found *redact.Credentials) {
	for _, s := range p.Services {
		for _, variables := range []object{child(s.model, "environment"), child(s.model, "build", "args"), child(s.model, "labels")} {
			for name, value := range variables {
				if value != nil {
					found.Variable(name, fmt.Sprint(value))
				}
			}
		}
		for _, command := range []any{s.model["command"], s.model["entrypoint"], child(s.model, "healthcheck")["test"]} {
			words := []string{fmt.Sprint(command)}
			for _, word := range items(command) {
				words = append(words, fmt.Sprint(word))
			}
			_, secrets := redact.Command(words[min(1, len(words)-1):])
			found.Add(secrets...)
		}
		for _, file := range items(s.model["env_file"]) {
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
			found.Add(redact.Under("secret", os.Getenv(variable))...)
		}
	}
	for name := range child(p.model, "configs") {
		if content, inline := child(p.model, "configs", name)["content"].(string); inline {
			found.Add(redact.Find(content)...)
		}
	}
}
