package main

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/perfcage/perfcage/analyze"
)

// A scorecard totals trials of one kind.
type scorecard interface {
	fmt.Stringer
	add(change, result) (remark string)
	met() bool
}

type causeScores struct{ trials, caught, right int }

func (s *causeScores) add(c change, r result) string {
	s.trials++
	if r.Verdict != analyze.Regression {
		return "MISSED " + r.Summary
	}
	s.caught++
	if len(r.Causes) == 0 {
		return "WRONG  no cause"
	}
	first, mark := r.Causes[0], "WRONG"
	if c.explainedBy(first) {
		s.right, mark = s.right+1, "right"
	}
	return fmt.Sprintf("%s  %s, %s: %s", mark, first.Kind, first.Service, first.Text)
}

func (s *causeScores) String() string {
	return fmt.Sprintf("caught %d of %d; first cause right for %d", s.caught, s.trials, s.right)
}

func (s *causeScores) met() bool { return s.caught == s.trials && 10*s.right >= 9*s.trials }

var countGate = regexp.MustCompile(`(calls|connections)\(`)

// countScores counts trials. One without a gate on a count proves nothing, so it misses the target too.
type countScores struct{ trials, failed, uncounted int }

func (s *countScores) add(_ change, r result) string {
	s.trials++
	gates, failed := 0, []string{}
	for _, g := range r.Gates {
		if !countGate.MatchString(g.Metric) {
			continue
		}
		gates++
		if g.Open || g.Verdict == analyze.Regression || g.Verdict == analyze.Invalid {
			failed = append(failed, fmt.Sprintf("%s %+.0f%% (%s)", g.Metric, 100*g.Change, g.Verdict))
		}
	}
	switch {
	case gates == 0:
		s.uncounted++
		return "UNCOUNTED " + r.Summary
	case len(failed) > 0:
		s.failed++
		return "FAILED " + strings.Join(failed, ", ")
	}
	return fmt.Sprintf("%d counts held", gates)
}

func (s *countScores) String() string {
	return fmt.Sprintf("of %d comparisons of identical code, %d failed a count or left one open, and %d had none", s.trials, s.failed, s.uncounted)
}

func (s *countScores) met() bool { return s.failed+s.uncounted == 0 }
