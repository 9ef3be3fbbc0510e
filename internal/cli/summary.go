package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/render"
	"github.com/perfcage/perfcage/internal/render/ci"
	"github.com/perfcage/perfcage/internal/render/html"
	"github.com/perfcage/perfcage/internal/render/stages"
	"github.com/perfcage/perfcage/internal/store"
	"github.com/perfcage/perfcage/internal/store/shelf"
	"github.com/perfcage/perfcage/internal/study"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/input"
	"github.com/perfcage/perfcage/internal/text/textfile"
)

func summaryCommand() *cobra.Command {
	var list, index string
	cmd := &cobra.Command{
		Use:   "summary [DIR...]",
		Short: "Judge several stored runs again, as one table, one index page and one verdict",
		Long: "Summary judges each run with its stored settings, or with PERF_SLO_MULTIPLIER and PERF_STRICT where they are set.\n" +
			"An artifacts folder stands for the newest run and comparison of each scenario. The index also has its studies, and its figures over time.",
		Example: `  perfcage summary _artifacts/*/latest --junit perf.xml
  PERF_RUN=1 PERF_RUN_LIST=$PWD/runs.txt go test ./...; perfcage summary --list runs.txt`,
	}
	cmd.Flags().StringVar(&list, "list", "", "also read run directories from `FILE`, one a line")
	cmd.Flags().StringVar(&index, "html", "", "write the index to `FILE` (default index.html in the artifacts folder)")
	asJSON, outs := addJSON(cmd), addOutputs(cmd)
	cmd.RunE = func(cmd *cobra.Command, dirs []string) error {
		env, err := study.OptionsFromEnv()
		if err != nil {
			return err
		}
		if err := claimFlag(cmd, "html", html.File); err != nil {
			return err
		}
		dirs, err = listedRuns(dirs, list)
		if err != nil {
			return err
		}
		root := cmp.Or(env.Artifacts, "_artifacts")
		dirs, compared, kept := gather(cmd, dirs, &root)
		if index == "" {
			index = filepath.Join(root, render.IndexFile)
			if _, err := store.Claim("the index", index, html.File); err != nil {
				return err
			}
		}
		others, _ := shelf.Read(filepath.Dir(index))
		kept = append(kept, others...)
		if len(dirs)+len(compared) == 0 {
			if err := render.SaveIndex(cmd.Context(), index, nil, kept); err != nil {
				return err
			}
			return fmt.Errorf("none of those is a single run or a comparison, so there is no verdict; %s lists them", index)
		}
		var reports []*analyze.Report
		var results []ci.Result
		code, seen, judged := 0, map[runIdentity]bool{}, map[string]bool{}
		for _, dir := range dirs {
			r, err := analyze.Check(cmd.Context(), dir, analyze.CheckOptions{Multiplier: env.Multiplier, Strict: env.Strict})
			if cmd.Context().Err() != nil {
				return cmd.Context().Err()
			} else if err != nil { // the other runs are still worth their summary
				r = &analyze.Report{Scenario: dir, Verdict: analyze.Invalid, Reasons: []string{err.Error()}}
			}
			id := identify(dir, r)
			if seen[id] {
				continue
			}
			seen[id] = true
			if r.ExitCode() == exitInterrupted {
				code = exitInterrupted
			}
			reports, results = append(reports, r), append(results, ci.Run(r))
			r.Comparison = comparisonOf(cmd.Context(), r, env.Strict)
			if c := r.Comparison; c != nil {
				results, judged[input.RealPath(c.Dir)] = append(results, againstBase(c)), true
				if c.Interrupted {
					code = exitInterrupted
				}
			}
		}
		for _, item := range compared {
			if dir := input.RealPath(item.Dir); !judged[dir] {
				c := storedComparison(cmd.Context(), dir, item.Name, env.Strict)
				// It has no SLOs of its own to miss.
				reports = append(reports, &analyze.Report{Scenario: item.Name + " (compare)", Verdict: analyze.Pass, Comparison: c})
				results, judged[dir] = append(results, againstBase(c)), true
			}
		}
		all := stages.Of(reports)
		verdict := stages.Verdict(all)
		code = cmp.Or(code, verdict.ExitCode())

		if err := render.SaveIndex(cmd.Context(), index, all, kept); err != nil {
			fmt.Fprintln(cmd.ErrOrStderr(), "perfcage: writing the index:", text.Safe(err.Error()))
			index, code = "", cmp.Or(code, exitUnwritten)
		}
		if *asJSON {
			err = store.EncodeJSON(cmd.OutOrStdout(), map[string]any{"verdict": verdict, "index": index, "runs": reports})
		} else {
			err = stages.Print(cmd.OutOrStdout(), all)
		}
		if err == nil && !*asJSON && index != "" {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), "index:", text.Safe(index))
		}
		if err != nil {
			return err
		}
		return outs.finish(cmd, code, results...)
	}
	return cmd
}

