// Package artifacts is the run directory: its format, its writer and its reader.
//
//	run.json      what was asked, what was applied and what happened; replaced atomically
//	samples.csv   one row per measured operation
//	steps.csv, first_messages.csv, gaps.csv   the parts of those operations, in the same columns
//	calls.csv     one row per call between processes, where those were recorded
//	spans.jsonl   OTLP JSON Lines
//	cgroup.jsonl  the cage's counters over time
//	metrics.jsonl the system's own metrics, where those were scraped
//	stages.jsonl  of a soak round: its memory after each stage
//	profiles/ logs/
//
// Times inside a run are offsets from [Run.Epoch], taken from the monotonic clock.
// A directory stored by one release opens in every later one.
package artifacts

import "time"

// FormatVersion is the version of the directories that this package writes.
const FormatVersion = 1

// The names inside a run directory.
const (
	RunFile      = "run.json"
	SamplesFile  = "samples.csv"
	CallsFile    = "calls.csv"
	SpansFile    = "spans.jsonl"
	ReadingsFile = "cgroup.jsonl"
	MetricsFile  = "metrics.jsonl"
	ProfilesDir  = "profiles"
	LogsDir      = "logs"
)

// GeneratorService is the service of the root spans that perfcage writes for its operations.
const GeneratorService = "perfcage"

// Secrets is what must not be stored.
type Secrets interface {
	// Text is text without them.
	Text(text string) string
	// Len grows whenever they do.
	Len() int
}

// State is how far a run got.
type State string

// The states of a run. One that is still Running when it is read was killed, or is live.
const (
	Running     State = "running"
	Complete    State = "complete"
	Interrupted State = "interrupted"
	Aborted     State = "aborted" // it could not start or go on; Problems says why
)

// Run is the content of run.json.
type Run struct {
	Dir string `json:"-"` // where it was read from or is written to
	// Secrets, if set, are redacted in all that is stored of the run.
	Secrets Secrets `json:"-"`

	Format   int       `json:"format"`
	ID       string    `json:"id"`
	State    State     `json:"state"`
	Epoch    time.Time `json:"epoch"`
	Repeat   string    `json:"repeat,omitempty"` // the command that runs it again
	Scenario Scenario  `json:"scenario"`
	Origin   Origin    `json:"origin,omitzero"`

	Multiplier float64 `json:"multiplier"`
	Strict     bool    `json:"strict,omitempty"`

	Cap  Cap  `json:"cap"`
	Host Host `json:"host"`

	Warmup Window `json:"warmup"`
	// WarmupPlanned and WarmupFailed count its operations, of which nothing else is kept.
	WarmupPlanned int `json:"warmup_planned,omitempty"`
	WarmupFailed  int `json:"warmup_failed,omitempty"`
	// Measure runs from the first operation's due time until the last one is accounted for.
	// Its End is zero in a run that was killed.
	Measure Window `json:"measure"`
	// Slices are the parts of Measure in which this system had the load, when it took turns
	// with another. Empty means all of it.
	Slices []Window `json:"slices,omitempty"`
	// ObservedCalls is how many system calls were stopped during Measure, in a round that showed which files its side uses.
	ObservedCalls int64 `json:"observed_calls,omitempty"`
	// Planned is the number of measured operations, which samples.csv must match in a complete run.
	Planned int `json:"planned"`
	// The numbers of readings, spans and calls that were stored, by which a reader knows a cut-off file.
	ReadingCount int `json:"reading_count,omitempty"`
	SpanCount    int `json:"span_count,omitempty"`
	CallCount    int `json:"call_count,omitempty"`
	// MetricsLines is the same for the lines of metrics.jsonl.
	MetricsLines int `json:"metrics_lines,omitempty"`
	// PartCounts is the same for the file of each [Part].
	PartCounts map[string]int `json:"part_counts,omitempty"`
	// LostSpans says that the span files which a merge added were damaged, so that some may be missing.
	LostSpans bool `json:"lost_spans,omitempty"`
	// LostCallSpans says that there were too many calls for each to have a span.
	LostCallSpans bool `json:"lost_call_spans,omitempty"`
	// Relogins is how often a user was answered 401, and logged in again.
	Relogins int `json:"relogins,omitempty"`
	// Replies are those of the operations that succeeded, by their request's name.
	Replies map[string]Replies `json:"replies,omitempty"`

	// Figures are a load tool's, in the order of their names.
	Figures []Figure `json:"figures,omitempty"`

	// Links are those whose calls were recorded.
	Links []Link `json:"links,omitempty"`
	// Counting is set in a counting round. Counted is the directory, from this one, of the counting round of the same system.
	Counting *Counting `json:"counting,omitempty"`
	Counted  string    `json:"counted,omitempty"`

	Exits  []Exit  `json:"exits,omitempty"`
	Faults []Fault `json:"faults,omitempty"`
	// Overhang is how far the CPU profiles ran past Measure.
	Overhang time.Duration `json:"profile_overhang_ns,omitempty"`

	// Stalls are the stretches of the measured load in which the harness did not run, in order.
	Stalls    []Window   `json:"stalls,omitempty"`
	Shortages []Shortage `json:"shortages,omitempty"`
	Stray     *Stray     `json:"stray,omitempty"`

	Problems []string `json:"problems,omitempty"` // each makes the measurement untrustworthy
	// Briefs has, by its index, each problem that ends with a log, without that log.
	Briefs   map[int]string `json:"briefs,omitempty"`
	Warnings []string       `json:"warnings,omitempty"`

	// Shard is set in a run that sent a part of the load, and Shards in the one that was merged from those.
	Shard  *Shard     `json:"shard,omitempty"`
	Shards []ShardRow `json:"shards,omitempty"`

	// Comparison is the directory, from this one, of the comparison with a base revision that followed the run.
	Comparison string `json:"comparison,omitempty"`
}

