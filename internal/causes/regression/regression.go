// Package regression says why a comparison failed, with no spans from the system: from its counts, the cage's counters,
// and the calls and profiles of the round that followed.
//
// The cause answers to the gate. A count is explained by the statements that grew, memory and start-up by their
// process, and errors by the calls that began to fail. For time, each place where an operation can spend it yields
// findings in one unit, the time added to the average operation: a statement, the opening of connections or the wait for
// one, a process's CPU, a sleep, a lock, the disk. They are ranked as all causes are, given which follow
// from which (time.go). What is left when none accounts for the added time is a wait in the process that has the request.
package regression

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/causes"
	"github.com/perfcage/perfcage/internal/judge/calls"
	"github.com/perfcage/perfcage/internal/judge/compare"
	"github.com/perfcage/perfcage/internal/profiles"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// Side is the rounds of one version.
type Side struct {
	Timed []*artifacts.Run
	// Explained had the relays and the profilers on, and Counts is of a counting round. Either may be nil.
	Explained *artifacts.Run
	Counts    *calls.Counts
}

// Evidence is all that a comparison has stored.
type Evidence struct {
	Base, Head Side
	Soak       compare.Soak    // the round that shows a leak best
	Failed     []slo.Objective // the selectors of the gates and SLOs that failed, the worst first
	Changed    *artifacts.ChangedFiles
	CPU        []profiles.Difference
	// BySpans is what the system's own spans say, in order.
	BySpans []*causes.Finding
}

// mostCauses is how many of one gate's are worth reading.
const mostCauses = 3

// Explain gives the causes, best first.
func Explain(ctx context.Context, e Evidence) []causes.Cause {
	c := &comparison{Evidence: e, sides: [2]*side{read(ctx, e.Base, e.Base), read(ctx, e.Head, e.Base)}}
	return c.explain()
}

// A question is what a failed gate asks.
type question int

const (
	aboutTime question = iota
	aboutErrors
	aboutCounts
	aboutMemory
	aboutStartup
)

func (c *comparison) explain() []causes.Cause {
	var asked []question
	var answers [][]*causes.Finding
	answer := func(q question, give func() []*causes.Finding) {
		if slices.Contains(asked, q) {
			return
		}
		given := causes.Rank(give(), 0)
		given = given[:min(len(given), mostCauses)]
		if q <= aboutCounts && !slices.ContainsFunc(asked, func(q question) bool { return q <= aboutCounts }) {
			given = c.withSpans(given)
		}
		asked, answers = append(asked, q), append(answers, given)
	}
	leaks := slices.ContainsFunc(c.Failed, func(o slo.Objective) bool { return o.Metric == slo.MemoryGrowth })
	for _, o := range c.Failed {
		switch {
		case o.Metric.IsCounted():
			answer(aboutCounts, c.counts)
		case o.Metric == slo.MemoryGrowth, o.Metric == slo.Memory && leaks:
			answer(aboutMemory, c.growth)
		case o.Metric == slo.Memory:
			answer(aboutMemory, c.memory)
		case o.Metric == slo.Startup:
			answer(aboutStartup, c.startup)
		case o.Metric == slo.Errors:
			answer(aboutErrors, c.failures)
		case o.Metric != slo.ReplySize && o.Metric != slo.PerTrace:
			if !leaks && c.memoryLeads() {
				answer(aboutMemory, c.memory)
			}
			answer(aboutTime, c.time)
		}
	}
	if len(slices.Concat(answers...)) == 0 { // whatever failed, a process that has plainly grown is worth knowing of
		answer(aboutTime, c.time)
		answer(aboutMemory, c.memory)
	} else if !slices.ContainsFunc(asked, func(q question) bool { return q <= aboutCounts }) {
		answers = append(answers, c.BySpans)
	}
	return causes.Told(causes.Rank(causes.InTurn(answers...), 0))
}

// withSpans adds what the spans say to an answer. They cannot see connections or the disk, and only show the result.
func (c *comparison) withSpans(answer []*causes.Finding) []*causes.Finding {
	if len(answer) > 0 && (answer[0].Kind == causes.Connections || answer[0].Kind == causes.Disk) {
		for _, f := range c.BySpans {
			f.From = append(f.From, answer[0])
		}
	} else {
		causes.Within(c.BySpans, answer...)
	}
	return slices.Concat(c.BySpans, answer)
}

type comparison struct {
	Evidence
	sides [2]*side
}

func duration(ns float64) string { return units.Duration(time.Duration(ns)) }

// number keeps a tenth, or of less than one a hundredth.
func number(x float64) string {
	scale := 10.0
	if x < 1 {
		scale = 100
	}
	return units.Number(math.Round(scale*x) / scale)
}

func counted(x float64, one, several string) string {
	if number(x) == "1" {
		return "1 " + one
	}
	return number(x) + " " + several
}

// withFunction adds what a profile says of where something is done.
func withFunction(c causes.Cause, g profiles.Growth) causes.Cause {
	c.Name, c.Package, c.BaseVersion, c.HeadVersion, c.Caller = g.Name, g.Package, g.BaseVersion, g.HeadVersion, g.Caller
	return c
}
