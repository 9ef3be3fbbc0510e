package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/scenario/slolint"
	"github.com/perfcage/perfcage/internal/scenario/yaml"
	"github.com/perfcage/perfcage/internal/study"
	"github.com/perfcage/perfcage/internal/text/units"
)

func compareCommand() *cobra.Command {
	var opts study.CompareOptions
	var baseRef string
	cmd := &cobra.Command{
		Use:   "compare BASE HEAD | FILE --base-ref REF",
		Short: "Run two versions against each other, and say whether head is slower",
		Long: "Compare runs two scenario files side by side, in rounds, until the answer is clear or the budget ends.\n" +
			"It exits 1 on a regression, 0 if every gate is surely under five times its tolerance, and otherwise 3.\n" +
			"BASE and HEAD may also be two stored runs; that answer is advisory.",
		Example: "  perfcage compare base.yaml head.yaml\n" +
			"  perfcage compare checkout.yaml --base-ref origin/main --metric p99 --tolerance 10%\n" +
			"  perfcage compare checkout.yaml checkout.yaml   # how noisy is this machine?",
		Args: needs(1, 2),
	}
	flags, out := addRunFlags(cmd, true), addVerdict(cmd)
	addGate(cmd, &opts.Gates, &opts.Tolerance, &flags.given.Accept)
	addParsed(cmd, &opts.Budget, aboveZero(units.ParseDuration), "budget", "time", "end after this long, or three times as long while a gate is open (default 2m, or 7 rounds if they take longer)")
	cmd.Flags().StringVar(&baseRef, "base-ref", "", "take the base from this git `revision`, built in a checkout of its own")
	cmd.Flags().BoolVar(&opts.WholeRounds, "whole-rounds", false, "run the systems one at a time, never side by side")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var result *analyze.Comparison
		switch stored := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return !isStored(arg) }); {
		case (baseRef == "") != (len(args) == 2):
			return errors.New("compare takes two scenario files, or one and --base-ref; see perfcage compare --help")
		case len(stored) == 2:
			opts.Options, err = flags.options()
			rule := storedRule(opts)
			err = errors.Join(err, slolint.Gates(rule.Gates...))
			if err == nil {
				result, err = analyze.CompareRuns(cmd.Context(), args[0], args[1], rule)
			}
		case len(stored) == 1:
			return fmt.Errorf("%s is a stored run, which can be compared only with another", stored[0])
		default:
			result, err = compareFiles(flags, opts, args, baseRef)
		}
		return concludeStudy(out, artifacts.Compare, result, err)
	}
	return cmd
}

// storedRule is what gates runs that were measured earlier.
func storedRule(o study.CompareOptions) analyze.CompareOptions {
	return analyze.CompareOptions{Gates: o.Gates, Tolerance: o.Tolerance, Accept: o.Accept, Strict: o.Strict}
}

// addGate adds the flags that say what gates a comparison.
func addGate(cmd *cobra.Command, gates *[]string, tolerance *float64, accept *[]string) {
	cmd.Flags().StringArrayVar(gates, "metric", nil, "gate on this `selector`, such as p99 or 'op(*).p50 +10%'; may be repeated (default: the file's gates, or a family)")
	addParsed(cmd, tolerance, aboveZero(units.ParseShare), "tolerance", "percent", "the change that gates, where a gate states none (default 5%)")
	cmd.Flags().StringArrayVar(accept, "accept", nil, "allow this deliberate `cost`, such as 'op(search).p50 +40%'; may be repeated (PERF_ACCEPT)")
}

func isStored(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (info.IsDir() || filepath.Base(path) == artifacts.RunFile)
}

func compareFiles(flags *runFlags, opts study.CompareOptions, files []string, baseRef string) (*analyze.Comparison, error) {
	options, scenarios, err := flags.load(files...)
	if err != nil {
		return nil, err
	}
	opts.Options, opts.Repeat = options, flags.again(files, "base-ref", "metric", "tolerance", "accept", "budget", "whole-rounds")
	if baseRef != "" {
		opts.Read = yaml.Read
		return study.CompareWithBase(flags.cmd.Context(), scenarios[0], baseRef, opts)
	}
	return study.Compare(flags.cmd.Context(), scenarios[0], scenarios[1], opts)
}