// Replies adds up the lengths of their bodies, as they came.
type Replies struct {
	Operations int   `json:"operations"`
	Compressed int   `json:"compressed,omitempty"` // how many of them
	Bytes      int64 `json:"bytes"`
}

// Origin is where a run or a study comes from. Outside a git clone it has only labels.
type Origin struct {
	Commit string            `json:"commit,omitempty"`
	Branch string            `json:"branch,omitempty"`
	Dirty  bool              `json:"dirty,omitempty"` // files that git tracks had changed
	Labels map[string]string `json:"labels,omitempty"`
}

// Window is a stretch of a run.
type Window struct {
	Start time.Duration `json:"start_ns"`
	End   time.Duration `json:"end_ns"`
}

// Scenario is what was run, with defaults filled in and references left unexpanded.
type Scenario struct {
	Name      string    `json:"name"`
	Trace     bool      `json:"trace"`
	Calls     bool      `json:"calls,omitempty"` // they are recorded in this round
	Processes []Process `json:"processes"`
	Load      Load      `json:"load"`
	SLOs      []SLO     `json:"slos"`
}

// SLO is an objective and, if known, where it was written.
type SLO struct {
	Text string `json:"slo"`
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// Process is one process of the system; each replica has its own.
type Process struct {
	Name       string        `json:"name"`
	Group      string        `json:"group,omitempty"` // for a replica, the name in the scenario
	Command    []string      `json:"command"`
	Env        []string      `json:"env,omitempty"` // names only
	Limits     Limits        `json:"limits,omitzero"`
	Uncapped   bool          `json:"uncapped,omitempty"`
	Loaded     bool          `json:"loaded,omitempty"` // the load names its address
	Delay      time.Duration `json:"delay_ns,omitempty"`
	Profiled   bool          `json:"profiled,omitempty"` // through its pprof endpoint
	Sampled    bool          `json:"sampled,omitempty"`  // profiled from outside
	ExecTrace  bool          `json:"exec_trace,omitempty"`
	GOMAXPROCS string        `json:"gomaxprocs,omitempty"`
	// Scraped says that it was asked for its own metrics, and Answered that it gave them at least once.
	Scraped  bool `json:"scraped,omitempty"`
	Answered bool `json:"scrape_answered,omitempty"`
	JVM      bool `json:"jvm,omitempty"` // it was seen to have one
	// Startup is the time from its start until it was first ready.
	Startup time.Duration `json:"startup_ns,omitempty"`
	// For a container: its image's name, if it has one, and the digest or id of the one that ran.
	Image  string `json:"image,omitempty"`
	Digest string `json:"image_digest,omitempty"`
}

// Load is the load that was asked for.
type Load struct {
	Target      string        `json:"target"`          // in words: "GET http://${api.addr}/checkout"
	Names       []string      `json:"names,omitempty"` // of the named requests
	Rate        float64       `json:"rate,omitempty"`  // zero in a closed loop
	RampTo      float64       `json:"ramp_to,omitempty"`
	Phases      []Phase       `json:"phases,omitempty"` // Rate and Concurrency are then the highest of theirs
	Kind        LoadKind      `json:"kind,omitempty"`
	Poisson     bool          `json:"poisson,omitempty"`
	Concurrency int           `json:"concurrency"`
	Users       int           `json:"users,omitempty"`
	Count       int           `json:"count,omitempty"`
	Warmup      time.Duration `json:"warmup_ns"`
	Duration    time.Duration `json:"duration_ns,omitempty"`
	Timeout     time.Duration `json:"timeout_ns"`
	Content     *LoadContent  `json:"content,omitempty"` // nil in a run that did not record it
}

// LoadContent is what decides which operations a load sends.
type LoadContent struct {
	Shares  map[string]float64 `json:"shares,omitempty"` // of a mix's entries; they add up to 1
	Seed    uint64             `json:"seed,omitempty"`
	HasData bool               `json:"has_data,omitempty"`
	// Data is a short digest of the data file's cells. It is empty for a file that a step writes.
	Data string `json:"data,omitempty"`
}

// Limits is a cap on CPU, memory and disk.
type Limits struct {
	CPU    float64       `json:"cpu_cores,omitempty"`
	Period time.Duration `json:"period_ns,omitempty"`
	Memory int64         `json:"memory_bytes,omitempty"`
	Disk   Disk          `json:"disk,omitzero"`
}

// Cap is the cage of a run. A run with no processes has none, and is Uncapped.
type Cap struct {
	Uncapped bool     `json:"uncapped"`
	Cgroup   string   `json:"cgroup,omitempty"` // "v1", "v2" or "none"
	Asked    Limits   `json:"asked"`
	Applied  Limits   `json:"applied"` // as read back from the kernel
	Binding  Limits   `json:"binding"` // the tightest of Applied, the parents' caps and the host
	Notes    []string `json:"notes,omitempty"`
	// FreeWriteback is true under a cap on writes that does not hold for what the kernel writes back by itself.
	FreeWriteback bool `json:"free_writeback,omitempty"`
}

// Host is the machine that ran it.
type Host struct {
	OS       string `json:"os"`
	Arch     string `json:"arch"`
	Kernel   string `json:"kernel,omitempty"`
	CPUModel string `json:"cpu_model,omitempty"`
	Cores    int    `json:"cores"`
	Perfcage string `json:"perfcage"`         // its version
	Engine   string `json:"engine,omitempty"` // of containers, with its version and cgroup driver
}

// Exit is a process that ended when nothing had asked it to.
type Exit struct {
	Process   string        `json:"process"`
	At        time.Duration `json:"at_ns"`
	How       string        `json:"how"`             // "exited with status 3"
	Clean     bool          `json:"clean,omitempty"` // with status 0
	OOM       bool          `json:"oom,omitempty"`
	UnderLoad bool          `json:"under_load"` // in the warm-up or the measurement
	Log       string        `json:"log,omitempty"`
}

// Fault is a planned fault that was carried out.
type Fault struct {
	At      time.Duration `json:"at_ns"`
	For     time.Duration `json:"for_ns,omitempty"`
	Action  string        `json:"action"` // "kill", "restart", "pause", "delay" or "cpu"
	Process string        `json:"process,omitempty"`
	CPU     float64       `json:"cpu_cores,omitempty"`
	By      time.Duration `json:"by_ns,omitempty"` // of a delay
}

// Kills reports whether the fault ends its process, as a restart does too.
func (f Fault) Kills() bool { return f.Action == "kill" || f.Action == "restart" }
