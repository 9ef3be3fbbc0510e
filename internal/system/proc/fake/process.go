package fake

import (
	"context"
	"io"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/perfcage/perfcage/internal/system/cgroup"
	"github.com/perfcage/perfcage/internal/system/proc"
)

// Script is the life of one process. The zero value is a server that is ready at once, and runs
// until a signal ends it. Its times stand still while it is paused.
type Script struct {
	StartErr error  // fails Start
	Output   string // written at the start

	ReadyAfter  time.Duration // until then nobody listens on its ports
	ReadyOutput string        // written once it is ready
	Owner       proc.Owner    // if set, who holds its ports from the start; otherwise it does, once ready

	Exit   *proc.Exit    // how it ends by itself; nil hangs
	RunFor time.Duration // when it does

	IgnoreStop bool          // only SIGKILL ends it
	StopAfter  time.Duration // how long it takes to obey a signal
	StopExit   *proc.Exit    // how it ends then; nil is by that signal

	Cores  float64 // CPU that it uses while it runs
	Memory int64
}

// ExitAfter is a process that runs for d and exits with code. ExitAfter(0, 0) is a step that succeeds.
func ExitAfter(d time.Duration, code int) Script {
	return Script{RunFor: d, Exit: &proc.Exit{Code: code}}
}

// OOMAfter is a process that the kernel kills for its memory after d.
func OOMAfter(d time.Duration) Script {
	return Script{RunFor: d, Exit: &proc.Exit{Code: -1, Signal: syscall.SIGKILL, OOM: true}}
}

type process struct {
	runtime *Runtime
	spec    proc.Spec
	script  Script
	wake    chan struct{} // tells live that the state has changed
	done    chan struct{}

	// Guarded by runtime.mu.
	ran           time.Duration // until since
	since         time.Time
	paused, ended bool
	exit          proc.Exit
}

func start(r *Runtime, spec proc.Spec, script Script) *process {
	p := &process{runtime: r, spec: spec, script: script, wake: make(chan struct{}, 1), done: make(chan struct{}), since: time.Now()}
	go p.live()
	return p
}

// age is how long the process has run, pauses left out. It needs runtime.mu.
func (p *process) age() time.Duration {
	if p.paused || p.ended {
		return p.ran
	}
	return p.ran + time.Since(p.since)
}

// change applies f to a process that has not ended, and reports whether it did.
func (p *process) change(f func()) bool {
	p.runtime.mu.Lock()
	defer p.runtime.mu.Unlock()
	if p.ended {
		return false
	}
	p.ran, p.since = p.age(), time.Now()
	f()
	select {
	case p.wake <- struct{}{}:
	default:
	}
	return true
}

func (p *process) end(exit proc.Exit) { p.change(func() { p.ended, p.exit = true, exit }) }

// reach waits until the process has run for age, and is false if it ended sooner.
func (p *process) reach(age time.Duration) bool {
	for {
		p.runtime.mu.Lock()
		left, paused, ended := age-p.age(), p.paused, p.ended
		p.runtime.mu.Unlock()
		if ended || left <= 0 {
			return left <= 0
		}
		var due <-chan time.Time
		if !paused && age != forever {
			due = time.After(left)
		}
		select {
		case <-due:
		case <-p.wake:
		}
	}
}

const forever = time.Duration(1<<63 - 1)

func (p *process) live() {
	defer close(p.done)
	write := func(text string) {
		if text != "" && p.spec.Output != nil {
			_, _ = io.WriteString(p.spec.Output, text)
		}
	}
	write(p.script.Output)
	exit := p.script.Exit
	if (exit == nil || p.script.ReadyAfter <= p.script.RunFor) && p.reach(p.script.ReadyAfter) {
		write(p.script.ReadyOutput)
	}
	if exit == nil {
		p.reach(forever)
	} else if p.reach(p.script.RunFor) {
		p.end(*exit)
	}
}

func (p *process) Done() <-chan struct{} { return p.done }

func (p *process) Exit() proc.Exit {
	p.runtime.mu.Lock()
	defer p.runtime.mu.Unlock()
	return p.exit
}

func (p *process) Stop(ctx context.Context, sig syscall.Signal, grace time.Duration) {
	p.change(func() {
		p.paused = false
		p.runtime.record("stop %s %s", p.spec.Name, unix.SignalName(sig))
	})
	exit := proc.Exit{Code: -1, Signal: sig}
	if sig != syscall.SIGKILL {
		wait, obeys := grace, !p.script.IgnoreStop && p.script.StopAfter <= grace
		if obeys {
			wait = p.script.StopAfter
		}
		if wait > 0 {
			select {
			case <-time.After(wait):
			case <-p.done:
			case <-ctx.Done():
				obeys = false
			}
		}
		if p.script.StopExit != nil {
			exit = *p.script.StopExit
		}
		if !obeys {
			exit = proc.Exit{Code: -1, Signal: syscall.SIGKILL, Forced: true}
		}
	}
	p.end(exit)
	<-p.done
}

func (p *process) Pause(paused bool) error {
	verb := "resume"
	if paused {
		verb = "pause"
	}
	if !p.change(func() { p.paused = paused; p.runtime.record("%s %s", verb, p.spec.Name) }) {
		return proc.ErrEnded
	}
	return nil
}

func (p *process) Listener(int) proc.Owner {
	p.runtime.mu.Lock()
	defer p.runtime.mu.Unlock()
	switch {
	case p.script.Owner != proc.Unknown:
		return p.script.Owner
	case p.ended || p.age() < p.script.ReadyAfter:
		return proc.Nobody
	}
	return proc.Ours
}

// addTo adds the process's share to c. It needs runtime.mu.
func (p *process) addTo(c cgroup.Counters) cgroup.Counters {
	c.CPU += time.Duration(p.script.Cores * float64(p.age()))
	if !p.ended {
		c.Memory += p.script.Memory
	}
	c.Peak = max(c.Peak, c.Memory, p.script.Memory)
	if p.exit.OOM {
		c.OOMKills++
	}
	return c
}
