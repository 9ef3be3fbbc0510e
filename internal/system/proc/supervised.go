package proc

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/perfcage/perfcage/internal/system/clock"
)

// A Supervisor ends a command, and all that descends from it, when this program dies. Unlike a
// cage, it leaves the command its streams, its session and its environment.
type Supervisor struct {
	residue residue
	reaper  *reaper
}

// interruptGrace is for the go command to remove its work folder, and for tests to clean up.
const interruptGrace = time.Second

// reaperMark is carried by every reaper. A supervisor spares them: they clear the cages of the tests that it kills.
var reaperMark = mark{"perfcage", "reaper"}

// StartSupervised starts cmd as the leader of a new process group.
func StartSupervised(cmd *exec.Cmd) (*Supervisor, error) {
	id := newID()
	e := residue{ID: id, Scratch: filepath.Join(os.TempDir(), id), Supervised: true}
	reaper, err := startReaper(e)
	if err != nil {
		return nil, fmt.Errorf("starting the process that cleans up after a crash: %w", err)
	}
	mark := mark{id, "command"}
	cmd.Env = append(cmd.Environ(), mark.variable())
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		reaper.dismiss()
		return nil, err
	}
	mark.setInLimits(cmd.Process.Pid)
	e.leaders = []identity{identify(cmd.Process.Pid)}
	reaper.tell(e.leaders[0])
	return &Supervisor{e, reaper}, nil
}

// Kill ends the command and its descendants, also those that left its group.
func (s *Supervisor) Kill() error { return s.residue.kill() }

// Release lets whatever still runs outlive this program.
func (s *Supervisor) Release() { s.reaper.dismiss() }

// signalGroups signals each leader's group, and reports whether any has a member.
func (e residue) signalGroups(sig syscall.Signal) (found bool) {
	for _, leader := range e.leaders {
		if t, ok := inspect(leader.Pid); ok && t.start != leader.Start {
			continue // the number is another's now
		}
		found = syscall.Kill(-leader.Pid, sig) == nil || found
	}
	return found
}

// interruptGroups gives a supervised command the chance to end by itself.
func (e residue) interruptGroups() {
	ctx, cancel := context.WithTimeout(context.Background(), interruptGrace)
	defer cancel()
	e.signalGroups(syscall.SIGINT)
	clock.Poll(ctx, func() bool { return !e.signalGroups(0) })
}