// runIdentity is the same for a run by any of its names: its folder, a link, its scenario's folder
// or a copy. A copy that was damaged has another verdict, and is not hidden behind the original.
type runIdentity struct {
	scenario, id string
	verdict      analyze.Verdict
}

func identify(dir string, r *analyze.Report) runIdentity {
	if r.Run == nil || r.Run.ID == "" {
		return runIdentity{id: input.RealPath(cmp.Or(r.Dir, dir))}
	}
	return runIdentity{r.Scenario, r.Run.ID, r.Verdict}
}

func listedRuns(dirs []string, list string) ([]string, error) {
	if list != "" {
		data, warning, err := textfile.Read(list, 16<<20)
		if err != nil {
			return nil, fmt.Errorf("--list: %w", err)
		}
		warn(warning)
		for line := range strings.Lines(string(data)) {
			line = strings.TrimSpace(line)
			if line != "" {
				dirs = append(dirs, line)
			}
		}
		if len(dirs) == 0 {
			return nil, fmt.Errorf("no scenario ran: %s lists no run", list)
		}
	}
	if len(dirs) == 0 {
		return nil, errors.New("no run to summarise; give run directories, or --list FILE")
	}
	return dirs, nil
}

// gather is the runs and comparisons to judge, and all that the index lists. An artifacts folder stands for the newest
// of each scenario in it, and becomes the root.
func gather(cmd *cobra.Command, given []string, root *string) (runs []string, compared, kept []shelf.Item) {
	for _, dir := range given {
		item, err := shelf.Open(dir)
		switch {
		case err == nil && item.Question == artifacts.Compare:
			compared, kept = append(compared, item), append(kept, item)
		case err == nil && item.Question != "":
			fmt.Fprintf(cmd.ErrOrStderr(), "perfcage: leaving out of the verdict %s, which holds the runs of %s; perfcage check judges it\n", text.Safe(dir), item.Question)
			kept = append(kept, item)
		case err == nil:
			runs, kept = append(runs, dir), append(kept, item)
		default:
			items, unreadable := shelf.Read(dir)
			for _, lost := range unreadable {
				// An older run must not pass for it.
				newer := func(item shelf.Item) bool { return filepath.Dir(item.Dir) == filepath.Dir(lost) && item.Dir > lost }
				if slices.ContainsFunc(items, newer) {
					warn(lost + " cannot be read, and is left out")
				} else {
					runs = append(runs, lost)
				}
			}
			if len(items)+len(unreadable) == 0 {
				runs = append(runs, dir) // judging it says what is wrong
				continue
			}
			*root, kept = dir, append(kept, items...)
			for _, item := range items {
				followsRun := func(run shelf.Item) bool {
					return run.Comparison != "" && input.RealPath(run.Comparison) == input.RealPath(item.Dir)
				}
				if item.Newest && item.Question == "" {
					runs = append(runs, item.Dir)
				} else if item.Newest && item.Question == artifacts.Compare && !slices.ContainsFunc(items, followsRun) {
					compared = append(compared, item)
				}
			}
		}
	}
	return runs, compared, kept
}
