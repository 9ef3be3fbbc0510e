package judge

import (
	"fmt"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/report"
)

// OpenStudy reads the study of a question, and begins its finding.
func OpenStudy(dir string, question artifacts.Question) (*artifacts.Study, report.Finding, error) {
	study, err := artifacts.OpenStudy(dir)
	if err != nil {
		return nil, report.Finding{}, err
	}
	if study.Question != question {
		return nil, report.Finding{}, fmt.Errorf("%s holds the runs of %s, not of %s", dir, study.Question, question)
	}
	return study, report.Finding{
		Scenario: study.Name, Dir: study.Dir, Repeat: study.Repeat, Strict: study.Strict,
		Reasons: []string{}, Warnings: append([]string{}, study.Warnings...),
	}, nil
}

// Invalidate takes a finding's answer away, for these reasons.
func Invalidate(f *report.Finding, reasons ...string) {
	f.Bounded = false
	f.Verdict, f.Summary, f.Reasons = report.Invalid, "there is no answer, because the measurement cannot be trusted", reasons
}

// Settle has the last word: a study that did not complete has no answer, whatever its runs suggest.
func Settle(f *report.Finding, study *artifacts.Study) {
	switch {
	case study.State == artifacts.Interrupted:
		Invalidate(f, "it was interrupted; the runs that it had made are kept")
		f.Interrupted = true
	case study.State == artifacts.Running:
		Invalidate(f, "it did not finish: it was killed, or is still going")
	case len(study.Problems) > 0:
		Invalidate(f, study.Problems...)
	}
}
