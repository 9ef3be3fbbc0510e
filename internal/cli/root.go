// Package cli is the perfcage command: one file for each subcommand.
//
// Results go to standard output; progress and messages go to standard error, so that --json
// prints one document and nothing else.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	_ "time/tzdata" // a container may have no zones for --at

	"github.com/spf13/cobra"

	"github.com/perfcage/perfcage/internal/store"
	"github.com/perfcage/perfcage/internal/system/interrupt"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/version"
)

// The exit codes that are not verdicts.
const (
	exitUsage       = 2
	exitUnwritten   = 3
	exitInterrupted = interrupt.ExitCode
)

// exitCode ends a command that has already said all there is to say. Any other error is printed,
// and exits 2 for bad flags, variables or input, or 3 if something could not be written.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// exit is the error that makes a command end with code.
func exit(code int) error {
	if code == 0 {
		return nil
	}
	return exitCode(code)
}

func commands() []*cobra.Command {
	return []*cobra.Command{
		initCommand(),
		analyzeCommand(),
		budgetCommand(),
		runCommand(),
		mergeCommand(), podCommand(),
		loadCommand(),
		checkCommand(),
		compareCommand(), buildBaseCommand(),
		bisectCommand(), trendCommand(),
		capacityCommand(),
		fitCommand(),
		reportCommand(),
		summaryCommand(), pruneCommand(),
		doctorCommand(),
		versionCommand(),
	}
}

// Main runs the command line in os.Args and returns the exit code.
func Main() int {
	interrupt.SurviveClosedPipes()
	ctx, release := interrupt.Watch(os.Interrupt, syscall.SIGTERM)
	defer release()

	root := &cobra.Command{
		Use:           "perfcage",
		Short:         "Run a system under a CPU and memory cap, load it, and hold it to its SLOs",
		Example:       "  perfcage init\n  perfcage run perfcage.yaml",
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	stdout := &stream{file: os.Stdout}
	root.SetOut(text.Guard(stdout))
	root.SetErr(text.Guard(&stream{file: os.Stderr}))
	root.AddCommand(commands()...)
	refuseUnknownHelp(root)

	return stdout.settle(exitCodeOf(ctx, root.ExecuteContext(ctx)))
}

// exitCodeOf also prints the error, unless the command has.
func exitCodeOf(ctx context.Context, err error) int {
	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		return int(code)
	}
	if ctx.Err() != nil {
		fmt.Fprintln(os.Stderr, "perfcage: interrupted")
		return exitInterrupted
	}
	fmt.Fprintln(text.Guard(os.Stderr), "perfcage:", text.SafeLines(err.Error(), "perfcage: "))
	if _, unwritten := errors.AsType[store.WriteError](err); unwritten {
		return exitUnwritten
	}
	return exitUsage
}

// refuseUnknownHelp makes help on a command that does not exist an error; cobra alone exits 0.
func refuseUnknownHelp(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Args = func(_ *cobra.Command, args []string) error {
		_, _, err := root.Find(args)
		return err
	}
}

// warn prints a warning about an input, if there is one.
func warn(warning string) {
	if warning != "" {
		fmt.Fprintln(os.Stderr, "perfcage: warning:", text.Guarded(text.Safe(warning)))
	}
}

// needs checks the count of arguments; most is -1 for no limit.
func needs(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return fmt.Errorf("usage: %s; see %s --help", cmd.UseLine(), cmd.CommandPath())
		}
		return nil
	}
}
