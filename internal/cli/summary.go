package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/ci"
	"github.com/perfcage/perfcage/internal/render/html"
	"github.com/perfcage/perfcage/internal/render/stages"
	"github.com/perfcage/perfcage/internal/store"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/textfile"
	"github.com/perfcage/perfcage/perf"
)

func summaryCommand() *cobra.Command {
	var list, index string
	cmd := &cobra.Command{
		Use:   "summary [DIR...]",
		Short: "Judge several stored runs again, as one table, one index page and one verdict",
		Long:  "Summary judges each run with its stored settings, or with PERF_SLO_MULTIPLIER and PERF_STRICT where they are set.",
		Example: `  perfcage summary _artifacts/*/latest --junit perf.xml
  PERF_RUN=1 PERF_RUN_LIST=$PWD/runs.txt go test ./...; perfcage summary --list runs.txt`,
	}
	cmd.Flags().StringVar(&list, "list", "", "also read run directories from `FILE`, one a line")
	cmd.Flags().StringVar(&index, "html", "", "write the index to `FILE` (default index.html in the artifacts folder)")
	asJSON, outs := addJSON(cmd), addOutputs(cmd)
	cmd.RunE = func(cmd *cobra.Command, dirs []string) error {
		env, err := perf.OptionsFromEnv()
		if err != nil {
			return err
		}
		dirs, err = listedRuns(dirs, list)
		if err != nil {
			return err
		}
		dirs = slices.DeleteFunc(dirs, func(dir string) bool {
			question, _ := storedQuestion(dir) // one that cannot be read is reported below
			if question != "" {
				fmt.Fprintf(cmd.ErrOrStderr(), "perfcage: leaving out %s, which holds the runs of %s; perfcage check judges it\n", text.Safe(dir), question)
			}
			return question != ""
		})
		if len(dirs) == 0 {
			return errors.New("none of those is a single run")
		}
		var reports []*analyze.Report
		var results []ci.Result
		code, seen := 0, map[runIdentity]bool{}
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
				against := ci.Comparison(c)
				against.Name += " against the base"
				results = append(results, against)
				if c.Interrupted {
					code = exitInterrupted
				}
			}
		}
		all := stages.Of(reports)
		verdict := stages.Verdict(all)
		code = cmp.Or(code, verdict.ExitCode())

		index = cmp.Or(index, filepath.Join(cmp.Or(env.Artifacts, "_artifacts"), "index.html"))
		if err := writeIndex(index, all); err != nil {
			fmt.Fprintln(cmd.ErrOrStderr(), "perfcage: writing the index:", text.Safe(err.Error()))
			index, code = "", cmp.Or(code, exitUsage)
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
		return runIdentity{id: realPath(cmp.Or(r.Dir, dir))}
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

func writeIndex(path string, all []stages.Stage) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return store.Write(path, func(w io.Writer) error { return html.Index(w, filepath.Dir(path), all) })
}
