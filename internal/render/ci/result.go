// Package ci writes verdicts in the forms that CI systems read: JUnit XML, a Markdown summary,
// GitHub annotations and the Go benchmark format.
//
// Each command's report becomes a [Result], and each writer takes results, so that every command
// has every form.
package ci

import (
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/internal/render/document"
)

// Status is how a check, or a whole result, came out.
type Status int

// The statuses, in the order of the verdicts that they stand for.
const (
	Passed Status = iota
	Failed
	Unjudged  // the measurement is missing or cannot be trusted
	Undecided // the measurement is sound, and too small to tell; it fails no job
)

func statusOf(verdict string) Status {
	switch verdict {
	case "pass":
		return Passed
	case "fail":
		return Failed
	case "partial":
		return Undecided
	}
	return Unjudged
}

// A Result is one verdict: of a run, a comparison, a span file or a test suite.
type Result struct {
	Name    string
	Verdict string // the command's own word for Status
	Status  Status
	Time    time.Duration
	Lead    []string // what is said before that
	Facts   string   // what was measured, in one line
	Reasons []string
	Causes  []string
	Notes   []string
	Checks  []Check
	Tables  []*document.Table // further figures for the summary
	File    string            // where to annotate when no check says
	Line    int

	Config     [][2]string // keys and values that hold for all of Benchmarks
	Benchmarks []Benchmark
}

// A Check is one SLO or budget.
type Check struct {
	Name                      string
	Status                    Status
	Measured, Limit, Evidence string
	Message                   string // why it did not pass
	Output                    string
	File                      string
	Line                      int
}

// A Benchmark is one line of the Go benchmark format.
type Benchmark struct {
	Name    []string // its parts: the scenario, then such as op=login
	N       int
	Metrics []Metric
}

// A Metric is one value of a benchmark.
type Metric struct {
	Value float64
	Unit  string
}

// resultOf has what a document says. Its checks and its benchmarks are still to be added.
func resultOf(d *document.Document) Result {
	remarks := d.Remarks()
	r := Result{Name: d.Title, Reasons: remarks.Reasons, Notes: slices.Clone(remarks.Warnings), Tables: document.All[*document.Table](d, document.Markdown)}
	for _, why := range document.All[document.Explanation](d, document.Markdown) {
		r.Causes = append(r.Causes, document.Sentences(why.Causes, why.Markers, "")...)
		r.Notes = append(r.Notes, why.Hints...)
	}
	return r
}

// cases is the result's checks, and one more if none of them shows its status: a crash or a failed
// start must not read as all green.
func (r Result) cases() []Check {
	if slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Status == r.Status }) {
		return r.Checks
	}
	return append(slices.Clone(r.Checks), Check{
		Name: "verdict", Status: r.Status, Measured: r.Verdict, Message: strings.Join(r.Reasons, "\n"), File: r.File, Line: r.Line,
	})
}

// explain is a check's message followed by the causes, which belong to whatever failed.
func (r Result) explain(c Check) string {
	lines := []string{c.Message}
	if c.Status == Failed {
		lines = append(lines, r.Causes...)
	}
	return strings.TrimSpace(strings.Join(append(lines, c.Output), "\n"))
}
