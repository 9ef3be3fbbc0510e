package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/scenario/yaml"
	"github.com/perfcage/perfcage/internal/study"
	"github.com/perfcage/perfcage/internal/text/units"
)

// historyFlags are those that bisect and trend share.
type historyFlags struct {
	*runFlags
	opts study.HistoryOptions
}

func addHistoryFlags(cmd *cobra.Command) *historyFlags {
	f := &historyFlags{runFlags: addRunFlags(cmd, true)}
	addGate(cmd, &f.opts.Gates, &f.opts.Tolerance, &f.given.Accept)
	addParsed(cmd, &f.opts.Budget, aboveZero(units.ParseDuration), "budget", "time", "stop after this long, builds included; the same command then goes on (default 30m)")
	cmd.Flags().BoolVar(&f.opts.WholeRounds, "whole-rounds", false, "run the systems one at a time, never side by side")
	cmd.Flags().BoolVar(&f.opts.Merged, "merged", false, "follow the branches that were merged, and not first parents")
	return f
}

// read loads the scenario, of which each commit has its own file.
func (f *historyFlags) read(file string, own ...string) (schema.Scenario, error) {
	options, scenarios, err := f.load(file)
	if err != nil {
		return schema.Scenario{}, err
	}
	f.opts.Options = options
	f.opts.Repeat = f.again([]string{file}, append(own, "metric", "tolerance", "accept", "budget", "whole-rounds", "merged")...)
	f.opts.Read = yaml.Read
	return scenarios[0], nil
}

func bisectCommand() *cobra.Command {
	var good, bad string
	cmd := &cobra.Command{
		Use:   "bisect FILE --good REF [--bad REF]",
		Short: "Find the commit that made it slower",
		Long: "Bisect shows that the two revisions differ, searches the commits between them by paired comparisons, and\n" +
			"confirms the one that it finds against its parent. It exits 1 if the bad one has regressed.",
		Example: "  perfcage bisect checkout.yaml --good v1.4.0 --bad main\n  perfcage bisect checkout.yaml --good HEAD~50 --metric memory",
		Args:    needs(1, 1),
	}
	flags, out := addHistoryFlags(cmd), addVerdict(cmd)
	cmd.Flags().StringVar(&good, "good", "", "a git `revision` from before the regression")
	cmd.Flags().StringVar(&bad, "bad", "HEAD", "a git `revision` that has it")
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		if good == "" {
			return errors.New("bisect needs --good, a revision from before the regression")
		}
		s, err := flags.read(files[0], "good", "bad")
		if err != nil {
			return err
		}
		result, err := study.Bisect(cmd.Context(), s, good, bad, flags.opts)
		return concludeStudy(out, artifacts.Bisect, result, err)
	}
	return cmd
}

func trendCommand() *cobra.Command {
	var stretch string
	cmd := &cobra.Command{
		Use:   "trend FILE --range A..B",
		Short: "Measure a range of commits, each against its start",
		Long: "Trend plots each gate over the commits and marks the steps. It exits 1 if B has regressed from A,\n" +
			"even where no single commit did.",
		Example: "  perfcage trend checkout.yaml --range v1.4.0..main\n  perfcage trend checkout.yaml --range v1.0.0.. --tags",
		Args:    needs(1, 1),
	}
	flags, out := addHistoryFlags(cmd), addVerdict(cmd)
	cmd.Flags().StringVar(&stretch, "range", "", "the commits, as `A..B`; B is HEAD if left out")
	addParsed(cmd, &flags.opts.Commits, aboveZero(strconv.Atoi), "commits", "n", "measure at most so many, evenly spaced (default 20)")
	cmd.Flags().BoolVar(&flags.opts.Tags, "tags", false, "measure only the tagged commits, and B")
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		from, to, found := strings.Cut(stretch, "..")
		if !found || from == "" || strings.HasPrefix(to, ".") {
			return fmt.Errorf("--range %q is not A..B; write one such as v1.4.0..main", stretch)
		}
		s, err := flags.read(files[0], "range", "commits", "tags")
		if err != nil {
			return err
		}
		result, err := study.Trend(cmd.Context(), s, from, cmp.Or(to, "HEAD"), flags.opts)
		return concludeStudy(out, artifacts.Trend, result, err)
	}
	return cmd
}
