// Package regression says why a comparison failed, with no spans from the system: from its counts, the cage's counters,
// and the calls and profiles of the round that followed.
//
// The cause answers to the gate. A count is explained by the statements that grew, memory and start-up by their
// process, and errors by the calls that began to fail. For time, each place where an operation can spend it yields
// findings in one unit, the time added to the average operation: a statement, the opening of connections or the wait for
// one, a process's CPU, a sleep, a lock, the disk. The largest comes first, except that a finding goes before those that
// follow from it (order.go). What is left when none accounts for the added time is a wait in the process that has the request.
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
	// Traced says that the system's own spans explain where the time went.
	Traced bool
}

// mostCauses is how many of one gate's are worth reading.
const mostCauses = 3

// Explain gives the causes, best first. leading is how many of them say more than the system's own spans can.
func Explain(ctx context.Context, e Evidence) (found []causes.Cause, leading int) {
	c := &comparison{Evidence: e, sides: [2]*side{read(ctx, e.Base), read(ctx, e.Head)}}
	found = c.explain()
	for leading < len(found) && slices.Contains(beyondSpans, found[leading].Kind) {
		leading++
	}
	return found, leading
}

func (c *comparison) explain() (found []causes.Cause) {
	asked := map[string]bool{}
	answer := func(question string, give func() []causes.Cause) {
		if !asked[question] {
			asked[question] = true
			given := give()
			found = append(found, given[:min(len(given), mostCauses)]...)
		}
	}
	leaks := slices.ContainsFunc(c.Failed, func(o slo.Objective) bool { return o.Metric == slo.MemoryGrowth })
	for _, o := range c.Failed {
		switch {
		case o.Metric.IsCounted():
			answer("counts", c.counts)
		case o.Metric == slo.MemoryGrowth, o.Metric == slo.Memory && leaks:
			answer("memory", c.growth)
		case o.Metric == slo.Memory:
			answer("memory", c.memory)
		case o.Metric == slo.Startup:
			answer("startup", c.startup)
		case o.Metric == slo.Errors:
			answer("errors", c.failures)
		case o.Metric != slo.ReplySize && o.Metric != slo.PerTrace:
			if !leaks && c.memoryLeads() {
				answer("memory", c.memory)
			}
			answer("time", c.time)
		}
	}
	if len(found) == 0 { // whatever failed, a process that has plainly grown is worth knowing of
		answer("time", c.time)
		answer("memory", c.memory)
	}
	return found
}

var beyondSpans = []string{causes.Connections, causes.Disk, causes.Memory, causes.Startup}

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
