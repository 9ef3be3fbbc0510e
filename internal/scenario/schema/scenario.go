// Package schema defines a scenario as it is written, in Go or in YAML.
//
// Package perf gives each type here its public name and a copy of its comments, so those are written
// for users, and a method that is exported here is public. Run go generate ./perf after a change.
package schema

import "time"

// Scenario is a system, a load and the objectives that it must meet.
type Scenario struct {
	Name string // Test fills in the test's name
	Dir  string // relative paths start here; the default is the working folder

	// Limits caps the processes together. CPU defaults to 4 cores and Memory to 8 GiB.
	Limits Limits
	// Trace sends a traceparent with each operation, sets OTEL_* for the processes, and
	// receives their spans.
	Trace bool
	// Profile says when a CPU profile is taken of every process and its children, in any language,
	// with no help from them.
	Profile Profiling

	// Calls says when the calls between processes are recorded, by a relay that stands between a
	// process and each other one whose address it is given.
	Calls Recording

	// Build runs once, before any process, however many rounds follow.
	Build []Step
	// Compose is the paths of compose files. Each service is a process, which an entry of Processes
	// with its name adds to. The services start together, as their depends_on allows, where the first
	// of them is listed, or else before all other processes.
	Compose []string
	// Processes start in order, each once those before it are ready, and stop in reverse.
	// With none, the load goes to a system that is already deployed.
	Processes []Process

	Load   Load
	Faults []Fault
	SLOs   []string // see package slo
	// Compare says how the scenario is set against another version of its system.
	Compare Comparing

	Source Source
}

// Profiling says when CPU profiles are taken. By default that is only in one further round, after a
// comparison has found a regression.
type Profiling int

const (
	// ProfileAlways takes them in every run.
	ProfileAlways Profiling = iota + 1
	// ProfileNever takes none, even after a regression.
	ProfileNever
)

// Recording says when calls are recorded. By default that is only in untimed rounds: those that count
// calls, and the one that explains a regression.
type Recording int

const (
	// RecordAlways records them in every round.
	RecordAlways Recording = iota + 1
	// RecordNever records none, so that none are counted or gated.
	RecordNever
)

// Comparing is a scenario's own settings for [Compare], and for [Test] with PERF_BASE_REF.
type Comparing struct {
	// Gates are SLO selectors, each with its tolerance: "p50 +5%", "op(*).p50 +10%". The default is a
	// family: the median, the tail, CPU, memory, throughput, start-up, each named request, and the calls that each makes.
	Gates []string
	// Round is how long each side is loaded in a round, in place of the load's duration or count.
	Round time.Duration
	// Budget is as in [CompareOptions]. Past it, a comparison goes on until Patience while a regression looks likely.
	Budget, Patience time.Duration
}

// Source is where a scenario was written, so that CI can point at the line of a missed SLO.
type Source struct {
	File     string
	SLOLines []int // one for each of Scenario.SLOs
}

// Limits is a cap. Swap is off under it.
type Limits struct {
	CPU    float64 // cores
	Memory int64   // bytes
	// Period is the window in which the CPU quota is enforced; the default is 100 ms.
	// A system that uses its quota up waits out the rest of the period, so it shapes the tail.
	Period time.Duration
	Disk   Disk
}

// Disk caps what reaches each of the host's disks in a second; the page cache is not held back.
// A zero leaves that figure alone. A host that cannot enforce it refuses the run.
type Disk struct {
	Read  int64 // bytes
	Write int64 // bytes
	IOPS  int   // so many reads, and so many writes
}

// Process is a program or a container that runs for the whole scenario.
type Process struct {
	Name    string
	Command []string
	Env     map[string]string // added to the caller's environment
	Dir     string            // the working folder; the default is Scenario.Dir
	// User runs the process and its steps as another user, for programs that refuse root.
	// It takes effect only when the caller is root.
	User string

	// Image makes it a container, which docker or podman runs under the cap. Command, Env, Dir and User then
	// apply inside it, and nothing of the caller's environment does. Its steps still run on this machine.
	Image string
	// Ports are the container's. Each is published on a free loopback port: ${NAME.addr} is the first, and
	// ${NAME.addr.NUMBER} any. In a container's Command and Env, an address is the one that works from there.
	Ports []int
	// Volumes are SOURCE:TARGET, with :ro if need be. A source is a path, or the name of a volume that lasts for one round.
	Volumes []string

	// Replicas starts that many copies side by side, named NAME-1, NAME-2 and so on.
	Replicas int
	// Limits is a cap of its own, for each replica, inside the scenario's.
	Limits Limits
	// Uncapped keeps the process outside the cap and its figures, as suits a mock.
	Uncapped bool
	// Delay is added, under load, to each round trip that another process makes to it.
	Delay time.Duration

	Before []Step // run before it starts: initialise a data folder
	Ready  Ready
	After  []Step // run once it is ready: migrate, seed
	// AfterLoad runs once the load has ended, while all are still up. Its output is kept as logs/NAME.after_load.log.
	AfterLoad []Step

	// Profile, if set, overrules the scenario's.
	Profile Profiling
	// Pprof is the base URL of its net/http/pprof handlers. Where it is set, CPU, heap, allocs,
	// mutex and block profiles are captured for the measurement.
	Pprof string
	// ExecTrace also captures a Go execution trace from Pprof.
	ExecTrace bool
	// Metrics is a URL that gives its own metrics in Prometheus' text format. It is scraped before and
	// after the load, and each second between, for SLOs and gates such as metric(queue_depth).max.
	Metrics string

	StopSignal string        // the default is SIGTERM, or its image's
	StopGrace  time.Duration // until it is killed; the default is 5 s
}

// Ready says when a process can take load: once every probe that is set holds, and has held for
// Stable. With no probe, a process whose command or environment names its own address is ready
// once it listens there, and any other once it has run for Stable.
type Ready struct {
	HTTP    string   // a URL that answers GET with 2xx or 3xx
	TCP     string   // an address that accepts a connection
	GRPC    string   // an address whose gRPC health service says SERVING
	Log     string   // a regular expression that a line of its output matches
	Command []string // a command that exits 0, such as a real query
	Exec    []string // the same, run inside its container; a container's health check must hold too

	Timeout time.Duration // the default is 60 s
	// Stable outlasts a server that comes up, restarts and comes up again. The default is 1 s.
	Stable time.Duration
}

// Step is a command that runs to completion, outside the cap and the clock. It must exit 0, and
// whatever it leaves running is ended. A step of a process starts from that process's Env, Dir and User.
type Step struct {
	Name    string // for messages; the default is the program's
	Command []string
	Env     map[string]string
	Dir     string
	User    string
	Timeout time.Duration // the default is 10 min

	// Once is for a process's step whose whole effect is in the processes' scratch folders, such as a
	// migration or a seed. After the last such step the processes are stopped and their folders copied,
	// and every round starts from the copy, on other ports and at another path. All steps that come
	// before it must be Once too.
	Once bool
}

// Fault is something that goes wrong on purpose. Exactly one of Kill, Restart, Pause, Delay and CPU
// is set; the first four name a process, a replica, or all replicas by their common name.
type Fault struct {
	At time.Duration // from the start of the measurement

	Kill    string  // SIGKILL
	Restart string  // SIGKILL if it still runs, then start it again with the same addresses and folder
	Pause   string  // freeze it
	Delay   string  // add By to each round trip that another process makes to it
	CPU     float64 // change the scenario's quota to this many cores

	By time.Duration

	// For ends a pause or a delay, restores the quota, or puts off a restart's new start.
	// Without it, a pause, a delay or a quota lasts to the end.
	For time.Duration
}
