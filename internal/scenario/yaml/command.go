package yaml

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/google/shlex"

	"github.com/perfcage/perfcage/internal/scenario/expand"
	"github.com/perfcage/perfcage/internal/text/yamlfile"
)

// command reads a list of words, or one string.
func command(v yamlfile.Value) []string {
	if v.IsList() {
		return v.Strings()
	}
	return yamlfile.As(v, splitCommand)
}

// placeholder stands for a reference while a command is split. It is a private-use character.
const placeholder = "\ue000"

var (
	// inertQuotes matches quoted text in which a shell would do nothing.
	inertQuotes = regexp.MustCompile("'[^']*'|\"[^\"$`\\\\]*\"")
	shellSyntax = regexp.MustCompile("[|&;<>()$`\\\\*?~\n]|^\\w+=|^(exec|exit|ulimit|umask|source|\\.|:|!|\\[)(\\s|$)")
)

// splitCommand turns a command line into words. A plain line is split here, so that the program
// itself is the process and a reference's value stays within its word. A line that needs a shell
// is given to one.
func splitCommand(line string) ([]string, error) {
	var masked strings.Builder
	var references []string
	for _, part := range expand.Parse(line) {
		switch {
		case part.Ref != "":
			references = append(references, "${"+part.Ref+"}")
		case isReference(part.Text): // it was escaped, and has to stay so
			references = append(references, "$"+part.Text)
		default:
			masked.WriteString(part.Text)
			continue
		}
		masked.WriteString(placeholder)
	}
	if strings.Contains(line, placeholder) {
		return nil, errors.New("holds a private-use character; write the command as a list")
	}

	if shellSyntax.MatchString(inertQuotes.ReplaceAllString(masked.String(), "''")) {
		for _, reference := range references {
			if strings.HasPrefix(reference, "${env.") {
				return nil, fmt.Errorf(`this line needs a shell, which would run the value of %s as code; set a variable from it under env, and write "$NAME" here`, reference)
			}
		}
		return []string{"/bin/sh", "-c", line}, nil
	}
	words, err := shlex.Split(masked.String())
	if err != nil {
		return nil, errors.New("a quote is not closed; close it, or write the command as a list")
	}
	for i := range words {
		for strings.Contains(words[i], placeholder) {
			words[i], references = strings.Replace(words[i], placeholder, references[0], 1), references[1:]
		}
	}
	return words, nil
}

// isReference reports whether s is one ${a.b} and nothing else.
func isReference(s string) bool {
	parts := expand.Parse(s)
	return len(parts) == 1 && parts[0].Ref != ""
}
