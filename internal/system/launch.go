package system

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"slices"
	"strconv"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/proc"
)

// A launcher is one way to start a member. Readiness, faults, deaths and stopping know a member
// only as the [proc.Process] that it returns.
type launcher interface {
	takes(m *scenario.Member) bool
	// prepare is called for every member before the first is started.
	prepare(s *System, m *scenario.Member) error
	start(s *System, m *scenario.Member, output io.Writer) (proc.Process, error)
}

// launcherOf is the first that takes the member.
func launcherOf(m *scenario.Member) launcher {
	all := []launcher{contained{}, program{}}
	return all[slices.IndexFunc(all, func(l launcher) bool { return l.takes(m) })]
}

// program starts a command on this machine.
type program struct{}

func (program) takes(*scenario.Member) bool { return true }

func (program) prepare(s *System, m *scenario.Member) error {
	if m.Uncapped {
		return nil
	}
	if err := s.Cage.Reserve(m.Name); err != nil {
		return fmt.Errorf("the cgroup of %s: %w", m.Name, err)
	}
	return nil
}

func (program) start(s *System, m *scenario.Member, output io.Writer) (p proc.Process, err error) {
	spec, env := s.programSpec(m)
	spec.Output = output
	s.Taps.Start(m, env, func() {
		spec.Env = proc.Environment(env)
		p, err = s.Cage.Start(spec)
	})
	return p, err
}

// programSpec also gives the environment, to which a sampler may add.
func (s *System) programSpec(m *scenario.Member) (proc.Spec, map[string]string) {
	env := inherited()
	for _, change := range s.Taps.Env {
		change(m, env)
	}
	capped := !m.Uncapped && !s.Plan.Uncapped
	// This is Go's own rule, which programs written for Go before 1.25 do not apply.
	if cores := cmp.Or(s.Cage.Info().Binding.CPU, s.Plan.Limits.CPU); capped && env["GOMAXPROCS"] == "" {
		env["GOMAXPROCS"] = strconv.Itoa(min(runtime.NumCPU(), max(2, int(math.Ceil(min(cores, cmp.Or(m.Limits.CPU, cores)))))))
	}
	spec := s.spec(m, m.Command, env)
	spec.Name = m.Name
	spec.Uncapped = m.Uncapped
	spec.Limits = s.ownLimits(m)
	s.Edit(func(run *artifacts.Run) {
		run.Scenario.Processes[slices.Index(s.Plan.Members(), m)].GOMAXPROCS = env["GOMAXPROCS"]
	})
	return spec, env
}

// ownLimits is zero for a member that has no cap of its own.
func (s *System) ownLimits(m *scenario.Member) (own scenario.Limits) {
	if !m.Uncapped && !s.Plan.Uncapped && m.Limits != own {
		own = m.Limits
		own.Period = cmp.Or(own.Period, s.Plan.Limits.Period)
	}
	return own
}

// spec fills a command in, and adds its variables to env. self is nil in the build.
func (s Setting) spec(self *scenario.Member, c scenario.Command, env map[string]string) proc.Spec {
	spec := proc.Spec{Dir: s.Plan.Path(c.Dir.In(s.Places)), View: s.Places.View}
	for _, word := range c.Words {
		spec.Command = append(spec.Command, word.In(s.Places))
	}
	for name, value := range c.Env {
		env[name] = value.In(s.Places)
	}
	env["PWD"] = spec.Dir
	spec.Env = proc.Environment(env)
	// Only root can change user, and only root is refused by the programs that need it.
	if c.User != nil && os.Geteuid() == 0 {
		spec.User = c.User.In(s.Places)
		if c.OwnsFolder {
			spec.Own = s.Places.Folder(self.Name)
		}
	}
	return spec
}
