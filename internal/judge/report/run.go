// Package report defines what perfcage reports, once. Package analyze gives these types their public names, judge and
// causes fill them in, and render prints them.
package report

import (
	"fmt"
	"math"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/slo"
)

// Verdict is the outcome of a run.
type Verdict string

// The verdicts.
const (
	Pass    Verdict = "pass"
	Fail    Verdict = "fail"    // an SLO was missed, or a process died under load
	Invalid Verdict = "invalid" // the measurement cannot be trusted
	Partial Verdict = "partial" // a shard that sent its part; the SLOs are for the merged run
)

const exitInterrupted = 130

// ExitCode is 1 for Fail and Regression, 3 for Invalid and Inconclusive, and 0 for the other verdicts. A comparison has its own.
func (v Verdict) ExitCode() int {
	switch v {
	case Pass, Partial, Improvement, NoChange:
		return 0
	case Fail, Regression:
		return 1
	default:
		return 3
	}
}

// Report is a judged run, and the content of report.json.
type Report struct {
	Scenario   string   `json:"scenario"`
	Verdict    Verdict  `json:"verdict"`
	Reasons    []string `json:"reasons"`  // why it is not a pass
	Warnings   []string `json:"warnings"` // doubts that leave the verdict alone
	Dir        string   `json:"dir"`      // empty if the run could not be stored
	Uncapped   bool     `json:"uncapped"`
	Multiplier float64  `json:"multiplier"`

	SLOs       []SLOResult `json:"slos"`
	Load       Load        `json:"load"`
	Operations []Load      `json:"operations,omitempty"` // one for each named request
	Steps      []Step      `json:"steps,omitempty"`      // of flows and streams
	Phases     []Load      `json:"phases,omitempty"`
	// Figures are a load tool's.
	Figures []artifacts.Figure `json:"figures,omitempty"`
	// Calls is what each request makes, where the run has a counting round.
	Calls []Calls `json:"calls,omitempty"`
	// Shards has a row for each, in a run that was merged from them.
	Shards     []artifacts.ShardRow `json:"shards,omitempty"`
	Resources  Resources            `json:"resources"`
	Recoveries []Recovery           `json:"recoveries,omitempty"`
	// OutsideFaults is the operations that the SLOs judge, where a recovery SLO leaves others out.
	OutsideFaults *Load `json:"outside_faults,omitempty"`

	Causes  []Cause  `json:"causes"`
	Markers []Marker `json:"markers,omitempty"`
	Shift   *Shift   `json:"shift,omitempty"`
	Hints   []string `json:"hints,omitempty"` // settings that would show more

	Coverage *Coverage   `json:"coverage,omitempty"` // nil without trace
	Spans    *SpanReport `json:"spans,omitempty"`
	Profiles []Profile   `json:"profiles,omitempty"`

	Curve    []CurvePoint `json:"curve,omitempty"`
	Timeline []Tick       `json:"timeline,omitempty"`

	// Comparison is the scenario against PERF_BASE_REF, where perf.Test made one. Verdict leaves it out.
	Comparison *Comparison `json:"comparison,omitempty"`
	// NotHeld says why a run that passed did not hold as a probe of a search.
	NotHeld string `json:"not_held,omitempty"`

	Run *artifacts.Run `json:"run"` // the settings and the host
}

// ExitCode is the verdict's, or 130 after an interrupt. That of a run that passed is its comparison's, if it has one.
func (r *Report) ExitCode() int {
	if r.Run != nil && r.Run.State == artifacts.Interrupted {
		return exitInterrupted
	}
	if r.Verdict.ExitCode() == 0 && r.Comparison != nil {
		return r.Comparison.ExitCode()
	}
	return r.Verdict.ExitCode()
}

// SLOResult is one SLO and its outcome.
type SLOResult struct {
	SLO string `json:"slo"`
	slo.Result
	Base float64  `json:"base"` // the limit before the multiplier
	Unit slo.Unit `json:"unit"`
	// Note says what the figures do not: the worst window, or why there is no data.
	Note string `json:"note,omitempty"`
	// Untrusted marks an outcome that makes the run invalid rather than passed or failed.
	Untrusted bool   `json:"untrusted,omitempty"`
	BusyHost  bool   `json:"busy_host,omitempty"` // it is untrusted because other programs held the cores
	Implied   bool   `json:"implied,omitempty"`   // errors are held to zero unless an SLO sets them
	File      string `json:"file,omitempty"`
	Line      int    `json:"line,omitempty"`
}

// Load accounts for operations: Planned = OK + Failed + TimedOut + Unsent.
// Latency runs from the due time and leaves Failed out.
type Load struct {
	Name     string `json:"name,omitempty"`
	Planned  int    `json:"planned"`
	OK       int    `json:"ok"`
	Failed   int    `json:"failed"`
	TimedOut int    `json:"timed_out"`
	Unsent   int    `json:"unsent"`

	P50  time.Duration `json:"p50_ns"`
	P90  time.Duration `json:"p90_ns"`
	P95  time.Duration `json:"p95_ns"`
	P99  time.Duration `json:"p99_ns"`
	Max  time.Duration `json:"max_ns"`
	Mean time.Duration `json:"mean_ns"`
	// LowerBounds names the figures ("p99", "max") that land on a timed-out or unsent operation.
	LowerBounds []string `json:"lower_bounds,omitempty"`

	Elapsed    time.Duration `json:"elapsed_ns"`
	Throughput float64       `json:"throughput"`  // OK per second
	LateP99    time.Duration `json:"late_p99_ns"` // the generator's own delay
	Errors     []ErrorCount  `json:"errors,omitempty"`
}

