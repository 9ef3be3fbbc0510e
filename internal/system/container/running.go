package container

import (
	"context"
	"errors"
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
	// Health is the command of its health check, and StopSignal the one that its image asks for. Either may be empty.
	Health     []string
	StopSignal string
	// HealthTimeout is how long one check may take, and StartPeriod how long failures are expected. Either may be zero.
	HealthTimeout, StartPeriod time.Duration

	engine *Engine
	name   string
	ports  map[int]int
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
	switch test := s.Config.Healthcheck.Test; {
	case len(test) < 2:
	case test[0] == "CMD-SHELL":
		r.Health = []string{"/bin/sh", "-c", strings.Join(test[1:], " ")}
	case test[0] == "CMD":
		r.Health = test[1:]
	}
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

// Serves is nil once the container listens behind a port, if that is one of its published ones.
// Connecting would not tell, since the engine's proxy accepts whether or not it does.
func (r *Running) Serves(port int) error {
	inside := r.ports[port]
	if inside == 0 || r.engine.Elsewhere != "" {
		return nil
	}
	why := fmt.Errorf("nothing listens on port %d in its container", inside)
	for _, table := range []string{"tcp", "tcp6"} {
		content, err := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", r.Pid, table))
		if errors.Is(err, os.ErrPermission) {
			return nil
		}
		for line := range strings.Lines(string(content)) {
			const listening = "0A"
			fields := append(strings.Fields(line), "", "", "", "")
			address, onPort := strings.CutSuffix(fields[1], fmt.Sprintf(":%04X", inside))
			switch {
			case !onPort || fields[3] != listening:
			case strings.HasSuffix(address, "7F"), address == "00000000000000000000000001000000":
				why = fmt.Errorf("it listens on port %d of its container's own loopback, which nothing outside reaches; have it listen on 0.0.0.0", inside)
			default:
				return nil
			}
		}
	}
	return why
}

// Exec runs a command in the container.
func (r *Running) Exec(ctx context.Context, command []string) error {
	return r.engine.do(ctx, append([]string{"exec", r.name}, command...)...)
}

// ConnectedTo reports whether it is seen to have a TCP connection to one of these ports of another container.
func (r *Running) ConnectedTo(other *Running, ports []int) bool {
	accepted := other.connections()
	for ends := range r.connections() {
		isPort := func(port int) bool { return strings.HasSuffix(ends[1], fmt.Sprintf(":%04X", port)) }
		if accepted[[2]string{ends[1], ends[0]}] && slices.ContainsFunc(ports, isPort) {
			return true
		}
	}
	return false
}

// connections is the local and remote ends of those that are established, as the kernel prints an IPv4 address and its port.
func (r *Running) connections() map[[2]string]bool {
	const established, printed = "01", len("0100007F:1F90")
	all := map[[2]string]bool{}
	for _, table := range []string{"tcp", "tcp6"} {
		content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", r.Pid, table)) // without it, none is seen
		for line := range strings.Lines(string(content)) {
			if f := strings.Fields(line); len(f) > 3 && f[3] == established {
				all[[2]string{f[1][len(f[1])-printed:], f[2][len(f[2])-printed:]}] = true
			}
		}
	}
	return all
}
