package proc

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/perfcage/perfcage/internal/system/clock"
	"github.com/perfcage/perfcage/internal/system/view"
)

// patience bounds each wait for the kernel. Only a process stuck in I/O comes near it.
const patience = 10 * time.Second

// ErrEnded is the error of pausing a process that has ended.
var ErrEnded = errors.New("the process has ended")

type process struct {
	identity
	leader *os.Process
	family family
	output *output

	exited chan struct{} // closed once the leader is reaped
	done   chan struct{}
	exit   Exit
	forced atomic.Bool

	// stopping is read-locked by each Stop at work. Done waits for them, so that a server's last
	// words are kept when the shell that wrapped it dies first.
	stopping sync.RWMutex
	// mu makes killing and pausing take turns. After gone, family may hold a successor and is off limits.
	mu   sync.Mutex
	gone bool
}

// launch starts a command as one of a family, and returns once it is in its view.
func launch(members family, in *view.View, command func() *exec.Cmd) (*exec.Cmd, error) {
	entering, err := in.Start()
	if err != nil {
		return nil, err
	}
	cmd, err := members.Start(func() *exec.Cmd { return entering.Wrap(command()) })
	if notEntered := entering.Await(); err == nil && notEntered != nil {
		err, _, _ = notEntered, cmd.Process.Kill(), cmd.Wait()
	}
	return cmd, err
}

func start(members family, command func() *exec.Cmd, in *view.View, w io.Writer) (*process, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	kills := members.OOMKills()
	cmd, err := launch(members, in, func() *exec.Cmd {
		cmd := command()
		cmd.Stdout, cmd.Stderr = writer, writer
		return cmd
	})
	_ = writer.Close()
	if err != nil {
		_ = reader.Close()
		return nil, err
	}
	p := &process{
		identity: identify(cmd.Process.Pid), leader: cmd.Process, family: members, output: copyOutput(reader, w),
		exited: make(chan struct{}), done: make(chan struct{}),
	}
	go func() {
		_ = cmd.Wait() // ProcessState has the outcome
		p.exit = Exit{Code: cmd.ProcessState.ExitCode(), OOM: members.OOMKills() > kills}
		if cmd.ProcessState != nil {
			if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				p.exit.Signal = status.Signal()
			}
		}
		p.exit.Forced = p.forced.Load() && p.exit.Signal == syscall.SIGKILL
		close(p.exited)
		p.stopping.Lock()
		defer p.stopping.Unlock()
		p.output.finish()
		close(p.done)
	}()
	return p, nil
}

func (p *process) Done() <-chan struct{} { return p.done }
func (p *process) Exit() Exit            { return p.exit }

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *process) Stop(ctx context.Context, sig syscall.Signal, grace time.Duration) {
	if sig != syscall.SIGKILL {
		p.stopping.RLock()
		p.ask(ctx, sig, grace)
		p.forced.Store(true)
		p.stopping.RUnlock()
	}
	p.unlessKilled(func() {
		_ = p.leader.Kill()
		_ = p.family.Kill() // Close reports survivors
		p.gone = true
	})
	select {
	case <-p.done:
	case <-time.After(patience):
	}
	p.output.close()
}

// unlessKilled runs f unless the family has been killed.
func (p *process) unlessKilled(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.gone {
		f()
	}
}

// ask signals the process group, as a terminal would, since wrapper shells pass nothing on. Those
// that left the group are their parent's to stop, and hear from us only once it has ended.
func (p *process) ask(ctx context.Context, sig syscall.Signal, grace time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	signalled := false
	p.unlessKilled(func() {
		signalled = !p.hasExited()
		if signalled { // afterwards the number may be another's
			_ = syscall.Kill(-p.Pid, sig)
		}
		_ = p.family.Freeze(false)
	})
	select {
	case <-p.exited:
	case <-ctx.Done():
		return
	}
	for _, pid := range p.pids() {
		if group, _ := syscall.Getpgid(pid); group != p.Pid || !signalled {
			_ = syscall.Kill(pid, sig)
		}
	}
	clock.Poll(ctx, func() bool { return len(p.pids()) == 0 })
}

func (p *process) pids() (pids []int) {
	p.unlessKilled(func() { pids = p.family.Pids() })
	return pids
}

func (p *process) Pause(paused bool) error {
	err := ErrEnded
	p.unlessKilled(func() {
		if !p.hasExited() {
			err = p.family.Freeze(paused)
		}
	})
	return err
}

func (p *process) Listener(port int) Owner { return listener(port, p.pids) }
