package cli

import (
	"errors"
	"maps"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/perfcage/perfcage/internal/render"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/study"
	"github.com/perfcage/perfcage/internal/text/units"
)

// parsedFlag is a flag whose text goes through one of the parsers in units.
type parsedFlag[T any] struct {
	into  *T
	parse func(string) (T, error)
	kind  string
	text  string
}

func (f *parsedFlag[T]) String() string { return f.text }
func (f *parsedFlag[T]) Type() string   { return f.kind }

func (f *parsedFlag[T]) Set(text string) (err error) {
	f.text = text
	*f.into, err = f.parse(text)
	return err
}

// addParsed adds a flag that leaves into alone unless it is given. kind names its value in the help.
func addParsed[T any](cmd *cobra.Command, into *T, parse func(string) (T, error), name, kind, usage string) {
	cmd.Flags().Var(&parsedFlag[T]{into: into, parse: parse, kind: kind}, name, usage)
}

// aboveZero is for a setting whose zero would be taken for "not set".
func aboveZero[T ~int | ~int64 | ~float64](parse func(string) (T, error)) func(string) (T, error) {
	return func(text string) (T, error) {
		value, err := parse(text)
		if err == nil && value <= 0 {
			err = errors.New("it must be above zero")
		}
		return value, err
	}
}

func addMultiplier(cmd *cobra.Command, into *float64) {
	addParsed(cmd, into, units.ParseMultiplier, "multiplier", "x", "relax time limits by this factor (PERF_SLO_MULTIPLIER)")
}

// runFlags are the flags of every command that measures. Each outranks its variable.
type runFlags struct {
	cmd    *cobra.Command
	given  study.Options
	labels []string
	quiet  bool
}

// addRunFlags adds them; caps says whether the command starts processes under a cap.
func addRunFlags(cmd *cobra.Command, caps bool) *runFlags {
	f := &runFlags{cmd: cmd}
	if caps {
		addParsed(cmd, &f.given.CPU, units.ParseCPU, "cpu", "quota", "CPU cap, such as 50% or 2 (PERF_CPU)")
		addParsed(cmd, &f.given.Memory, units.ParseSize, "mem", "size", "memory cap, such as 512M (PERF_MEM)")
		cmd.Flags().BoolVar(&f.given.Uncapped, "uncapped", false, "run with no cap; the report says so (PERF_UNCAPPED)")
	}
	addMultiplier(cmd, &f.given.Multiplier)
	cmd.Flags().BoolVar(&f.given.Strict, "strict", false, "accept no result that rests on weak evidence (PERF_STRICT)")
	cmd.Flags().StringVar(&f.given.Artifacts, "artifacts", "", "`folder` in which runs are kept (PERF_ARTIFACTS; default _artifacts)")
	cmd.Flags().StringArrayVar(&f.labels, "label", nil, "store `KEY=VALUE` with the run; may be repeated (PERF_LABELS)")
	cmd.Flags().BoolVarP(&f.quiet, "quiet", "q", false, "show no progress")
	return f
}

func (f *runFlags) options() (study.Options, error) {
	o, err := study.OptionsFromEnv()
	for name, apply := range map[string]func(){
		"cpu":        func() { o.CPU = f.given.CPU },
		"mem":        func() { o.Memory = f.given.Memory },
		"uncapped":   func() { o.Uncapped = f.given.Uncapped },
		"multiplier": func() { o.Multiplier = f.given.Multiplier },
		"strict":     func() { o.Strict = f.given.Strict },
		"artifacts":  func() { o.Artifacts = f.given.Artifacts },
		"accept":     func() { o.Accept = append(o.Accept, f.given.Accept...) },
	} {
		if f.cmd.Flags().Changed(name) {
			apply()
		}
	}
	labels, errLabels := scenario.ParseLabels(strings.Join(f.labels, "\n"))
	if o.Labels == nil {
		o.Labels = labels
	}
	maps.Copy(o.Labels, labels)
	if !f.quiet {
		o.Progress = f.cmd.ErrOrStderr()
	}
	return o, errors.Join(err, errLabels)
}

// again is the command that repeats this one on args, with the given flags of its own.
func (f *runFlags) again(args []string, own ...string) string {
	words := []string{"perfcage", f.cmd.Name()}
	for _, name := range append([]string{"cpu", "mem", "uncapped", "multiplier", "strict"}, own...) {
		if flag := f.cmd.Flags().Lookup(name); flag != nil && flag.Changed {
			values := []string{flag.Value.String()}
			if repeated, ok := flag.Value.(pflag.SliceValue); ok {
				values = repeated.GetSlice()
			}
			for _, value := range values {
				words = append(words, "--"+name+"="+value)
			}
		}
	}
	return render.Command(append(words, args...)...)
}
