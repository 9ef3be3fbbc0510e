package scenario

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/load/target"
	"github.com/perfcage/perfcage/internal/scenario/expand"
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

// commandSecrets notes those in a command's words and variables.
func (r *resolver) commandSecrets(c Command) {
	var words []string
	for _, word := range c.Words {
		words = append(words, word.withoutPlaces())
	}
	_, secrets := redact.Command(words)
	r.credentials.Add(secrets...)
	for name, value := range c.Env {
		r.credentials.Variable(name, value.withoutPlaces())
	}
}

// Secrets is those that are known from the start. A process inherits them, and may log one before its use.
func (p *Plan) Secrets() *redact.Set {
	set := new(redact.Set)
	if p.Load.Shards > 0 && p.Trace {
		set.KeepDigests() // for the collector's spans, which a merge adds
	}
	// A run stores these names as they are, and SLOs must find them in spans.
	for _, m := range p.Members() {
		set.Spare(m.Name)
	}
	for _, objective := range p.SLOs {
		set.Spare(objective.Text)
	}
	for _, gate := range p.Compare.Gates {
		set.Spare(gate)
	}
	for _, value := range p.variables {
		set.AddPassword(value)
	}
	p.AddFileSecrets(set, &Places{})
	return set
}

// AddFileSecrets tells set the credentials, with those of the .env files as they are now: a step may have written one.
func (p *Plan) AddFileSecrets(set *redact.Set, places *Places) {
	found := p.credentials.Clone()
	found.Inherited()
	if p.Compose != nil {
		p.Compose.Credentials(&found)
	}
	dirs := map[string]bool{}
	look := func(dir string) {
		for _, above := range redact.Above(dir) {
			dirs[above] = true
		}
	}
	look(p.Dir)
	for _, c := range p.commands() {
		dir := p.Path(c.Dir.In(places))
		look(dir)
		for _, t := range c.texts() {
			for word := range strings.FieldsFuncSeq(t.In(places), func(r rune) bool { return strings.ContainsRune(" \t\n=;&|\"'", r) }) {
				if !filepath.IsAbs(word) {
					word = filepath.Join(dir, word)
				}
				switch info, err := os.Stat(places.View.Path(word)); {
				case err != nil:
				case info.IsDir():
					dirs[word] = true
				case redact.IsEnvFile(word):
					found.EnvFile(places.View.Path(word))
				case strings.HasPrefix(word, p.Dir): // a script may read the one beside it
					look(filepath.Dir(word))
				}
			}
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		found.EnvFilesIn(places.View.Path(dir))
	}
	for _, secret := range found.Secrets() {
		if !strings.Contains(secret, place) {
			set.AddPassword(secret)
		}
	}
}

// commands is every one that runs on this machine.
func (p *Plan) commands() []Command {
	all := slices.Clone(p.Build)
	for _, m := range p.Members() {
		all = slices.Concat(all, []Command{m.Command}, m.Before, m.After, m.AfterLoad)
	}
	return all
}

// AddDataSecrets tells set those of the data file, for a round that never came to open its load. The system may have been seeded from it.
func (p *Plan) AddDataSecrets(set *redact.Set) {
	if path := p.dataFile(); path != "" {
		target.HideData(path, p.hidden, set.Add)
	}
}

// dataFile is empty if there is none, or if its path is a round's own.
func (p *Plan) dataFile() string {
	source, _ := p.Load.DataFile()
	name, err := expand.Text(source, p.Lookup)
	if err != nil || source == "" {
		return ""
	}
	return p.loadPath(name)
}

// public is a command as it may be stored or shown.
func public(command ...string) []string {
	words, _ := redact.Command(command)
	return words
}
