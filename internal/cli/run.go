package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render"
	"github.com/perfcage/perfcage/internal/render/ci"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/scenario/yaml"
	"github.com/perfcage/perfcage/internal/store"
	"github.com/perfcage/perfcage/internal/study"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/textfile"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run FILE...",
		Short: "Run scenario files and judge them against their SLOs",
		Long: "Run starts each scenario's processes under its cap, drives its load, stores the run and judges it.\n" +
			"It exits 0 on pass, 1 on fail, 2 on bad input, 3 when the measurement cannot be trusted, and 130 when interrupted.",
		Example: "  perfcage run checkout.yaml\n  perfcage run --cpu 50% --multiplier 5 --junit perf.xml perf/*.yaml\n" +
			"  perfcage run staging.yaml --kubernetes --shards 8 --image example.com/perfcage",
		Args: needs(1, -1),
	}
	flags, asJSON, outs := addRunFlags(cmd, true), addJSON(cmd), addOutputs(cmd)
	shards := addShardFlags(cmd)
	once := cmd.Flags().Bool("once", false, "start the system, send each request once and print both directions; nothing is measured")
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		options, scenarios, err := flags.load(files...)
		if err != nil {
			return err
		}
		if err := shards.apply(&options, files); err != nil {
			return err
		}
		if *once {
			return sendOnce(cmd, scenarios, options)
		}
		if ref := os.Getenv("PERF_BASE_REF"); ref != "" {
			warn("run judges SLOs alone, and ignores PERF_BASE_REF; to gate against it, use " + text.Shell("perfcage", "compare", files[0], "--base-ref", ref))
		}
		var reports []*analyze.Report
		var results []ci.Result
		for i, scenario := range scenarios {
			options.Repeat = flags.again(files[i:i+1], "shard", "kubernetes", "shards", "image", "context", "namespace")
			report, err := shards.measure(cmd.Context(), scenario, options)
			if err != nil && (len(reports) == 0 || cmd.Context().Err() == nil) {
				return err
			} else if err != nil {
				break
			}
			reports, results = append(reports, report), append(results, ci.Run(report))
			if !*asJSON {
				if i > 0 {
					fmt.Fprintln(cmd.OutOrStdout())
				}
				if err := show(cmd, false, report, render.Run); err != nil {
					return err
				}
			}
			if cmd.Context().Err() != nil {
				break
			}
		}
		if *asJSON {
			var document any = reports
			if len(files) == 1 {
				document = reports[0]
			}
			if err := store.EncodeJSON(cmd.OutOrStdout(), document); err != nil {
				return err
			}
		}
		code := worstExit(reports)
		if cmd.Context().Err() != nil {
			code = exitInterrupted
		}
		return outs.finish(cmd, code, results...)
	}
	return cmd
}

func sendOnce(cmd *cobra.Command, scenarios []schema.Scenario, options study.Options) error {
	for _, name := range []string{"json", "junit", "markdown", "bench"} {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--once measures nothing, so there is no result for --%s", name)
		}
	}
	for _, scenario := range scenarios {
		verdict, err := study.Once(cmd.Context(), scenario, options, cmd.OutOrStdout())
		if verdict == "" || cmd.Context().Err() != nil {
			return err
		} else if err != nil {
			fmt.Fprintln(cmd.ErrOrStderr(), "perfcage:", text.Guarded(text.SafeLines(err.Error(), "  | ")))
			return exit(verdict.ExitCode())
		}
	}
	return nil
}

// load reads the options and all the files, so that a mistake in the last is known before the first runs.
func (f *runFlags) load(files ...string) (study.Options, []schema.Scenario, error) {
	options, err := f.options()
	errs := []error{err}
	scenarios := make([]schema.Scenario, len(files))
	for i, file := range files {
		scenarios[i], err = yaml.Load(file)
		if !slices.Contains(files[:i], file) {
			errs = append(errs, err)
			warnOfEncoding(file)
		}
	}
	return options, scenarios, errors.Join(errs...)
}

// warnOfEncoding reads a scenario file once more, which a pipe does not allow.
func warnOfEncoding(path string) {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		_, warning, _ := textfile.Read(path, 1<<20) // loading has reported any error
		warn(warning)
	}
}

// worstExit lets a known failure outrank a doubt, as it does within one run.
func worstExit(reports []*analyze.Report) int {
	code := 0
	for _, r := range reports {
		if r.Verdict == analyze.Fail {
			return r.ExitCode()
		}
		code = max(code, r.ExitCode())
	}
	return code
}
