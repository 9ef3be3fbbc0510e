package report

import (
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/slo"
)

// The verdicts of a comparison, which can also be Invalid.
const (
	Regression   Verdict = "regression"
	Improvement  Verdict = "improvement"
	NoChange     Verdict = "no-change"
	Inconclusive Verdict = "inconclusive"
)

// Finding is what the results of compare, capacity and fit have in common.
type Finding struct {
	Scenario    string   `json:"scenario"`
	Verdict     Verdict  `json:"verdict"`
	Summary     string   `json:"summary"` // the answer in one sentence
	Reasons     []string `json:"reasons"` // what stands behind a verdict that is not good news
	Warnings    []string `json:"warnings"`
	Dir         string   `json:"dir"` // empty for a comparison of two stored runs
	Uncapped    bool     `json:"uncapped"`
	Interrupted bool     `json:"interrupted,omitempty"`
	// Bounded says that every gate was measured and is under its ceiling.
	Bounded bool `json:"bounded,omitempty"`
	// Accepted are the deliberate costs by which the gates were widened or waived.
	Accepted []string `json:"accepted,omitempty"`
	Strict   bool     `json:"strict,omitempty"`
	Repeat   string   `json:"repeat,omitempty"`

	Run *artifacts.Run `json:"run,omitempty"` // one of its runs, for the settings and the host
}

// ExitCode is 1 for Fail and Regression, 130 after an interrupt, and 3 for Invalid. Inconclusive exits 0 if it is
// bounded and not strict, and otherwise 3.
func (f *Finding) ExitCode() int {
	switch {
	case f.Interrupted:
		return exitInterrupted
	case f.Verdict == Inconclusive && f.Bounded && !f.Strict:
		return 0
	}
	return f.Verdict.ExitCode()
}

// An Answer is the report of any study: a pointer to a struct that embeds a Finding.
type Answer interface {
	ExitCode() int
	finding() *Finding
}

func (f *Finding) finding() *Finding { return f }

// FindingOf is the Finding that an answer embeds.
func FindingOf(a Answer) *Finding { return a.finding() }

// Comparison sets a head version against a base.
type Comparison struct {
	Finding
	// Advisory marks two stored runs, between which the machine may have drifted.
	Advisory  bool    `json:"advisory"`
	Metric    string  `json:"metric"` // the worst gate that failed or is open, or else the first
	Tolerance float64 `json:"tolerance"`
	Ceiling   float64 `json:"ceiling"`
	// Change is how much worse head is in Metric: 0.05 is 5% slower. Low and High bound it, and
	// are nil when there were too few rounds.
	Change float64  `json:"change"`
	Low    *float64 `json:"low"`
	High   *float64 `json:"high"`
	// Detectable is the smallest change that these rounds could have shown; nil if none could.
	Detectable *float64 `json:"detectable"`

	Rounds int `json:"rounds"`
	// CountingRounds are untimed. Rounds is those only if no timed round was played, as when a count has failed.
	CountingRounds int       `json:"counting_rounds,omitempty"`
	Design         string    `json:"design"`
	Changes        []float64 `json:"changes"` // Change as each round saw it
	Gates          []Gate    `json:"gates"`
	Metrics        []Change  `json:"metrics"`
	// ToAccept is what --accept would have to be given for this result to pass.
	ToAccept []string `json:"to_accept,omitempty"`
	// Changed is set where the sides are two revisions.
	Changed *artifacts.ChangedFiles `json:"changed_files,omitempty"`

	Causes   []Cause   `json:"causes"`
	Hints    []string  `json:"hints,omitempty"`
	Profiles []Profile `json:"profiles,omitempty"` // differential, per operation
	// Moved is what moved most among the system's own metrics, on a regression.
	Moved []Move `json:"moved,omitempty"`
	// Examples holds the traces that Causes name.
	Examples []Waterfall `json:"examples,omitempty"`
}

// Gate is the verdict on one figure: Regression, Improvement, NoChange or Inconclusive.
type Gate struct {
	Metric  string  `json:"metric"`
	Verdict Verdict `json:"verdict"`
	// Change is how much worse head is, as for Comparison. For a share, such as errors, it is a difference.
	Change    float64  `json:"change"`
	Low       *float64 `json:"low"`
	High      *float64 `json:"high"`
	Tolerance float64  `json:"tolerance"`
	// Ceiling is five times the tolerance. A gate is Open while it has not regressed and High is not under that.
	Ceiling float64 `json:"ceiling"`
	Open    bool    `json:"open,omitempty"`
}

