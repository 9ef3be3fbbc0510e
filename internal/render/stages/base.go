package stages

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

// Outcome is the verdict of the run and its comparison together.
func (s Stage) Outcome() analyze.Verdict {
	switch c := s.Comparison; {
	case s.Verdict == analyze.Partial:
		return analyze.Invalid
	case c == nil || c.ExitCode() == 0 || s.Verdict == analyze.Fail:
		return s.Verdict
	case c.Verdict == analyze.Regression:
		return analyze.Fail
	}
	return analyze.Invalid
}

// Compared reports whether any run was set against a base.
func Compared(all []Stage) bool {
	return slices.ContainsFunc(all, func(s Stage) bool { return s.Comparison != nil })
}

// AgainstBase is the comparison's verdict, and the gate that best shows it.
func (s Stage) AgainstBase() (verdict, gate string) {
	c := s.Comparison
	if c == nil {
		return "not compared", ""
	}
	at := slices.IndexFunc(c.Gates, func(g analyze.Gate) bool { return g.Verdict == c.Verdict && g.Metric == c.Metric })
	if at < 0 {
		at = slices.IndexFunc(c.Gates, func(g analyze.Gate) bool { return g.Verdict == c.Verdict })
	}
	if at >= 0 {
		gate = c.Gates[at].Metric + " " + units.Change(c.Gates[at].Change)
	}
	if c.Verdict == analyze.Inconclusive && c.Bounded {
		return "bounded", gate
	}
	return string(c.Verdict), gate
}

// whyCompared says what regressed and what grew, or why there is no answer.
func (s Stage) whyCompared() []string {
	c := s.Comparison
	if c == nil || c.ExitCode() == 0 {
		return nil
	}
	finding := c.Summary
	if c.Verdict == analyze.Invalid && len(c.Reasons) > 0 {
		finding = c.Reasons[0]
	}
	line, _, _ := strings.Cut(finding, "\n")
	why := []string{fmt.Sprintf("%s against the base: %s", c.Verdict, line)}
	for _, cause := range c.Causes {
		why = append(why, cause.Text)
	}
	return why
}

// tallyCompared counts the comparisons by verdict, so that an undecided one is not taken for a pass.
func tallyCompared(all []Stage) string {
	if !Compared(all) {
		return ""
	}
	counts, accepted := map[string]int{}, map[string]bool{}
	for _, s := range all {
		verdict, _ := s.AgainstBase()
		if counts[verdict]++; s.Comparison != nil {
			for _, cost := range s.Comparison.Accepted {
				accepted[text.Safe(cost)] = true
			}
		}
	}
	var words []string
	for _, verdict := range slices.Sorted(maps.Keys(counts)) {
		words = append(words, fmt.Sprintf("%d %s", counts[verdict], verdict))
	}
	tally := "; against the base: " + strings.Join(words, ", ")
	if len(accepted) > 0 {
		tally += "; accepted: " + strings.Join(slices.Sorted(maps.Keys(accepted)), ", ")
	}
	return tally
}
