package proc

import (
	"cmp"
	"fmt"
	"syscall"

	"golang.org/x/sys/unix"
)

// String says how the process ended, in words that follow its name.
func (e Exit) String() string {
	how := fmt.Sprintf("exited with status %d", e.Code)
	if e.Signal != 0 {
		how = "was killed by " + cmp.Or(unix.SignalName(e.Signal), fmt.Sprintf("signal %d", int(e.Signal)))
	}
	switch {
	case e.Forced:
		return "did not stop within its grace period and was killed"
	case e.OOM && e.Signal == syscall.SIGKILL:
		return "was OOM-killed"
	case e.OOM:
		return how + " after a child of it was OOM-killed"
	}
	return how
}

// Crashed reports whether this is a bad end for a process that was sent stop. Dying of a signal that
// asks for an end is not, nor is the status 128+signal by which shells and the JVM report that.
func (e Exit) Crashed(stop syscall.Signal) bool {
	signal := e.Signal
	if e.Code > 128 {
		signal = syscall.Signal(e.Code - 128)
	}
	switch {
	case e.Forced, e.Code == 0 && signal == 0:
		return false
	case stop == syscall.SIGQUIT && e.Code == 2: // Go's answer to it
		return false
	}
	return signal != stop && signal != syscall.SIGTERM && signal != syscall.SIGINT
}
