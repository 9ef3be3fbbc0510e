// Package expand splits text at its ${a.b} references.
//
// Only dotted forms are references, so a shell's ${HOME}, ${f%.txt} and $$ pass through.
// $${a.b} stands for the literal text ${a.b}.
package expand

import (
	"fmt"
	"os"
	"regexp"
	"strings"
)

// Part is literal text, or a reference when Ref is not empty.
type Part struct {
	Text string
	Ref  string // without the braces: "api.addr"
}

// After the first dot a name is free enough to be a CSV column, as in ${data.First name}.
var reference = regexp.MustCompile(`\$?\$\{([A-Za-z_][\w-]*\.[^{}$\n]+)\}`)

// Parse splits text into parts. Neighbouring literals are not joined.
func Parse(text string) []Part {
	var parts []Part
	literal := func(s string) {
		if s != "" {
			parts = append(parts, Part{Text: s})
		}
	}
	at := 0
	for _, m := range reference.FindAllStringSubmatchIndex(text, -1) {
		literal(text[at:m[0]])
		at = m[1]
		switch ref := text[m[2]:m[3]]; {
		case shellDefault.MatchString(ref):
			literal(text[m[0]:m[1]])
		case text[m[0]+1] == '$':
			literal(text[m[0]+1 : m[1]])
		default:
			parts = append(parts, Part{Ref: ref})
		}
	}
	literal(text[at:])
	return parts
}

// ${HOST-127.0.0.1} is a shell's variable with a default, though it has a dot.
var shellDefault = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*-[^.]*\.`)

// Text replaces each reference by what lookup gives, and stops at lookup's first error.
func Text(text string, lookup func(ref string) (string, error)) (string, error) {
	var b strings.Builder
	for _, part := range Parse(text) {
		if part.Ref == "" {
			b.WriteString(part.Text)
			continue
		}
		value, err := lookup(part.Ref)
		if err != nil {
			return "", err
		}
		b.WriteString(value)
	}
	return b.String(), nil
}

// Variable is the value of what follows "env." in a reference: NAME, or NAME:-default.
func Variable(what string) (value string, isDefault bool, err error) {
	name, fallback, optional := strings.Cut(what, ":-")
	value, ok := os.LookupEnv(name)
	if optional && value == "" {
		return fallback, true, nil
	} else if !ok {
		return "", false, fmt.Errorf("the variable %s is not set; set it, or give a default as ${env.%[1]s:-text}", name)
	}
	return value, false, nil
}

// Env is the lookup for where nothing runs, so that only a variable has a value.
func Env(ref string) (string, error) {
	what, ok := strings.CutPrefix(ref, "env.")
	if !ok {
		return "", fmt.Errorf("${%s}: no system is running", ref)
	}
	value, _, err := Variable(what)
	return value, err
}
