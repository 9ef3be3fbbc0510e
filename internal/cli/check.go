package cli

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render"
	"github.com/perfcage/perfcage/internal/render/ci"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/perf"
)

func checkCommand() *cobra.Command {
	var opts analyze.CheckOptions
	cmd := &cobra.Command{
		Use:   "check DIR",
		Short: "Judge a stored run again",
		Long: "Check judges a run directory with the code that judged it live, and changes nothing in it.\n" +
			"DIR may also be a scenario's folder, for its latest run. The exit codes are those of run.",
		Example: "  perfcage check _artifacts/checkout/latest\n  perfcage check _artifacts/checkout --slo 'p99.9 < 200ms' --multiplier 1",
		Args:    needs(1, 1),
	}
	cmd.Flags().StringArrayVar(&opts.SLOs, "slo", nil, "judge by this `objective` instead of the stored ones; may be repeated")
	addMultiplier(cmd, &opts.Multiplier)
	cmd.Flags().BoolVar(&opts.Strict, "strict", false, "a met SLO on weak evidence makes the run invalid (PERF_STRICT)")
	asJSON, outs, suggest := addJSON(cmd), addOutputs(cmd), addSuggest(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		env, err := perf.OptionsFromEnv()
		if err != nil {
			return err
		}
		opts.Multiplier = cmp.Or(opts.Multiplier, env.Multiplier)
		opts.Strict = opts.Strict || env.Strict && !cmd.Flags().Changed("strict")
		report, err := analyze.Check(cmd.Context(), args[0], opts)
		if err != nil {
			return err
		}
		if suggest.on {
			return suggest.print(cmd, report)
		}
		if err := show(cmd, *asJSON, report, render.Run); err != nil {
			return err
		}
		return outs.finish(cmd, report.ExitCode(), ci.Run(report))
	}
	return cmd
}

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "report DIR",
		Short:   "Write a stored run's report.html and report.json again",
		Long:    "Report renders a run directory with this version, and prints the path of the page. It exits 0 whatever the verdict.",
		Example: "  perfcage report _artifacts/checkout/latest",
		Args:    needs(1, 1),
	}
	asJSON := addJSON(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		report, err := analyze.Check(cmd.Context(), args[0], analyze.CheckOptions{})
		if err != nil {
			return err
		}
		if err := render.SaveRun(report); err != nil {
			return err
		}
		return show(cmd, *asJSON, report, func(r *analyze.Report, _ text.Style) string {
			return fmt.Sprintln(text.Safe(filepath.Join(r.Dir, render.HTMLFile)))
		})
	}
	return cmd
}