// Step is one request of a flow, or a stream. Its Load counts the operations that reached it.
type Step struct {
	Load
	// For a stream: the waits for its first message, and between its messages.
	FirstMessage *Load `json:"first_message,omitempty"`
	Gap          *Load `json:"gap,omitempty"`
}

// Calls is how often one operation of a request makes a statement, a command or a call of a route, with no other in flight.
type Calls struct {
	Request string        `json:"request,omitempty"`
	Caller  string        `json:"caller"`
	Service string        `json:"service"` // the callee
	Name    string        `json:"name"`    // without its literals; "connect" for the opening of a connection
	PerOp   float64       `json:"per_op"`
	Time    time.Duration `json:"time_ns"` // of one call
}

// ErrorCount is how often operations failed for one reason.
type ErrorCount struct {
	Error string `json:"error"`
	Count int    `json:"count"`
}

// Resources is what the cage, or one process in it, used during the measurement.
type Resources struct {
	Name       string        `json:"name,omitempty"`
	Measured   bool          `json:"measured"`  // false when there were no processes or no readings
	CPUCores   float64       `json:"cpu_cores"` // mean
	CPUPerOp   time.Duration `json:"cpu_per_op_ns"`
	Throttled  float64       `json:"throttled"` // share of quota periods
	Periods    int64         `json:"periods"`
	PeakMemory int64         `json:"peak_memory_bytes"` // without the page cache
	PeakCache  int64         `json:"peak_cache_bytes"`
	OOMKills   int64         `json:"oom_kills"`               // in the whole run, start-up included
	Growth     *Growth       `json:"memory_growth,omitempty"` // nil without enough readings of a process that stays up
	// The share of the time in which some task waited for each resource.
	CPUPressure    float64 `json:"cpu_pressure"`
	MemoryPressure float64 `json:"memory_pressure"`
	IOPressure     float64 `json:"io_pressure"`
	// Disk is the mean for each second, under a disk cap.
	Disk artifacts.DiskUse `json:"disk_per_second,omitzero"`

	Processes []Resources `json:"processes,omitempty"`
}

// Growth is the trend of memory, in bytes a second. Low and High are the slopes that its readings leave possible.
type Growth struct {
	PerSecond float64 `json:"bytes_per_second"`
	Low       float64 `json:"low"`
	High      float64 `json:"high"`
	// Rising says that it had not levelled off, and Sure that it rose steadily, by more than garbage could account for.
	Rising bool `json:"rising,omitempty"`
	Sure   bool `json:"sure,omitempty"`
}

// levelGrowth is 1M a minute.
const levelGrowth = float64(1<<20) / 60

// Level reports whether memory, whose trend may be nil, was shown to have none to speak of.
func (g *Growth) Level() bool { return g != nil && g.High < levelGrowth }

// Recovery is a planned fault and what followed it.
type Recovery struct {
	Fault     string        `json:"fault"` // "kill worker-1"
	At        time.Duration `json:"at_ns"` // from the start of the measurement
	Took      time.Duration `json:"took_ns"`
	Recovered bool          `json:"recovered"`
	// Load is the operations due or in flight until the system had recovered. A run with a
	// recovery SLO leaves them out of its other SLOs.
	Load Load `json:"load"`
}

// Coverage is how many operations' traces arrived from the system.
type Coverage struct {
	Operations int     `json:"operations"`
	Traced     int     `json:"traced"`
	Share      float64 `json:"share"`
}

// CurvePoint is the latency at one percentile.
type CurvePoint struct {
	Percentile float64       `json:"percentile"` // 0 to 100
	Latency    time.Duration `json:"latency_ns"`
}

// Tick is one step of the measurement. Latency and errors belong to the operations due in it,
// throughput to those that ended in it.
type Tick struct {
	At         time.Duration `json:"at_ns"` // from the start of the measurement
	Length     time.Duration `json:"length_ns"`
	Due        int           `json:"due"`
	Errors     int           `json:"errors"`
	Throughput float64       `json:"throughput"`
	P50        time.Duration `json:"p50_ns"`
	P99        time.Duration `json:"p99_ns"`
	CPUCores   float64       `json:"cpu_cores"`
	Throttled  float64       `json:"throttled"`
	Memory     int64         `json:"memory_bytes"`
}

// Summary is the outcome in one sentence: "p99 < 80ms was missed: 140ms against 80ms".
func (r SLOResult) Summary() string {
	observed := r.Unit.Format(r.Observed)
	if r.LowerBound {
		observed = "at least " + observed
	}
	var s string
	switch {
	case r.Evidence == slo.NoData:
		s = r.SLO + " has no data"
	case r.Met:
		s = fmt.Sprintf("%s was met (%s): %s against %s", r.SLO, r.Evidence, observed, r.Unit.Format(r.Limit))
	default:
		s = fmt.Sprintf("%s was missed: %s against %s", r.SLO, observed, r.Unit.Format(r.Limit))
		if observed == r.Unit.Format(r.Limit) && r.Observed != r.Limit {
			s += ", by " + r.Unit.Format(math.Abs(r.Observed-r.Limit))
		}
	}
	if r.Note != "" {
		s += "; " + r.Note
	}
	return s
}
