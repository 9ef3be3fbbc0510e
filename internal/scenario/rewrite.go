package scenario

import (
	"path/filepath"
	"slices"
)

// BuildCommands is the build's steps.
func (p *Plan) BuildCommands() []*Command { return pointers(p.Build) }

// SystemCommands is every process's command, and its steps.
func (p *Plan) SystemCommands() (all []*Command) {
	for _, m := range p.Members() {
		all = slices.Concat(all, []*Command{&m.Command}, pointers(m.Before), pointers(m.After))
		if len(m.Ready.Command.Words) > 0 {
			all = append(all, &m.Ready.Command)
		}
		if m.Container != nil {
			all = append(all, &m.Container.Mounts)
		}
	}
	return all
}

func pointers(commands []Command) (all []*Command) {
	for i := range commands {
		all = append(all, &commands[i])
	}
	return all
}

// Rewrite passes the words and variables of every command through text, and its absolute working folder through
// folder. The load is left alone. A plan shares its members with its copies, so p must be fresh from [Resolve].
func (p *Plan) Rewrite(text, folder func(string) string) {
	for _, c := range append(p.BuildCommands(), p.SystemCommands()...) {
		words, env := make([]Text, len(c.Words)), map[string]Text{}
		for i, word := range c.Words {
			words[i] = word.rewritten(text)
		}
		for name, value := range c.Env {
			env[name] = value.rewritten(text)
		}
		c.Words, c.Env = words, env
		if !slices.ContainsFunc(c.Dir, func(p part) bool { return p.kind > setting }) {
			c.Dir = Text{{text: folder(filepath.Clean(p.Path(c.Dir.In(&Places{}))))}}
		}
	}
	for _, m := range p.Members() {
		m.written.Command = slices.Clone(m.written.Command)
		for i, word := range m.written.Command {
			m.written.Command[i] = text(word)
		}
	}
}

// rewritten joins the known parts first, since a path may be made of several.
func (t Text) rewritten(change func(string) string) (joined Text) {
	for _, p := range t {
		if last := len(joined) - 1; last >= 0 && p.kind <= setting && joined[last].kind <= setting {
			joined[last].text += p.text
		} else {
			joined = append(joined, p)
		}
	}
	for i := range joined {
		joined[i].text = change(joined[i].text)
	}
	return joined
}
