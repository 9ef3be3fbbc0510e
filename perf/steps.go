package perf

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/text"
)

const defaultStepTimeout = 10 * time.Minute

// runSteps runs the steps of a member, or of the build if self is nil.
func (r *round) runSteps(ctx context.Context, cage proc.Cage, self *member, steps []Step) error {
	for _, step := range steps {
		name, logName := "build step", "build"
		if self != nil {
			name, logName = self.Name+"'s step", self.Name+".steps"
		}
		name += " " + step.label()
		r.say.Status("%s: running %s", r.scenario.Name, name)
		log, err := r.log(logName)
		if err != nil {
			return err
		}
		if err := r.runStep(ctx, cage, self, step, log); err != nil {
			return fmt.Errorf("%s %w%s", name, err, logEnd(log.Tail(logTailLines)))
		}
	}
	return nil
}

// label names a step in messages. "sh" would say nothing, so a script goes by its first words.
func (s Step) label() string {
	program := filepath.Base(s.Command[0])
	if len(s.Command) > 2 && slices.Contains(shells, program) && s.Command[1] == "-c" {
		program = strconv.Quote(text.Clip(strings.Join(strings.Fields(s.Command[2]), " "), 40))
	}
	return cmp.Or(s.Name, program)
}

// runStep's error reads on from the step's name.
func (r *round) runStep(ctx context.Context, cage proc.Cage, self *member, step Step, output io.Writer) error {
	name := "build"
	if self != nil {
		env := map[string]string{}
		maps.Copy(env, self.Env)
		maps.Copy(env, step.Env)
		name, step.Env, step.Dir, step.User = self.Name+".step", env, cmp.Or(step.Dir, self.Dir), cmp.Or(step.User, self.User)
	}
	spec, err := r.sys.spec(self, step, environment{}.add(os.Environ()))
	if err != nil {
		return fmt.Errorf("could not be started: %w", err)
	}
	spec.Name, spec.Output = name, output
	return runToEnd(ctx, cage, spec, cmp.Or(step.Timeout, defaultStepTimeout))
}

// runToEnd runs a command outside the cap, and ends whatever it leaves running.
func runToEnd(ctx context.Context, cage proc.Cage, spec proc.Spec, timeout time.Duration) error {
	spec.Uncapped = true
	p, err := cage.Start(spec)
	if err != nil {
		return fmt.Errorf("could not be started: %w", err)
	}
	// SIGTERM first, so that a compiler can remove its temporary files.
	defer p.Stop(context.WithoutCancel(ctx), syscall.SIGTERM, 200*time.Millisecond)
	select {
	case <-p.Done():
		if exit := p.Exit(); exit.Code != 0 {
			return fmt.Errorf("%s", exit)
		}
		return nil
	case <-time.After(timeout):
		return fmt.Errorf("did not finish within %s", timeout)
	case <-ctx.Done():
		return fmt.Errorf("was cut short: %w", context.Cause(ctx))
	}
}

// logEnd goes after a sentence about a process.
func logEnd(tail string) string {
	if tail == "" {
		return "; it printed nothing"
	}
	return "; the end of its log:\n" + tail
}