// Change is one metric on both sides.
type Change struct {
	Metric string   `json:"metric"`
	Unit   slo.Unit `json:"unit"`
	Base   float64  `json:"base"` // the median over rounds
	Head   float64  `json:"head"` // Base with the change
	// Change is head/base - 1, so more throughput is positive. For errors it is head - base.
	Change float64  `json:"change"`
	Low    *float64 `json:"low"`
	High   *float64 `json:"high"`
	// Worse and Better are set when the interval excludes zero and the change passes the tolerance.
	Worse  bool `json:"worse"`
	Better bool `json:"better"`
	// Confidence is the level of Low and High. It is zero for a count, whose bounds are its rounds' range.
	Confidence float64 `json:"confidence,omitempty"`
	// Gate is the verdict, and Tolerance the limit, if the metric gates.
	Gate      Verdict `json:"gate,omitempty"`
	Tolerance float64 `json:"tolerance,omitempty"`
	Open      bool    `json:"open,omitempty"`
}

// Probe is one run of a search for capacity or for a cap.
type Probe struct {
	Role       artifacts.Role `json:"role"`
	Rate       float64        `json:"rate"`
	CPU        float64        `json:"cpu_cores"` // the cap
	Memory     int64          `json:"memory_bytes"`
	Held       bool           `json:"held"`
	Why        string         `json:"why,omitempty"` // it did not
	OOMKilled  bool           `json:"oom_killed,omitempty"`
	P50        time.Duration  `json:"p50_ns"`
	P99        time.Duration  `json:"p99_ns"`
	Throughput float64        `json:"throughput"`
	Errors     float64        `json:"errors"` // share
	CPUUsed    float64        `json:"cpu_used_cores"`
	Throttled  float64        `json:"throttled"`
	PeakMemory int64          `json:"peak_memory_bytes"`
	Dir        string         `json:"dir"`
}

// Bound is a figure that ended a search: an SLO that was missed just past the answer, or a growing queue.
type Bound struct {
	Role  artifacts.Role `json:"role"` // of the probes that it ended
	Name  string         `json:"name"` // the SLO as written
	Unit  slo.Unit       `json:"unit"`
	Limit float64        `json:"limit"`
	// Observed is the figure in each probe that measured it, by the probe's Dir.
	Observed map[string]float64 `json:"observed"`
}

// Capacity is the highest rate at which the SLOs hold. Its verdict is Fail if they hold at none.
type Capacity struct {
	Finding
	Rate    float64 `json:"rate"`     // per second, held in two runs
	FailsAt float64 `json:"fails_at"` // the other end of the bracket, missed in two runs; 0 if none was
	// AtLeast is set when the generator, or a busy host, gave out before the system did.
	AtLeast bool `json:"at_least"`
	// Limit is what ran out: cpu-quota, host-cpu, memory, span, generator or unknown.
	Limit     string  `json:"limit"`
	LimitText string  `json:"limit_text"`
	Probes    []Probe `json:"probes"` // in the order run
	Causes    []Cause `json:"causes"` // at FailsAt
	Bounds    []Bound `json:"bounds,omitempty"`
	// Examples holds the traces that Causes name.
	Examples []Waterfall `json:"examples,omitempty"`
}

// Fit is the smallest cap under which the SLOs hold. Its verdict is Fail if no cap is enough.
type Fit struct {
	Finding
	// CPU and Memory are the recommendation: the boundary plus Headroom.
	CPU      float64 `json:"cpu_cores"`
	Memory   int64   `json:"memory_bytes"`
	Headroom float64 `json:"headroom"`
	// Boundary held in two runs, and FailsAt was missed in two. A zero in FailsAt means that the
	// least that can be tried still held.
	Boundary artifacts.Limits `json:"boundary"`
	FailsAt  artifacts.Limits `json:"fails_at"`

	Kubernetes string `json:"kubernetes"` // the recommendation as each tool spells it
	Docker     string `json:"docker"`
	Systemd    string `json:"systemd"`

	Probes []Probe `json:"probes"` // in the order run
	Bounds []Bound `json:"bounds,omitempty"`
}
