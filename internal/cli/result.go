package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/report"
	"github.com/perfcage/perfcage/internal/render"
	"github.com/perfcage/perfcage/internal/render/ci"
	"github.com/perfcage/perfcage/internal/store"
	"github.com/perfcage/perfcage/internal/text"
)

// addJSON adds --json.
func addJSON(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print one JSON document instead of the page")
}

// show prints a result, as its page or as JSON.
func show[T any](cmd *cobra.Command, asJSON bool, result T, page func(T, text.Style) string) error {
	out := cmd.OutOrStdout()
	if asJSON {
		return store.EncodeJSON(out, result)
	}
	_, err := io.WriteString(out, page(result, text.StyleFor(out)))
	return err
}

// verdictFlags say where a command's verdict goes.
type verdictFlags struct {
	cmd    *cobra.Command
	asJSON *bool
	files  outputs
}

func addVerdict(cmd *cobra.Command) verdictFlags {
	return verdictFlags{cmd, addJSON(cmd), addOutputs(cmd)}
}

// conclude ends a command with its result in every form asked for, or with the error that kept it from one.
func conclude[T interface{ ExitCode() int }](out verdictFlags, result T, err error, page func(T, text.Style) string, forCI func(T) ci.Result) error {
	if err == nil {
		err = show(out.cmd, *out.asJSON, result, page)
	}
	if err != nil {
		return err
	}
	return out.files.finish(out.cmd, result.ExitCode(), forCI(result))
}

// concludeStudy is conclude for the answer to a question.
func concludeStudy(out verdictFlags, question artifacts.Question, answer report.Answer, err error) error {
	kind := render.Studies[question]
	return conclude(out, answer, err, kind.Text, kind.CI)
}
