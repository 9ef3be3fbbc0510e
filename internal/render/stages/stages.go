// Package stages sets the runs of a suite side by side, each against the run that it builds on.
package stages

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/figure"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

const plain, traced = "/plain", "/with_trace"

var numbered = regexp.MustCompile(`^TestPerf_S(\d+)_`)

// A Stage is a run and, if there is one, the run that it adds a cost to.
type Stage struct {
	*analyze.Report
	Before *analyze.Report
}

// Pair finds what each run builds on. NAME/with_trace builds on NAME/plain. Any other run of
// TestPerf_S<n>_... builds on stage n-1: on its middle case if it has several, the earlier of two.
// A run that measured nothing, or cannot be trusted, is compared with none.
func Pair(reports []*analyze.Report) []Stage {
	byName, byNumber := map[string]*analyze.Report{}, map[int][]*analyze.Report{}
	for _, r := range reports {
		if byName[r.Scenario] != nil { // under -count
			continue
		}
		byName[r.Scenario] = r
		if n, ok := number(r); ok && !strings.HasSuffix(r.Scenario, traced) {
			byNumber[n] = append(byNumber[n], r)
		}
	}
	usable := func(r *analyze.Report) bool { return r != nil && r.Verdict != analyze.Invalid && r.Load.OK > 0 }
	all := make([]Stage, len(reports))
	for i, r := range reports {
		var before *analyze.Report
		if name, ok := strings.CutSuffix(r.Scenario, traced); ok {
			before = byName[name+plain]
		} else if n, ok := number(r); ok && len(byNumber[n-1]) > 0 {
			before = byNumber[n-1][(len(byNumber[n-1])-1)/2]
		}
		all[i].Report = r
		if usable(r) && usable(before) {
			all[i].Before = before
		}
	}
	return all
}

func number(r *analyze.Report) (int, bool) {
	m := numbered.FindStringSubmatch(r.Scenario)
	if m == nil {
		return 0, false
	}
	n, err := strconv.Atoi(m[1])
	return n, err == nil
}

// Name is the scenario's, without the prefix that all share.
func (s Stage) Name() string { return strings.TrimPrefix(s.Scenario, "TestPerf_") }

// Traced reports whether the run is the traced twin of another.
func (s Stage) Traced() bool { return strings.HasSuffix(s.Scenario, traced) }

// Against names Before.
func (s Stage) Against() string {
	switch {
	case s.Before == nil:
		return ""
	case s.Traced():
		return "plain"
	}
	return strings.TrimSuffix(Stage{Report: s.Before}.Name(), plain)
}

// Adds is the change from Before in the median and in CPU per operation, or empty without one.
func (s Stage) Adds() (p50, cpu string) {
	if s.Before == nil {
		return "", ""
	}
	if s.Resources.Measured && s.Before.Resources.Measured {
		cpu = signed(s.Resources.CPUPerOp - s.Before.Resources.CPUPerOp)
	}
	return signed(s.Load.P50 - s.Before.Load.P50), cpu
}

func signed(d time.Duration) string {
	if d < 0 {
		return "-" + units.Duration(-d)
	}
	return "+" + units.Duration(d)
}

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
		if slices.ContainsFunc(all, func(s Stage) bool { return s.Verdict == v }) {
			return v
		}
	}
	return analyze.Pass
}

// Tally says in one sentence how many passed, and under what allowances.
func Tally(all []Stage) string {
	passed, weak, uncapped, multiplier := 0, 0, false, 1.0
	for _, s := range all {
		if s.Verdict == analyze.Pass {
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
	return tally
}

// Print writes one table for a terminal, then the reasons of each run that did not pass, and the verdict.
func Print(w io.Writer, all []Stage) error {
	style := text.StyleFor(w)
	rows := [][]string{{"run", "verdict", "p50", "p99", "cpu/op"}}
	if slices.ContainsFunc(all, func(s Stage) bool { return s.Before != nil }) {
		rows[0] = append(rows[0], "p50 adds", "to")
	}
	var reasons strings.Builder
	for _, s := range all {
		p50, p99, cpu := s.Figures()
		adds, _ := s.Adds()
		rows = append(rows, []string{text.Safe(s.Name()), style.Verdict(string(s.Verdict), string(s.Verdict)), p50, p99, cpu, adds, style.Dim(text.Safe(s.Against()))})
		if s.Verdict != analyze.Pass {
			fmt.Fprintf(&reasons, "%s\n  %s\n", style.Bold(text.Safe(s.Scenario)), text.SafeLines(strings.Join(s.Why(), "\n"), "  "))
		}
	}
	verdict := string(Verdict(all))
	_, err := fmt.Fprintf(w, "%s\n%s%s  %s\n", text.Table("", "llrrrr", rows), &reasons, style.Verdict(verdict, strings.ToUpper(verdict)), Tally(all))
	return err
}

// Why is the first line of the run's first reasons, and its first cause.
func (s Stage) Why() []string {
	var why []string
	briefs := s.Briefs()
	for _, reason := range briefs[:min(len(briefs), 3)] {
		line, _, _ := strings.Cut(reason, "\n")
		why = append(why, line)
	}
	if len(s.Causes) > 0 {
		why = append(why, s.Causes[0].Text)
	}
	return why
}
