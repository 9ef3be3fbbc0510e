package report

import (
	"fmt"
	"slices"
)

// Bisection is where a regression came in. Its verdict is that of the bad commit against the good one.
type Bisection struct {
	Finding
	Good string `json:"good"`
	Bad  string `json:"bad"`
	// Commit is the first bad one. It is empty if nothing regressed, or if only a range is known.
	Commit  string `json:"commit"`
	Subject string `json:"subject"`
	Metric  string `json:"metric"` // the gate that was followed
	// Change is how much worse Commit is than its parent, or without one, Bad than Good.
	Change float64  `json:"change"`
	Low    *float64 `json:"low"`
	High   *float64 `json:"high"`

	Gates  []Gate     `json:"gates"`  // of Bad against Good
	Steps  []Revision `json:"steps"`  // each holds a part of the change, oldest first
	Tried  []Revision `json:"tried"`  // every comparison, in the order begun
	Broken []Revision `json:"broken"` // the commits that were stepped over
	Causes []Cause    `json:"causes"`
	Hints  []string   `json:"hints,omitempty"`
	Moved  []Move     `json:"moved,omitempty"` // in the step that is blamed
}

// Revision is a commit, and how much worse it is than an earlier one.
type Revision struct {
	Commit  string `json:"commit"`
	Subject string `json:"subject"`
	Tag     string `json:"tag,omitempty"`
	Against string `json:"against"`
	Apart   int    `json:"commits_apart"` // 1 if that is its parent
	// Change, Low and High are as for a Comparison. They mean nothing without Rounds.
	Change float64  `json:"change"`
	Low    *float64 `json:"low"`
	High   *float64 `json:"high"`
	Rounds int      `json:"rounds"`

	Verdict Verdict `json:"verdict,omitempty"`
	Gates   []Gate  `json:"gates,omitempty"`
	Broken  string  `json:"broken,omitempty"` // why it cannot be measured
	Dir     string  `json:"dir,omitempty"`    // of the comparison
	Causes  []Cause `json:"causes,omitempty"` // of a trend's step
}

// Name is its tag, or the start of its hash.
func (r Revision) Name() string {
	if r.Tag != "" {
		return r.Tag
	}
	return fmt.Sprintf("%.10s", r.Commit)
}

// Trend is a range of commits, each measured against the first. Its verdict is that of the last.
type Trend struct {
	Finding
	From    Revision   `json:"from"`
	Metric  string     `json:"metric"`  // the first gate, which each commit's Change is of
	Gates   []Gate     `json:"gates"`   // of the last commit
	Commits []Revision `json:"commits"` // oldest first, each against From
	// Steps are the commits that are a Regression or an Improvement against the one measured before them.
	Steps  []Revision `json:"steps"`
	Causes []Cause    `json:"causes"`
}

// Step is the step at a commit, if there is one, and the gate that shows it.
func (t *Trend) Step(commit string) (step Revision, by Gate, found bool) {
	at := slices.IndexFunc(t.Steps, func(r Revision) bool { return r.Commit == commit })
	if at < 0 {
		return step, by, false
	}
	step = t.Steps[at]
	if at := slices.IndexFunc(step.Gates, func(g Gate) bool { return g.Verdict == step.Verdict }); at >= 0 {
		by = step.Gates[at]
	}
	return step, by, true
}
