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
var Studies = map[artifacts.Question]Study{
	artifacts.Compare:  study(checkComparison, document.Comparison, html.Comparison, ci.Comparison),
	artifacts.Capacity: study(analyze.CheckCapacity, document.Capacity, html.Capacity, ci.Capacity).ofProbes(),
	artifacts.Fit:      study(analyze.CheckFit, document.Fit, html.Fit, ci.Fit).ofProbes(),
	artifacts.Bisect:   study(analyze.CheckBisection, document.Bisection, html.Bisection, ci.Bisection),
	artifacts.Trend:    study(analyze.CheckTrend, document.Trend, html.Trend, ci.Trend),
}

// A Study is how one kind of study is judged and shown. Its functions take only the type of answer that Check returns.
type Study struct {
	Check func(ctx context.Context, dir string) (report.Answer, error)
	Text  func(report.Answer, text.Style) string
	CI    func(report.Answer) ci.Result
	Save  func(report.Answer) error // writes the derived files into its directory

	probes bool // its runs are the probes of a search
}

func study[T report.Answer](
	check func(context.Context, string) (T, error),
	build func(T) *document.Document,
	page func(io.Writer, T) error,
	forCI func(T) ci.Result,
) Study {
	return Study{
		Check: func(ctx context.Context, dir string) (report.Answer, error) { return check(ctx, dir) },
		Text:  func(a report.Answer, style text.Style) string { return inTerminal(build(a.(T)), style) },
		CI:    func(a report.Answer) ci.Result { return forCI(a.(T)) },
		Save:  func(a report.Answer) error { return save(report.FindingOf(a).Dir, a.(T), page) },
	}
}

func (s Study) ofProbes() Study {
	s.probes = true
	return s
}

func checkComparison(ctx context.Context, dir string) (*analyze.Comparison, error) {
	return analyze.CheckComparison(ctx, dir, analyze.CompareOptions{})
}
