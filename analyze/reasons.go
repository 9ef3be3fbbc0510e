package analyze

import (
	"fmt"
	"math"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

func publicResults(results []judge.Result) []SLOResult {
	out := make([]SLOResult, len(results))
	for i, r := range results {
		out[i] = SLOResult(r)
	}
	return out
}

// tell gives the verdict that reasons call for, and each in words.
func tell(reasons []judge.Reason, r *Report) (Verdict, []string) {
	words := []string{}
	for _, reason := range reasons {
		brief, more := r.say(reason)
		words = append(words, brief+more)
	}
	switch {
	case judge.Failed(reasons):
		return Fail, words
	case len(reasons) > 0:
		return Invalid, words
	}
	return Pass, words
}

// say words a reason, in brief and with what more there is to read.
func (r *Report) say(reason judge.Reason) (brief, more string) {
	switch reason.Kind {
	case judge.Interrupted:
		return "the run was interrupted; what it had measured is kept", ""
	case judge.Unfinished:
		return "the run did not finish: it was killed, or is still going; what it had measured is kept", ""
	case judge.Death, judge.EarlyExit:
		exit := r.Run.Exits[reason.Index]
		if exit.Log != "" {
			more = "; the end of its log:\n" + exit.Log
		}
		return describeExit(r.Run, exit), more
	case judge.Problem:
		return r.Run.Problems[reason.Index], ""
	case judge.LostSamples:
		return fmt.Sprintf("%s has %d operations, but the run made %d", artifacts.SamplesFile, r.Load.Planned, r.Run.Planned), ""
	case judge.NoSamples:
		return "no operation was measured", ""
	default:
		return r.SLOs[reason.Index].Summary(), ""
	}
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

func describeExit(run *artifacts.Run, e artifacts.Exit) string {
	s := e.Process + " " + e.How
	switch {
	case !e.UnderLoad && run.Measure.Start == 0:
		s += " during start-up"
	case !e.UnderLoad:
		s += " after the load had ended"
	case run.Measure.Start == 0 || e.At < run.Measure.Start:
		s += " under load, in the warm-up"
	default:
		s += fmt.Sprintf(" under load, %s into the measurement", units.Duration(e.At-run.Measure.Start))
	}
	if e.OOM {
		limit := run.Cap.Binding.Memory
		for _, p := range run.Scenario.Processes {
			if p.Name == e.Process && p.Limits.Memory > 0 {
				limit = min(limit, p.Limits.Memory)
			}
		}
		if limit > 0 {
			s += fmt.Sprintf(", with memory capped at %s", units.Size(limit))
		}
	} else if e.Clean && !e.UnderLoad {
		s += " (a process must stay in the foreground; a command that is meant to end is a step)"
	}
	return s
}
