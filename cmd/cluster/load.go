package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/perfcage/perfcage/internal/cluster/stage"
	"github.com/perfcage/perfcage/internal/cluster/workload"
	"github.com/perfcage/perfcage/perf"
)

func loadCommand(flags *flag.FlagSet) action {
	var (
		settings = stage.Defaults()
		driver   stage.Driver
		mode     stage.Stage
		slos     []string
	)
	addressFlag(flags, &driver.Coordinator, "coordinator", defaultCoordinator, "the coordinator's `address`")
	countFlag(flags, &settings.Tasks, "n", 1, 10_000_000, "measure this `number` of tasks")
	countFlag(flags, &settings.Concurrency, "c", 1, 4096, "keep this `number` of tasks in flight")
	countFlag(flags, &settings.Reads, "reads", 0, workload.MaxReads, "from s4_io on, each call reads this `number` of records")
	flags.Func("mode", "the `stage` whose tasks to run: "+strings.Join(stage.Names(), ", ")+" (default s0_framework)", func(s string) (err error) {
		mode, err = stage.Parse(s)
		return err
	})
	flags.Func("slo", "an `objective` such as \"p99 < 50ms\"; may be repeated", func(s string) error {
		slos = append(slos, s)
		return nil
	})
	asJSON := flags.Bool("json", false, "print the report as JSON")

	return func(ctx context.Context, stdout io.Writer) error {
		options, err := perf.OptionsFromEnv()
		if err != nil {
			return exitError{2, err}
		}
		options.Progress = os.Stderr
		driver.Shape = mode.Shape(settings.Reads)
		report, err := perf.Run(ctx, perf.Scenario{Name: "cluster_" + mode.String(), Load: settings.Load(&driver), SLOs: slos}, options)
		if err != nil {
			return exitError{2, err}
		}
		if *asJSON {
			err = json.NewEncoder(stdout).Encode(report)
		} else {
			err = perf.Print(stdout, report)
		}
		if err == nil && report.ExitCode() != 0 {
			return exitError{report.ExitCode(), fmt.Errorf("the verdict is %s", report.Verdict)}
		}
		return err
	}
}
