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

// A Tether ties a command, and all that descends from it, to this program's life. Unlike a
// cage, it leaves the command its streams, its session and its environment.
type Tether struct {
	residue residue
	reaper  *reaper
}

// tetherGrace is for the go command to remove its work folder, and for tests to clean up.
const tetherGrace = time.Second

// reaperMark is carried by every reaper. A tether spares them: they clear the cages of the tests that it kills.
var reaperMark = mark{"perfcage", "reaper"}

// StartTethered starts cmd as the leader of a new process group.
func StartTethered(cmd *exec.Cmd) (*Tether, error) {
	id := newID()
	e := residue{ID: id, Scratch: filepath.Join(os.TempDir(), id), Tethered: true}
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
	return &Tether{e, reaper}, nil
}

// Kill ends the command and its descendants, also those that left its group.
func (t *Tether) Kill() error { return t.residue.kill() }

// Release lets whatever still runs outlive this program.
func (t *Tether) Release() { t.reaper.dismiss() }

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

// interruptGroups gives a tethered command the chance to end by itself.
func (e residue) interruptGroups() {
	ctx, cancel := context.WithTimeout(context.Background(), tetherGrace)
	defer cancel()
	e.signalGroups(syscall.SIGINT)
	clock.Poll(ctx, func() bool { return !e.signalGroups(0) })
}
