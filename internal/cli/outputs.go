package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/perfcage/perfcage/internal/render/ci"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/input"
)

const stepSummary = "GITHUB_STEP_SUMMARY"

// outputs is the files for CI that a command with a verdict can write.
type outputs []*output

type output struct {
	flag, variable, help string
	write                func(io.Writer, []ci.Result) error
	own                  *regexp.Regexp
	path                 string
}

func ciOutputs() outputs {
	return outputs{
		{flag: "junit", variable: "PERF_JUNIT", help: "JUnit XML", write: ci.JUnit, own: ci.JUnitFile},
		{flag: "markdown", variable: "PERF_MARKDOWN", help: "a Markdown summary", write: ci.Markdown, own: ci.MarkdownFile},
		{flag: "bench", variable: "PERF_BENCH", help: "Go benchmark format", write: ci.Bench, own: ci.BenchFile},
	}
}

// addOutputs gives cmd the flags for CI, and a PreRunE that refuses a path that cannot or must not be written
// before any time is spent. The command then ends with finish.
func addOutputs(cmd *cobra.Command) outputs {
	all := ciOutputs()
	for _, o := range all {
		cmd.Flags().StringVar(&o.path, o.flag, "", fmt.Sprintf("write %s to `FILE` (%s)", o.help, o.variable))
	}
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		summary := os.Getenv(stepSummary)
		if summary != "" { // it is added to
			if _, err := input.Reserve(stepSummary, summary); err != nil {
				return err
			}
		}
		for _, o := range all {
			source := "--" + o.flag
			if !cmd.Flags().Changed(o.flag) {
				o.path, source = os.Getenv(o.variable), o.variable
			}
			switch {
			case o.path == "":
			case o.flag == "markdown" && summary != "" && input.SameFile(o.path, summary):
				o.path = ""
			case o.path == "-" && printsData(cmd):
				return errors.New(source + ": standard output is taken; name a file")
			case o.path == "-":
				cmd.SetOut(cmd.ErrOrStderr()) // the page must not run into the document
			default:
				if err := claim(source, o.path, o.own); err != nil {
					return err
				}
			}
		}
		return nil
	}
	return all
}

// printsData reports whether standard output is a document that nothing may be added to.
func printsData(cmd *cobra.Command) bool {
	asJSON, _ := cmd.Flags().GetBool("json") // false if the command has no such flag
	return asJSON || cmd.Flags().Changed("format") || cmd.Flags().Changed("csv") || cmd.Flags().Changed("suggest")
}

// finish writes the outputs and returns the error that ends the command with code. An output that
// cannot be written is reported; it turns a pass into exit 3, and never hides another verdict.
func (all outputs) finish(cmd *cobra.Command, code int, results ...ci.Result) error {
	var errs []error
	for _, o := range all {
		if o.path == "-" {
			errs = append(errs, o.write(cmd.Root().OutOrStdout(), results))
		} else if o.path != "" {
			errs = append(errs, writeResults(o.path, os.O_TRUNC, o.write, results))
		}
	}
	if path := os.Getenv(stepSummary); path != "" {
		errs = append(errs, writeResults(path, os.O_APPEND, ci.Markdown, results))
	}
	if on := os.Getenv("GITHUB_ACTIONS"); on != "" && on != "false" {
		w := cmd.OutOrStdout()
		if printsData(cmd) {
			w = cmd.ErrOrStderr() // the runner reads commands from both
		}
		errs = append(errs, ci.Annotations(w, results))
	}
	if err := errors.Join(errs...); err != nil {
		fmt.Fprintln(cmd.ErrOrStderr(), "perfcage: writing the outputs for CI:", text.SafeLines(err.Error(), "perfcage: "))
		code = cmp.Or(code, exitUnwritten)
	}
	return exit(code)
}

func writeResults(path string, mode int, write func(io.Writer, []ci.Result) error, results []ci.Result) error {
	var data bytes.Buffer
	if mode == os.O_APPEND {
		data.WriteString("\n") // what is there may lack its last line end
	}
	if err := write(&data, results); err != nil {
		return err
	}
	return writeOutput(path, mode, data.Bytes())
}
