// Package stages sets the runs of a suite side by side. It gives no differences between them:
// two single runs differ by the machine's drift as much as by their work.
package stages

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/render/figure"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// A Stage is one run of a suite.
type Stage struct {
	*analyze.Report
}

// Of makes a stage of each report.
func Of(reports []*analyze.Report) []Stage {
	all := make([]Stage, len(reports))
	for i, r := range reports {
		all[i].Report = r
	}
	return all
}

// Name is the scenario's, without the prefix that all share.
func (s Stage) Name() string { return strings.TrimPrefix(s.Scenario, "TestPerf_") }

// Figures is the run's p50, p99 and CPU per operation, each "-" if it was not measured.
func (s Stage) Figures() (p50, p99, cpu string) {
	p50, p99, cpu = figure.Latency(s.Load, "p50"), figure.Latency(s.Load, "p99"), "-"
	if s.Resources.Measured && s.Resources.CPUPerOp > 0 {
		cpu = units.Duration(s.Resources.CPUPerOp)
	}
	return p50, p99, cpu
}

// Verdict is the verdict of all: a failure outranks an invalid run, as within one.
func Verdict(all []Stage) analyze.Verdict {
	for _, v := range []analyze.Verdict{analyze.Fail, analyze.Invalid} {
		if slices.ContainsFunc(all, func(s Stage) bool { return s.Outcome() == v }) {
			return v
		}
	}
	return analyze.Pass
}

// Tally says in one sentence how many passed, and under what allowances.
func Tally(all []Stage) string {
	passed, weak, uncapped, multiplier := 0, 0, false, 1.0
	for _, s := range all {
		if s.Outcome() == analyze.Pass {
			passed++
		}
		if slices.ContainsFunc(s.SLOs, func(r analyze.SLOResult) bool { return r.Evidence == slo.TooFew }) {
			weak++
		}
		uncapped, multiplier = uncapped || s.Uncapped, max(multiplier, s.Multiplier)
	}
	tally := fmt.Sprintf("%d of %d runs passed", passed, len(all))
	if multiplier != 1 {
		tally += ", with time limits multiplied by " + units.Number(multiplier)
	}
	if uncapped {
		tally += ", UNCAPPED"
	}
	if weak > 0 {
		tally += fmt.Sprintf("; %d had too few operations to support an SLO", weak)
	}
	return tally + tallyCompared(all)
}

// Print writes one table for a terminal, then the reasons of each run that did not pass, and the verdict.
func Print(w io.Writer, all []Stage) error {
	style := text.StyleFor(w)
	rows := [][]string{{"run", "verdict", "p50", "p99", "cpu/op"}}
	align, compared := "llrrr", Compared(all)
	var reasons strings.Builder
	for _, s := range all {
		p50, p99, cpu := s.Figures()
		rows = append(rows, []string{text.Safe(s.Name()), style.Verdict(string(s.Outcome()), string(s.Outcome())), p50, p99, cpu})
		if verdict, gate := s.AgainstBase(); compared {
			rows[len(rows)-1] = slices.Insert(rows[len(rows)-1], 2, strings.TrimSpace(style.Verdict(verdict, verdict)+" "+text.Safe(text.Clip(gate, 40))))
		}
		if s.Outcome() != analyze.Pass {
			fmt.Fprintf(&reasons, "%s\n  %s\n", style.Bold(text.Safe(s.Scenario)), text.SafeLines(strings.Join(s.Why(), "\n"), "  "))
		}
	}
	for _, note := range capNotes(all) {
		fmt.Fprintln(&reasons, style.Dim(text.Safe(note)))
	}
	if compared {
		align, rows[0] = "l"+align, slices.Insert(rows[0], 2, "against the base")
	}
	verdict := string(Verdict(all))
	_, err := fmt.Fprintf(w, "%s\n%s%s  %s\n", text.Table("", align, rows), &reasons, style.Verdict(verdict, strings.ToUpper(verdict)), Tally(all))
	return err
}

// Why is the first line of the run's first reasons, and its first cause.
func (s Stage) Why() []string {
	var why []string
	briefs := judge.Briefs(s.Report)
	if s.Verdict == analyze.Partial {
		briefs = s.Reasons
	}
	for _, reason := range briefs[:min(len(briefs), 3)] {
		line, _, _ := strings.Cut(reason, "\n")
		why = append(why, line)
	}
	if len(s.Causes) > 0 && s.Verdict != analyze.Pass {
		why = append(why, s.Causes[0].Text)
	}
	return append(why, s.whyCompared()...)
}

// capNotes is what the runs say of their caps, each note once.
func capNotes(all []Stage) (notes []string) {
	for _, s := range all {
		if s.Run != nil {
			notes = append(notes, s.Run.Cap.Notes...)
		}
	}
	slices.Sort(notes)
	return slices.Compact(notes)
}
