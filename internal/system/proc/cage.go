package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/perfcage/perfcage/internal/system/cgroup"
	"github.com/perfcage/perfcage/internal/text/units"
)

// Host returns the runtime that starts real processes on this machine.
func Host() Runtime { return host{} }

type host struct{}

// ErrClosed is the error of a cage that is used after Close.
var ErrClosed = errors.New("the cage is closed")

// enclosure is what caps and counts a cage's processes: a cgroup, or nothing but /proc.
type enclosure interface {
	Info() cgroup.Info
	Usage() (cgroup.Usage, error)
	SetCPU(cores float64) error
	Verify() error
	Close()
	family(name string, limits cgroup.Limits) (family, error)
}

// family is a process and all that descends from it.
type family interface {
	Start(command func() *exec.Cmd) (*exec.Cmd, error)
	Pids() []int
	Freeze(frozen bool) error
	Kill() error
	OOMKills() int64
}

type cage struct {
	enclosure
	residue residue
	reaper  *reaper
	parents sync.Map // by a container's name

	mu        sync.Mutex
	closed    bool
	processes map[string]*process // the latest of each name
	repeaters map[string]int      // how many of each name are open
	writes    writes
}

func (h host) Open(ctx context.Context, limits cgroup.Limits) (Cage, error) {
	return h.OpenShared(ctx, limits, Engine{})
}

func (host) OpenShared(ctx context.Context, limits cgroup.Limits, engine Engine) (SharedCage, error) {
	if err := errors.Join(ctx.Err(), limits.Check()); err != nil {
		return nil, err
	}
	temp, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	id := newID()
	c := &cage{residue: residue{ID: id, Scratch: filepath.Join(temp, id), Engine: engine}, processes: map[string]*process{}}
	c.repeaters = map[string]int{}
	Sweep()
	if !limits.None() {
		c.residue.Cgroup, err = locate(ctx, id, engine)
		if err != nil {
			return nil, err
		}
	}
	// The reaper comes first, so that there is no moment at which our death would leave something.
	c.reaper, err = startReaper(c.residue)
	if err != nil {
		return nil, fmt.Errorf("starting the process that cleans up after a crash: %w", err)
	}
	err = os.Mkdir(c.residue.Scratch, 0o700)
	if err != nil {
		c.reaper.dismiss()
		return nil, fmt.Errorf("making a scratch folder: %w; set TMPDIR to a writable folder", err)
	}
	err = os.Chmod(c.residue.Scratch, 0o711)
	if err == nil {
		err = c.residue.save()
	}
	if err == nil {
		if limits.None() {
			c.enclosure = &uncapped{id: id, families: map[string]*marked{}}
		} else {
			c.enclosure, err = enclose(*c.residue.Cgroup, limits)
		}
	}
	if err != nil {
		_ = c.residue.clear() // whatever refused the cage may refuse this too, and the first error is the cause
		c.reaper.dismiss()
		return nil, err
	}
	return c, nil
}

func (c *cage) Scratch() string { return c.residue.Scratch }

func (c *cage) Reserve(name string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return ErrClosed
	} else if c.processes[name] != nil {
		return nil
	}
	_, err := c.family(name, cgroup.Limits{})
	return c.explainFull(err)
}

// explainFull words the kernel's bare ENOMEM.
func (c *cage) explainFull(err error) error {
	if limit := c.Info().Applied.Memory; limit > 0 && errors.Is(err, syscall.ENOMEM) {
		return fmt.Errorf("the memory cap of %s is used up (%w)", units.Size(limit), err)
	}
	return err
}

func (c *cage) Start(spec Spec) (Process, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, ErrClosed
	}
	if last := c.processes[spec.Name]; last != nil {
		select {
		case <-last.Done():
			last.Stop(context.Background(), syscall.SIGKILL, 0) // what it left would pass for its successor's
		default:
			return nil, fmt.Errorf("a process named %s is still running", spec.Name)
		}
	}
	mark := mark{c.residue.ID, spec.Name}
	command, err := prepare(spec, mark)
	if err != nil {
		return nil, err
	}
	members, err := c.familyOf(spec, mark)
	if err != nil {
		return nil, err
	}
	if !spec.Uncapped {
		spec.Output = c.writes.follow(spec.Name, members, spec.Output)
	}
	p, err := start(members, command, spec.View, spec.Output)
	if err != nil {
		return nil, c.explainFull(explainStart(spec, err))
	}
	mark.setInLimits(p.Pid)
	c.reaper.tell(p.identity)
	c.processes[spec.Name] = p
	return p, nil
}

func (c *cage) familyOf(spec Spec, mark mark) (family, error) {
	if spec.Uncapped {
		return &marked{mark: mark}, nil
	}
	members, err := c.family(spec.Name, spec.Limits)
	return members, c.explainFull(err)
}

func (c *cage) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil
	}
	c.closed = true
	var stopping sync.WaitGroup
	for _, p := range c.processes {
		stopping.Go(func() { p.Stop(context.Background(), syscall.SIGKILL, 0) })
	}
	stopping.Wait()
	c.enclosure.Close()
	if err := c.residue.clear(); err != nil {
		return err // the reaper stays, to try again when this program ends
	}
	c.reaper.dismiss()
	return nil
}
