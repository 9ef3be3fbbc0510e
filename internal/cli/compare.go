package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/render"
	"github.com/perfcage/perfcage/internal/render/ci"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/scenario/slip"
	"github.com/perfcage/perfcage/internal/scenario/yaml"
	"github.com/perfcage/perfcage/internal/study"
	"github.com/perfcage/perfcage/internal/system/container"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/perf"
)

func compareCommand() *cobra.Command {
	var opts perf.CompareOptions
	var baseRef string
	cmd := &cobra.Command{
		Use:   "compare BASE HEAD | FILE --base-ref REF",
		Short: "Run two versions against each other, and say whether head is slower",
		Long: "Compare runs two scenario files side by side, in rounds, until the answer is clear or the budget ends.\n" +
			"It exits 1 on a regression, and 0 on improvement, no-change and (unless --strict) inconclusive.\n" +
			"BASE and HEAD may also be two stored runs; that answer is advisory.",
		Example: "  perfcage compare base.yaml head.yaml\n" +
			"  perfcage compare checkout.yaml --base-ref origin/main --metric p99 --tolerance 10%\n" +
			"  perfcage compare checkout.yaml checkout.yaml   # how noisy is this machine?",
		Args: needs(1, 2),
	}
	flags, out := addRunFlags(cmd, true), addVerdict(cmd)
	addGate(cmd, &opts.Gates, &opts.Tolerance)
	addParsed(cmd, &opts.Budget, aboveZero(units.ParseDuration), "budget", "time", "give up as inconclusive after this long (default 2m, or 7 rounds if they take longer)")
	cmd.Flags().StringVar(&baseRef, "base-ref", "", "take the base from this git `revision`, built in a checkout of its own")
	cmd.Flags().BoolVar(&opts.WholeRounds, "whole-rounds", false, "run the systems one at a time, never side by side")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var result *analyze.Comparison
		switch stored := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return !isStored(arg) }); {
		case (baseRef == "") != (len(args) == 2):
			return errors.New("compare takes two scenario files, or one and --base-ref; see perfcage compare --help")
		case len(stored) == 2:
			opts.Options, err = flags.options()
			err = errors.Join(err, slip.Gates(opts.Gates))
			if err == nil {
				result, err = analyze.CompareRuns(cmd.Context(), args[0], args[1],
					analyze.CompareOptions{Gates: opts.Gates, Tolerance: opts.Tolerance, Strict: opts.Strict})
			}
		case len(stored) == 1:
			return fmt.Errorf("%s is a stored run, which can be compared only with another", stored[0])
		default:
			result, err = compareFiles(flags, opts, args, baseRef)
		}
		return conclude(out, result, err, render.Comparison, ci.Comparison)
	}
	return cmd
}

// lines is a flag that may be repeated, and keeps each value on a line of one text.
type lines struct{ text *string }

func (l lines) String() string { return *l.text }
func (l lines) Type() string   { return "string" }

func (l lines) Set(value string) error {
	*l.text = strings.TrimPrefix(*l.text+"\n"+value, "\n")
	return nil
}

// addGate adds the flags that say what gates a comparison.
func addGate(cmd *cobra.Command, gates *string, tolerance *float64) {
	cmd.Flags().Var(lines{gates}, "metric", "gate on this `selector`, such as p99 or 'op(*).p50 +10%'; may be repeated (default: the file's gates, or a family)")
	addParsed(cmd, tolerance, aboveZero(units.ParseShare), "tolerance", "percent", "the change that gates, where a gate states none (default 5%)")
}

func isStored(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (info.IsDir() || filepath.Base(path) == artifacts.RunFile)
}

func compareFiles(flags *runFlags, opts perf.CompareOptions, files []string, baseRef string) (*analyze.Comparison, error) {
	options, scenarios, err := flags.load(files...)
	if err != nil {
		return nil, err
	}
	opts.Options, opts.Repeat = options, flags.again(files, "base-ref", "metric", "tolerance", "budget", "whole-rounds")
	opts.HeadsLoad = baseRef != ""
	ctx, base, head := flags.cmd.Context(), scenarios[0], scenarios[len(scenarios)-1]
	if baseRef != "" {
		tree, err := openBase(ctx, baseRef, files[0], head)
		if err != nil {
			return nil, fmt.Errorf("--base-ref: %w", err)
		}
		defer tree.Close()
		var warnings []string
		base, warnings = baseAt(filepath.Join(tree.Counterpart(head.Dir), filepath.Base(files[0])), head)
		ctx = study.InCheckout(ctx, tree, warnings...)
	}
	return perf.Compare(ctx, base, head, opts)
}

func composeFiles(s perf.Scenario) (files []string) {
	for _, file := range filepath.SplitList(s.Compose) {
		files = append(files, (&scenario.Plan{Dir: s.Dir}).Path(file))
	}
	return files
}

// buildsImages reports whether the scenario's compose file builds any.
func buildsImages(s perf.Scenario) bool {
	files := composeFiles(s)
	if len(files) == 0 {
		return false
	}
	project, err := container.ReadProject(files...)
	return err == nil && slices.ContainsFunc(project.Services, func(s *container.Service) bool { return s.Builds })
}

// baseAt is the system as the base revision describes it, under head's cap, load and capture, so
// that a change to those is not taken for a change in the system.
func baseAt(file string, head perf.Scenario) (base perf.Scenario, warnings []string) {
	base, base.Dir = head, filepath.Dir(file)
	if len(head.Build) == 0 && !buildsImages(head) {
		warnings = append(warnings, "the scenario has no build steps, so the base runs only what git holds; add steps that build the system from source, if it needs building")
	}
	const unseen = ", so the current file describes both sides, and a change to its commands or variables is not measured"
	old, err := yaml.Load(file)
	if _, absent := os.Stat(file); absent != nil {
		return base, append(warnings, "the base revision has no "+filepath.Base(file)+unseen+"; merge the file first, or compare it with its old name")
	} else if err != nil {
		why, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), filepath.Dir(file)+"/"), "\n")
		return base, append(warnings, "the base revision's scenario cannot be read ("+why+")"+unseen+"; choose a base in which it can")
	}
	own := base
	own.Build, own.Compose, own.Processes = old.Build, old.Compose, old.Processes
	for i := range own.Processes {
		p := &own.Processes[i]
		if at := slices.IndexFunc(head.Processes, func(h perf.Process) bool { return h.Name == p.Name }); at >= 0 {
			now := head.Processes[at]
			p.Limits, p.Uncapped, p.ExecTrace = now.Limits, now.Uncapped, now.ExecTrace
			p.Profile, p.NoProfile = now.Profile, now.NoProfile
			if (p.Pprof == "") != (now.Pprof == "") {
				p.Pprof = now.Pprof
			}
		}
	}
	underHeadsLoad := own
	underHeadsLoad.Dir = head.Dir // where the load's files are
	underHeadsLoad.Compose = strings.Join(composeFiles(own), string(filepath.ListSeparator))
	if underHeadsLoad.Validate() != nil {
		return base, append(warnings, "the current load does not fit the base revision's processes"+unseen+"; change the load and the processes in separate commits")
	}
	return own, warnings
}
