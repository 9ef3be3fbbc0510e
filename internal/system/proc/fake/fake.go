// Package fake is a process runtime for tests: it starts nothing, and each process follows a script.
// It waits only on channels and timers, so under testing/synctest it is exact and takes no time.
package fake

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/perfcage/perfcage/internal/system/cgroup"
	"github.com/perfcage/perfcage/internal/system/proc"
)

// Runtime is a scripted proc.Runtime. The zero value runs every process until it is stopped.
// Set the fields before the first Open.
type Runtime struct {
	// Scripts holds, by process name, one script for each start. The last serves every later start.
	Scripts map[string][]Script
	// OpenErr fails every Open that asks for a cap.
	OpenErr error
	// Verify is given the time since Open and answers Cage.Verify. Nil finds no change.
	Verify func(elapsed time.Duration) error
	// Usage is given the time since Open and answers Cage.Usage. Nil adds up the scripts.
	Usage func(elapsed time.Duration) (cgroup.Usage, error)

	mu      sync.Mutex
	spawned []proc.Spec
	starts  map[string]int
	events  []string
	open    int
}

// Spawned returns a copy of the spec of every process that was started, in order.
func (r *Runtime) Spawned() []proc.Spec {
	r.mu.Lock()
	defer r.mu.Unlock()
	specs := make([]proc.Spec, len(r.spawned))
	for i, spec := range r.spawned {
		specs[i] = clone(spec)
	}
	return specs
}

func clone(spec proc.Spec) proc.Spec {
	spec.Command = slices.Clone(spec.Command)
	spec.Env = slices.Clone(spec.Env)
	return spec
}

// Events returns a copy of what was asked of the runtime, in order: "open", "start NAME",
// "stop NAME SIGTERM" (of a running process), "pause NAME", "resume NAME", "cpu 0.5" and "close".
func (r *Runtime) Events() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.events)
}

// OpenCages is how many cages have been opened and not closed.
func (r *Runtime) OpenCages() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.open
}

// record needs r.mu, which also guards every cage and process of r.
func (r *Runtime) record(format string, args ...any) {
	r.events = append(r.events, fmt.Sprintf(format, args...))
}

// Open makes a cage whose only real part is its scratch folder.
func (r *Runtime) Open(ctx context.Context, limits cgroup.Limits) (proc.Cage, error) {
	if err := errors.Join(ctx.Err(), limits.Check()); err != nil {
		return nil, err
	}
	if r.OpenErr != nil && !limits.None() {
		return nil, r.OpenErr
	}
	scratch, err := os.MkdirTemp("", "perfcage-fake-")
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(scratch, 0o711); err != nil {
		return nil, errors.Join(err, os.Remove(scratch))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open++
	r.record("open")
	return &cage{runtime: r, limits: limits, scratch: scratch, opened: time.Now()}, nil
}

type cage struct {
	runtime *Runtime
	limits  cgroup.Limits
	scratch string
	opened  time.Time

	closed    bool
	processes []*process
}

func (c *cage) Scratch() string { return c.scratch }

func (c *cage) Info() cgroup.Info {
	if c.limits.None() {
		return cgroup.Info{Version: "none"}
	}
	applied := c.limits
	if applied.Period == 0 {
		applied.Period = cgroup.DefaultPeriod
	}
	return cgroup.Info{Version: "v2", Path: "/fake", Applied: applied, Binding: applied}
}

func (*cage) Reserve(string) error { return nil }

func (c *cage) Start(spec proc.Spec) (proc.Process, error) {
	r := c.runtime
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case c.closed:
		return nil, proc.ErrClosed
	case len(spec.Command) == 0:
		return nil, errors.New("the command is empty")
	case slices.ContainsFunc(c.processes, func(p *process) bool { return p.spec.Name == spec.Name && !p.ended }):
		return nil, fmt.Errorf("a process named %s is still running", spec.Name)
	}
	var script Script
	if scripts := r.Scripts[spec.Name]; len(scripts) > 0 {
		script = scripts[min(r.starts[spec.Name], len(scripts)-1)]
	}
	if r.starts == nil {
		r.starts = map[string]int{}
	}
	r.starts[spec.Name]++
	if script.StartErr != nil {
		return nil, script.StartErr
	}
	r.spawned = append(r.spawned, clone(spec))
	r.record("start %s", spec.Name)
	p := start(r, clone(spec), script)
	c.processes = append(c.processes, p)
	return p, nil
}

func (c *cage) Usage() (cgroup.Usage, error) {
	if c.runtime.Usage != nil {
		return c.runtime.Usage(time.Since(c.opened))
	}
	c.runtime.mu.Lock()
	defer c.runtime.mu.Unlock()
	usage := cgroup.Usage{Processes: map[string]cgroup.Counters{}}
	for _, p := range c.processes {
		if !p.spec.Uncapped {
			usage.Processes[p.spec.Name] = p.addTo(usage.Processes[p.spec.Name])
			usage.Counters = p.addTo(usage.Counters)
		}
	}
	return usage, nil
}

func (c *cage) SetCPU(cores float64) error {
	if c.limits.None() {
		return errors.New("the run is uncapped, so there is no CPU quota to change")
	}
	if err := (cgroup.Limits{CPU: cores, Period: c.limits.Period}).Check(); err != nil {
		return err
	}
	c.runtime.mu.Lock()
	defer c.runtime.mu.Unlock()
	c.runtime.record("cpu %g", cores)
	return nil
}

func (c *cage) Verify() error {
	if c.runtime.Verify == nil {
		return nil
	}
	return c.runtime.Verify(time.Since(c.opened))
}

func (c *cage) Close() error {
	r := c.runtime
	r.mu.Lock()
	wasClosed := c.closed
	c.closed = true
	if !wasClosed {
		r.open--
		r.record("close")
	}
	r.mu.Unlock()
	for _, p := range c.processes {
		p.end(proc.Exit{Code: -1, Signal: syscall.SIGKILL})
		<-p.done
	}
	return os.RemoveAll(c.scratch)
}
