package capture

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/capture/journal"
	"github.com/perfcage/perfcage/internal/capture/logfile"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/system/relay"
)

// A Recorder stores one kind of data of one round. Trouble after its start goes into the journal.
type Recorder interface {
	// Start comes before any process or step, and may add to taps.
	Start(round Round, taps *Taps) error
	// Mark returns once the recorder has done what that moment needs. ctx ends with the round.
	Mark(ctx context.Context, m Moment)
	// Stop comes after the last process has ended, if Start succeeded.
	Stop() error
}

// Recorders makes those of a round. They are started and told of Begin in this order, and of the
// later moments in reverse, so that the slowest to act are furthest from the measurement.
func Recorders() []Recorder {
	joined := &callSpans{}
	return []Recorder{
		&logs{}, &sampling{}, &pprof{}, &writeback{}, &jvms{}, &metrics{}, &readings{},
		&spans{calls: joined}, &calls{spans: joined},
	}
}

// Moment is a point in a round.
type Moment int

// The moments.
const (
	Begin Moment = iota // the measurement is about to start
	End                 // its last operation is accounted for
	Drain               // the processes are about to be stopped
)

// Round is what a recorder is told.
type Round struct {
	*journal.Journal
	Plan      *scenario.Plan
	Places    *scenario.Places // its ports are chosen after Start
	Cage      proc.Cage        // nil without processes
	Out       *artifacts.Writer
	Profiling Profiling
	// Length is how long the measurement should last, or zero if that is unknown.
	Length time.Duration
	// ExpiredWaits is shared by the rounds of one system.
	ExpiredWaits ExpiredWaits
}

// Taps are what the recorders need of the system and of the load.
type Taps struct {
	// Log is the log of that name, which is made on first use.
	Log func(name string) (*logfile.File, error)
	// Env may each change the environment that a member inherits.
	Env []func(m *scenario.Member, env map[string]string)
	// Start is given each member's last environment, and what starts it in that.
	Start func(m *scenario.Member, env map[string]string, start func())
	// A container's environment is given to Creating, and its first process to Started, in place of Start.
	Creating func(m *scenario.Member, env map[string]string)
	Started  func(m *scenario.Member, pid int)
	// Receiver is the loopback address that Env gives for spans, or empty.
	Receiver string
	// Calls gives what records the calls of a link, in a round that does.
	Calls func(scenario.Link) func(relay.Call)
	// Samples are each given every batch of measured operations, and Parts every batch of their parts.
	Samples, Parts []func([]artifacts.Sample) error
	// Reading is the cage's latest, once the measurement has begun.
	Reading atomic.Pointer[Latest]
	// The prefixes of the operations' trace ids; zero sends none.
	WarmupTraces, MeasuredTraces uint64
}
