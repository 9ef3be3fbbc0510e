package scenario

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/text/redact"
)

// place stands for an address or a folder, which is no secret and is not known yet.
const place = "\x00"

func (t Text) withoutPlaces() string {
	var b strings.Builder
	for _, p := range t {
		if p.kind == literal || p.kind == setting {
			b.WriteString(p.text)
		} else {
			b.WriteString(place)
		}
	}
	return b.String()
}

func (r *resolver) credential(values []string) {
	for _, value := range values {
		if !strings.Contains(value, place) && !slices.Contains(r.credentials, value) {
			r.credentials = append(r.credentials, value)
		}
	}
}

// inheritedSecrets notes those of the caller's environment, which every process gets.
func (r *resolver) inheritedSecrets() {
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		r.credential(redact.Under(name, value))
	}
}

var account = regexp.MustCompile(`(?i)(user|username|_db|database)$`)

// commandSecrets notes those in a command's words and variables.
func (r *resolver) commandSecrets(c Command) {
	var words []string
	for _, word := range c.Words {
		words = append(words, word.withoutPlaces())
	}
	_, secrets := redact.Command(words)
	r.credential(secrets)
	for name, value := range c.Env {
		r.credential(redact.Under(name, value.withoutPlaces()))
		if account.MatchString(name) && !redact.Name(name) && !strings.Contains(value.withoutPlaces(), ":") {
			r.accounts = append(r.accounts, value.withoutPlaces())
		}
	}
}

// Conceal tells set the secrets that are known from the start: a process inherits them, and may
// log one before its use.
func (p *Plan) Conceal(set *redact.Set) {
	p.concealCredentials(set)
	for _, value := range p.variables {
		set.AddPassword(value)
	}
}

// concealCredentials spares the names that a run stores as they are, and that SLOs must find in spans.
func (p *Plan) concealCredentials(set *redact.Set) {
	for _, m := range p.Members() {
		set.Spare(m.Name)
	}
	for _, objective := range p.SLOs {
		set.Spare(objective.Text)
	}
	for _, value := range p.credentials {
		if !slices.Contains(p.accounts, value) {
			set.AddPassword(value)
		}
	}
}

// public is a command as it may be stored or shown.
func (p *Plan) public(command ...string) []string {
	var set redact.Set
	p.concealCredentials(&set)
	words, _ := redact.Command(command)
	for i, word := range words {
		words[i] = set.Text(word)
	}
	return words
}
