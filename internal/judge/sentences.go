package judge

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/report"
	"github.com/perfcage/perfcage/internal/text/units"
)

// Tell gives the verdict that reasons call for, and each in words.
func Tell(reasons []Reason, r *report.Report) (report.Verdict, []string) {
	words := []string{}
	for _, reason := range reasons {
		brief, more := Say(r, reason)
		words = append(words, brief+more)
	}
	switch {
	case Failed(reasons):
		return report.Fail, words
	case len(reasons) > 0:
		return report.Invalid, words
	}
	return report.Pass, words
}

// ReasonsOf finds a report's reasons again.
func ReasonsOf(r *report.Report) []Reason {
	return Reasons(r.Run, r.Load.Planned, r.SLOs)
}

// Briefs is Reasons without the logs that some end with.
func Briefs(r *report.Report) []string {
	if r.Run == nil { // it could not be read
		return r.Reasons
	}
	var briefs []string
	for _, reason := range ReasonsOf(r) {
		brief, _ := Say(r, reason)
		briefs = append(briefs, brief)
	}
	return briefs
}

// Say words a reason, in brief and with what more there is to read.
func Say(r *report.Report, reason Reason) (brief, more string) {
	switch reason.Kind {
	case Interrupted:
		return "the run was interrupted; what it had measured is kept", ""
	case Unfinished:
		return "the run did not finish: it was killed, or is still going; what it had measured is kept", ""
	case Death, EarlyExit:
		exit := r.Run.Exits[reason.Index]
		if exit.Log != "" {
			more = "; the end of its log:\n" + exit.Log
		}
		return describeExit(r.Run, exit), more
	case Problem:
		problem := r.Run.Problems[reason.Index]
		brief = cmp.Or(r.Run.Briefs[reason.Index], problem)
		return brief, strings.TrimPrefix(problem, brief)
	case Shortage:
		return describeShortage(r.Run.Shortages[reason.Index]), ""
	case Stray:
		return describeStray(r.Run.Stray), ""
	case Stalls:
		return describeStalls(r.Run), ""
	case LostSamples:
		return fmt.Sprintf("%s has %d operations, but the run made %d", artifacts.SamplesFile, r.Load.Planned, r.Run.Planned), ""
	case NoSamples:
		return "no operation was measured", ""
	default:
		return r.SLOs[reason.Index].Summary(), ""
	}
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

func describeShortage(s artifacts.Shortage) string {
	lack := "file descriptors; raise ulimit -n, or lower concurrency"
	if s.Resource == artifacts.Ports {
		lack = "local ports, or had no address to connect from; keep connections alive, lower the rate, or widen net.ipv4.ip_local_port_range"
	}
	return fmt.Sprintf("%s failed because the load generator ran out of %s", units.Counted(s.Operations, "operation"), lack)
}

func describeStalls(run *artifacts.Run) string {
	return fmt.Sprintf("the load generator was stopped or starved of CPU for %s of the %s measured; keep perfcage running, and leave it more CPU",
		units.Duration(Stalled(run)), units.Duration(run.Measure.End-run.Measure.Start))
}

func describeStray(s *artifacts.Stray) string {
	return fmt.Sprintf("the load never reached the cage: a program that this run did not start listens on port %s, and did not pass it on; "+
		"stop that program, or send the load to ${NAME.addr}", strings.ReplaceAll(strings.Trim(fmt.Sprint(s.Ports), "[]"), " ", " and "))
}
