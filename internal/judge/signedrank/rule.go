package signedrank

import (
	"math"
	"slices"

	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/slo"
)

// Rule turns rounds into a verdict.
type Rule struct {
	Gate      Metric
	Tolerance float64
	// ErrorsAllowed is set when an SLO of the scenario expects some errors.
	ErrorsAllowed bool
}

// Ruling is the rule's outcome after the rounds that it needed.
type Ruling struct {
	Verdict   stats.Direction // Up is a regression
	Rounds    int
	Alpha     float64
	NewErrors bool
	Last      bool // no more rounds will come
}

// RoundsOfNewErrors ends a comparison early when only head misses its limit on errors.
const RoundsOfNewErrors = 3

// Apply replays the looks in order, and stops at the first that is clear. finished says that no
// more rounds will come, so that the last may spend what is left of the error rate.
func (r Rule) Apply(rounds []Pair, finished bool) Ruling {
	found := Ruling{Verdict: stats.Unclear}
	for n := 1; n <= len(rounds) && found.Verdict == stats.Unclear; n++ {
		last := n == len(rounds)
		// A comparison that stopped at a clear look was not ended by the clock.
		found = r.Look(rounds[:n], stats.Alpha(n, false), false)
		if found.Verdict == stats.Unclear && last {
			found = r.Look(rounds, stats.Alpha(n, finished), finished)
		}
	}
	return found
}

// Look judges rounds once, at the error rate alpha.
func (r Rule) Look(rounds []Pair, alpha float64, last bool) Ruling {
	var baseOver, headOver int // rounds that missed a limit on errors
	var headErrors int
	for _, p := range rounds {
		if p.Base.overErrorLimit {
			baseOver++
		}
		headErrors += p.Head.Errors
		if p.Head.overErrorLimit {
			headOver++
		}
	}
	found := Ruling{Verdict: stats.Unclear, Rounds: len(rounds), Alpha: alpha, Last: last}
	// Where some errors are expected, one round over their limit may be chance; every round is not.
	if baseOver == 0 && headOver > 0 {
		decisive := !r.ErrorsAllowed || headOver == len(rounds)
		found.NewErrors = decisive && (headOver >= RoundsOfNewErrors || alpha > 0 || last)
	}
	if !found.NewErrors && headErrors > 0 && alpha > 0 {
		// Two gated tests share the error rate. Holm's first step is all that matters: either one gates.
		found.Alpha /= 2
		found.NewErrors = stats.Shift(Differences(rounds, Metric{Name: "errors", Kind: slo.Errors}), found.Alpha).Low > 0
	}
	if found.Alpha == 0 && !found.NewErrors {
		return found
	}
	found.Verdict = stats.Shift(Differences(rounds, r.Gate), found.Alpha).Direction(math.Log1p(r.Tolerance))
	if found.NewErrors {
		found.Verdict = stats.Up
	}
	return found
}

// Metrics is those reported, the gating one first.
func (r Rule) Metrics() []Metric {
	return append([]Metric{r.Gate}, slices.DeleteFunc(reportedMetrics(), func(m Metric) bool { return m.Name == r.Gate.Name })...)
}
