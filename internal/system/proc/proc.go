package proc

import (
	"context"
	"io"
	"syscall"
	"time"

	"github.com/perfcage/perfcage/internal/system/cgroup"
	"github.com/perfcage/perfcage/internal/system/view"
)

// Runtime makes cages. The engine knows processes through it alone, so that tests can script them.
type Runtime interface {
	// Open makes a cage with the given cap, or fails with the cause and the fix, leaving nothing.
	// Zero limits ask for no cap: that works without cgroups, on every platform.
	Open(ctx context.Context, limits cgroup.Limits) (Cage, error)
}

// Cage owns a cgroup, a scratch folder and the processes started through it. All three go at
// Close, or when this program dies first. It is safe for concurrent use.
type Cage interface {
	// Scratch is a folder named perfcage-*, which other users can traverse.
	Scratch() string
	// Info is the cap as it was read back at Open.
	Info() cgroup.Info
	// Reserve makes room for a capped process that will be started later. Its cgroup is charged to
	// the cage, and a cage that is already full refuses it without the OOM kill that would say why.
	Reserve(name string) error
	// Start runs a process, caged from its first instruction. The name of an ended process may
	// be used again, and its counters carry on.
	Start(spec Spec) (Process, error)
	// Usage reads the counters, cheaply enough to be called 50 times a second.
	Usage() (cgroup.Usage, error)
	// SetCPU changes the quota, and with it what Verify expects.
	SetCPU(cores float64) error
	// Verify reads the caps back and says how they differ from what was set.
	Verify() error
	// Close kills what is left and removes everything. A second call does nothing.
	Close() error
}

// Spec describes a process to start.
type Spec struct {
	Name     string
	Command  []string // a relative path with a slash starts at Dir; a bare name is looked up on Env's PATH
	Env      []string // the whole environment
	Dir      string
	User     string        // name or uid to run as; empty for our own
	Own      string        // a folder to hand to User before the start; may be empty
	Output   io.Writer     // standard output and error, written from one goroutine
	Limits   cgroup.Limits // a cap of its own inside the shared one
	Uncapped bool          // outside the cap and its counters, but cleaned up like the rest
	View     *view.View    // in which its paths are meant; nil for the machine's own
}

// Process is a started process and all that descends from it.
type Process interface {
	// Done is closed once the process has ended and its output is written.
	Done() <-chan struct{}
	// Exit is valid once Done is closed.
	Exit() Exit
	// Stop sends sig, waits up to grace or until ctx ends, then kills the process and its
	// descendants, paused or not. It returns once they are gone, and may be called again.
	Stop(ctx context.Context, sig syscall.Signal, grace time.Duration)
	// Pause freezes or thaws the process and its descendants.
	Pause(paused bool) error
	// Listener says who listens on a local TCP port.
	Listener(port int) Owner
}

// Exit is how a process ended.
type Exit struct {
	Code   int            // -1 after a signal
	Signal syscall.Signal // 0 unless a signal ended it
	OOM    bool           // the kernel's counter shows an OOM kill in its cgroup since it started
	Forced bool           // Stop had to kill it after the grace period
}

// Owner is the holder of a listening port.
type Owner int

// The holders of a port.
const (
	Unknown      Owner = iota // this platform or user cannot tell
	Nobody                    // nothing listens
	Ours                      // the process or a descendant
	OtherProgram              // something else
)
