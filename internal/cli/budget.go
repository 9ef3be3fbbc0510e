package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/budget"
	"github.com/perfcage/perfcage/internal/store"
	"github.com/perfcage/perfcage/internal/study"
)

const mostShards = 1000

// savedStream knows what --save writes.
var savedStream = regexp.MustCompile(`(?m)^\{"(Time|ImportPath)":"[^"]*","Action":`)

type budgetFlags struct {
	multiplier float64
	save       string
	layers     []string
	shards     int
}

func budgetCommand() *cobra.Command {
	var flags budgetFlags
	cmd := &cobra.Command{
		Use:   "budget FILE [-- go test ...]",
		Short: "Hold a Go test suite to wall-clock budgets, layer by layer",
		Long: `Hold a Go test suite to wall-clock budgets, layer by layer. FILE lists the layers:

  layers:
    - name: unit
      packages: ["./..."]   # and optionally run: a regexp of test names
      wall: 90s             # first start to last end
      per_test: 2s

It reads go test -json from standard input, or runs the command after -- and stops it when a test
is far past its limit. Exit 1 is a breach or a failure; exit 3, a suite that was not wholly timed.`,
		Example: `  go test -json -count=1 ./... | perfcage budget budgets.yaml
  perfcage budget budgets.yaml --layer unit -- go test ./...
  perfcage budget budgets.yaml --shards 4 < tests.jsonl`,
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 && dash < len(args) {
				args = args[:dash]
			}
			return needs(1, 1)(cmd, args)
		},
	}
	f := cmd.Flags()
	addMultiplier(cmd, &flags.multiplier)
	f.StringSliceVar(&flags.layers, "layer", nil, "judge as if the file held only the layer `NAME`; may be repeated")
	f.IntVar(&flags.shards, "shards", 0, "split the tests into `N` shards of even measured time")
	f.StringVar(&flags.save, "save", "", "keep the command's stream in `FILE`")
	asJSON, outs := addJSON(cmd), addOutputs(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		report, err := flags.judge(cmd, args[0], args[1:])
		if err != nil {
			return err
		}
		if err := show(cmd, *asJSON, report, (*budget.Report).Page); err != nil {
			return err
		}
		code := analyze.Verdict(report.Verdict).ExitCode()
		if cmd.Context().Err() != nil {
			code = exitInterrupted
		}
		return outs.finish(cmd, code, report.ForCI())
	}
	return cmd
}

func (flags *budgetFlags) judge(cmd *cobra.Command, path string, command []string) (*budget.Report, error) {
	env, err := study.OptionsFromEnv()
	if err != nil {
		return nil, err
	}
	multiplier := cmp.Or(flags.multiplier, env.Multiplier, 1)
	if cmd.Flags().Changed("shards") && (flags.shards < 1 || flags.shards > mostShards) {
		return nil, fmt.Errorf("--shards must be from 1 to %d", mostShards)
	}
	if err := claimFlag(cmd, "save", savedStream); err != nil {
		return nil, err
	}
	file, err := budget.Open(path)
	if err == nil && len(flags.layers) > 0 {
		err = file.Keep(flags.layers)
	}
	if err != nil {
		return nil, err
	}
	warn(file.Warning)
	stream, err := flags.stream(cmd, file, command, multiplier)
	if err != nil {
		return nil, err
	}
	if cmd.Context().Err() != nil {
		stream.Interrupt()
	}
	report := budget.Judge(file, stream, multiplier)
	if flags.shards > 0 {
		report.Shards = stream.Split(flags.shards)
	}
	return report, nil
}

func (flags *budgetFlags) stream(cmd *cobra.Command, file *budget.File, command []string, multiplier float64) (_ *budget.Stream, err error) {
	if len(command) == 0 {
		if flags.save != "" {
			return nil, errors.New("--save needs a command after --; for a pipe, use tee")
		}
		if in, ok := cmd.InOrStdin().(*os.File); ok && term.IsTerminal(int(in.Fd())) {
			return nil, errors.New("pipe go test -json into perfcage budget, or give the command after --")
		}
		// Through a pipe of our own, since a signal cannot end a read of standard input.
		r, w := io.Pipe()
		defer context.AfterFunc(cmd.Context(), func() { _ = w.Close() })()
		go func() {
			_, err := io.Copy(w, cmd.InOrStdin())
			w.CloseWithError(err)
		}()
		return budget.Read(r)
	}
	c := budget.Command{Args: command, Multiplier: multiplier, Stderr: cmd.ErrOrStderr()}
	if flags.save != "" {
		save, createErr := os.Create(flags.save)
		if createErr != nil {
			return nil, fmt.Errorf("--save: %w", store.Failed(createErr))
		}
		defer func() { err = errors.Join(err, store.Failed(save.Close())) }()
		c.Save = save
	}
	return budget.Run(cmd.Context(), file, c)
}
