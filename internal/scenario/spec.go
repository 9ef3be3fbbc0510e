// Package scenario turns what a user wrote into a plan that the engine trusts.
//
// [Resolve] applies the defaults, finds every mistake, and binds each ${reference}, once. All that
// is left for a round is to choose its ports and folders, as [Places].
package scenario

import (
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/target"
	"github.com/perfcage/perfcage/internal/system/cgroup"
)

// Spec is a scenario as it was written. Package perf documents each field of it and of its parts.
type Spec struct {
	Name, Dir          string
	LoadDir            string // where the load's files are, if the load is another scenario's
	Limits             Limits
	Trace              bool
	Profile, NoProfile bool
	Build              []Step
	Compose            string
	Processes          []Process
	Load               Load
	Faults             []Fault
	SLOs               []artifacts.SLO
	Compare            Comparing
}

// Comparing is perf.Comparing.
type Comparing struct {
	Gates            []string
	Round            time.Duration
	Budget, Patience time.Duration
}

// Limits is perf.Limits.
type Limits = cgroup.Limits

// Process is perf.Process. Run holds its command, environment, folder and user.
type Process struct {
	Name               string
	Run                Step
	Image              string
	Ports              []int
	Volumes            []string
	Replicas           int
	Limits             Limits
	Uncapped           bool
	Before, After      []Step
	Ready              Ready
	Profile, NoProfile bool
	Pprof              string
	ExecTrace          bool
	StopSignal         string
	StopGrace          time.Duration
}

// Ready is perf.Ready.
type Ready struct {
	HTTP, TCP, GRPC, Log string
	Command, Exec        []string
	Timeout, Stable      time.Duration
}

// Step is perf.Step.
type Step struct {
	Name      string
	Command   []string
	Env       map[string]string
	Dir, User string
	Timeout   time.Duration
	Once      bool
}

// Fault is perf.Fault.
type Fault struct {
	At                   time.Duration
	Kill, Restart, Pause string
	CPU                  float64
	For                  time.Duration
}

// Load is perf.Load: what is sent, and when.
type Load struct {
	target.Workload
	load.Plan
	Arrival string
	Warmup  time.Duration
}
