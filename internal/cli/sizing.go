package cli

import (
	"github.com/spf13/cobra"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/study"
	"github.com/perfcage/perfcage/internal/text/units"
)

func capacityCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "capacity FILE",
		Short: "Find the highest rate at which the SLOs hold under the cap",
		Long: "Capacity runs the scenario at higher and lower rates, each time on fresh processes, and says what ran out.\n" +
			"It exits 1 if the SLOs hold at no rate.",
		Example: "  perfcage capacity checkout.yaml\n  perfcage capacity checkout.yaml --cpu 2 --json",
		Args:    needs(1, 1),
	}
	flags, out := addRunFlags(cmd, true), addVerdict(cmd)
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		options, scenarios, err := flags.load(files...)
		if err != nil {
			return err
		}
		options.Repeat = flags.again(files)
		result, err := study.Capacity(cmd.Context(), scenarios[0], options)
		return concludeStudy(out, artifacts.Capacity, result, err)
	}
	return cmd
}

func fitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fit FILE",
		Short: "Find the smallest cap under which the SLOs hold, and recommend it plus headroom",
		Long: "Fit runs the scenario's load under smaller and smaller CPU and memory caps, and prints its recommendation\n" +
			"for Kubernetes, docker and systemd. It exits 1 if no cap is enough.",
		Example: "  perfcage fit checkout.yaml\n  perfcage fit checkout.yaml --headroom 50%",
		Args:    needs(1, 1),
	}
	var headroom float64
	flags, out := addRunFlags(cmd, false), addVerdict(cmd)
	addParsed(cmd, &headroom, units.ParseShare, "headroom", "percent", "what the recommendation adds to the boundary (default 30%)")
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		options, scenarios, err := flags.load(files...)
		if err != nil {
			return err
		}
		options.Repeat = flags.again(files, "headroom")
		fit := study.FitOptions{Options: options}
		if cmd.Flags().Changed("headroom") {
			fit.Headroom = &headroom
		}
		result, err := study.Fit(cmd.Context(), scenarios[0], fit)
		return concludeStudy(out, artifacts.Fit, result, err)
	}
	return cmd
}
