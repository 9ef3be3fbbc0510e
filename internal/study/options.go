package study

import (
	"io"
	"time"

	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/system/proc"
)

// Package perf gives each type in this file its public name and a copy of its comments. Run go generate ./perf after a change.

// Options are the caller's choices, as against the scenario's. The zero value is ready to use.
type Options struct {
	// CPU, in cores, and Memory, in bytes, replace the scenario's cap where they are not zero.
	CPU    float64
	Memory int64
	// Uncapped opts out of the cap, and every report then says so.
	Uncapped bool

	Multiplier float64 // relaxes time limits; the default is 1
	Strict     bool    // a met SLO on weak evidence makes the run invalid
	// Accept is the deliberate costs of a change: each is a gate with its tolerance for this change,
	// such as "op(search).p50 +40%", or a selector alone to waive its gates.
	Accept []string

	Artifacts string // where runs are kept; the default is _artifacts
	// Lock is the file or folder on which scenarios take turns; the default, /tmp, covers the machine.
	Lock string

	Progress io.Writer         // takes a live line on a terminal and plain lines elsewhere; nil is silent
	Repeat   string            // the command that repeats the run, for its report
	Labels   map[string]string // are stored with each run

	// Shard of Shards, counting from 1, has [Run] send only that part of the load, at StartAt if that is set.
	// The scenario must start no process. [Merge] judges the parts together.
	Shard, Shards int
	StartAt       time.Time

	runtime     proc.Runtime
	plainTimers bool
}

// CompareOptions are the options of [Compare] and [CompareWithBase].
type CompareOptions struct {
	Options
	// Gates are as in [Comparing], and replace the gates of both scenarios.
	Gates []string
	// Tolerance is for the gates that state none: 0.05, the default, is 5%.
	Tolerance float64
	// Budget ends a comparison that has no clear answer yet, or if a gate is still open, three times that does. It starts
	// after the builds. The default is 2 minutes, or as long as it takes to have enough rounds for any answer.
	Budget time.Duration
	// WholeRounds runs the two systems one at a time, as is chosen anyway where slices would mislead.
	WholeRounds bool
	// HeadsLoad has [Compare] give base the load of head in place of its own. Its files are read from head's Dir.
	HeadsLoad bool
	// Read, if set, has [CompareWithBase] read each revision's own copy of the scenario's Source.File,
	// which then gives that side its build and processes.
	Read func(file string) (schema.Scenario, error)
}

// HistoryOptions are the options of [Bisect] and [Trend].
type HistoryOptions struct {
	Options
	// Gates, Tolerance, WholeRounds and Read are as in [CompareOptions].
	Gates       []string
	Tolerance   float64
	WholeRounds bool
	Read        func(file string) (schema.Scenario, error)
	// Budget bounds the whole, builds included; the default is 30 minutes. The same call goes on
	// from where one that ran out, or was interrupted, stopped.
	Budget time.Duration
	// Merged follows the branch that each merge brought in, and not its first parent.
	Merged bool

	// Commits is the most that a trend measures, evenly spaced; the default is 20. With Tags it takes only tagged ones.
	Commits int
	Tags    bool
}

// FitOptions are the options of [Fit].
type FitOptions struct {
	Options
	// Headroom is the share that the recommendation adds to the boundary; nil is 0.3.
	Headroom *float64
}

// MergeOptions are the options of [Merge].
type MergeOptions struct {
	Options
	// Spans are files or folders from the system's own collector, for span SLOs and causes.
	Spans []string
}
