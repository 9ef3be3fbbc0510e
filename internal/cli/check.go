package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/render"
	"github.com/perfcage/perfcage/internal/render/ci"
	"github.com/perfcage/perfcage/internal/scenario/slolint"
	"github.com/perfcage/perfcage/internal/study"
	"github.com/perfcage/perfcage/internal/text"
)

func checkCommand() *cobra.Command {
	var opts analyze.CheckOptions
	var gate study.CompareOptions
	cmd := &cobra.Command{
		Use:   "check DIR",
		Short: "Judge a stored run or study again",
		Long: "Check judges a stored directory with the code that judged it live, and changes nothing in it.\n" +
			"DIR may also be a scenario's folder, for its latest run. The exit codes are those of the command that stored it.",
		Example: "  perfcage check _artifacts/checkout/latest\n" +
			"  perfcage check _artifacts/checkout --slo 'p99.9 < 200ms' --multiplier 1\n" +
			"  perfcage check _artifacts/checkout-compare --metric cpu_per_op",
		Args: needs(1, 1),
	}
	cmd.Flags().StringArrayVar(&opts.SLOs, "slo", nil, "judge by this `objective` instead of the stored ones; may be repeated")
	addMultiplier(cmd, &opts.Multiplier)
	cmd.Flags().BoolVar(&opts.Strict, "strict", false, "accept no result that rests on weak evidence (PERF_STRICT)")
	addGate(cmd, &gate.Gates, &gate.Tolerance, &gate.Accept)
	out, suggest := addVerdict(cmd), addSuggest(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, dir := cmd.Context(), args[0]
		env, err := study.OptionsFromEnv()
		if err != nil {
			return err
		}
		opts.Multiplier = cmp.Or(opts.Multiplier, env.Multiplier)
		opts.Strict = opts.Strict || env.Strict && !cmd.Flags().Changed("strict")
		question, err := storedQuestion(dir)
		err = cmp.Or(err, refuseIdleFlags(cmd, dir, question), slolint.Gates(gate.Gates...))
		if err != nil {
			return err
		}
		if question == artifacts.Compare { // the one study that flags can judge differently
			gate.Strict, gate.Accept = opts.Strict, slices.Concat(env.Accept, gate.Accept)
			result, err := analyze.CheckComparison(ctx, dir, storedRule(gate))
			return concludeStudy(out, artifacts.Compare, result, err)
		}
		if kind, found := render.Studies[question]; found {
			result, err := kind.Check(ctx, dir)
			return concludeStudy(out, question, result, err)
		}
		report, err := analyze.Check(ctx, dir, opts)
		if err == nil && suggest.on {
			return suggest.print(cmd, report)
		}
		if err == nil && len(opts.SLOs) > 0 {
			report.Run.Repeat = "" // it would be judged by the stored SLOs
		}
		if err == nil && len(opts.SLOs) == 0 {
			report.Comparison = comparisonOf(ctx, report, opts.Strict)
		}
		if err != nil || report.Comparison == nil {
			return conclude(out, report, err, render.Run, ci.Run)
		}
		both := func(r *analyze.Report, style text.Style) string {
			return render.Run(r, style) + "\n" + render.Comparison(r.Comparison, style)
		}
		if err := show(cmd, *out.asJSON, report, both); err != nil {
			return err
		}
		return out.files.finish(cmd, report.ExitCode(), ci.Run(report), againstBase(report.Comparison))
	}
	return cmd
}

// storedQuestion is empty unless dir holds a study.
func storedQuestion(dir string) (artifacts.Question, error) {
	study, err := artifacts.OpenStudy(dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return study.Question, nil
}

// refuseIdleFlags keeps a flag that cannot apply from seeming to have been obeyed.
func refuseIdleFlags(cmd *cobra.Command, dir string, question artifacts.Question) error {
	idle, what := []string{"slo", "multiplier", "suggest"}, "the runs of "+string(question)
	switch question {
	case "":
		idle, what = []string{"metric", "tolerance", "accept"}, "a single run"
	case artifacts.Compare:
	default:
		idle = append(idle, "metric", "tolerance", "accept", "strict")
	}
	if !cmd.Flags().Changed("suggest") && cmd.Flags().Changed("headroom") {
		return errors.New("--headroom goes with --suggest")
	}
	for _, name := range idle {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s does not apply to %s, which holds %s", name, dir, what)
		}
	}
	return nil
}
