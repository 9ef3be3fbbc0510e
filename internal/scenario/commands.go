package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/text"
)

// StepTimeout bounds a step that sets no limit of its own.
const StepTimeout = 10 * time.Minute

// Command is a process's or a step's. A step's has all that it inherits from its process.
type Command struct {
	Label     string // for messages
	Words     []Text
	Env       map[string]Text
	Dir, User Text
	// OwnsFolder says that it runs as its process's user, who is handed the scratch folder.
	OwnsFolder bool
	Timeout    time.Duration
	// Once says that its work is copied from round to round, and Initdb that it may be, unasked.
	Once, Initdb bool
	AfterLoad    bool // its output has a log of its own
}

func (c Command) texts() []Text { return slices.AppendSeq(slices.Clone(c.Words), maps.Values(c.Env)) }

// steps resolves those of a member, or those of the build if self is nil.
func (r *resolver) steps(path string, self *Member, steps []schema.Step) (commands []Command) {
	for i, step := range steps {
		at := fmt.Sprintf("%s[%d]", path, i)
		c := r.command(at, self, step)
		if self == nil && slices.ContainsFunc(slices.Concat(append(c.texts(), c.Dir)...), func(p part) bool { return p.Member != "" }) {
			r.errs.Add(at, "the build runs before any process has an address or a folder; use ${build.dir}, or make it a before step of the process")
		}
		c.Once = step.Once && self != nil // the build runs once in any case
		commands = append(commands, c)
	}
	return commands
}

func (r *resolver) stepsAfterLoad(path string, self *Member, steps []schema.Step) []Command {
	commands := r.steps(path, self, steps)
	for i := range commands {
		if commands[i].AfterLoad = true; commands[i].Once {
			r.errs.Add(fmt.Sprintf("%s[%d].once", path, i), "a step after the load runs in every round; drop it")
		}
	}
	return commands
}

func (r *resolver) command(path string, self *Member, step schema.Step) Command {
	c := Command{Env: map[string]Text{}, OwnsFolder: self != nil && cmp.Or(step.User, self.written.User) == self.written.User}
	if self != nil {
		maps.Copy(c.Env, self.Command.Env)
		c.Dir, c.User = self.Command.Dir, self.Command.User
	}
	if len(step.Command) == 0 || step.Command[0] == "" {
		r.errs.Add(path+".command", "there is no command to run")
	}
	for _, word := range step.Command {
		c.Words = append(c.Words, r.text(path+".command", self, word))
	}
	for _, name := range slices.Sorted(maps.Keys(step.Env)) {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			r.errs.Add(path+".env", "%q cannot name a variable", name)
		}
		c.Env[name] = r.text(path+".env."+name, self, step.Env[name])
	}
	r.commandSecrets(c)
	if len(step.Command) > 0 {
		c.Label = cmp.Or(step.Name, label(public(step.Command...)))
	}
	if step.Dir != "" {
		c.Dir = r.text(path+".dir", self, step.Dir)
	}
	if step.User != "" {
		c.User = r.text(path+".user", self, step.User)
	}
	c.Timeout = r.duration(path+".timeout", step.Timeout, StepTimeout)
	return c
}

// label names a command. "sh" would say nothing, so a script goes by its first words.
func label(command []string) string {
	program := filepath.Base(command[0])
	if len(command) > 2 && slices.Contains(shells, program) && slices.Contains([]string{"-c", "-ec"}, command[len(command)-2]) {
		return strconv.Quote(text.Clip(strings.Join(strings.Fields(command[len(command)-1]), " "), 40))
	}
	return program
}

// Path resolves a path of the scenario's.
func (p *Plan) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.Dir, name)
}
