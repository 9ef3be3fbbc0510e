package perf

import (
	"context"
	"io"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/study"
	"github.com/perfcage/perfcage/internal/text"
)

// Run measures a scenario, stores the run and judges it. It waits for any other scenario on the
// machine to finish first.
//
// An error means that nothing was started: the scenario or the options are wrong, or ctx ended
// during that wait. Whatever goes wrong later, an interrupt included, is in the report.
func Run(ctx context.Context, s Scenario, o Options) (*analyze.Report, error) {
	return study.Run(ctx, s, o)
}

// Once starts a scenario's system, sends each of its requests once, and writes what went each way
// to w, with secrets blanked. Nothing is measured, judged or kept.
//
// The verdict is Fail if a request failed, and Invalid if the system did not start; the error then
// says why. Without a verdict, the error is as for [Run].
func Once(ctx context.Context, s Scenario, o Options, w io.Writer) (analyze.Verdict, error) {
	return study.Once(ctx, s, o, w)
}

// Validate reports every mistake in the scenario at once, and starts nothing.
func Validate(s Scenario) error { return scenario.Check(s) }

// HTTPReady waits for a URL to answer.
func HTTPReady(url string) Ready { return Ready{HTTP: url} }

// OptionsFromEnv reads the PERF_* variables. Its error names each malformed one.
func OptionsFromEnv() (Options, error) { return study.OptionsFromEnv() }

// Print writes the page that [Test] and the perfcage command show for a report.
func Print(w io.Writer, r *analyze.Report) error {
	_, err := io.WriteString(text.Guard(w), render.Run(r, text.StyleFor(w)))
	return err
}
