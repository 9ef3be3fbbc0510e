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
