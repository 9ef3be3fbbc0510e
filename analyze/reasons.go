package analyze

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// convert never returns nil, which JSON would show as null.
func convert[From, To any](list []From, to func(From) To) []To {
	out := make([]To, len(list))
	for i, item := range list {
		out[i] = to(item)
	}
	return out
}

func publicResults(results []judge.Result) []SLOResult {
	return convert(results, func(r judge.Result) SLOResult { return SLOResult(r) })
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

// against finds a report's reasons again.
func (r *Report) against() []judge.Reason {
	return judge.Reasons(r.Run, r.Load.Planned, convert(r.SLOs, func(s SLOResult) judge.Result { return judge.Result(s) }))
}

// Briefs is Reasons without the logs that some end with.
func (r *Report) Briefs() []string {
	if r.Run == nil { // it could not be read
		return r.Reasons
	}
	return convert(r.against(), func(reason judge.Reason) string {
		brief, _ := r.say(reason)
		return brief
	})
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
		problem := r.Run.Problems[reason.Index]
		brief = cmp.Or(r.Run.Briefs[reason.Index], problem)
		return brief, strings.TrimPrefix(problem, brief)
	case judge.Shortage:
		return describeShortage(r.Run.Shortages[reason.Index]), ""
	case judge.Stray:
		return describeStray(r.Run.Stray), ""
	case judge.Stalls:
		return describeStalls(r.Run), ""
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
