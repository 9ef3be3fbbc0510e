package container

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/perfcage/perfcage/internal/system/clock"
	"github.com/perfcage/perfcage/internal/system/proc"
)

// Running is one start of a container. It is a [proc.Process].
type Running struct {
	// Pid is that of its first process on this machine. It is zero if that runs elsewhere, or ended at once.
	Pid int
	// StopSignal is the one that its image asks for, if any.
	StopSignal string
	// HealthTimeout is how long one check may take, and StartPeriod how long failures are expected. Either may be zero.
	HealthTimeout, StartPeriod time.Duration

	engine *Engine
	name   string
	ports  map[int]int
	test   []string // its health check
	detach func()
	done   chan struct{}
	exit   proc.Exit
	forced atomic.Bool
	paused atomic.Bool
}

type state struct {
	State struct {
		Running, OOMKilled bool
		Pid, ExitCode      int
	}
	Config struct {
		Healthcheck struct {
			Test                 []string
			Timeout, StartPeriod time.Duration
		}
		StopSignal any // podman has a number
	}
}

// Start returns once a container that was created, or has ended, is running or has ended again. ports is as in its [Spec].
// oomKills reads the counter of its cgroup.
func (e *Engine) Start(ctx context.Context, name string, ports map[int]int, output io.Writer, oomKills func() int64) (*Running, error) {
	attached, detach := context.WithCancel(context.WithoutCancel(ctx))
	r := &Running{engine: e, name: name, ports: ports, detach: detach, done: make(chan struct{})}
	kills := oomKills()
	go func() {
		defer close(r.done)
		c := e.call("start", "--attach", name)
		c.out, c.err = output, output
		r.ended(c.run(attached), func() bool { return oomKills() > kills })
	}()
	for clock.Sleep(ctx, 20*time.Millisecond) && !r.Ended() {
		s, err := inspect[state](ctx, e, "container", name)
		if err != nil {
			r.Stop(ctx, syscall.SIGKILL, 0)
			return nil, err
		}
		if s.State.Running {
			r.describe(s)
			break
		}
	}
	return r, nil
}

func (r *Running) describe(s state) {
	if r.engine.Elsewhere == "" {
		r.Pid = s.State.Pid
	}
	if s.Config.StopSignal != nil {
		r.StopSignal = fmt.Sprint(s.Config.StopSignal)
	}
	r.HealthTimeout = s.Config.Healthcheck.Timeout
	r.StartPeriod = s.Config.Healthcheck.StartPeriod
	r.test = s.Config.Healthcheck.Test
}

// Health is the command of its health check, or nil.
func (r *Running) Health(image Image) []string {
	switch {
	case len(r.test) < 2:
		return nil
	case r.test[0] == "CMD":
		return r.test[1:]
	case len(image.shell) == 0:
		image.shell = []string{"/bin/sh", "-c"}
	}
	return append(slices.Clone(image.shell), strings.Join(r.test[1:], " "))
}

// ended works the exit out, once the client that was attached has returned.
func (r *Running) ended(clientErr error, oomKilled func() bool) {
	ctx, cancel := context.WithTimeout(context.Background(), answerPatience)
	defer cancel()
	s, err := inspect[state](ctx, r.engine, "container", r.name)
	r.exit = proc.Exit{Code: s.State.ExitCode, OOM: s.State.OOMKilled || oomKilled()}
	switch code := s.State.ExitCode; {
	case code == 0 && (clientErr != nil || err != nil || s.State.Running): // the engine could not start it, or has itself gone
		r.exit.Code = 125
	case code > 128 && code < 160:
		r.exit.Code, r.exit.Signal = -1, syscall.Signal(code-128)
	}
	r.exit.Forced = r.forced.Load() && r.exit.Signal == syscall.SIGKILL
}

// Ended reports whether Done is closed.
func (r *Running) Ended() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// Lives reports whether it runs. If its first process is not to be seen, it waits for the engine to say so too.
func (r *Running) Lives() bool {
	command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", r.Pid))
	if len(command) > 0 {
		return true
	}
	select { // its engine may count processes otherwise than we do
	case <-r.done:
		return false
	case <-time.After(endingPatience):
		return true
	}
}

const endingPatience = 15 * time.Second

// Done implements [proc.Process].
func (r *Running) Done() <-chan struct{} { return r.done }

// Exit implements [proc.Process].
func (r *Running) Exit() proc.Exit { return r.exit }

// Stop implements [proc.Process]. What it cannot end, the cage removes.
func (r *Running) Stop(ctx context.Context, sig syscall.Signal, grace time.Duration) {
	patient, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerPatience)
	defer cancel()
	if r.paused.Load() {
		_ = r.Pause(false) // podman signals no paused container
	}
	if sig != syscall.SIGKILL && !r.Ended() {
		_ = r.engine.do(patient, "kill", "--signal", strconv.Itoa(int(sig)), r.name) // it may have ended
		select {
		case <-r.done:
		case <-ctx.Done():
		case <-time.After(grace):
		}
		r.forced.Store(true)
	}
	// One that is still starting cannot be killed yet.
	for !r.Ended() && patient.Err() == nil {
		_ = r.engine.do(patient, "kill", r.name)
		select {
		case <-r.done:
		case <-time.After(time.Second):
		}
	}
	r.detach()
	<-r.done
}

// Pause implements [proc.Process].
func (r *Running) Pause(paused bool) error {
	if r.Ended() {
		return proc.ErrEnded
	}
	if r.paused.Swap(paused) == paused {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), answerPatience)
	defer cancel()
	return r.engine.do(ctx, map[bool]string{true: "pause", false: "unpause"}[paused], r.name)
}

// Listener takes a published port for the container's, whoever holds it on the engine's behalf.
func (r *Running) Listener(port int) proc.Owner {
	if r.ports[port] != 0 && !r.Ended() {
		return proc.Ours
	}
	return proc.Unknown
}

// Exec runs a command in the container.
func (r *Running) Exec(ctx context.Context, command []string) error {
	return r.engine.do(ctx, append([]string{"exec", r.name}, command...)...)
}
