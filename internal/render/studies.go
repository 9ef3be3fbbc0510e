package render

import (
	"context"
	"io"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/report"
	"github.com/perfcage/perfcage/internal/render/ci"
	"github.com/perfcage/perfcage/internal/render/document"
	"github.com/perfcage/perfcage/internal/render/html"
	"github.com/perfcage/perfcage/internal/text"
)

// Studies lists the kinds of study, by the question that each stores.
var Studies = byQuestion(
	study(artifacts.Compare, checkComparison, document.Comparison, html.Comparison, ci.Comparison),
	study(artifacts.Capacity, analyze.CheckCapacity, document.Capacity, html.Capacity, ci.Capacity).ofProbes(),
	study(artifacts.Fit, analyze.CheckFit, document.Fit, html.Fit, ci.Fit).ofProbes(),
	study(artifacts.Bisect, analyze.CheckBisection, document.Bisection, html.Bisection, ci.Bisection),
	study(artifacts.Trend, analyze.CheckTrend, document.Trend, html.Trend, nil),
)

// A Study is how one kind of study is judged and shown. Its functions take only the type of answer that Check returns.
type Study struct {
	Check func(ctx context.Context, dir string) (report.Answer, error)
	Text  func(report.Answer, text.Style) string
	CI    func(report.Answer) ci.Result
	Save  func(report.Answer) error // writes the derived files into its directory

	question artifacts.Question
	probes   bool // its runs are the probes of a search
}

func byQuestion(kinds ...Study) map[artifacts.Question]Study {
	all := map[artifacts.Question]Study{}
	for _, kind := range kinds {
		all[kind.question] = kind
	}
	return all
}

// study describes a kind. With a nil page or forCI, that form has only what the document says.
func study[T report.Answer](
	question artifacts.Question,
	check func(context.Context, string) (T, error),
	build func(T) *document.Document,
	page func(io.Writer, T) error,
	forCI func(T) ci.Result,
) Study {
	if page == nil {
		page = func(w io.Writer, a T) error { return html.Study(w, string(question), build(a), report.FindingOf(a)) }
	}
	if forCI == nil {
		forCI = func(a T) ci.Result { return ci.Study(string(question), build(a), report.FindingOf(a)) }
	}
	return Study{
		question: question,
		Check:    func(ctx context.Context, dir string) (report.Answer, error) { return check(ctx, dir) },
		Text:     func(a report.Answer, style text.Style) string { return inTerminal(build(a.(T)), style) },
		CI:       func(a report.Answer) ci.Result { return forCI(a.(T)) },
		Save:     func(a report.Answer) error { return save(report.FindingOf(a).Dir, a.(T), page) },
	}
}

func (s Study) ofProbes() Study {
	s.probes = true
	return s
}

func checkComparison(ctx context.Context, dir string) (*analyze.Comparison, error) {
	return analyze.CheckComparison(ctx, dir, analyze.CompareOptions{})
}
